//! Which of a video's frames a cut holds. Frames count from 1, and times from the first frame.

use crate::database::{Cut, Mark};

/// Times are written to the millisecond, so a frame this close to one is at it.
const TOLERANCE_MICROSECONDS: f64 = 500.0;

/// Where a decoded frame lies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Position {
    /// From 1.
    pub number: u64,
    /// Since the first frame, by the frame's own timestamp.
    pub microseconds: f64,
}

impl Position {
    pub fn seconds(self) -> f64 {
        self.microseconds / 1e6
    }
}

impl Mark {
    /// The first and last values, in this mark's unit, that count as being at it.
    fn span(self) -> [f64; 2] {
        match self {
            Self::Frame(number) => [number as f64; 2],
            Self::Seconds(seconds) => {
                [-1.0, 1.0].map(|side| (seconds * 1e6).round() + side * TOLERANCE_MICROSECONDS)
            }
        }
    }

    fn measure(self, position: Position) -> f64 {
        match self {
            Self::Frame(_) => position.number as f64,
            Self::Seconds(_) => position.microseconds,
        }
    }

    /// [`measure`](Self::measure) in ffmpeg's expressions.
    fn variable(self) -> &'static str {
        match self {
            Self::Frame(_) => "n+1",
            Self::Seconds(_) => "pts",
        }
    }

    pub fn is_reached_by(self, position: Position) -> bool {
        self.measure(position) >= self.span()[0]
    }

    pub fn is_passed_by(self, position: Position) -> bool {
        self.measure(position) > self.span()[1]
    }
}

impl Cut {
    pub fn contains(self, position: Position) -> bool {
        self.onset.is_none_or(|onset| onset.is_reached_by(position)) && !self.is_over(position)
    }

    pub fn is_over(self, position: Position) -> bool {
        self.offset.is_some_and(|offset| offset.is_passed_by(position))
    }
}

/// An expression for ffmpeg's `select` that holds just where one of the cuts
/// [`contains`](Cut::contains) the frame. It is a balanced sum, since ffmpeg limits nesting.
pub fn selection(cuts: &[Cut]) -> String {
    match cuts {
        [] => "0".into(),
        [Cut { onset, offset, .. }] => {
            let begun = onset.map(|at| format!("gte({},{})", at.variable(), at.span()[0]));
            let not_over = offset.map(|at| format!("not(gt({},{}))", at.variable(), at.span()[1]));
            [begun, not_over].map(|test| test.unwrap_or_else(|| "1".into())).join("*")
        }
        _ => {
            let (first, second) = cuts.split_at(cuts.len() / 2);
            format!("({}+{})", selection(first), selection(second))
        }
    }
}
