//! A large matrix times a few columns, such as one for each class. The time goes into reading the
//! matrix, and a general product would first copy it into panels.

use faer::{MatMut, MatRef};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::lanes::{WIDTH, vectorized};

const MOST_COLUMNS: usize = 4;
/// Rows of the result that stay in the fastest cache.
const STRETCH: usize = 1024;

/// `out = left right`. Returns false, and does nothing, for shapes that a general product suits.
pub fn product_into(out: MatMut<f64>, left: MatRef<f64>, right: MatRef<f64>) -> bool {
    if !(1..=MOST_COLUMNS).contains(&right.ncols()) || left.nrows().min(left.ncols()) < 2 * WIDTH {
        return false;
    }
    match (left.try_as_row_major(), left.try_as_col_major()) {
        (Some(left), _) => {
            let rows: Vec<_> = (0..left.nrows()).map(|row| left.row(row).as_slice()).collect();
            of_rows(out, &rows, right);
        }
        (_, Some(left)) => {
            let columns: Vec<_> = (0..left.ncols()).map(|at| left.col(at).as_slice()).collect();
            of_columns(out, &columns, right);
        }
        _ => return false,
    }
    true
}

fn of_rows(mut out: MatMut<f64>, rows: &[&[f64]], right: MatRef<f64>) {
    let (right, last) = (right.to_owned(), right.ncols() - 1);
    // Missing columns, and a missing second row, repeat the last one.
    let columns = [0, 1, 2, 3].map(|at| right.col_as_slice(at.min(last)).as_chunks::<WIDTH>());
    let lanes = columns[0].0.len();
    vectorized!(simd => for (index, pair) in rows.chunks(2).enumerate() {
        let own = [pair[0].as_chunks::<WIDTH>(), pair[pair.len() - 1].as_chunks()];
        let mut sums = [[f64x8::splat(simd, 0.0); MOST_COLUMNS]; 2];
        let (upper, lower) = (&own[0].0[..lanes], &own[1].0[..lanes]);
        for lane in 0..lanes {
            let upper = f64x8::load_array_ref(simd, &upper[lane]);
            let lower = f64x8::load_array_ref(simd, &lower[lane]);
            for (at, column) in columns.iter().enumerate() {
                let column = f64x8::load_array_ref(simd, &column.0[lane]);
                sums[0][at] = upper.mul_add(column, sums[0][at]);
                sums[1][at] = lower.mul_add(column, sums[1][at]);
            }
        }
        for row in 0..pair.len() {
            for at in 0..=last {
                let tail: f64 = own[row].1.iter().zip(columns[at].1).map(|(a, b)| a * b).sum();
                out[(2 * index + row, at)] = sums[row][at].reduce_sum() + tail;
            }
        }
    })
}

fn of_columns(mut out: MatMut<f64>, columns: &[&[f64]], right: MatRef<f64>) {
    let mut sums = vec![[0.0; STRETCH]; out.ncols()];
    for top in (0..out.nrows()).step_by(STRETCH) {
        let length = STRETCH.min(out.nrows() - top);
        sums.iter_mut().for_each(|sum| sum[..length].fill(0.0));
        vectorized!(_ => for (index, four) in columns.chunks(4).enumerate() {
            let [a, b, c, d] = [0, 1, 2, 3].map(|at| &four[at.min(four.len() - 1)][top..][..length]);
            for (column, sum) in sums.iter_mut().enumerate() {
                let weight = |at| if at < four.len() { right[(4 * index + at, column)] } else { 0.0 };
                let weights = [weight(0), weight(1), weight(2), weight(3)];
                for (row, sum) in sum[..length].iter_mut().enumerate() {
                    *sum += (weights[0] * a[row] + weights[1] * b[row])
                        + (weights[2] * c[row] + weights[3] * d[row]);
                }
            }
        });
        for (column, sum) in out.as_mut().col_iter_mut().zip(&sums) {
            column.subrows_mut(top, length).copy_from(faer::ColRef::from_slice(&sum[..length]));
        }
    }
}
