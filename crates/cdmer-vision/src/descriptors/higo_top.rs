//! Histograms of image gradient orientation on three orthogonal planes (Li et al., 2018).

use cdmer_core::{BlockMap, Clip, Result, SignedPermutation};
use fearless_simd::{Level, dispatch};

use super::{Descriptor, DescriptorInfo};
use crate::patterns::{Axis, Bins};
use crate::planes::Planes;
use crate::settings::VolumeSettings;
use crate::tim::resample;

pub const INFO: DescriptorInfo =
    DescriptorInfo::of::<HigoTop>("higo-top", 1, "gradient directions on three orthogonal planes");

const DIRECTIONS: usize = 8;
/// The bin for each sign (−, 0, +) along the second axis, then along the first. No gradient, no vote.
const BINS: [u8; 9] = [3, 2, 1, 4, DIRECTIONS as u8, 0, 5, 6, 7];

struct HigoTop(Planes);

impl Descriptor for HigoTop {
    type Settings = VolumeSettings;

    fn new(size: [usize; 2], settings: VolumeSettings) -> Result<Self> {
        Planes::new(size, settings).map(Self)
    }

    fn maps(&self) -> Vec<BlockMap> {
        let reflected = |sum: usize| (0..DIRECTIONS).map(|p| (sum - p) % DIRECTIONS).collect();
        let flips =
            [3 * DIRECTIONS / 2, DIRECTIONS].map(reflected).map(SignedPermutation::unsigned);
        self.0.maps(INFO.name, flips)
    }

    fn describe(&self, clip: &Clip, level: Level, row: &mut Vec<f64>) {
        let levels = resample(clip.frames.view(), self.0.frames, level);
        let bins = Bins { of_code: std::array::from_fn(|code| BINS[code % 9]), count: DIRECTIONS };
        let axes = self.0.axes();
        dispatch!(level, _ => self.0.histograms(
            &bins,
            row,
            #[inline(always)]
            |plane, start, codes| directions(&levels, axes[plane], start, codes),
        ))
    }
}

/// Each voxel's index in [`BINS`]. A component counts as zero if the gradient lies within 22.5° of
/// the other axis. For whole numbers up to 255, 70/169 divides them just as tan 22.5° does.
#[inline(always)]
fn directions(levels: &[u8], [first, second]: [Axis; 2], start: usize, codes: &mut [u8]) {
    let n = codes.len();
    let (a0, a1) = (&levels[start - first.stride..][..n], &levels[start + first.stride..][..n]);
    let (b0, b1) = (&levels[start - second.stride..][..n], &levels[start + second.stride..][..n]);
    for i in 0..n {
        let (a, b) = (u16::from(a0[i].abs_diff(a1[i])), u16::from(b0[i].abs_diff(b1[i])));
        let along_first = if 169 * a <= 70 * b { 1 } else { 2 * u8::from(a1[i] > a0[i]) };
        let along_second = if 169 * b <= 70 * a { 3 } else { 6 * u8::from(b1[i] > b0[i]) };
        codes[i] = along_first + along_second;
    }
}
