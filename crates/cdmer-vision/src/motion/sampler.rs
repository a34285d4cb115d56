//! Reads an image between its pixels, bicubically.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x16};

use super::image::Image;

pub(super) const LANES: usize = 16;

pub(super) struct Sampler {
    padded: Image,
    /// The x and y of the last pixel.
    last: [f32; 2],
}

impl Sampler {
    #[inline(always)]
    pub fn new(image: &Image) -> Self {
        Self { padded: image.padded(2), last: image.centre().map(|half| 2.0 * half) }
    }

    /// How far inside the image each point lies, which is negative outside.
    #[inline(always)]
    pub fn depth<S: Simd>(&self, x: f32x16<S>, y: f32x16<S>) -> f32x16<S> {
        x.min(-x + self.last[0]).min(y.min(-y + self.last[1]))
    }

    /// The value at each point, or at the nearest point of the image.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, x: f32x16<S>, y: f32x16<S>) -> f32x16<S> {
        let (x, y) = (x.max(0.0).min(self.last[0]), y.max(0.0).min(self.last[1]));
        let (left, top) = (x.to_int::<i32x16<S>>(), y.to_int::<i32x16<S>>());
        let across = cubic_weights(x - left.to_float::<f32x16<S>>());
        let down = cubic_weights(y - top.to_float::<f32x16<S>>());
        let stride = self.padded.columns;
        let corners = ((top + 1) * stride as i32 + left + 1).to_array();

        // Each point's four columns are summed downwards, and then all points across at once.
        let mut columns = [[0.0; LANES]; 4];
        for (lane, (sums, corner)) in
            columns.as_flattened_mut().chunks_exact_mut(4).zip(corners).enumerate()
        {
            let patch = &self.padded.values[corner as usize..][..3 * stride + 4];
            let mut sum = f32x4::splat(simd, 0.0);
            for (row, weights) in down.iter().enumerate() {
                sum += f32x4::from_slice(simd, &patch[row * stride..][..4]) * weights[lane];
            }
            sum.store_slice(sums);
        }
        let (even, odd) = load(simd, &columns[0], 0).deinterleave(load(simd, &columns[1], 0));
        let (more_even, more_odd) =
            load(simd, &columns[2], 0).deinterleave(load(simd, &columns[3], 0));
        let ((a, c), (b, d)) = (even.deinterleave(more_even), odd.deinterleave(more_odd));
        (a * across[0] + b * across[1]) + (c * across[2] + d * across[3])
    }
}

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

/// The weights of Keys' cubic for the four pixels around a point, `t` past the second.
#[inline(always)]
fn cubic_weights<S: Simd>(t: f32x16<S>) -> [f32x16<S>; 4] {
    [
        ((t * -0.5 + 1.0) * t - 0.5) * t,
        (t * 1.5 - 2.5) * t * t + 1.0,
        ((t * -1.5 + 2.0) * t + 0.5) * t,
        (t * 0.5 - 0.5) * t * t,
    ]
}
