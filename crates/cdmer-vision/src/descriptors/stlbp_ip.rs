//! Spatiotemporal local binary patterns with integral projection (Huang et al., 2015).

use std::ops::Range;

use cdmer_core::{BlockMap, Clip, Error, Result, Shows, SignedPermutation};
use fearless_simd::{Level, dispatch};

use super::{Descriptor, DescriptorInfo};
use crate::blocks::{Blocks, Channel, Grid, push_shares};
use crate::lines::Lines;
use crate::patterns::{Axis, Bins, Ring};
use crate::resize::transpose;
use crate::settings::VolumeSettings;
use crate::tim::resample;

pub const INFO: DescriptorInfo = DescriptorInfo::of::<StlbpIp>(
    "stlbp-ip",
    1,
    "local binary patterns of the change in each block's row and column sums",
);

/// The neighbours on each side in the 1-D window.
const REACH: usize = 4;
const NEIGHBOURS: usize = 2 * REACH;

struct StlbpIp {
    size: [usize; 2],
    frames: usize,
    /// Along x, y and time.
    radius: [usize; 3],
    blocks: Blocks,
    uniform: Bins,
}

impl Descriptor for StlbpIp {
    type Settings = VolumeSettings;

    fn new(size: [usize; 2], settings: VolumeSettings) -> Result<Self> {
        settings.check_size(size)?;
        let (frames, radius) = (settings.frames, settings.radius.0);
        let blocks = Blocks::new(size, &settings.grids.0)?;
        for (spans, radius) in
            blocks.grids.iter().flat_map(|g| [(&g.columns, radius[0]), (&g.rows, radius[1])])
        {
            let needed = 2 * radius.max(REACH) + 1;
            if let Some(span) = spans.iter().find(|span| span.len() < needed) {
                return Err(Error::usage(format!(
                    "a grid of {} has a block of {} pixels, and the patterns need {needed}; choose \
                     coarser grids, or a larger size",
                    spans.len(),
                    span.len()
                )));
            }
        }
        if frames < 2 * radius[2] + 2 {
            return Err(Error::usage(format!(
                "a radius of {} in time needs {} frames or more, and there are {frames}",
                radius[2],
                2 * radius[2] + 2
            )));
        }
        Ok(Self { size, frames, radius, blocks, uniform: Bins::uniform(NEIGHBOURS) })
    }

    fn maps(&self) -> Vec<BlockMap> {
        let backwards = (0..=u8::MAX).map(|code| code.reverse_bits().into()).collect();
        let channels = [
            ("row-sums", Shows::Appearance, SignedPermutation::identity(256)),
            ("column-sums", Shows::Appearance, SignedPermutation::unsigned(backwards)),
            ("row-sums-in-time", Shows::Motion, SignedPermutation::identity(self.uniform.count)),
            ("column-sums-in-time", Shows::Motion, self.uniform.reflected(NEIGHBOURS, REACH)),
        ];
        // Played backwards, a clip has another first frame, so no reversal is declared.
        let channel = |(name, shows, mirror)| Channel { name, shows, mirror, reversal: None };
        self.blocks.maps(INFO.name, &channels.map(channel))
    }

    fn describe(&self, clip: &Clip, level: Level, row: &mut Vec<f64>) {
        let levels = resample(clip.frames.view(), self.frames, level);
        let [rows, columns] = self.size;
        let mut turned = vec![0; levels.len()];
        dispatch!(level, simd => {
            for (frame, turned) in levels.chunks(rows * columns).zip(turned.chunks_mut(rows * columns)) {
                transpose(simd, frame, self.size, turned);
            }
            for grid in &self.blocks.grids {
                let of_rows = self.patterns(&turned, &grid.columns, rows, self.radius[1]);
                let of_columns = self.patterns(&levels, &grid.rows, columns, self.radius[0]);
                self.push_histograms(grid, [&of_rows, &of_columns], row);
            }
        });
    }
}

/// The codes of the sums over bands of rows, as frames × bands × positions.
struct Patterns {
    along_line: Vec<u8>,
    in_time: Vec<u8>,
    /// The positions in a band, and in all bands of a frame.
    width: usize,
    stride: usize,
    radius: usize,
}

impl StlbpIp {
    /// Sums the rows of each band, which are `width` long. Codes whose neighbours lie in another
    /// block are made too, and never counted.
    #[inline(always)]
    fn patterns(
        &self,
        levels: &[u8],
        bands: &[Range<usize>],
        width: usize,
        radius: usize,
    ) -> Patterns {
        let stride = bands.len() * width;
        let mut sums = vec![0i32; self.frames * stride];
        for (frame, sums) in levels.chunks(levels.len() / self.frames).zip(sums.chunks_mut(stride))
        {
            for (band, sums) in bands.iter().zip(sums.chunks_mut(width)) {
                sum_rows(&frame[band.start * width..band.end * width], sums);
            }
        }
        let (first, changes) = sums.split_at_mut(stride);
        for sums in changes.chunks_mut(stride) {
            for (sum, first) in sums.iter_mut().zip(&*first) {
                *sum -= first;
            }
        }

        let axes = [Axis { radius, stride: 1 }, Axis { radius: self.radius[2], stride }];
        let [mut along_line, mut in_time] = [0, 1].map(|_| vec![0; changes.len()]);
        let mut lines = Lines::<f64>::default();
        for (ring, margin, codes) in [
            (Ring::line(REACH), REACH, &mut along_line),
            (Ring::new(NEIGHBOURS, axes), self.radius[2] * stride + radius, &mut in_time),
        ] {
            ring.codes(changes, margin, &mut codes[margin..changes.len() - margin], &mut lines);
        }
        Patterns { along_line, in_time, width, stride, radius }
    }

    #[inline(always)]
    fn push_histograms(
        &self,
        grid: &Grid,
        [of_rows, of_columns]: [&Patterns; 2],
        values: &mut Vec<f64>,
    ) {
        for (in_time, by_rows) in [(false, true), (false, false), (true, true), (true, false)] {
            let patterns = if by_rows { of_rows } else { of_columns };
            let (codes, margin, frames_out) = match in_time {
                true => (&patterns.in_time, patterns.radius, self.radius[2]),
                false => (&patterns.along_line, REACH, 0),
            };
            for (column, columns) in grid.columns.iter().enumerate() {
                for (row, rows) in grid.rows.iter().enumerate() {
                    let (band, span) = if by_rows { (column, rows) } else { (row, columns) };
                    let mut counts = [0; 256];
                    for frame in frames_out..self.frames - 1 - frames_out {
                        let line = &codes[frame * patterns.stride + band * patterns.width..];
                        for &code in &line[span.start + margin..span.end - margin] {
                            let bin = if in_time {
                                self.uniform.of_code[usize::from(code)]
                            } else {
                                code
                            };
                            counts[usize::from(bin)] += 1;
                        }
                    }
                    push_shares(&counts[..if in_time { self.uniform.count } else { 256 }], values);
                }
            }
        }
    }
}

#[inline(always)]
fn sum_rows(rows: &[u8], sums: &mut [i32]) {
    for row in rows.chunks_exact(sums.len()) {
        for (sum, &level) in sums.iter_mut().zip(row) {
            *sum += i32::from(level);
        }
    }
}
