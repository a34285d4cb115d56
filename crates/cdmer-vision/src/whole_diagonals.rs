//! The diagonal bits of a circular ring in 16-bit whole numbers, which take half the vectors that
//! floats do.
//!
//! A diagonal neighbour lies n + s voxels along each axis, where n is whole and n + s = R/√2. Among
//! the nearest voxel A, the two beside it B and C, and the farthest D, its level is
//!
//! ```text
//! v = A + (B + C − 2A) s + c s²,  with c = A − B − C + D.
//! ```
//!
//! As s² = R²/2 − n² − 2ns, that is 2v = 2A + (R² − 2n²) c + 2s k, with k = B + C − 2A − 2nc. The
//! centre is whole, so only ⌊2s k⌋ matters, and that is the high half of one product.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use crate::lines::Lines;
use crate::patterns::Axis;

/// Up to this radius and this |k|, the product gives ⌊2s k⌋ exactly, and 2v is either whole or too
/// far from that for rounding to matter. So the bits are the ones that floats give.
const LARGEST_RADIUS: usize = 4;
const LARGEST_K: u16 = 1120;

#[derive(Clone, Copy)]
pub(crate) struct WholeDiagonals {
    /// Along the first axis and the second, the distances in memory of n and n + 1 steps.
    reach: [[usize; 2]; 2],
    /// The weight of c in k, and in 2v.
    c_in_k: i16,
    c_in_v: i16,
    /// 2s, as the nearest whole number and the rest times 2¹⁶.
    whole: i16,
    fraction: i16,
}

/// The terms of one diagonal neighbour, for each voxel of a run: from A and C, and from B and D.
#[derive(Clone, Copy)]
struct Neighbour<'a> {
    k: [&'a [i16]; 2],
    twice_level: [&'a [i16]; 2],
}

impl WholeDiagonals {
    /// `None` for a ring that is no circle, or too large a one.
    pub fn new(axes: [Axis; 2]) -> Option<Self> {
        let radius = axes[0].radius;
        if radius != axes[1].radius || radius > LARGEST_RADIUS {
            return None;
        }
        let n = (radius as f64 * FRAC_1_SQRT_2) as usize;
        let twice_s = radius as f64 * SQRT_2 - 2.0 * n as f64;
        Some(Self {
            reach: axes.map(|axis| [n, n + 1].map(|steps| steps * axis.stride)),
            c_in_k: -2 * n as i16,
            c_in_v: (radius * radius - 2 * n * n) as i16,
            whole: twice_s.round() as i16,
            fraction: ((twice_s - twice_s.round()) * 65536.0).round() as i16,
        })
    }

    /// Sets the codes of a run of voxels from `start` to their diagonal bits, and says whether those
    /// are right. They may not be where the levels alternate between black and white.
    #[inline(always)]
    pub fn bits(
        &self,
        levels: &[u8],
        start: usize,
        codes: &mut [u8],
        lines: &mut Lines<i16>,
    ) -> bool {
        let (n, [near, far]) = (codes.len(), self.reach[0]);
        let [before, after] = lines.about(
            levels,
            start - far..start + n + far,
            self.reach[1],
            #[inline(always)]
            |near, far, lines| self.fill(near, far, lines),
        );
        let neighbour = |[near_k, far_k, near_v, far_v]: [_; 4], [near, far]: [usize; 2]| {
            let run = |line, at| &<[i16]>::split_at(line, at).1[..n];
            let k = [run(near_k, near), run(far_k, far)];
            Neighbour { k, twice_level: [run(near_v, near), run(far_v, far)] }
        };
        let (ahead, behind) = ([far + near, 2 * far], [far - near, 0]);
        let (one, three) = (neighbour(before, ahead), neighbour(before, behind));
        let (five, seven) = (neighbour(after, behind), neighbour(after, ahead));
        let (centres, fraction, mut largest_k) = (&levels[start..][..n], self.fraction, 0);
        for (i, &centre) in centres.iter().enumerate() {
            let mut is_below = |Neighbour { k, twice_level }: Neighbour, p: u32| {
                let k = k[0][i] + k[1][i];
                largest_k = largest_k.max(k.unsigned_abs());
                let rest = ((i32::from(k) * i32::from(fraction)) >> 16) as i16;
                let above = twice_level[0][i] + twice_level[1][i] + rest - 2 * i16::from(centre);
                // It lies within ±512, so bits 9 and up are its sign.
                above as u16 & 256 << p
            };
            let below =
                is_below(one, 1) | is_below(three, 3) | is_below(five, 5) | is_below(seven, 7);
            codes[i] = (below >> 8) as u8 ^ 0b1010_1010;
        }
        largest_k <= LARGEST_K
    }

    /// What each pair of voxels along the second axis adds to k, as A and C and as B and D, and
    /// likewise to the whole part of 2v.
    #[inline(always)]
    fn fill(&self, near: &[u8], far: &[u8], [near_k, far_k, near_v, far_v]: [&mut [i16]; 4]) {
        let (n, Self { c_in_k, c_in_v, whole, .. }) = (near.len(), *self);
        let (near_k, far_k) = (&mut near_k[..n], &mut far_k[..n]);
        let (near_v, far_v) = (&mut near_v[..n], &mut far_v[..n]);
        for i in 0..n {
            // c is the step from B to D, less the step from A to C.
            let (level, step) = (i16::from(near[i]), i16::from(far[i]) - i16::from(near[i]));
            let k = level + c_in_k * step;
            let v = c_in_v * step + whole * k;
            (near_k[i], near_v[i]) = (step - k, 2 * level + whole * step - v);
            (far_k[i], far_v[i]) = (k, v);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patterns::Ring;

    /// Whether whole numbers vouched for their bits, after checking those against the floats'.
    fn is_vouched_for(radius: usize, levels: &[u8], stride: usize) -> bool {
        let axes = [Axis { radius, stride: 1 }, Axis { radius, stride }];
        let start = radius * (stride + 1);
        let [mut wholes, mut floats] = [0, 1].map(|_| vec![0; levels.len() - 2 * start]);
        Ring::new(8, axes).diagonal_bits(levels, start, &mut floats, &mut Lines::<f32>::default());
        let diagonals = WholeDiagonals::new(axes).unwrap();
        let is_right = diagonals.bits(levels, start, &mut wholes, &mut Lines::default());
        assert!(!is_right || wholes == floats, "radius {radius}");
        is_right
    }

    #[test]
    fn the_bits_are_those_of_floats_at_any_contrast() {
        let mut random = fastrand::Rng::with_seed(1);
        for radius in 1..=LARGEST_RADIUS {
            // Low contrast is full of ties.
            for span in [1, 2, 5, 20, 60, 112] {
                for darkest in [0, 70, 255 - span] {
                    let levels: Vec<u8> =
                        (0..20_000).map(|_| darkest + random.u8(..=span)).collect();
                    assert!(is_vouched_for(radius, &levels, 101));
                }
            }
            let chequered: Vec<u8> = (0..2000).map(|i| 255 * (i % 2) as u8).collect();
            assert_eq!(is_vouched_for(radius, &chequered, 101), radius == 1);
        }
    }

    #[test]
    fn within_the_limits_the_product_is_exact_and_far_from_a_tie() {
        for radius in 1..=LARGEST_RADIUS {
            let diagonals = WholeDiagonals::new([Axis { radius, stride: 1 }; 2]).unwrap();
            let largest = i32::from(LARGEST_K).min(510 * (1 - i32::from(diagonals.c_in_k)));
            let twice_s = radius as f64 * SQRT_2 + f64::from(diagonals.c_in_k);
            for k in (-largest..=largest).filter(|&k| k != 0) {
                let rest = (k * i32::from(diagonals.fraction)) >> 16;
                let beyond =
                    f64::from(k) * twice_s - f64::from(k * i32::from(diagonals.whole) + rest);
                assert!((2.4e-4..1.0 - 2.4e-4).contains(&beyond), "radius {radius}, k {k}");
            }
        }
    }
}
