//! Local binary patterns: a voxel's code from a ring of neighbours, and the bins of those codes.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Mul, Sub};

use cdmer_core::SignedPermutation;

use crate::lines::Lines;

/// A neighbour this little below the centre equals it, but for rounding.
const TIE: f32 = 5e-5;

/// One axis of a plane.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub radius: usize,
    /// The distance in memory of one step along it.
    pub stride: usize,
}

/// The neighbours of a voxel. Each sets its bit of the code if it is at least the centre.
pub(crate) struct Ring {
    /// Those that lie on a voxel, in fours: the bit, and the distance in memory.
    on_voxels: Vec<(u8, isize)>,
    /// Where neighbours 1, 3, 5 and 7 of eight lie, along the first axis and the second.
    diagonals: Option<[Between; 2]>,
}

/// A place `share` of the way from the voxel `near` the centre to the `far` one, on either side.
#[derive(Clone, Copy)]
struct Between {
    near: usize,
    far: usize,
    share: f32,
}

/// `f32` or `f64`: whichever rounds the levels by less than [`TIE`].
pub(crate) trait Float<T>:
    Copy
    + Default
    + PartialOrd
    + From<T>
    + From<f32>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
}

impl Float<u8> for f32 {}
impl Float<i32> for f64 {}

impl Ring {
    /// Neighbour p of P, which is 4 or 8, lies at R cos(2πp/P) along the first axis, and
    /// −R sin(2πp/P) along the second.
    pub fn new(neighbours: usize, axes: [Axis; 2]) -> Self {
        let [first, second] = axes.map(|axis| (axis.radius * axis.stride) as isize);
        let bits = (0..neighbours).step_by(neighbours / 4).map(|p| 1 << p);
        let between = |Axis { radius, stride }| {
            let distance = radius as f64 * FRAC_1_SQRT_2;
            let near = distance as usize * stride;
            Between { near, far: near + stride, share: distance.fract() as f32 }
        };
        Self {
            on_voxels: bits.zip([first, -second, -first, second]).collect(),
            diagonals: (neighbours == 8).then(|| axes.map(between)),
        }
    }

    /// No ring but a line: the `reach` voxels before the centre, then those after it. It is 2 or 4.
    pub fn line(reach: usize) -> Self {
        let offsets = (-(reach as isize)..=reach as isize).filter(|&offset| offset != 0);
        Self {
            on_voxels: offsets.enumerate().map(|(p, at)| (1 << p, at)).collect(),
            diagonals: None,
        }
    }

    /// The codes of a run of voxels from `start`.
    #[inline(always)]
    pub fn codes<T: Copy + PartialOrd, F: Float<T>>(
        &self,
        levels: &[T],
        start: usize,
        codes: &mut [u8],
        lines: &mut Lines<F>,
    ) {
        self.diagonal_bits(levels, start, codes, lines);
        self.add_other_bits(levels, start, codes);
    }

    /// Sets the codes to the bits of the neighbours that lie between voxels.
    #[inline(always)]
    pub fn diagonal_bits<T: Copy, F: Float<T>>(
        &self,
        levels: &[T],
        start: usize,
        codes: &mut [u8],
        lines: &mut Lines<F>,
    ) {
        let n = codes.len();
        if let Some([first, second]) = self.diagonals {
            let [[before], [after]] = lines.about(
                levels,
                start - first.far..start + n + first.far,
                [second.near, second.far],
                #[inline(always)]
                |near, far, [line]| blend(near, far, second.share, line),
            );
            compare_diagonals(&levels[start..], before, after, first, codes);
        } else {
            codes.fill(0);
        }
    }

    /// Adds the bits of the neighbours that lie on voxels.
    #[inline(always)]
    pub fn add_other_bits<T: Copy + PartialOrd>(
        &self,
        levels: &[T],
        start: usize,
        codes: &mut [u8],
    ) {
        let n = codes.len();
        let centres = &levels[start..][..n];
        for &[(w, a), (x, b), (y, c), (z, d)] in self.on_voxels.as_chunks().0 {
            let run = |offset| &levels[start.wrapping_add_signed(offset)..][..n];
            let (a, b, c, d) = (run(a), run(b), run(c), run(d));
            for (i, code) in codes.iter_mut().enumerate() {
                let set = |run: &[T], bit: u8| if run[i] >= centres[i] { bit } else { 0 };
                *code |= set(a, w) | set(b, x) | set(c, y) | set(d, z);
            }
        }
    }
}

/// Exact where the two are equal, and the same on both sides of a centre.
#[inline(always)]
fn between<T, F: Float<T>>(near: F, far: F, share: f32) -> F {
    near + (far - near) * share.into()
}

#[inline(always)]
fn blend<T: Copy, F: Float<T>>(near: &[T], far: &[T], share: f32, blended: &mut [F]) {
    for ((blended, &near), &far) in blended.iter_mut().zip(near).zip(far) {
        *blended = between::<T, F>(near.into(), far.into(), share);
    }
}

/// `before` and `after` are the lines through the diagonal neighbours, from `far` before the run.
#[inline(always)]
fn compare_diagonals<T: Copy, F: Float<T>>(
    centres: &[T],
    before: &[F],
    after: &[F],
    along: Between,
    codes: &mut [u8],
) {
    let (n, Between { near, far, share }) = (codes.len(), along);
    let ahead = |line| (&<[F]>::split_at(line, far + near).1[..n], &line[2 * far..][..n]);
    let behind = |line| (&<[F]>::split_at(line, far - near).1[..n], &line[..n]);
    let (one, three, five, seven) = (ahead(before), behind(before), behind(after), ahead(after));
    for (i, &centre) in centres[..n].iter().enumerate() {
        let least = F::from(centre) - TIE.into();
        let bit = |(near, far): (&[F], &[F]), p: u32| {
            u32::from(between::<T, F>(near[i], far[i], share) >= least) << p
        };
        codes[i] = (bit(one, 1) | bit(three, 3) | bit(five, 5) | bit(seven, 7)) as u8;
    }
}

/// Sorts codes into the bins of a histogram.
pub(crate) struct Bins {
    /// A code that casts no vote has the bin `count`.
    pub of_code: [u8; 256],
    pub count: usize,
}

impl Bins {
    /// A bin for each code with at most two changes around the ring, ascending; then one for the rest.
    pub fn uniform(neighbours: usize) -> Self {
        let changes = |code: usize| {
            let bit = |p: usize| code >> (p % neighbours) & 1;
            (0..neighbours).filter(|&p| bit(p) != bit(p + 1)).count()
        };
        let uniform: Vec<usize> = (0..1 << neighbours).filter(|&code| changes(code) <= 2).collect();
        let bin = |code| uniform.binary_search(&code).unwrap_or(uniform.len()) as u8;
        Self { of_code: std::array::from_fn(bin), count: uniform.len() + 1 }
    }

    /// What happens to the bins when the ring is reflected so that bit p goes to `sum` − p.
    pub fn reflected(&self, neighbours: usize, sum: usize) -> SignedPermutation {
        let mut from = vec![0; self.count];
        for code in 0..1usize << neighbours {
            let moved = |p: usize| (code >> p & 1) << ((sum + neighbours - p) % neighbours);
            let image: usize = (0..neighbours).map(moved).sum();
            from[usize::from(self.of_code[image])] = usize::from(self.of_code[code]);
        }
        SignedPermutation::unsigned(from)
    }
}
