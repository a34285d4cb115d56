//! Block histograms on three orthogonal planes, for any code that a voxel has in a plane.

use cdmer_core::{BlockMap, Error, Result, Shows, SignedPermutation};

use crate::blocks::{Blocks, Channel, push_shares};
use crate::patterns::{Axis, Bins};
use crate::settings::VolumeSettings;
use crate::tally::{Counts, SLOTS, Tally};

/// Codes are made for about this many voxels at a time, so that the work stays in the cache.
const RUN: usize = 6144;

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
    pub fn new(size: [usize; 2], settings: VolumeSettings) -> Result<Self> {
        settings.check_size(size)?;
        let (frames, radius) = (settings.frames, settings.radius.0);
        let lengths = [(size[1], "columns"), (size[0], "rows"), (frames, "frames")];
        if let Some((radius, (length, unit))) =
            radius.into_iter().zip(lengths).find(|(radius, (length, _))| 2 * radius >= *length)
        {
            return Err(Error::usage(format!(
                "a radius of {radius} needs {} {unit} or more, and there are {length}; lower the \
                 radius, which may differ by axis, as in radius=3,3,1",
                2 * radius + 1
            )));
        }
        let centres = [size[0] - 2 * radius[1], size[1] - 2 * radius[0]];
        Ok(Self { frames, size, radius, blocks: Blocks::new(centres, &settings.grids.0)? })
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

    /// Appends the histograms to `values`. `code(plane, start, codes)` writes the codes of a run of
    /// voxels from the index `start`.
    #[inline(always)]
    pub fn histograms(
        &self,
        bins: &Bins,
        values: &mut Vec<f64>,
        mut code: impl FnMut(usize, usize, &mut [u8]),
    ) {
        let ([rows, columns], [x_radius, y_radius, t_radius]) = (self.size, self.radius);
        let (height, width) = (rows - 2 * y_radius, columns - 2 * x_radius);
        let spans: Vec<_> = self.blocks.cells(1).collect();
        let mut tallies = [0, 1, 2].map(|_| Tally::new(&spans, self.blocks.cells(0).len()));

        // A run goes straight through the margins between rows, whose codes are not counted.
        let band = height.div_ceil(height.div_ceil(RUN.div_ceil(columns)));
        let (frames, run) = (self.frames - 2 * t_radius, (band * columns).next_multiple_of(64));
        let mut codes = [0, 1, 2].map(|_| vec![0u8; frames * run]);
        for top in (0..height).step_by(band) {
            let inside = top..(top + band).min(height);
            for frame in 0..frames {
                let start = ((t_radius + frame) * rows + y_radius + top) * columns + x_radius;
                // Whole vectors are quicker than fewer voxels, so a run ends late if it can.
                let to_last_centre = (height - top) * columns - 2 * x_radius;
                let length = (inside.len() * columns).next_multiple_of(64).min(to_last_centre);
                // YT comes before XT, since it reads all the rows of other frames that XT does.
                for (plane, codes) in codes.iter_mut().enumerate().rev() {
                    code(plane, start, &mut codes[frame * run..][..length]);
                }
            }
            for (tally, codes) in tallies.iter_mut().zip(&codes) {
                for (cell_row, cell_rows) in self.blocks.cells(0).enumerate() {
                    for row in cell_rows.start.max(top)..cell_rows.end.min(inside.end) {
                        for codes in codes.chunks_exact(run) {
                            tally.add(cell_row, &codes[(row - top) * columns..][..width], bins);
                        }
                    }
                }
            }
        }
        self.pool(tallies.each_mut().map(Tally::finish), bins.count, values);
    }

    /// Sums the cells into each grid's blocks.
    #[inline(always)]
    fn pool(&self, planes: [&[Counts]; 3], bins: usize, values: &mut Vec<f64>) {
        let across = self.blocks.cells(1).len();
        for grid in &self.blocks.grids {
            for cells in planes {
                for (rows, columns) in grid.blocks() {
                    let columns = self.blocks.cells_in(1, columns);
                    let mut counts = [0; SLOTS];
                    for row in self.blocks.cells_in(0, rows) {
                        for cell in &cells[row * across..][columns.clone()] {
                            for (count, more) in counts.iter_mut().zip(cell) {
                                *count += more;
                            }
                        }
                    }
                    push_shares(&counts[..bins], values);
                }
            }
        }
    }
}
