//! Functions of a positive semi-definite matrix A with no eigendecomposition, as sums of resolvents
//! (A + shift I)⁻¹. Once A = Q T Qᵀ with T tridiagonal, each of those takes O(n).

use std::f64::consts::FRAC_PI_2;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflection_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as times_q,
    apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj as times_q_transposed,
};
use faer::{Conj, Mat, MatMut, MatRef, Par};
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::lanes::{Lane, WIDTH, flat, flat_mut, vectorized};

/// Columns a job.
const PANEL: usize = 96;
/// Reflections that are applied together, as one matrix product.
const MOST_REFLECTIONS: usize = 48;
/// The logarithm of one over the error that [`inverse_root`] may have.
const DIGITS: f64 = 33.0;

/// `weight` / (x + `shift`)
#[derive(Clone, Copy)]
pub struct Fraction {
    pub weight: f64,
    pub shift: f64,
}

/// Fractions that add up to 1 / √x for 1 ≤ x ≤ `largest`. This is Zolotarev's best approximation, in
/// the form of Hale, Higham and Trefethen (2008): the midpoint rule on (2 / π) ∫ dt / (x + t²),
/// with t = sn u / cn u.
pub fn inverse_root(largest: f64) -> Vec<Fraction> {
    let (mut mean, mut least, mut ratios) = (1.0, largest.sqrt().recip(), Vec::new());
    // The arithmetic-geometric mean gives the elliptic integral, and the amplitudes after it.
    while mean - least > 1e-15 * mean {
        ratios.push((mean - least) / (mean + least));
        (mean, least) = ((mean + least) / 2.0, (mean * least).sqrt());
    }
    let count = (DIGITS * (largest.ln() + 3.0) / (8.0 * FRAC_PI_2 * FRAC_PI_2)).ceil();
    let fraction = |index: usize| {
        let start = 2f64.powi(ratios.len() as i32) * FRAC_PI_2 * (index as f64 + 0.5) / count;
        let halve = |angle: f64, ratio: &f64| (angle + (ratio * angle.sin()).asin()) / 2.0;
        let shift = ratios.iter().rev().fold(start, halve).tan().powi(2);
        let slope = ((1.0 + shift) * (1.0 + shift / largest)).sqrt();
        Fraction { weight: slope / (mean * count), shift }
    };
    (0..count as usize).map(fraction).collect()
}

pub struct Tridiagonal {
    /// T, with Q's reflections below it.
    packed: Mat<f64>,
    blocks: Mat<f64>,
}

impl Tridiagonal {
    pub fn of(mut symmetric: Mat<f64>) -> Self {
        let size = symmetric.nrows();
        let mut blocks = Mat::zeros((size / 4).clamp(1, MOST_REFLECTIONS), size.max(1) - 1);
        let scratch = tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        tridiag_in_place(
            symmetric.as_mut(),
            blocks.as_mut(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        );
        Self { packed: symmetric, blocks }
    }

    /// Multiplies `columns` by `constant` plus the sum of the fractions of A.
    pub fn multiply(&self, constant: f64, fractions: &[Fraction], columns: &mut Mat<f64>) {
        let size = self.packed.nrows();
        let Some(last) = size.checked_sub(1) else { return };
        let reflections = self.packed.submatrix(1, 0, last, last);
        let eliminations: Vec<_> = fractions.iter().map(|it| self.eliminate(it.shift)).collect();
        let (mut rest, mut panels) = (columns.as_mut(), Vec::new());
        while let width @ 1.. = PANEL.min(rest.ncols()) {
            let panel;
            (panel, rest) = rest.split_at_col_mut(width);
            panels.push(panel);
        }
        panels.into_par_iter().for_each(|mut panel| {
            let blocks = self.blocks.as_ref();
            let scratch = reflection_scratch::<f64>(last, blocks.nrows(), panel.ncols());
            let mut buffer = MemBuffer::new(scratch);
            let stack = MemStack::new(&mut buffer);
            let below = panel.as_mut().get_mut(1.., ..);
            times_q_transposed(reflections, blocks, Conj::No, below, Par::Seq, stack);
            for first in (0..panel.ncols()).step_by(WIDTH) {
                let lane = first..panel.ncols().min(first + WIDTH);
                sum_solutions(constant, fractions, &eliminations, panel.as_mut().get_mut(.., lane));
            }
            times_q(reflections, blocks, Conj::No, panel.get_mut(1.., ..), Par::Seq, stack);
        });
    }

    /// T + shift I = L D Lᵀ. Gives each row's entry of D⁻¹, and the entry of L below it.
    fn eliminate(&self, shift: f64) -> Vec<[f64; 2]> {
        let (size, mut taken) = (self.packed.nrows(), 0.0);
        let of_row = |row: usize| {
            let inverse = (self.packed[(row, row)] + shift - taken).recip();
            let below = if row + 1 < size { self.packed[(row + 1, row)] } else { 0.0 };
            taken = below * below * inverse;
            [inverse, below * inverse]
        };
        (0..size).map(of_row).collect()
    }
}

/// [`Tridiagonal::multiply`] for T itself, on one lane of columns.
fn sum_solutions(
    constant: f64,
    fractions: &[Fraction],
    eliminations: &[Vec<[f64; 2]>],
    mut columns: MatMut<f64>,
) {
    let (size, count) = columns.shape();
    let [mut given, mut forward, mut sums] = [(); 3].map(|()| vec![Lane::default(); size]);
    MatMut::from_row_major_slice_mut(flat_mut(&mut given), size, WIDTH)
        .subcols_mut(0, count)
        .copy_from(&columns);
    vectorized!(simd => {
        sums.iter_mut().zip(&given).for_each(|(sum, given)| sum.store(given.load(simd) * constant));
        for (fraction, rows) in fractions.iter().zip(eliminations) {
            let (mut last, mut factor) = (Lane::default().load(simd), 0.0);
            for ((forward, given), [inverse, below]) in forward.iter_mut().zip(&given).zip(rows) {
                (last, factor) = (last.mul_add(-factor, given.load(simd)), *below);
                forward.store(last * *inverse);
            }
            for ((sum, forward), [_, below]) in sums.iter_mut().zip(&forward).zip(rows).rev() {
                last = last.mul_add(-below, forward.load(simd));
                sum.store(last.mul_add(fraction.weight, sum.load(simd)));
            }
        }
    });
    columns.copy_from(MatRef::from_row_major_slice(flat(&sums), size, WIDTH).subcols(0, count));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fractions_give_the_inverse_root_over_any_range() {
        for largest in [1.0f64, 1.5, 40.0, 1e4, 1e8, 1e13] {
            let fractions = inverse_root(largest);
            for x in (0..=200).map(|step| largest.powf(f64::from(step) / 200.0)) {
                let sum: f64 = fractions.iter().map(|it| it.weight / (x + it.shift)).sum();
                let allowed = 1e-13 + 1e-15 * largest.sqrt();
                assert!((sum * x.sqrt() - 1.0).abs() < allowed, "{x} of {largest}: {sum}");
            }
        }
    }
}
