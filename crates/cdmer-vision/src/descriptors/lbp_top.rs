//! Local binary patterns on three orthogonal planes (Zhao and Pietikäinen, 2007).

use cdmer_core::{BlockMap, Choice, Clip, Result, parameters};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Descriptor, DescriptorInfo};
use crate::lines::Lines;
use crate::patterns::{Bins, Ring};
use crate::planes::Planes;
use crate::settings::VolumeSettings;
use crate::tim::resample;
use crate::whole_diagonals::WholeDiagonals;

pub const INFO: DescriptorInfo =
    DescriptorInfo::of::<LbpTop>("lbp-top", 1, "local binary patterns on three orthogonal planes");

parameters! {
    struct LbpSettings {
        volume: VolumeSettings,
        /// The number of neighbours in a plane
        neighbours: Neighbours = Neighbours::Eight,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
enum Neighbours {
    #[strum(serialize = "4")]
    Four = 4,
    #[strum(serialize = "8")]
    Eight = 8,
}

impl Choice for Neighbours {}

struct LbpTop {
    planes: Planes,
    neighbours: usize,
    rings: [Ring; 3],
    /// The quick way to a ring's diagonal bits on narrow vectors, where there is one.
    diagonals: [Option<WholeDiagonals>; 3],
    bins: Bins,
}

/// Whether these are AVX-512's vectors. Its comparisons need no packing into bytes, which makes
/// floats quicker there than whole numbers.
#[inline(always)]
fn is_wide<S: Simd>(_: S) -> bool {
    S::u8s::LEN == 64
}

impl Descriptor for LbpTop {
    type Settings = LbpSettings;

    fn new(size: [usize; 2], settings: LbpSettings) -> Result<Self> {
        let (planes, neighbours) =
            (Planes::new(size, settings.volume)?, settings.neighbours as usize);
        let rings = planes.axes().map(|axes| Ring::new(neighbours, axes));
        let diagonals =
            planes.axes().map(|axes| WholeDiagonals::new(axes).filter(|_| neighbours == 8));
        Ok(Self { planes, neighbours, rings, diagonals, bins: Bins::uniform(neighbours) })
    }

    fn maps(&self) -> Vec<BlockMap> {
        let flips = [self.neighbours / 2, 0].map(|sum| self.bins.reflected(self.neighbours, sum));
        self.planes.maps(INFO.name, flips)
    }

    fn describe(&self, clip: &Clip, level: Level, row: &mut Vec<f64>) {
        let levels = resample(clip.frames.view(), self.planes.frames, level);
        let (mut wholes, mut floats) = (Lines::default(), Lines::<f32>::default());
        dispatch!(level, simd => self.planes.histograms(
            &self.bins,
            row,
            #[inline(always)]
            |plane, start, codes| {
                let is_done = match &self.diagonals[plane] {
                    Some(diagonals) if !is_wide(simd) => {
                        diagonals.bits(&levels, start, codes, &mut wholes)
                    }
                    _ => false,
                };
                if !is_done {
                    self.rings[plane].diagonal_bits(&levels, start, codes, &mut floats);
                }
                self.rings[plane].add_other_bits(&levels, start, codes);
            },
        ))
    }
}
