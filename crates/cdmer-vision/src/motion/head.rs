//! The head's own motion, and the light's: what a frame must lose to lie on the onset.
//!
//! Gauss–Newton steps, coarse to fine, minimise a robust (Cauchy) loss of the difference, so that
//! the parts of the face that move by themselves have little say.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::fit::{Equations, UNKNOWNS, solve, window};
use super::image::{HALVING_BLUR, Image};
use super::sampler::{LANES, Sampler, load};

const MOST_STEPS: usize = 12;
/// A step that moves no pixel further than this is the last.
const SETTLED: f32 = 0.01;
/// A longer step than this may have been misled by fine detail.
const NEAR: f32 = 0.15;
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
        let (scale, n, pixels) = (1.0 + self.growth, frame.columns, frame.values.len());
        // A row's last vector runs on into the next row, which then overwrites it.
        let [mut levels, mut weights] = [0, 1].map(|_| vec![0.0; pixels + LANES]);
        let flow =
            flow.map(|flow| flow.each_ref().map(|part| [&part.values[..], &[0.0; LANES]].concat()));
        let lanes = f32x16::from_fn(simd, |lane| lane as f32);
        for row in 0..frame.rows {
            for column in (0..n).step_by(LANES) {
                let at = row * n + column;
                let mut x = lanes + (column as f32 - centre_x);
                let mut y = f32x16::splat(simd, row as f32 - centre_y);
                if let Some([u, v]) = &flow {
                    (x, y) = (x + load(simd, u, at), y + load(simd, v, at));
                }
                let (x, y) = (x * scale - y * self.turn + to_x, y * scale + x * self.turn + to_y);
                let level = sampler.at(simd, x, y);
                let level = level + (level - 128.0) * self.gain + self.offset;
                level.store_slice(&mut levels[at..at + LANES]);
                let weight = (sampler.depth(x, y) - margin).max(0.0).min(1.0);
                weight.store_slice(&mut weights[at..at + LANES]);
            }
        }
        [levels, weights].map(|mut values| {
            values.truncate(pixels);
            Image { rows: frame.rows, columns: n, values }
        })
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
    slopes: [Vec<f32>; UNKNOWNS],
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
            let mut pyramid = vec![frame.resampled(self.size, HALVING_BLUR)];
            let (mut depth, mut steps, mut descended) = (0, 0, false);
            loop {
                let (moved, difference) = self.templates[depth].step(simd, &pyramid[depth], &mut pose);
                steps += 1;
                // Most frames lie close to the one before, and need no coarser level.
                if moved > NEAR && !descended {
                    pyramid = pyramid.remove(0).pyramid();
                    (depth, steps, descended) = (pyramid.len() - 1, 0, true);
                } else if depth > 0 && (moved < NEAR / 2.0 || steps == MOST_STEPS) {
                    (depth, steps) = (depth - 1, 0);
                } else if moved < SETTLED || steps == MOST_STEPS {
                    return (pose, difference);
                }
            }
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
        let (by_pixel, window): (Vec<_>, _) = (0..onset.values.len()).map(pixel).unzip();
        let slopes = std::array::from_fn(|i| by_pixel.iter().map(|slopes| slopes[i]).collect());
        Self { onset, slopes, window }
    }

    /// Improves the pose. Returns how far that moved the border, and the difference before it.
    #[inline(always)]
    fn step<S: Simd>(&self, simd: S, frame: &Image, pose: &mut Pose) -> (f32, f32) {
        let [mut residuals, mut weights] =
            pose.undo(simd, frame, None, MARGIN).map(|image| image.values);
        for (residual, onset) in residuals.iter_mut().zip(&self.onset.values) {
            *residual = onset - *residual;
        }
        let mut weighted = multiply(&weights, &self.window);
        let total = dot(simd, &weights, &self.window).max(f32::MIN_POSITIVE);
        let sizes: Vec<f32> = residuals.iter().map(|residual| residual.abs()).collect();
        let scale = (dot(simd, &weighted, &sizes) / total).max(0.1);
        let squared = dot(simd, &multiply(&weighted, &residuals), &residuals);
        for ((weight, weighted), residual) in weights.iter_mut().zip(&weighted).zip(&residuals) {
            *weight = weighted / (scale * scale + residual * residual) * (scale * scale);
        }

        let mut equations = Equations::default();
        for (i, slopes) in self.slopes.iter().enumerate() {
            weighted = multiply(&weights, slopes);
            for (j, others) in self.slopes.iter().enumerate().skip(i) {
                equations[i][j] = dot(simd, &weighted, others);
                equations[j][i] = equations[i][j];
            }
            equations[i][UNKNOWNS] = dot(simd, &weighted, &residuals);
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

#[inline(always)]
fn multiply(a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut products = a.to_vec();
    for (product, b) in products.iter_mut().zip(b) {
        *product *= b;
    }
    products
}

/// Summed in one order on every processor.
#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = f32x16::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        sums += load(simd, a, 0) * load(simd, b, 0);
    }
    sums.to_array().into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
