//! Ridge regression, linear or with a Gaussian kernel, with exact leave-one-out outputs.

use cdmer_core::Result;
use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};
use rayon::prelude::*;

use crate::numeric::factor::breakdown;
use crate::numeric::lanes::{add_scaled, dot, vectorized};
use crate::numeric::matrix::{gram, product, squared_row_norms, stacked};

/// The square matrices that a fit holds: the Gram matrix, its copy, their factor and its inverse.
pub const MATRICES: f64 = 4.0;

/// What a regression is to give for each sample, and how much each sample counts.
pub struct Targets {
    /// Each column has the weighted mean 0.
    pub values: Mat<f64>,
    /// Their mean is 1.
    pub weights: Vec<f64>,
}

impl Targets {
    /// Centres `values`.
    pub fn new(values: Mat<f64>, weights: Vec<f64>) -> Self {
        let this = Self { values, weights };
        let mean = Mat::<f64>::ones(this.weights.len(), 1) * this.mean_of(this.values.as_ref());
        Self { values: this.values - mean, ..this }
    }

    /// The weighted mean row.
    pub fn mean_of(&self, rows: MatRef<f64>) -> Mat<f64> {
        let count = self.weights.len();
        product(MatRef::from_row_major_slice(&self.weights, 1, count), rows) / count as f64
    }

    /// The weighted squared error of `outputs`, once they are scaled to fit best.
    pub fn error_at_best_scale(&self, outputs: &Mat<f64>) -> f64 {
        self.inner(&self.values, &self.values)
            - self.best_scale(outputs) * self.inner(outputs, &self.values)
    }

    /// The factor, 0 or more, under which `outputs` fit best.
    pub fn best_scale(&self, outputs: &Mat<f64>) -> f64 {
        self.inner(outputs, &self.values).max(0.0)
            / self.inner(outputs, outputs).max(f64::MIN_POSITIVE)
    }

    /// The weighted sum of the products of the two matrices' entries.
    fn inner(&self, a: &Mat<f64>, b: &Mat<f64>) -> f64 {
        let of_row = |(row, weight): (usize, &f64)| weight * (a.row(row) * b.row(row).transpose());
        self.weights.iter().enumerate().map(of_row).sum()
    }
}

/// Gives f(x) `coefficients` + `offsets` for a sample x, where f(x) is x itself or its kernel values.
#[derive(Clone)]
pub struct Regression {
    /// The Gaussian kernel's variance, and a row for each sample that it is taken with.
    pub expansion: Option<(f64, Mat<f64>)>,
    /// A column for each output.
    pub coefficients: Mat<f64>,
    /// One row.
    pub offsets: Mat<f64>,
    /// Each training sample's outputs from the fit that leaves it out.
    pub held_out: Mat<f64>,
}

/// One linear fit for each penalty, which is in units of the samples' mean squared distance from
/// their centre.
pub fn linear(
    samples: MatRef<f64>,
    targets: &Targets,
    penalties: &[f64],
) -> Result<Vec<Regression>> {
    let (count, width) = samples.shape();
    let centre = targets.mean_of(samples).transpose().to_owned();
    let (mut columns, mut spread) = (samples.transpose().to_owned(), 0.0);
    for (row, weight) in targets.weights.iter().enumerate() {
        let (sample, root) = (columns.col_as_slice_mut(row), weight.sqrt());
        vectorized!(_ => add_scaled(sample, -1.0, centre.col_as_slice(0)));
        spread += vectorized!(simd => dot(simd, sample, sample)) / count as f64;
        sample.iter_mut().for_each(|value| *value *= root);
    }
    let design = columns.transpose();
    let square = gram(if width > count { design } else { design.transpose() });
    let fit = |share: &f64| {
        let penalty = if spread > 0.0 { share * spread } else { 1.0 };
        let (coefficients, held_out) = if width > count {
            let (dual, held_out) = solve_dual(square.clone(), penalty, targets)?;
            (product(design.transpose(), dual.as_ref()), held_out)
        } else {
            let solved = product(inverse(square.clone(), penalty)?.as_ref(), design.transpose());
            let weighted = times_root_weights(&targets.values, targets);
            let coefficients = product(solved.as_ref(), weighted.as_ref());
            let residuals = weighted - product(design, coefficients.as_ref());
            (coefficients, held_out(targets, residuals, |row| design.row(row) * solved.col(row)))
        };
        let offsets = -(centre.transpose() * &coefficients);
        Ok(Regression { expansion: None, coefficients, offsets, held_out })
    };
    penalties.par_iter().map(fit).collect()
}

/// The penalty has the units of [`linear`]'s, in the kernel's own space.
pub fn gaussian(
    samples: MatRef<f64>,
    targets: &Targets,
    variance: f64,
    share: f64,
) -> Result<Regression> {
    let (mut values, count, norms) = (gram(samples), samples.nrows(), squared_row_norms(samples));
    into_kernel_values(&mut values, [&norms, &norms], variance);
    let means = targets.mean_of(values.as_ref());
    let grand = targets.mean_of(means.transpose())[(0, 0)];
    let roots: Vec<f64> = targets.weights.iter().map(|weight| weight.sqrt()).collect();
    let centred = |i: usize, j: usize| values[(i, j)] - means[(0, i)] - means[(0, j)] + grand;
    let spread = (0..count).map(|row| centred(row, row)).sum::<f64>() / count as f64;
    let square = Mat::from_fn(count, count, |i, j| roots[i] * roots[j] * centred(i, j));
    let (dual, held_out) =
        solve_dual(square, if spread > 1e-9 { share * spread } else { 1.0 }, targets)?;
    let coefficients = times_root_weights(&dual, targets);
    let offsets = -(means * &coefficients);
    Ok(Regression {
        expansion: Some((variance, samples.to_owned())),
        coefficients,
        offsets,
        held_out,
    })
}

/// From the inner products of two sets of samples, and the squared norms of each set.
fn into_kernel_values(products: &mut Mat<f64>, [rows, columns]: [&[f64]; 2], variance: f64) {
    products.col_iter_mut().zip(columns).par_bridge().for_each(|(values, own)| {
        for (value, other) in values.iter_mut().zip(rows) {
            *value = ((2.0 * *value - own - other).min(0.0) / (2.0 * variance)).exp();
        }
    });
}

fn inverse(mut square: Mat<f64>, penalty: f64) -> Result<Mat<f64>> {
    square.diagonal_mut().column_vector_mut().iter_mut().for_each(|value| *value += penalty);
    Ok(square.llt(Side::Lower).map_err(breakdown)?.inverse())
}

fn times_root_weights(rows: &Mat<f64>, targets: &Targets) -> Mat<f64> {
    Mat::from_fn(rows.nrows(), rows.ncols(), |row, k| rows[(row, k)] * targets.weights[row].sqrt())
}

/// From the weighted and centred inner products: the dual solution, and the held-out outputs.
fn solve_dual(square: Mat<f64>, penalty: f64, targets: &Targets) -> Result<(Mat<f64>, Mat<f64>)> {
    let inverse = inverse(square, penalty)?;
    let dual = product(inverse.as_ref(), times_root_weights(&targets.values, targets).as_ref());
    let held_out = held_out(targets, &dual * penalty, |row| 1.0 - penalty * inverse[(row, row)]);
    Ok((dual, held_out))
}

/// `residuals` are weighted, as the design is.
fn held_out(
    targets: &Targets,
    mut residuals: Mat<f64>,
    leverage: impl Fn(usize) -> f64,
) -> Mat<f64> {
    let count = targets.weights.len() as f64;
    for (row, weight) in targets.weights.iter().enumerate() {
        // The intercept has a leverage too: the sample's share of all weight.
        let rest = (1.0 - leverage(row) - weight / count).max(1e-12);
        residuals.row_mut(row).iter_mut().for_each(|value| *value /= weight.sqrt() * rest);
    }
    &targets.values - residuals
}

impl Regression {
    /// A row of outputs for each of `rows`.
    pub fn outputs(&self, rows: MatRef<f64>) -> Mat<f64> {
        let offsets = Mat::<f64>::ones(rows.nrows(), 1) * &self.offsets;
        let Some((variance, samples)) = &self.expansion else {
            return product(rows, self.coefficients.as_ref()) + offsets;
        };
        // A block of rows at a time, so that memory does not grow with both counts.
        const BLOCK: usize = 256;
        let (mut outputs, norms) = (offsets, squared_row_norms(samples.as_ref()));
        for start in (0..rows.nrows()).step_by(BLOCK) {
            let block = rows.subrows(start, BLOCK.min(rows.nrows() - start));
            let mut values = product(block, samples.transpose());
            into_kernel_values(&mut values, [&squared_row_norms(block), &norms], *variance);
            let mut outputs = outputs.subrows_mut(start, block.nrows());
            outputs += values * &self.coefficients;
        }
        outputs
    }

    /// The regression whose outputs are this one's times `matrix`, plus the row `offsets`.
    pub fn mapped(self, matrix: MatRef<f64>, offsets: &Mat<f64>) -> Self {
        Self {
            coefficients: self.coefficients * matrix,
            offsets: self.offsets * matrix + offsets,
            held_out: &self.held_out * matrix
                + Mat::<f64>::ones(self.held_out.nrows(), 1) * offsets,
            ..self
        }
    }

    /// The regression that gives what the linear `next` makes of this one's outputs.
    pub fn then(self, next: Self) -> Self {
        Self { held_out: next.held_out, ..self.mapped(next.coefficients.as_ref(), &next.offsets) }
    }

    pub fn scaled(self, factor: f64) -> Self {
        let outputs = self.offsets.ncols();
        self.mapped(
            (Mat::<f64>::identity(outputs, outputs) * factor).as_ref(),
            &Mat::zeros(1, outputs),
        )
    }

    /// The sum of two regressions of one kind, whose held-out outputs are for the same samples.
    pub fn plus(self, other: Self) -> Self {
        let (expansion, coefficients) = match self.expansion.zip(other.expansion) {
            Some(((variance, own), (_, others))) => (
                Some((variance, stacked(own.as_ref(), others.as_ref()))),
                stacked(self.coefficients.as_ref(), other.coefficients.as_ref()),
            ),
            None => (None, self.coefficients + other.coefficients),
        };
        let (offsets, held_out) = (self.offsets + other.offsets, self.held_out + other.held_out);
        Self { expansion, coefficients, offsets, held_out }
    }
}
