//! Resampling in time.

use std::borrow::Cow;
use std::f64::consts::PI;

use cdmer_core::{Error, Result};
use fearless_simd::{Level, dispatch};
use ndarray::{Array3, ArrayView3, Axis, Zip};

/// Pixels that are summed together, in registers.
const LANES: usize = 64;

/// The temporal interpolation model (Zhou, Zhao and Pietikäinen, 2011): `length` frames, evenly
/// spaced on a smooth curve through all of `frames`.
pub fn tim(frames: ArrayView3<u8>, length: usize) -> Result<Array3<u8>> {
    let (count, rows, columns) = frames.dim();
    check_length(count)?;
    if !(2..=1024).contains(&length) {
        return Err(Error::Usage(format!("the new length must be 2 to 1024, not {length}")));
    }
    let levels = resample(frames, length, Level::new()).into_owned();
    Ok(Array3::from_shape_vec((length, rows, columns), levels).expect("one level a voxel"))
}

pub(crate) fn check_length(frames: usize) -> Result<()> {
    if frames >= 2 {
        return Ok(());
    }
    Err(Error::Data(format!("a clip needs two frames or more, and this has {frames}")))
}

/// The levels of [`tim`], in standard order.
pub(crate) fn resample(frames: ArrayView3<'_, u8>, length: usize, level: Level) -> Cow<'_, [u8]> {
    let (count, rows, columns) = frames.dim();
    let area = rows * columns;
    let levels = frames.to_slice().map_or_else(|| frames.iter().copied().collect(), Cow::Borrowed);
    if count == length {
        return levels;
    }
    let weights = weights(count, length);
    let mut output = vec![0; length * area];
    let mut strip = vec![[0f32; LANES]; count];
    dispatch!(level, _ => {
        for start in (0..area).step_by(LANES) {
            let width = LANES.min(area - start);
            for (floats, frame) in strip.iter_mut().zip(levels.chunks_exact(area)) {
                let whole = <[u8; LANES]>::try_from(&frame[start..start + width]).unwrap_or_else(|_| {
                    std::array::from_fn(|i| frame.get(start + i).copied().unwrap_or(0))
                });
                for (float, level) in floats.iter_mut().zip(whole) {
                    *float = f32::from(level);
                }
            }
            for (frame, weights) in output.chunks_exact_mut(area).zip(weights.chunks_exact(count)) {
                let mut sums = [0f32; LANES];
                for (floats, weight) in strip.iter().zip(weights) {
                    for (sum, float) in sums.iter_mut().zip(floats) {
                        *sum += weight * float;
                    }
                }
                let mut rounded = [0; LANES];
                for (level, sum) in rounded.iter_mut().zip(sums) {
                    *level = nearest_level(sum);
                }
                frame[start..start + width].copy_from_slice(&rounded[..width]);
            }
        }
    });
    Cow::Owned(output)
}

/// Rounds and clamps. Adding 2²³ leaves the integer in the low bits, which vectorises as `as` does not.
#[inline(always)]
pub(crate) fn nearest_level(value: f32) -> u8 {
    (value.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as u8
}

/// The model's `length` × `count` matrix, whose sum over k of cosine products has a closed form:
/// 1/n + (2/n) Σ cos(ka) cos(kb) = (D(a − b) + D(a + b)) / 2n, with D the Dirichlet kernel.
fn weights(count: usize, length: usize) -> Vec<f32> {
    let n = count as f64;
    let dirichlet = |frames: f64| {
        let x = PI * frames / n;
        if frames.abs() < 1e-9 { 2.0 * n - 1.0 } else { ((n - 0.5) * x).sin() / (0.5 * x).sin() }
    };
    let weight = |index: usize| {
        let (u, j) =
            ((index / count) as f64 * (n - 1.0) / (length - 1) as f64, (index % count) as f64);
        ((dirichlet(u - j) + dirichlet(u + j + 1.0)) / (2.0 * n)) as f32
    };
    (0..length * count).map(weight).collect()
}

/// Puts each frame at its place, and fills the places between by linear interpolation.
/// `places` ascend from 0, one a frame.
pub fn fill_gaps(frames: Array3<u8>, places: &[usize]) -> Array3<u8> {
    let (count, rows, columns) = frames.dim();
    let length = places.last().map_or(0, |last| last + 1);
    if length == count {
        return frames;
    }
    let mut filled = Array3::zeros((length, rows, columns));
    for (place, frame) in filled.outer_iter_mut().enumerate() {
        let after = places.partition_point(|&known| known < place);
        let before = after.saturating_sub(1);
        let share =
            (place - places[before]) as f32 / (places[after] - places[before]).max(1) as f32;
        let [before, after] = [before, after].map(|index| frames.index_axis(Axis(0), index));
        Zip::from(frame).and(before).and(after).for_each(|level, &a, &b| {
            *level = nearest_level(f32::from(a) + share * (f32::from(b) - f32::from(a)));
        });
    }
    filled
}
