//! The operators, for any SIMD width. Each is inlined, so that it takes its caller's features.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::{Convolution, LANES, Operator, TensorShape, Window};

#[inline(always)]
pub fn apply<S: Simd>(
    simd: S,
    operator: &Operator,
    values: &[Vec<f32>],
    input: usize,
    [from, to]: [TensorShape; 2],
    bordered: &mut Vec<f32>,
    output: &mut [f32],
) {
    // The picture alone is stored without padding.
    let pitch = if input == 0 { 1 } else { from.pitch() };
    let input = &values[input][..from.rows * from.columns * pitch];
    match operator {
        Operator::Convolve(convolution) => {
            let other = convolution.other.map(|other| &values[other][..]);
            let picture = Picture::under(convolution.window, input, [from, to], pitch, bordered);
            convolve(simd, convolution, &picture, other, output);
        }
        Operator::Depthwise { window, weights, bias } => {
            depthwise(simd, input, [from, to], *window, weights, bias, output);
        }
        Operator::Pool => {
            let line = from.columns * pitch;
            let rows = output.chunks_exact_mut(to.columns * pitch);
            for (output, pair) in rows.zip(input.chunks_exact(2 * line)) {
                for (column, pixel) in output.chunks_exact_mut(pitch).enumerate() {
                    for (vector, pixel) in pixel.chunks_exact_mut(S::f32s::LEN).enumerate() {
                        let at = 2 * column * pitch + vector * S::f32s::LEN;
                        let top = load(simd, pair, at).max(load(simd, pair, at + pitch));
                        let at = at + line;
                        let bottom = load(simd, pair, at).max(load(simd, pair, at + pitch));
                        top.max(bottom).store_slice(pixel);
                    }
                }
            }
        }
        Operator::PadChannels => {
            for (output, input) in
                output.chunks_exact_mut(to.pitch()).zip(input.chunks_exact(pitch))
            {
                for (vector, output) in output.chunks_exact_mut(S::f32s::LEN).enumerate() {
                    load(simd, input, vector * S::f32s::LEN).store_slice(output);
                }
            }
        }
        Operator::Add { other } => {
            for ((output, a), b) in output.iter_mut().zip(input).zip(&values[*other]) {
                *output = a + b;
            }
        }
        Operator::Rectify { slopes } => {
            for (output, input) in output.chunks_exact_mut(pitch).zip(input.chunks_exact(pitch)) {
                for (vector, output) in output.chunks_exact_mut(S::f32s::LEN).enumerate() {
                    let at = vector * S::f32s::LEN;
                    rectified(load(simd, input, at), load(simd, slopes, at)).store_slice(output);
                }
            }
        }
    }
}

/// The vector at `at`, or zeros outside `values`, which is how pictures are padded.
#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> S::f32s {
    if values.len() >= S::f32s::LEN && at <= values.len() - S::f32s::LEN {
        S::f32s::from_slice(simd, &values[at..at + S::f32s::LEN])
    } else {
        S::f32s::splat(simd, 0.0)
    }
}

#[inline(always)]
fn rectified<S: Simd, V: SimdFloat<S, Element = f32>>(value: V, slope: V) -> V {
    value.min(0.0).mul_add(slope, value.max(0.0))
}

/// A convolution's input, with a border wide enough for each window to lie inside it.
struct Picture<'a> {
    numbers: &'a [f32],
    /// The windows in a row.
    columns: usize,
    /// The distance in memory to the window on the right, and to the one below.
    steps: [usize; 2],
    /// Where each of a window's numbers lies, in the order of the weights.
    offsets: Vec<usize>,
}

impl<'a> Picture<'a> {
    fn under(
        Window { side, stride, before: [top, left] }: Window,
        input: &'a [f32],
        [from, to]: [TensorShape; 2],
        pitch: usize,
        bordered: &'a mut Vec<f32>,
    ) -> Self {
        if (side, stride) == (1, 1) {
            // Such windows have no border, so the picture is one long row.
            let (columns, offsets) = (to.rows * to.columns, (0..from.channels).collect());
            return Self { numbers: input, columns, steps: [pitch, 0], offsets };
        }
        let line = (left + from.columns + side) * pitch;
        bordered.clear();
        bordered.resize((top + from.rows + side) * line, 0.0);
        let rows = input.chunks_exact(from.columns * pitch);
        for (bordered, row) in bordered.chunks_exact_mut(line).skip(top).zip(rows) {
            bordered[left * pitch..][..row.len()].copy_from_slice(row);
        }
        let taps = (0..side * side).map(|tap| tap / side * line + tap % side * pitch);
        let offsets = taps.flat_map(|at| at..at + from.channels).collect();
        Self {
            numbers: bordered,
            columns: to.columns,
            steps: [stride * pitch, stride * line],
            offsets,
        }
    }
}

#[inline(always)]
fn convolve<S: Simd>(
    simd: S,
    convolution: &Convolution,
    picture: &Picture,
    other: Option<&[f32]>,
    output: &mut [f32],
) {
    let (pitch, [right, down]) = (convolution.bias.len(), picture.steps);
    for row in 0..output.len() / pitch / picture.columns {
        let mut column = 0;
        while column < picture.columns {
            let (from, to) =
                (row * down + column * right, (row * picture.columns + column) * pitch);
            let (other, output) = (other.map(|other| &other[to..]), &mut output[to..]);
            // As many sums at once as the registers hold.
            column += match picture.columns - column {
                6.. if S::f32s::LEN == LANES && pitch % (2 * LANES) == 0 => {
                    convolve_pixels::<S, 6, 2>(simd, convolution, picture, from, other, output)
                }
                8.. if S::f32s::LEN == LANES => {
                    convolve_pixels::<S, 8, 1>(simd, convolution, picture, from, other, output)
                }
                6.. if S::f32s::LEN < LANES => {
                    convolve_pixels::<S, 6, 1>(simd, convolution, picture, from, other, output)
                }
                _ => convolve_pixels::<S, 1, 1>(simd, convolution, picture, from, other, output),
            };
        }
    }
}

/// Makes the next `N` pixels of a row, whose first window begins at `from`, and returns `N`.
/// It works on `V` vectors of each at once.
#[inline(always)]
fn convolve_pixels<S: Simd, const N: usize, const V: usize>(
    simd: S,
    Convolution { weights, bias, slopes, .. }: &Convolution,
    Picture { numbers, steps: [right, _], offsets, .. }: &Picture,
    from: usize,
    other: Option<&[f32]>,
    output: &mut [f32],
) -> usize {
    let (pitch, span) = (bias.len(), offsets.last().map_or(0, |last| last + 1));
    let mut windows = [&numbers[..span]; N];
    for (pixel, window) in windows.iter_mut().enumerate() {
        *window = &numbers[from + pixel * right..][..span];
    }
    let weights = weights.as_chunks::<LANES>().0.as_chunks::<V>().0;
    for (group, bias) in bias.as_chunks::<LANES>().0.as_chunks::<V>().0.iter().enumerate() {
        let (mut sums, mut row) = ([vectors(simd, bias); N], group);
        for &offset in offsets {
            let weights = vectors(simd, &weights[row]);
            for (sums, window) in sums.iter_mut().zip(windows) {
                for (sum, weight) in sums.iter_mut().zip(weights) {
                    *sum = weight.mul_add(f32x16::splat(simd, window[offset]), *sum);
                }
            }
            row += pitch / (V * LANES);
        }
        for (pixel, sums) in sums.into_iter().enumerate() {
            for (vector, mut sum) in sums.into_iter().enumerate() {
                let channel = (group * V + vector) * LANES;
                let at = pixel * pitch + channel;
                if let Some(other) = other {
                    sum += f32x16::from_slice(simd, &other[at..at + LANES]);
                }
                if let Some(slopes) = slopes {
                    sum =
                        rectified(sum, f32x16::from_slice(simd, &slopes[channel..channel + LANES]));
                }
                sum.store_slice(&mut output[at..at + LANES]);
            }
        }
    }
    N
}

#[inline(always)]
fn vectors<S: Simd, const V: usize>(simd: S, numbers: &[[f32; LANES]; V]) -> [f32x16<S>; V] {
    let mut vectors = [f32x16::splat(simd, 0.0); V];
    for (vector, numbers) in vectors.iter_mut().zip(numbers) {
        *vector = f32x16::load_array_ref(simd, numbers);
    }
    vectors
}

/// A 3 × 3 convolution of each channel by itself.
#[inline(always)]
fn depthwise<S: Simd>(
    simd: S,
    input: &[f32],
    [from, to]: [TensorShape; 2],
    Window { stride, before, .. }: Window,
    weights: &[f32],
    bias: &[f32],
    output: &mut [f32],
) {
    let pitch = from.pitch();
    for (row, output) in output.chunks_exact_mut(to.columns * pitch).enumerate() {
        let mut lines = [&input[..0]; 3];
        for (tap, line) in lines.iter_mut().enumerate() {
            let y = (row * stride + tap).wrapping_sub(before[0]);
            *line = input.chunks_exact(from.columns * pitch).nth(y).unwrap_or_default();
        }
        for channel in (0..pitch).step_by(S::f32s::LEN) {
            let bias = load(simd, bias, channel);
            let mut taps = [bias; 9];
            for (tap, weight) in taps.iter_mut().enumerate() {
                *weight = load(simd, weights, tap * pitch + channel);
            }
            let mut left = channel.wrapping_sub(before[1] * pitch);
            let mut window = [[bias; 3]; 3];
            for (index, pixel) in output.chunks_exact_mut(pitch).enumerate() {
                for (row, line) in window.iter_mut().zip(lines) {
                    // A window one pixel on has two of its columns already.
                    [row[0], row[1]] = if stride == 1 && index > 0 {
                        [row[1], row[2]]
                    } else {
                        [load(simd, line, left), load(simd, line, left.wrapping_add(pitch))]
                    };
                    row[2] = load(simd, line, left.wrapping_add(2 * pitch));
                }
                let mut sum = bias;
                for (weight, &value) in taps.iter().zip(window.as_flattened()) {
                    sum = weight.mul_add(value, sum);
                }
                sum.store_slice(&mut pixel[channel..][..S::f32s::LEN]);
                left = left.wrapping_add(stride * pitch);
            }
        }
    }
}
