//! Block histograms on three orthogonal planes, for any code that a voxel has in a plane.

use cdmer_core::{BlockMap, Error, Result, Shows, SignedPermutation};

use crate::blocks::{Blocks, Channel, push_shares};
use crate::patterns::{Axis, Bins};
use crate::settings::Settings;

/// Room for one plane's bins in a cell. A power of two spares the bounds checks.
const SLOTS: usize = 64;
/// Codes are made for about this many voxels at a time, which stay in the first-level cache.
const RUN: usize = 2048;

/// The clip's shape after interpolation, and the blocks over its centres: the voxels that lie a
/// radius or more inside it.
pub(crate) struct Planes {
    pub frames: usize,
    size: [usize; 2],
    /// Along x, y and time.
    radius: [usize; 3],
    blocks: Blocks,
}

impl Planes {
    pub fn new(settings: &mut Settings) -> Result<Self> {
        let (size, frames, radius) = (settings.size()?, settings.frames()?, settings.radius()?);
        let lengths = [(size[1], "columns"), (size[0], "rows"), (frames, "frames")];
        if let Some((radius, (length, unit))) =
            radius.into_iter().zip(lengths).find(|(radius, (length, _))| 2 * radius >= *length)
        {
            return Err(Error::Usage(format!(
                "a radius of {radius} needs {} {unit} or more, and there are {length}; lower the \
                 radius, which may differ by axis, as in radius=3,3,1",
                2 * radius + 1
            )));
        }
        let centres = [size[0] - 2 * radius[1], size[1] - 2 * radius[0]];
        Ok(Self { frames, size, radius, blocks: Blocks::new(centres, &settings.grids()?)? })
    }

    /// The first and second axes of XY, XT and YT.
    pub fn axes(&self) -> [[Axis; 2]; 3] {
        let strides = [1, self.size[1], self.size[0] * self.size[1]];
        let [x, y, t] = [0, 1, 2].map(|i| Axis { radius: self.radius[i], stride: strides[i] });
        [[x, y], [x, t], [y, t]]
    }

    /// `flips` say what turning a plane's first or second axis around does to its bins.
    pub fn maps(&self, descriptor: &str, flips: [SignedPermutation; 2]) -> Vec<BlockMap> {
        let [first, second] = &flips;
        let same = &SignedPermutation::identity(first.from.len());
        let channels = [
            ("xy", Shows::Appearance, first, same),
            ("xt", Shows::Motion, first, second),
            ("yt", Shows::Motion, same, second),
        ];
        let channels = channels.map(|(name, shows, mirror, reversal)| Channel {
            name,
            shows,
            mirror: mirror.clone(),
            reversal: Some(reversal.clone()),
        });
        self.blocks.maps(descriptor, &channels)
    }

    /// `code(plane, start, codes)` writes the codes of a run of voxels from the index `start`.
    #[inline(always)]
    pub fn histograms(&self, bins: &Bins, code: impl Fn(usize, usize, &mut [u8])) -> Vec<f64> {
        let ([rows, columns], [x_radius, y_radius, t_radius]) = (self.size, self.radius);
        let across = self.blocks.cells(1).len();
        let mut cells = vec![[[0u32; SLOTS]; 3]; self.blocks.cells(0).len() * across];
        let cell_of = |axis| -> Vec<usize> {
            self.blocks.cells(axis).enumerate().flat_map(|(i, span)| span.map(move |_| i)).collect()
        };
        let (cell_of_row, cell_of_column) = (cell_of(0), cell_of(1));
        let slot = |code: u8| usize::from(bins.of_code[usize::from(code)]) % SLOTS;

        // A run goes straight through the margins between rows, whose codes are not counted.
        let band = RUN.div_ceil(columns);
        let mut codes = [0, 1, 2].map(|_| vec![0u8; band * columns]);
        for frame in t_radius..self.frames - t_radius {
            for (index, cell_rows) in cell_of_row.chunks(band).enumerate() {
                let start = (frame * rows + y_radius + index * band) * columns + x_radius;
                for (plane, codes) in codes.iter_mut().enumerate() {
                    code(plane, start, &mut codes[..cell_rows.len() * columns - 2 * x_radius]);
                }
                for (row, cell_row) in cell_rows.iter().enumerate() {
                    let cells = &mut cells[cell_row * across..][..across];
                    let [xy, xt, yt] = codes.each_ref().map(|codes| &codes[row * columns..]);
                    for (((&cell, &xy), &xt), &yt) in cell_of_column.iter().zip(xy).zip(xt).zip(yt)
                    {
                        let cell = &mut cells[cell];
                        cell[0][slot(xy)] += 1;
                        cell[1][slot(xt)] += 1;
                        cell[2][slot(yt)] += 1;
                    }
                }
            }
        }
        self.pool(&cells, bins.count)
    }

    /// Sums the cells into each grid's blocks.
    #[inline(always)]
    fn pool(&self, cells: &[[[u32; SLOTS]; 3]], bins: usize) -> Vec<f64> {
        let across = self.blocks.cells(1).len();
        let mut values = Vec::with_capacity(self.blocks.count() * 3 * bins);
        for grid in &self.blocks.grids {
            for plane in 0..3 {
                for (rows, columns) in grid.blocks() {
                    let columns = self.blocks.cells_in(1, columns);
                    let mut counts = [0; SLOTS];
                    for row in self.blocks.cells_in(0, rows) {
                        for cell in &cells[row * across..][columns.clone()] {
                            for (count, more) in counts.iter_mut().zip(&cell[plane]) {
                                *count += more;
                            }
                        }
                    }
                    push_shares(&counts[..bins], &mut values);
                }
            }
        }
        values
    }
}
