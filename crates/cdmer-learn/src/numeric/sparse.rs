//! Matrices that are stored as sparse columns.

use faer::{Mat, MatRef};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::lanes::{WIDTH, add_scaled, vectorized};

/// A vector's non-zero entries, as index and value, in any order.
pub type Sparse = Vec<(usize, f64)>;

/// `dense`, whose columns are contiguous, times the matrix with these sparse columns.
pub fn times_sparse(dense: MatRef<f64>, columns: &[Sparse]) -> Mat<f64> {
    /// Columns a job.
    const RUN: usize = 256;
    let dense = dense.try_as_col_major().expect("its columns are contiguous");
    let vectors: Vec<&[f64]> = (0..dense.ncols()).map(|at| dense.col(at).as_slice()).collect();
    let mut result = Mat::zeros(dense.nrows(), columns.len());
    let mut sums: Vec<&mut [f64]> = (result.col_iter_mut())
        .map(|sum| {
            sum.try_as_col_major_mut().expect("a Mat's columns are contiguous").as_slice_mut()
        })
        .collect();
    let fill = |(sums, columns): (&mut [&mut [f64]], &[Sparse])| {
        sums.iter_mut().zip(columns).for_each(|(sum, weights)| combine(sum, &vectors, weights));
    };
    if columns.len() <= RUN {
        fill((&mut sums, columns));
    } else {
        sums.par_chunks_mut(RUN).zip(columns.par_chunks(RUN)).for_each(fill);
    }
    result
}

/// Sets `sum` to the weighted sum of some of the `vectors`.
pub fn combine(sum: &mut [f64], vectors: &[&[f64]], weights: &[(usize, f64)]) {
    const LONG: usize = 8;
    const SHORT: usize = 2;
    let length = sum.len();
    if length < SHORT * WIDTH {
        sum.fill(0.0);
        return weights.iter().for_each(|&(index, weight)| add_scaled(sum, weight, vectors[index]));
    }
    vectorized!(simd => {
        let mut start = 0;
        while start + LONG * WIDTH <= length {
            start += combine_stretch::<_, LONG>(simd, sum, start, vectors, weights);
        }
        // The last stretch may overlap the one before, which spares a tail.
        while start < length {
            let from = start.min(length - SHORT * WIDTH);
            start += combine_stretch::<_, SHORT>(simd, sum, from, vectors, weights);
        }
    })
}

/// Sums `LANES` lanes in registers. Returns how many numbers that is.
#[inline(always)]
fn combine_stretch<S: Simd, const LANES: usize>(
    simd: S,
    sum: &mut [f64],
    start: usize,
    vectors: &[&[f64]],
    weights: &[(usize, f64)],
) -> usize {
    let (span, mut totals) = (start..start + LANES * WIDTH, [f64x8::splat(simd, 0.0); LANES]);
    for &(index, weight) in weights {
        let lanes = vectors[index][span.clone()].as_chunks::<WIDTH>().0;
        for (total, lane) in totals.iter_mut().zip(&lanes[..LANES]) {
            *total = f64x8::load_array_ref(simd, lane).mul_add(weight, *total);
        }
    }
    for (total, lane) in totals.iter().zip(sum[span].as_chunks_mut::<WIDTH>().0) {
        total.store_array(lane);
    }
    LANES * WIDTH
}

pub fn dense(rows: usize, columns: &[Sparse]) -> Mat<f64> {
    let mut result = Mat::zeros(rows, columns.len());
    for (column, entries) in columns.iter().enumerate() {
        entries.iter().for_each(|&(row, value)| result[(row, column)] = value);
    }
    result
}

pub fn sum_of_magnitudes(columns: &[Sparse]) -> f64 {
    columns.iter().flatten().map(|(_, value)| value.abs()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_matrix;

    #[test]
    fn a_sparse_product_equals_the_dense_one_at_every_height() {
        let column = |at: usize| (at % 5..9).step_by(2).map(|row| (row, at as f64 - 7.5)).collect();
        for (rows, count) in (1..150).map(|rows| (rows, 6)).chain([(20, 600)]) {
            let columns: Vec<Sparse> = (0..count).map(column).chain([Vec::new()]).collect();
            let left = random_matrix(1, rows, 9);
            let error = times_sparse(left.as_ref(), &columns) - &left * dense(9, &columns);
            assert!(error.norm_max() < 1e-11, "{rows}");
        }
    }
}
