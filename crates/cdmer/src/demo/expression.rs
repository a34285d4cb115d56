//! The three classes, as small pulls on the brows and the mouth.

use fastrand::Rng;

use super::person::{Person, about, bump};

#[derive(Clone, Copy)]
pub enum Class {
    Negative,
    Positive,
    Surprise,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Negative, Self::Positive, Self::Surprise];

    pub fn name(self) -> &'static str {
        match self {
            Self::Negative => "negative",
            Self::Positive => "positive",
            Self::Surprise => "surprise",
        }
    }
}

/// A muscle's pull on the skin around a point, on the face's right half; the left mirrors it.
struct Pull {
    at: [f32; 2],
    reach: [f32; 2],
    by: [f32; 2],
}

/// One showing of a class. No two are equally strong, or quite symmetric.
pub struct Expression {
    pulls: Vec<Pull>,
    lopsided: f32,
}

impl Expression {
    pub fn new(class: Class, person: &Person, random: &mut Rng) -> Self {
        let pull = |at, reach, by| Pull { at, reach, by };
        let corner = [person.mouth_width, person.mouth_y];
        let mut pulls = match class {
            Class::Negative => vec![
                pull([0.28, person.brow_y], [0.3, 0.2], [-0.03, 0.045]),
                pull(corner, [0.22, 0.22], [0.0, 0.03]),
            ],
            Class::Positive => vec![
                pull(corner, [0.28, 0.28], [0.04, -0.045]),
                pull([0.55, 0.42], [0.3, 0.25], [0.005, -0.02]),
            ],
            Class::Surprise => vec![
                pull([0.52, person.brow_y - 0.05], [0.4, 0.26], [0.0, -0.055]),
                pull([0.0, person.mouth_y + 0.3], [0.4, 0.25], [0.0, 0.012]),
            ],
        };
        for pull in &mut pulls {
            let strength = about(random, 0.5, 0.35);
            pull.by = pull.by.map(|by| by * strength);
        }
        Self { pulls, lopsided: about(random, 0.0, 0.4) }
    }

    /// How far the skin at a point has moved at the apex.
    pub fn shift(&self, x: f32, y: f32) -> [f32; 2] {
        let mut shift = [0.0; 2];
        for Pull { at, reach, by } in &self.pulls {
            for side in [-1.0, 1.0] {
                let weight =
                    bump(x - side * at[0], y - at[1], *reach) * (1.0 + side * self.lopsided);
                shift = [shift[0] + side * by[0] * weight, shift[1] + by[1] * weight];
            }
        }
        shift
    }
}
