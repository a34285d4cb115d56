//! Local binary patterns: a voxel's code from a ring of neighbours, and the bins of those codes.

use std::f64::consts::TAU;

use cdmer_core::SignedPermutation;

/// A neighbour this little below the centre equals it, but for rounding.
const TIE: f32 = 5e-5;

/// Whole numbers, such as grey levels, also as floats.
pub(crate) struct Voxels<'a, T> {
    levels: &'a [T],
    floats: Vec<f32>,
}

impl<'a, T: Copy + Into<f32>> Voxels<'a, T> {
    #[inline(always)]
    pub fn new(levels: &'a [T]) -> Self {
        let mut floats = vec![0.0; levels.len()];
        for (float, &level) in floats.iter_mut().zip(levels) {
            *float = level.into();
        }
        Self { levels, floats }
    }
}

/// One axis of a plane.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub radius: usize,
    /// The distance in memory of one step along it.
    pub stride: usize,
}

enum Neighbour {
    /// On a voxel, this far away in memory.
    On(isize),
    /// Among four voxels, with their bilinear weights. The nearest comes first, so that a mirrored
    /// neighbour is summed in the same order.
    Among([isize; 4], [f32; 4]),
}

/// Neighbour p of P lies at R cos(2πp/P) along the first axis, and −R sin(2πp/P) along the second.
pub(crate) struct Ring(Vec<Neighbour>);

impl Ring {
    pub fn new(neighbours: usize, [first, second]: [Axis; 2]) -> Self {
        // The offsets of the voxels before and behind a position, and the share of the latter.
        let around = |axis: Axis, direction: f64| {
            let distance = (axis.radius as f64 * direction.abs() * 1e9).round() / 1e9;
            let step = direction.signum() as isize * axis.stride as isize;
            (distance.floor() as isize * step, distance.ceil() as isize * step, distance.fract())
        };
        let neighbour = |p: usize| {
            let (sine, cosine) = (TAU * p as f64 / neighbours as f64).sin_cos();
            let ((a0, a1, u), (b0, b1, v)) = (around(first, cosine), around(second, -sine));
            if u == 0.0 && v == 0.0 {
                return Neighbour::On(a0 + b0);
            }
            let weights = [(1.0 - u) * (1.0 - v), u * (1.0 - v), (1.0 - u) * v, u * v];
            Neighbour::Among([a0 + b0, a1 + b0, a0 + b1, a1 + b1], weights.map(|w| w as f32))
        };
        Self((0..neighbours).map(neighbour).collect())
    }

    /// No ring but a line: the `reach` voxels before the centre, then those after it.
    pub fn line(reach: usize) -> Self {
        let reach = reach as isize;
        Self((-reach..=reach).filter(|&offset| offset != 0).map(Neighbour::On).collect())
    }

    /// The codes of a run of voxels from `start`. Bit p is set if neighbour p is at least the centre.
    #[inline(always)]
    pub fn codes<T: PartialOrd>(&self, voxels: &Voxels<T>, start: usize, codes: &mut [u8]) {
        let n = codes.len();
        let run = |offset: isize| {
            let start = start.wrapping_add_signed(offset);
            start..start + n
        };
        codes.fill(0);
        for (p, neighbour) in self.0.iter().enumerate() {
            let bit = 1u8 << p;
            match *neighbour {
                Neighbour::On(offset) => {
                    let (centre, level) = (&voxels.levels[run(0)], &voxels.levels[run(offset)]);
                    for ((code, centre), level) in codes.iter_mut().zip(centre).zip(level) {
                        *code |= if level >= centre { bit } else { 0 };
                    }
                }
                Neighbour::Among(offsets, w) => {
                    let floats = |offset| &voxels.floats[run(offset)][..n];
                    let (a, b) = (floats(offsets[0]), floats(offsets[1]));
                    let (c, d) = (floats(offsets[2]), floats(offsets[3]));
                    let centre = floats(0);
                    for i in 0..n {
                        // The differences are exact, so rounding does not grow with the levels.
                        let [a, b, c, d] = [
                            a[i] - centre[i],
                            b[i] - centre[i],
                            c[i] - centre[i],
                            d[i] - centre[i],
                        ];
                        let rise = (w[0] * a + w[1] * b) + (w[2] * c + w[3] * d);
                        codes[i] |= if rise >= -TIE { bit } else { 0 };
                    }
                }
            }
        }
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
