//! The head's own motion, and the light's: what a frame must lose to lie on the onset.
//!
//! Gauss–Newton steps, coarse to fine, minimise a robust (Cauchy) loss of the difference, so that
//! the parts of the face that move by themselves have little say.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::fit::{Equations, UNKNOWNS, add_equation, solve, window};
use super::image::{HALVING_BLUR, Image, Sampler};

const MOST_STEPS: usize = 12;
/// A step that moves no pixel further than this is the last.
const SETTLED: f32 = 0.005;
/// Smoothing is one-sided this near the border, so those pixels would differ by themselves.
const MARGIN: f32 = 1.0;

/// A similarity about the frame's centre, with a change of brightness. The default changes nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pose {
    /// In shares of the frame's width and height, so that it holds on every level of a pyramid.
    shift: [f32; 2],
    growth: f32,
    turn: f32,
    gain: f32,
    offset: f32,
}

impl Pose {
    /// The frame as it lies on the onset, each pixel read `flow` further on, if that is given;
    /// and a weight for each pixel, which rises to 1 over the pixel after `margin` from the border.
    #[inline(always)]
    pub fn undo<S: Simd>(
        &self,
        simd: S,
        frame: &Image,
        flow: Option<&[Image; 2]>,
        margin: f32,
    ) -> [Image; 2] {
        let (sampler, [centre_x, centre_y]) = (Sampler::new(frame), frame.centre());
        let to_x = centre_x + self.shift[0] * frame.columns as f32;
        let to_y = centre_y + self.shift[1] * frame.rows as f32;
        let (scale, n) = (1.0 + self.growth, frame.columns);
        let (mut levels, mut inside) = (Image::zeros(frame.size()), Image::zeros(frame.size()));
        let still = vec![0.0; n];
        let lines = levels.values.chunks_exact_mut(n).zip(inside.values.chunks_exact_mut(n));
        for (row, (levels, inside)) in lines.enumerate() {
            let [u, v] = flow.map_or([&still[..]; 2], |[u, v]| [u.row(row), v.row(row)]);
            for column in 0..n {
                let x = column as i32 as f32 - centre_x + u[column];
                let y = row as f32 - centre_y + v[column];
                let (x, y) =
                    (to_x + (scale * x - self.turn * y), to_y + (scale * y + self.turn * x));
                let (level, within) = sampler.at(simd, x, y);
                levels[column] = level + self.gain * (level - 128.0) + self.offset;
                inside[column] = (within - margin).clamp(0.0, 1.0);
            }
        }
        [levels, inside]
    }
}

/// Follows the head from the onset.
pub(crate) struct Tracker {
    /// From fine to coarse.
    templates: Vec<Template>,
    size: [usize; 2],
    level: Level,
}

struct Template {
    onset: Image,
    /// What a shift right and down, growth, turn, gain and offset each do to each pixel.
    slopes: Vec<[f32; UNKNOWNS]>,
    window: Vec<f32>,
}

impl Tracker {
    /// Tracks at half the onset's size, which has less noise.
    pub fn new(onset: &Image, level: Level) -> Self {
        let size = onset.size().map(|side| side.div_ceil(2));
        let templates =
            onset.resampled(size, HALVING_BLUR).pyramid().into_iter().map(Template::new).collect();
        Self { templates, size, level }
    }

    /// The frame's pose, found from that of an earlier one, and the mean squared difference that
    /// then remains.
    pub fn follow(&self, frame: &Image, mut pose: Pose) -> (Pose, f32) {
        dispatch!(self.level, simd => {
            let pyramid = frame.resampled(self.size, HALVING_BLUR).pyramid();
            let mut difference = 0.0;
            for (template, frame) in self.templates.iter().zip(&pyramid).rev() {
                for _ in 0..MOST_STEPS {
                    let (moved, remaining) = template.step(simd, frame, &mut pose);
                    difference = remaining;
                    if moved < SETTLED {
                        break;
                    }
                }
            }
            (pose, difference)
        })
    }
}

impl Template {
    fn new(onset: Image) -> Self {
        let ([across, down], [centre_x, centre_y]) = (onset.gradient(), onset.centre());
        let pixel = |index: usize| {
            let x = (index % onset.columns) as f32 - centre_x;
            let y = (index / onset.columns) as f32 - centre_y;
            let (a, b) = (across.values[index], down.values[index]);
            let slopes = [a, b, a * x + b * y, b * x - a * y, onset.values[index] - 128.0, 1.0];
            (slopes, window(x, centre_x - MARGIN) * window(y, centre_y - MARGIN))
        };
        let (slopes, window) = (0..onset.values.len()).map(pixel).unzip();
        Self { onset, slopes, window }
    }

    /// Improves the pose. Returns how far that moved the border, and the difference before it.
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, frame: &Image, pose: &mut Pose) -> (f32, f32) {
        let [Image { values: mut residuals, .. }, Image { values: mut weights, .. }] =
            pose.undo(simd, frame, None, MARGIN);
        let (mut total, mut absolute, mut squared) = (f32::MIN_POSITIVE, 0.0, 0.0);
        for (i, (residual, weight)) in residuals.iter_mut().zip(&mut weights).enumerate() {
            *residual -= self.onset.values[i];
            *weight *= self.window[i];
            total += *weight;
            absolute += *weight * residual.abs();
            squared += *weight * *residual * *residual;
        }
        let scale = (absolute / total).max(0.1);

        let mut equations = Equations::default();
        for ((slopes, &residual), weight) in self.slopes.iter().zip(&residuals).zip(weights) {
            let weight = weight / (1.0 + residual * residual / (scale * scale));
            add_equation(&mut equations, weight, *slopes, -residual);
        }
        let [right, down, growth, turn, gain, offset] = solve(equations);

        let [columns, rows] = [frame.columns as f32, frame.rows as f32];
        let moved = right.abs() + down.abs() + (growth.abs() + turn.abs()) * columns / 2.0;
        // The slopes hold for about a pixel. The bounds keep a lost head in the frame.
        let share = (1.0 / moved).min(1.0);
        pose.shift[0] = (pose.shift[0] + share * right / columns).clamp(-0.3, 0.3);
        pose.shift[1] = (pose.shift[1] + share * down / rows).clamp(-0.3, 0.3);
        pose.growth = (pose.growth + share * growth).clamp(-0.3, 0.3);
        pose.turn = (pose.turn + share * turn).clamp(-0.5, 0.5);
        pose.gain = (pose.gain + share * gain).clamp(-0.5, 1.0);
        pose.offset += share * offset;
        (moved, squared / total)
    }
}
