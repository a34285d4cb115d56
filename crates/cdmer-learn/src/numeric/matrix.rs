//! Products and small helpers over faer. Work is cut into pieces by its shape alone, so sums
//! keep their order on any number of threads.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::Array2;
use rayon::prelude::*;

use super::lanes::{add_scaled, vectorized};

/// A vector's non-zero entries, as index and value, in any order.
pub type Sparse = Vec<(usize, f64)>;

/// How many pieces a job of this many multiplications is worth cutting into.
fn pieces(multiplications: usize) -> usize {
    (multiplications / 1_000_000).clamp(1, 16)
}

fn sum_in_order(parts: Vec<Mat<f64>>) -> Mat<f64> {
    parts
        .into_iter()
        .reduce(|mut sum, part| {
            sum += part;
            sum
        })
        .expect("a product has at least one piece")
}

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let (rows, inner, columns) = (left.nrows(), left.ncols(), right.ncols());
    let pieces = pieces(rows * inner * columns.max(8)).min(rows.max(inner).max(columns) / 64);
    if pieces <= 1 {
        return left * right;
    }
    if inner > 8 * rows.max(columns) {
        let parts = left.par_pieces_of_columns(pieces).zip(right.par_pieces_of_rows(pieces));
        return sum_in_order(parts.map(|(left, right)| left * right).collect());
    }
    let mut result = Mat::zeros(rows, columns);
    let (out, left, right) = if columns >= rows {
        (result.as_mut(), left, right)
    } else {
        (result.as_mut().transpose_mut(), right.transpose(), left.transpose())
    };
    panels(out, rows.max(columns).div_ceil(pieces).next_multiple_of(8)).for_each(|(start, out)| {
        let right = right.subcols(start, out.ncols());
        matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
    });
    result
}

/// The inner products of the rows with each other.
pub fn gram(rows: MatRef<f64>) -> Mat<f64> {
    let (count, width) = rows.shape();
    let lower_triangle = |out: MatMut<f64>, rows: MatRef<f64>| {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        let columns = rows.transpose();
        triangular::matmul(out, lower, Accum::Replace, rows, full, columns, full, 1.0, Par::Seq);
    };
    let mut result = if count <= 512 {
        let pieces = pieces(count * count * width / 2).min(width.div_ceil(512).max(1));
        let parts = rows.par_pieces_of_columns(pieces).map(|rows| {
            let mut part = Mat::zeros(count, count);
            lower_triangle(part.as_mut(), rows);
            part
        });
        sum_in_order(parts.collect())
    } else {
        let mut result = Mat::zeros(count, count);
        panels(result.as_mut(), 128).for_each(|(start, out)| {
            let size = out.ncols();
            let (own, below) = rows.get(start.., ..).split_at_row(size);
            let (corner, rest) = out.get_mut(start.., ..).split_at_row_mut(size);
            lower_triangle(corner, own);
            matmul(rest, Accum::Replace, below, own.transpose(), 1.0, Par::Seq);
        });
        result
    };
    mirror_lower_triangle(result.as_mut());
    result
}

fn mirror_lower_triangle(square: MatMut<f64>) {
    let size = square.nrows();
    if size > 1 {
        let (first, upper, lower, second) = square.split_at_mut(size / 2, size / 2);
        { upper }.copy_from(lower.transpose());
        mirror_lower_triangle(first);
        mirror_lower_triangle(second);
    }
}

/// Runs of `width` columns, each with the index of its first.
fn panels(
    matrix: MatMut<'_, f64>,
    width: usize,
) -> impl ParallelIterator<Item = (usize, MatMut<'_, f64>)> {
    let (mut rest, mut start, mut panels) = (matrix, 0, Vec::new());
    while rest.ncols() > 0 {
        let size = width.min(rest.ncols());
        let (panel, later) = rest.split_at_col_mut(size);
        panels.push((start, panel));
        (rest, start) = (later, start + size);
    }
    panels.into_par_iter().with_max_len(1)
}

/// Piece `index` of `count` near-equal runs over `length` items, the longer ones first.
pub fn run(length: usize, count: usize, index: usize) -> std::ops::Range<usize> {
    let start = |index: usize| index * (length / count) + index.min(length % count);
    start(index)..start(index + 1)
}

trait Pieces<'a>: Sized {
    fn par_pieces_of_columns(self, count: usize) -> impl IndexedParallelIterator<Item = Self>;
    fn par_pieces_of_rows(self, count: usize) -> impl IndexedParallelIterator<Item = Self>;
}

impl<'a> Pieces<'a> for MatRef<'a, f64> {
    fn par_pieces_of_columns(self, count: usize) -> impl IndexedParallelIterator<Item = Self> {
        (0..count).into_par_iter().map(move |index| self.get(.., run(self.ncols(), count, index)))
    }

    fn par_pieces_of_rows(self, count: usize) -> impl IndexedParallelIterator<Item = Self> {
        self.transpose().par_pieces_of_columns(count).map(MatRef::transpose)
    }
}

pub trait AddScaled {
    /// `self += weight * other`
    fn add_scaled(&mut self, weight: f64, other: &Self);
}

impl AddScaled for Mat<f64> {
    fn add_scaled(&mut self, weight: f64, other: &Self) {
        vectorized!(_ => for column in 0..other.ncols() {
            add_scaled(self.col_as_slice_mut(column), weight, other.col_as_slice(column));
        })
    }
}

/// `dense` times the matrix with these sparse columns.
pub fn times_sparse(dense: &Mat<f64>, columns: &[Sparse]) -> Mat<f64> {
    let mut result = Mat::zeros(dense.nrows(), columns.len());
    vectorized!(_ => for (column, entries) in columns.iter().enumerate() {
        let sum = result.col_as_slice_mut(column);
        for &(index, value) in entries {
            add_scaled(sum, value, dense.col_as_slice(index));
        }
    });
    result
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

/// The mean row, as a matrix of one row.
pub fn mean_row(rows: MatRef<f64>) -> Mat<f64> {
    product(Mat::full(1, rows.nrows(), 1.0 / rows.nrows() as f64).as_ref(), rows)
}

pub fn centred(rows: MatRef<f64>) -> Mat<f64> {
    let mean = mean_row(rows);
    let mut result = rows.to_owned();
    for column in 0..rows.ncols() {
        result.col_as_slice_mut(column).iter_mut().for_each(|x| *x -= mean[(0, column)]);
    }
    result
}

pub fn scaled_columns(matrix: MatRef<f64>, factor: impl Fn(usize) -> f64) -> Mat<f64> {
    let mut result = matrix.to_owned();
    for column in 0..matrix.ncols() {
        let factor = factor(column);
        result.col_as_slice_mut(column).iter_mut().for_each(|x| *x *= factor);
    }
    result
}

pub fn stacked(top: MatRef<f64>, bottom: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(top.nrows() + bottom.nrows(), top.ncols());
    let (mut upper, mut lower) = result.split_at_row_mut(top.nrows());
    upper.copy_from(top);
    lower.copy_from(bottom);
    result
}

pub fn squared_row_norms(rows: MatRef<f64>) -> Vec<f64> {
    rows.row_iter().map(|row| row.squared_norm_l2()).collect()
}

pub fn to_array(matrix: MatRef<f64>) -> Array2<f64> {
    Array2::from_shape_fn(matrix.shape(), |index| matrix[index])
}

/// Views an array in standard layout.
pub fn view(array: &ndarray::ArrayRef2<f64>) -> MatRef<'_, f64> {
    let values = array.as_slice().expect("the array is in standard layout");
    MatRef::from_row_major_slice(values, array.nrows(), array.ncols())
}

/// The index of the largest value; among equals, the first.
pub fn first_largest(values: impl IntoIterator<Item = f64>) -> usize {
    let best = values.into_iter().enumerate().reduce(|a, b| if b.1 > a.1 { b } else { a });
    best.map_or(0, |(index, _)| index)
}
