//! Resizing in space. A clip's frames have one size, so the filter is computed once for them all.

use cdmer_core::{Error, Result};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use ndarray::{Array3, ArrayView2, ArrayView3};

use crate::mix::{Mixer, Taps};

/// Brings frames to one size, with a bicubic filter that widens to average when it shrinks.
pub struct Resizer {
    size: [usize; 2],
    /// Down and across, for the size of the last frame.
    mixers: [Mixer; 2],
    scratch: [Vec<u8>; 3],
}

impl Resizer {
    /// `size` is the rows and columns of the result.
    pub fn new(size: [usize; 2]) -> Self {
        Self {
            size,
            mixers: [0, 1].map(|_| Mixer::new(0, Vec::new())),
            scratch: Default::default(),
        }
    }

    /// Writes the resized frame to `output`, row by row.
    pub fn resize(&mut self, frame: ArrayView2<u8>, output: &mut [u8]) -> Result<()> {
        let ((rows, columns), [new_rows, new_columns]) = (frame.dim(), self.size);
        if frame.is_empty() {
            return Err(Error::data(format!("a frame of {columns} × {rows} has no pixels")));
        }
        let frame = frame.as_standard_layout();
        let levels = frame.as_slice().expect("the layout is standard");
        if [rows, columns] == self.size {
            output.copy_from_slice(levels);
            return Ok(());
        }
        let [down, across] = &mut self.mixers;
        if (down.rows(), across.rows()) != (rows, columns) {
            (*down, *across) = (bicubic(rows, new_rows), bicubic(columns, new_columns));
        }
        let [short, turned, small] = &mut self.scratch;
        short.resize(new_rows * columns, 0);
        turned.resize(columns * new_rows, 0);
        small.resize(new_columns * new_rows, 0);
        dispatch!(Level::new(), simd => {
            down.mix(simd, levels, columns, short);
            transpose(simd, short, [new_rows, columns], turned);
            across.mix(simd, turned, new_rows, small);
            transpose(simd, small, [new_columns, new_rows], output);
        });
        Ok(())
    }

    /// Appends the resized frame to `levels`.
    pub fn append(&mut self, frame: ArrayView2<u8>, levels: &mut Vec<u8>) -> Result<()> {
        let start = levels.len();
        levels.resize(start + self.size[0] * self.size[1], 0);
        self.resize(frame, &mut levels[start..])
    }

    /// Frames × rows × columns, each frame resized.
    pub fn resize_all(&mut self, frames: ArrayView3<u8>) -> Result<Array3<u8>> {
        let mut resized = Array3::zeros((frames.dim().0, self.size[0], self.size[1]));
        for (frame, output) in frames.outer_iter().zip(resized.outer_iter_mut()) {
            self.resize(frame, output.into_slice().expect("the layout is standard"))?;
        }
        Ok(resized)
    }
}

/// Keys' cubic with a = −½. The weights are whole numbers, whose sums are exact in any order, so a
/// mirrored frame gives the mirrored result.
fn bicubic(from: usize, to: usize) -> Mixer {
    let cubic = |x: f64| match x {
        ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        1.0..2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    };
    let shrink = (from as f64 / to as f64).max(1.0);
    let unit = (16384.0 / shrink).max(16.0);
    let taps = |index: usize| {
        let centre = (index as f64 + 0.5) * from as f64 / to as f64;
        let first = (centre - 2.0 * shrink).round().max(0.0) as usize;
        let end = ((centre + 2.0 * shrink).round() as usize).min(from);
        let weight = |i: usize| {
            let distance = ((2 * i + 1) * to).abs_diff((2 * index + 1) * from);
            (unit * cubic(distance as f64 / (2 * from.max(to)) as f64)).round() as f32
        };
        let weights: Vec<f32> = (first..end).map(weight).collect();
        Taps { first, scale: weights.iter().sum::<f32>().recip(), weights }
    };
    Mixer::new(from, (0..to).map(taps).collect())
}

#[inline(always)]
pub(crate) fn transpose<S: Simd>(
    simd: S,
    input: &[u8],
    [rows, columns]: [usize; 2],
    output: &mut [u8],
) {
    const TILE: usize = 16;
    if rows < TILE || columns < TILE {
        for (index, &level) in input.iter().enumerate() {
            output[index % columns * rows + index / columns] = level;
        }
        return;
    }
    // The last tile on each axis overlaps the one before it.
    let starts = |length: usize| (0..length).step_by(TILE).map(move |at| at.min(length - TILE));
    for top in starts(rows) {
        for left in starts(columns) {
            let mut tile = [u8x16::splat(simd, 0); TILE];
            for (i, row) in tile.iter_mut().enumerate() {
                *row = u8x16::from_slice(simd, &input[(top + i) * columns + left..][..TILE]);
            }
            for _ in 0..TILE.ilog2() {
                let before = tile;
                for i in 0..TILE / 2 {
                    (tile[2 * i], tile[2 * i + 1]) = before[i].interleave(before[i + TILE / 2]);
                }
            }
            for (i, column) in tile.iter().enumerate() {
                column.store_slice(&mut output[(left + i) * rows + top..][..TILE]);
            }
        }
    }
}
