//! A ridge regression on the one-hot labels, in which every class weighs the same.

use cdmer_core::Result;
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Mat, MatRef, Side};

use crate::Task;
use crate::labels::SourceLabels;
use crate::numeric::factor::breakdown;
use crate::numeric::lanes::{add_scaled, dot, vectorized};
use crate::numeric::matrix::{gram, product};

/// The penalty, in units of the samples' mean squared distance from their centre.
const PENALTY: f64 = 2.0;

pub struct Ridge {
    pub weights: Mat<f64>,
    /// Each source sample's scores from the fit that leaves it out.
    pub held_out: Mat<f64>,
}

/// `centre` is the mean of the class means, where the fitted scores are zero.
pub fn fit(
    task: &Task,
    source: MatRef<f64>,
    centre: MatRef<f64>,
    labels: &SourceLabels,
) -> Result<Ridge> {
    let ((count, width), classes) = (source.shape(), labels.classes() as f64);
    task.context().limits.check_samples(count.min(width))?;
    let root_weight = |row: usize| {
        (count as f64 / classes / labels.members[labels.of_sample[row]].len() as f64).sqrt()
    };
    let (mut columns, mut spread) = (source.transpose().to_owned(), 0.0);
    let centre = centre.transpose().to_owned();
    for row in 0..count {
        let sample = columns.col_as_slice_mut(row);
        vectorized!(_ => add_scaled(sample, -1.0, centre.col_as_slice(0)));
        spread += vectorized!(simd => dot(simd, sample, sample)) / count as f64;
        let weight = root_weight(row);
        sample.iter_mut().for_each(|value| *value *= weight);
    }
    let design = columns.transpose();
    let wanted = labels.one_hot() - Mat::full(count, labels.classes(), classes.recip());
    let weighted =
        Mat::from_fn(count, labels.classes(), |row, k| wanted[(row, k)] * root_weight(row));
    let penalty = if spread > 0.0 { PENALTY * spread } else { 1.0 };
    let factor = |mut square: Mat<f64>| {
        square.diagonal_mut().column_vector_mut().iter_mut().for_each(|value| *value += penalty);
        square.llt(Side::Lower).map_err(breakdown)
    };
    let (weights, leverages): (Mat<f64>, Vec<f64>) = if width > count {
        let factor = factor(gram(design))?;
        let inverse = factor.inverse();
        let leverages = (0..count).map(|row| 1.0 - penalty * inverse[(row, row)]).collect();
        (product(design.transpose(), factor.solve(&weighted).as_ref()), leverages)
    } else {
        let solved =
            product(factor(gram(design.transpose()))?.inverse().as_ref(), design.transpose());
        let leverages = (0..count).map(|row| design.row(row) * solved.col(row)).collect();
        (product(solved.as_ref(), weighted.as_ref()), leverages)
    };
    let fitted = product(design, weights.as_ref());
    let held_out = Mat::from_fn(count, labels.classes(), |row, k| {
        // The intercept has a leverage too: the sample's share of all weight.
        let leverage = leverages[row] + root_weight(row).powi(2) / count as f64;
        let residual = wanted[(row, k)] - fitted[(row, k)] / root_weight(row);
        wanted[(row, k)] - residual / (1.0 - leverage).max(1e-12)
    });
    Ok(Ridge { weights, held_out })
}
