//! Resamples a turned rectangle of a frame, averaging where it shrinks.

use fearless_simd::{Level, dispatch};
use ndarray::ArrayView2;

use crate::geometry::{Point, Similarity, bounds};

/// An output picture's place in a frame: its top left corner, and the steps from pixel to pixel.
#[derive(Clone, Copy)]
pub struct SamplingGrid {
    corner: Point,
    right: Point,
    down: Point,
    rows: usize,
    columns: usize,
}

impl SamplingGrid {
    /// The rectangle between two corners, as `place` puts it in the frame.
    pub fn new(
        place: Similarity,
        [low, high]: [Point; 2],
        (rows, columns): (usize, usize),
    ) -> Self {
        let right = place.axis * (high.re - low.re) / columns as f32;
        let down = place.axis * Point::i() * (high.im - low.im) / rows as f32;
        Self { corner: place.apply(low), right, down, rows, columns }
    }

    /// The square of side 1 about zero, as `place` puts it in the frame.
    pub fn square(place: Similarity, side: usize) -> Self {
        Self::new(place, [Point::new(-0.5, -0.5), Point::new(0.5, 0.5)], (side, side))
    }

    /// The affine map from the output's pixels to the frame's.
    pub fn matrix(self) -> [[f32; 3]; 2] {
        let Self { corner, right, down, .. } = self;
        [[right.re, down.re, corner.re], [right.im, down.im, corner.im]]
    }

    /// Where points of the frame lie in the output.
    pub fn locate(self, points: &[Point]) -> Vec<[f32; 2]> {
        let [across, along] = [self.right, self.down].map(|step| step.inv());
        let from_corner = points.iter().map(|point| point - self.corner);
        from_corner.map(|point| [(point * across).re, (point * along).re]).collect()
    }

    /// The grey level of each pixel, row by row, as the mean of `N` × `N` bilinear samples.
    /// Beyond the frame, its edge continues.
    pub fn sample<const N: usize>(self, frame: ArrayView2<u8>) -> Vec<f32> {
        // Blocks of this size leave about the blur of a triangle filter as wide as a pixel.
        let block = (0.3 * (self.right.norm() + self.down.norm())).round().clamp(1.0, 256.0);
        let (across, along) = (self.right * self.columns as f32, self.down * self.rows as f32);
        let corners = [Point::ZERO, across, along, across + along];
        let (level, bounds) = (Level::new(), bounds(corners.map(|c| self.corner + c)));
        let patch = BlockSums::new(level, frame, bounds, block as usize);
        let [right, down] = [self.right, self.down].map(|step| step / block / N as f32);
        let first =
            (self.corner - patch.corner) / block + (right + down - Point::new(1.0, 1.0)) / 2.0;

        let mut output = Vec::with_capacity(self.rows * self.columns);
        let mut line = SampleRow::new(N * self.columns);
        for row in 0..self.rows {
            line.sums.fill(0.0);
            for sample in N * row..N * (row + 1) {
                line.add(level, &patch, first + down * sample as f32, right);
            }
            let weight = 1.0 / (N as f32 * block).powi(2);
            output.extend(
                line.sums.as_chunks::<N>().0.iter().map(|s| s.iter().sum::<f32>() * weight),
            );
        }
        output
    }

    /// The nearest whole level of each pixel, from 2 × 2 samples.
    pub fn sample_whole(self, frame: ArrayView2<u8>) -> Vec<u8> {
        self.sample::<2>(frame).iter().map(|level| split(level + 0.5, 255.0).0 as u8).collect()
    }
}

/// The sums of square blocks of pixels, over a part of a frame.
struct BlockSums {
    sums: Vec<f32>,
    rows: usize,
    columns: usize,
    corner: Point,
}

impl BlockSums {
    fn new(level: Level, frame: ArrayView2<u8>, [low, high]: [Point; 2], block: usize) -> Self {
        let span = |low: f32, high: f32, length: usize| {
            let last = (length - 1) / block;
            let first = ((low / block as f32 - 1.0) as usize).min(last);
            first..((high / block as f32 + 1.0) as usize).min(last) + 1
        };
        let rows = span(low.im, high.im, frame.nrows());
        let columns = span(low.re, high.re, frame.ncols());
        let corner = Point::new(columns.start as f32, rows.start as f32) * block as f32;
        let inside = columns.start * block..(columns.end * block).min(frame.ncols());
        let mut stacked = vec![0u16; columns.len() * block];
        let (levels, (height, width)) =
            (frame.to_slice().expect("the layout is standard"), frame.dim());
        // A spare column and row give each block neighbours to interpolate with.
        let mut sums = vec![0.0; (rows.len() + 1) * (columns.len() + 1)];
        dispatch!(level, _ => for (row, sums) in rows.clone().zip(sums.chunks_mut(columns.len() + 1)) {
            stacked.fill(0);
            for y in row * block..(row + 1) * block {
                let line = &levels[y.min(height - 1) * width..][inside.clone()];
                for (sum, &level) in stacked.iter_mut().zip(line) {
                    *sum += u16::from(level);
                }
            }
            let edge = stacked[inside.len() - 1];
            stacked[inside.len()..].fill(edge);
            // Constant widths let the usual sizes vectorise.
            match block {
                1 => add_blocks(&stacked, 1, sums),
                2 => add_blocks(&stacked, 2, sums),
                3 => add_blocks(&stacked, 3, sums),
                4 => add_blocks(&stacked, 4, sums),
                _ => add_blocks(&stacked, block, sums),
            }
        });
        Self { sums, rows: rows.len(), columns: columns.len(), corner }
    }
}

#[inline(always)]
fn add_blocks(line: &[u16], block: usize, sums: &mut [f32]) {
    for (sum, block) in sums.iter_mut().zip(line.chunks_exact(block)) {
        *sum = block.iter().map(|&value| i32::from(value)).sum::<i32>() as f32;
    }
}

/// Adds up bilinear samples along a line. Fetching does not vectorise, so it has a loop of its own.
struct SampleRow {
    sums: Vec<f32>,
    places: Vec<u32>,
    x_shares: Vec<f32>,
    y_shares: Vec<f32>,
    /// The two blocks above each sample, and the two below it.
    above: Vec<[f32; 2]>,
    below: Vec<[f32; 2]>,
}

impl SampleRow {
    fn new(length: usize) -> Self {
        let [sums, x_shares, y_shares] = [0; 3].map(|_| vec![0.0; length]);
        let [above, below] = [0; 2].map(|_| vec![[0.0; 2]; length]);
        Self { sums, places: vec![0; length], x_shares, y_shares, above, below }
    }

    fn add(&mut self, level: Level, patch: &BlockSums, first: Point, step: Point) {
        let (n, pitch) = (self.sums.len(), patch.columns + 1);
        let (right, bottom) = ((patch.columns - 1) as f32, (patch.rows - 1) as f32);
        dispatch!(level, _ => {
            let (sums, places) = (&mut self.sums[..n], &mut self.places[..n]);
            let (x_shares, y_shares) = (&mut self.x_shares[..n], &mut self.y_shares[..n]);
            let (above, below) = (&mut self.above[..n], &mut self.below[..n]);
            for i in 0..n {
                let point = first + step * i as i32 as f32;
                let (x, y);
                (x, x_shares[i]) = split(point.re, right);
                (y, y_shares[i]) = split(point.im, bottom);
                places[i] = y * pitch as u32 + x;
            }
            fetch(&patch.sums, pitch, places, above, below);
            for i in 0..n {
                let left = above[i][0] + (below[i][0] - above[i][0]) * y_shares[i];
                let right = above[i][1] + (below[i][1] - above[i][1]) * y_shares[i];
                sums[i] += left + (right - left) * x_shares[i];
            }
        })
    }
}

#[inline(never)]
fn fetch(
    blocks: &[f32],
    pitch: usize,
    places: &[u32],
    above: &mut [[f32; 2]],
    below: &mut [[f32; 2]],
) {
    // With one length, the two rows share their bounds check.
    let (upper, lower) = (&blocks[..blocks.len() - pitch], &blocks[pitch..]);
    for ((&place, above), below) in places.iter().zip(above).zip(below) {
        let pair = place as usize..place as usize + 2;
        above.copy_from_slice(&upper[pair.clone()]);
        below.copy_from_slice(&lower[pair]);
    }
}

/// Brings a coordinate within 0..=last, and splits it into a whole and a fraction.
#[inline(always)]
fn split(coordinate: f32, last: f32) -> (u32, f32) {
    // Adding 2²³ leaves the whole in the low bits. Unlike a cast, that vectorises.
    const SHIFT: f32 = (1 << 23) as f32;
    let coordinate = if coordinate > 0.0 { coordinate } else { 0.0 };
    let coordinate = if coordinate < last { coordinate } else { last };
    let nearest = coordinate + SHIFT;
    let floor = if nearest - SHIFT > coordinate { nearest - 1.0 } else { nearest };
    (floor.to_bits() - SHIFT.to_bits(), coordinate - (floor - SHIFT))
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_ramp_is_sampled_at_the_pixels_centres() {
        let ramp = Array2::from_shape_fn((100, 150), |(y, x)| (x + y) as u8);
        for side in [5, 12, 30, 90] {
            let place =
                Similarity { axis: Point::from_polar(50.0, 0.3), origin: Point::new(70.0, 48.0) };
            for (index, level) in
                SamplingGrid::square(place, side).sample::<2>(ramp.view()).iter().enumerate()
            {
                let [x, y] =
                    [index % side, index / side].map(|i| (i as f32 + 0.5) / side as f32 - 0.5);
                let centre = place.apply(Point::new(x, y));
                assert!((level - (centre.re + centre.im - 1.0)).abs() < 1e-2, "{side}: {index}");
            }
        }
    }

    #[test]
    fn shrinking_averages_and_the_edge_continues() {
        let stripes = Array2::from_shape_fn((96, 96), |(_, x)| 200 * (x % 2) as u8);
        let whole = SamplingGrid::square(Similarity::square(Point::new(48.0, 48.0), 96.0), 7);
        assert!(whole.sample::<2>(stripes.view()).iter().all(|level| (level - 100.0).abs() < 1.0));
        let outside = SamplingGrid::square(Similarity::square(Point::new(900.0, -70.0), 8.0), 8);
        assert_eq!(outside.sample::<1>(stripes.view()), [200.0; 64]);
    }
}
