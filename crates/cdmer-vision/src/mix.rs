//! Weighted sums of rows of grey levels: the one step of resampling, in space and in time.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u8x64, u32x16};

/// Levels that are summed together, in registers.
const LANES: usize = 64;

/// One row of the result: `scale` times the weighted sum of the rows from `first` on.
pub(crate) struct Taps {
    pub first: usize,
    pub weights: Vec<f32>,
    pub scale: f32,
}

pub(crate) struct Mixer {
    taps: Vec<Taps>,
    rows: usize,
    /// Some columns of the latest rows of the input, in a ring that stays in the first-level cache.
    strip: Vec<Lanes>,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([[f32; 16]; 4]);

impl Mixer {
    /// The taps move down the `rows` of the input, never up.
    pub fn new(rows: usize, taps: Vec<Taps>) -> Self {
        let longest = taps.iter().map(|taps| taps.weights.len()).max().unwrap_or(0);
        Self { taps, rows, strip: vec![Lanes([[0.0; 16]; 4]); longest.next_power_of_two()] }
    }

    /// The rows of the input.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows of `input` and `output` are `width` long. The sums are rounded and clamped.
    #[inline(always)]
    pub fn mix<S: Simd>(&mut self, simd: S, input: &[u8], width: usize, output: &mut [u8]) {
        let strip = &mut self.strip[..];
        let ring = strip.len() - 1;
        for start in (0..width).step_by(LANES) {
            // The last strip overlaps the one before it, so that it too is whole.
            let start = start.min(width.saturating_sub(LANES));
            let mut loaded = 0;
            for (taps, row) in self.taps.iter().zip(output.chunks_exact_mut(width)) {
                while loaded < taps.first + taps.weights.len() {
                    let (rest, floats) =
                        (&input[loaded * width + start..], &mut strip[loaded & ring]);
                    let levels = match rest.first_chunk() {
                        Some(whole) => u8x64::load_array_ref(simd, whole),
                        None => u8x64::from_fn(simd, |i| rest.get(i).copied().unwrap_or(0)),
                    };
                    let (low, high) = levels.widen();
                    let ((a, b), (c, d)) = (low.widen(), high.widen());
                    for (floats, levels) in floats.0.iter_mut().zip([a, b, c, d]) {
                        levels.bitcast::<i32x16<S>>().to_float::<f32x16<S>>().store_array(floats);
                    }
                    loaded += 1;
                }
                let mut sums = [f32x16::splat(simd, 0.0); 4];
                for (&weight, from) in taps.weights.iter().zip(taps.first..) {
                    for (sum, floats) in sums.iter_mut().zip(&strip[from & ring].0) {
                        *sum += f32x16::load_array_ref(simd, floats) * weight;
                    }
                }
                let [a, b, c, d] = sums;
                let low = nearest(a * taps.scale).narrow(nearest(b * taps.scale));
                let high = nearest(c * taps.scale).narrow(nearest(d * taps.scale));
                let levels = low.narrow(high).to_array();
                match row[start..].first_chunk_mut() {
                    Some(whole) => *whole = levels,
                    None => row.copy_from_slice(&levels[..width]),
                }
            }
        }
    }
}

/// Adding 2²³ leaves the nearest whole number in the low bits.
#[inline(always)]
fn nearest<S: Simd>(levels: f32x16<S>) -> u32x16<S> {
    (levels.max(0.0).min(255.0) + 8_388_608.0).bitcast()
}
