//! Passes over whole feature sets, for the checks on inputs.

use ndarray::{Array1, ArrayView2};

use super::lanes::{WIDTH, vectorized};

/// The least and the largest value, NaN aside.
pub fn extremes(values: ArrayView2<f64>) -> (f64, f64) {
    let (mut least, mut most) = ([f64::INFINITY; WIDTH], [f64::NEG_INFINITY; WIDTH]);
    let mut take = |values: &[f64]| {
        for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(values) {
            *least = if value < *least { value } else { *least };
            *most = if value > *most { value } else { *most };
        }
    };
    for row in values.rows() {
        let row = row.as_standard_layout();
        let (lanes, tail) = row.as_slice().expect("it is in standard layout").as_chunks::<WIDTH>();
        lanes.iter().for_each(|lane| take(lane));
        take(tail);
    }
    (
        least.into_iter().fold(f64::INFINITY, f64::min),
        most.into_iter().fold(f64::NEG_INFINITY, f64::max),
    )
}

/// Each column's sum of the square roots of its magnitudes.
pub fn summed_roots(rows: ArrayView2<f64>) -> Array1<f64> {
    let mut sums = vec![0.0; rows.ncols()];
    for row in rows.rows() {
        let row = row.as_standard_layout();
        let row = row.as_slice().expect("it is in standard layout");
        vectorized!(_ => for (sum, value) in sums.iter_mut().zip(row) {
            *sum += value.abs().sqrt();
        });
    }
    sums.into()
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, array, s};

    use super::*;

    #[test]
    fn summaries_follow_a_views_strides() {
        let values =
            Array2::from_shape_fn((3, 21), |(row, at)| (at as f64 - 4.0) * (row * row) as f64);
        assert_eq!(extremes(values.view()), (-16.0, 64.0));
        assert_eq!(extremes(values.slice(s![..2, 1..20;3]).t()), (-3.0, 15.0));
        assert_eq!(summed_roots(values.slice(s![.., ..9;4])), array![6.0, 0.0, 6.0]);
    }
}
