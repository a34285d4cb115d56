//! Products and small helpers over faer. Work is cut into pieces by its shape alone, so sums
//! keep their order on any number of threads.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::Array2;
use rayon::prelude::*;

use super::lanes::{add_scaled, vectorized};
use super::skinny;

/// How many pieces a job of this many multiplications is worth cutting into.
fn pieces(multiplications: usize) -> usize {
    (multiplications / 1_000_000).clamp(1, 16)
}

fn sum_in_order(parts: impl IntoIterator<Item = Mat<f64>>) -> Mat<f64> {
    parts
        .into_iter()
        .reduce(|mut sum, part| {
            sum += part;
            sum
        })
        .expect("a product has at least one piece")
}

/// Past this many entries, a copy of the result for each piece of the sum takes too much memory.
const LARGEST_SUMMED: usize = 512 * 512;

pub fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    product_into(result.as_mut(), left, right);
    result
}

pub fn product_into(mut out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    let (rows, inner, columns) = (left.nrows(), left.ncols(), right.ncols());
    let pieces = pieces(rows * inner * columns.max(8)).min(rows.max(inner).max(columns) / 64);
    if pieces <= 1 {
        return on_one_thread(out, left, right);
    }
    if inner > 8 * rows.max(columns) && rows * columns <= LARGEST_SUMMED {
        let parts = left.par_pieces_of_columns(pieces).zip(right.par_pieces_of_rows(pieces));
        return out.copy_from(sum_in_order(
            parts.map(|(left, right)| whole_product(left, right)).collect::<Vec<_>>(),
        ));
    }
    // Square tiles read the least of the two factors.
    let across = (pieces * columns / rows).isqrt().clamp(1, pieces);
    let shape = (tile_side(rows, pieces / across), tile_side(columns, across));
    tiles(out, shape).for_each(|((top, first), out)| {
        let (left, right) = (left.subrows(top, out.nrows()), right.subcols(first, out.ncols()));
        on_one_thread(out, left, right);
    });
}

/// [`product`] in one piece, for work that is already on every thread.
pub fn whole_product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    on_one_thread(result.as_mut(), left, right);
    result
}

fn on_one_thread(mut out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) {
    if !skinny::product_into(out.as_mut(), left, right) {
        matmul(out, Accum::Replace, left, right, 1.0, Par::Seq);
    }
}

/// The inner products of the rows with each other.
pub fn gram(rows: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(rows.nrows(), rows.nrows());
    gram_into(result.as_mut(), rows);
    result
}

pub fn gram_into(mut out: MatMut<f64>, rows: MatRef<f64>) {
    let (count, width) = rows.shape();
    let lower_triangle = |out: MatMut<f64>, rows: MatRef<f64>| {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        let columns = rows.transpose();
        triangular::matmul(out, lower, Accum::Replace, rows, full, columns, full, 1.0, Par::Seq);
    };
    let pieces = pieces(count * count * width / 2).min(width.div_ceil(512));
    if count * count > LARGEST_SUMMED {
        let side = tile_side(count, 5);
        tiles(out.as_mut(), (side, side)).for_each(|((top, first), out)| {
            let (own, other) = (rows.subrows(top, out.nrows()), rows.subrows(first, out.ncols()));
            if top == first {
                lower_triangle(out, own);
            } else if top > first {
                matmul(out, Accum::Replace, own, other.transpose(), 1.0, Par::Seq);
            }
        });
    } else if pieces > 1 {
        let parts = rows.par_pieces_of_columns(pieces).map(|rows| {
            let mut part = Mat::zeros(count, count);
            lower_triangle(part.as_mut(), rows);
            part
        });
        out.copy_from(sum_in_order(parts.collect::<Vec<_>>()));
    } else {
        lower_triangle(out.as_mut(), rows);
    }
    mirror_lower_triangle(out);
}

fn mirror_lower_triangle(square: MatMut<f64>) {
    let size = square.nrows();
    if size > 1 {
        let (first, upper, lower, second) = square.split_at_mut(size / 2, size / 2);
        copy_transposed(upper, lower.as_ref());
        mirror_lower_triangle(first);
        mirror_lower_triangle(second);
    }
}

/// `out = fromᵀ`, in strips that stay in the cache.
pub fn copy_transposed(mut out: MatMut<f64>, from: MatRef<f64>) {
    for first in (0..from.ncols()).step_by(64) {
        let strip = first..from.ncols().min(first + 64);
        out.as_mut().get_mut(strip.clone(), ..).copy_from(from.get(.., strip).transpose());
    }
}

/// For `count` tiles along `length`, in whole blocks of the product's kernel where they are large.
fn tile_side(length: usize, count: usize) -> usize {
    let side = length.div_ceil(count);
    side.next_multiple_of(if side > 192 { 48 } else { 8 })
}

/// Blocks of one shape that cover a matrix, each with the place of its first entry.
fn tiles(
    matrix: MatMut<'_, f64>,
    (height, width): (usize, usize),
) -> impl ParallelIterator<Item = ((usize, usize), MatMut<'_, f64>)> {
    let ((rows, columns), mut right, mut tiles) = (matrix.shape(), matrix, Vec::new());
    for first in (0..columns).step_by(width) {
        let mut below;
        (below, right) = right.split_at_col_mut(width.min(columns - first));
        for top in (0..rows).step_by(height) {
            let tile;
            (tile, below) = below.split_at_row_mut(height.min(rows - top));
            tiles.push(((top, first), tile));
        }
    }
    tiles.into_par_iter().with_max_len(1)
}

/// The sum of `term` over runs of the columns that each fit a core's cache.
pub fn sum_over_panels(
    matrix: MatRef<f64>,
    term: &(dyn Fn(MatRef<f64>) -> Mat<f64> + Sync),
) -> Mat<f64> {
    let width = (50_000 / matrix.nrows()).max(1).next_multiple_of(8);
    let of_piece = |piece: MatRef<f64>| {
        let panel = |first| term(piece.subcols(first, width.min(piece.ncols() - first)));
        sum_in_order((0..piece.ncols()).step_by(width).map(panel))
    };
    let pieces = (matrix.ncols() / width).clamp(1, 8);
    sum_in_order(matrix.par_pieces_of_columns(pieces).map(of_piece).collect::<Vec<_>>())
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

/// The mean row, as a matrix of one row.
pub fn mean_row(rows: MatRef<f64>) -> Mat<f64> {
    let shares = Mat::full(rows.nrows(), 1, 1.0 / rows.nrows() as f64);
    product(rows.transpose(), shares.as_ref()).transpose().to_owned()
}

pub fn centred(rows: MatRef<f64>) -> Mat<f64> {
    let mean = mean_row(rows);
    let mut result = rows.to_owned();
    for column in 0..rows.ncols() {
        result.col_as_slice_mut(column).iter_mut().for_each(|x| *x -= mean[(0, column)]);
    }
    result
}

pub fn trace(square: MatRef<f64>) -> f64 {
    square.diagonal().column_vector().sum()
}

/// The columns with these indices.
pub fn gathered(matrix: MatRef<f64>, columns: &[usize]) -> Mat<f64> {
    let mut result = Mat::zeros(matrix.nrows(), columns.len());
    for (mut to, &from) in result.col_iter_mut().zip(columns) {
        to.copy_from(matrix.col(from));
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_matrix;

    #[test]
    fn every_way_to_cut_a_product_gives_the_plain_sums() {
        let shapes = [
            (17, 19, 1),
            (33, 45, 3),
            (2100, 301, 4),
            (31, 9001, 2),
            (40, 3000, 30),
            (530, 70, 600),
            (5, 0, 2),
        ];
        for (rows, inner, columns) in shapes {
            let (left, right) = (random_matrix(1, rows, inner), random_matrix(2, inner, columns));
            let entry = |i, j| (0..inner).map(|at| left[(i, at)] * right[(at, j)]).sum::<f64>();
            let (plain, by_rows) =
                (Mat::from_fn(rows, columns, entry), left.transpose().to_owned());
            for left in [left.as_ref(), by_rows.transpose()] {
                assert!((product(left, right.as_ref()) - &plain).norm_max() < 1e-9, "{rows}");
                assert!((gram(left) - left * left.transpose()).norm_max() < 1e-9, "{rows}");
            }
        }
    }
}
