//! Tells a shift between domains from a difference in their classes' proportions.

use cdmer_core::Result;
use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::numeric::factor::Spectrum;
use crate::numeric::lanes::{add_scaled, dot, vectorized};
use crate::numeric::matrix::{centred, mean_row, product, stacked};
use crate::numeric::sparse::dense;
use crate::solvers::lasso::{Lasso, Quadratic};
use crate::task::labels::SourceLabels;

/// Clips come in runs, since one person or one film yields many of one class. A target's class
/// proportions are taken to vary as if this many clips shared one draw.
const RUN_OF_ONE_CLASS: f64 = 20.0;
/// A sample this many times the median distance from the mean counts less toward it.
const OUTLYING: f64 = 3.0;
/// Shrinkage: with n samples, the target's spread gets the weight n / (n + this).
const FEW_FOR_A_SPREAD: f64 = 5.0;

/// The source, split into the directions in which its classes differ and the rest.
pub struct Directions<'s> {
    source: MatRef<'s, f64>,
    labels: &'s SourceLabels,
    between: Mat<f64>,
    /// The mean of the class means.
    pub centre: Mat<f64>,
}

impl<'s> Directions<'s> {
    pub fn new(source: MatRef<'s, f64>, labels: &'s SourceLabels) -> Result<Self> {
        let class_means = product(labels.averaging().as_ref(), source);
        let between = Spectrum::of_scatter(centred(class_means.as_ref()).as_ref(), 0.0)?.vectors;
        Ok(Self { source, labels, between, centre: mean_row(class_means.as_ref()) })
    }

    fn leave_no_rest(&self) -> bool {
        self.between.ncols() == self.source.ncols()
    }

    /// How much wider the target is than the source, in the directions that show no class.
    pub fn gain(&self, target: MatRef<f64>) -> f64 {
        if self.leave_no_rest() || target.nrows() < 2 {
            return 1.0;
        }
        let spread = |rows: MatRef<f64>| {
            let mean = robust_mean(rows);
            let along = product(rows, self.between.as_ref());
            let along = squared_distances(
                along.as_ref(),
                &(&mean * &self.between).transpose().to_owned(),
                |_| 0,
            );
            let whole = squared_distances(rows, &mean.transpose().to_owned(), |_| 0);
            median(whole.iter().zip(along).map(|(whole, along)| whole - along).collect())
                * (rows.nrows() as f64 / (rows.nrows() - 1) as f64)
        };
        let (ratio, freedom) = (spread(target) / spread(self.source), (target.nrows() - 1) as f64);
        // Copies of one sample have no spread, which says nothing of the domain's.
        if ratio > 1e-12 && ratio < 1e12 {
            ratio.powf(0.5 * freedom / (freedom + FEW_FOR_A_SPREAD))
        } else {
            1.0
        }
    }

    /// The squared size of what no mix of the classes can explain in `gap`, as a multiple of the
    /// samples' scatter within their classes.
    pub fn apart(&self, gap: &Mat<f64>) -> f64 {
        if self.leave_no_rest() {
            return 0.0;
        }
        let rest = gap.squared_norm_l2() - (gap * &self.between).squared_norm_l2();
        let along = product(self.source, self.between.as_ref());
        let scatter =
            within_classes(self.source, self.labels) - within_classes(along.as_ref(), self.labels);
        (rest / scatter.max(f64::MIN_POSITIVE)).clamp(0.0, 1e12)
    }

    /// The share of the target's mean score that is put down to a shift of domain.
    ///
    /// That mean is shift + class proportions + sampling noise, and the least-squares estimate of
    /// the shift is the mean times the shift's share of the three variances. The shift's is read
    /// off how far [`apart`](Self::apart) the domains are.
    pub fn trust(
        &self,
        held_out: &Mat<f64>,
        mean_score: &Mat<f64>,
        apart: f64,
        targets: usize,
    ) -> f64 {
        let (labels, targets) = (self.labels, targets as f64);
        let noise = within_classes(held_out.as_ref(), labels);
        let class_scores = labels.averaging() * held_out;
        let shift = (beyond_hull(&class_scores, mean_score) - noise).max(0.0)
            + noise * (apart - 1.0 / targets).max(0.0);
        let between = centred(class_scores.as_ref()).squared_norm_l2() / labels.classes() as f64;
        let doubt = (RUN_OF_ONE_CLASS * between + noise) / targets;
        if shift > 0.0 { shift / (shift + doubt) } else { 0.0 }
    }
}

/// The squared distance from a point to the nearest mix of the rows of `corners`.
fn beyond_hull(corners: &Mat<f64>, point: &Mat<f64>) -> f64 {
    let count = corners.nrows();
    let relative =
        Mat::from_fn(corners.ncols(), count, |axis, k| corners[(k, axis)] - point[(0, axis)]);
    // Non-negative weights that fit (0, 1) are the nearest mix, up to their sum.
    let scale = relative.norm_max().max(f64::MIN_POSITIVE);
    let design = stacked((&relative / scale).as_ref(), Mat::ones(1, count).as_ref());
    let quadratic = Quadratic::new((design.transpose() * &design).as_ref());
    let mut lasso = Lasso::new(&quadratic).non_negative();
    lasso.solve(&vec![1.0; count], 0.0);
    let mix = dense(count, &[lasso.solution()]);
    (relative * &mix / mix.sum()).squared_norm_l2()
}

/// The mean row, with wild rows counted less.
pub fn robust_mean(rows: MatRef<f64>) -> Mat<f64> {
    let squares = squared_distances(rows, &mean_row(rows).transpose().to_owned(), |_| 0);
    let bound = OUTLYING * OUTLYING * median(squares.clone());
    let weight = |row: usize| if squares[row] > bound { bound / squares[row] } else { 1.0 };
    let weights = Mat::from_fn(1, rows.nrows(), |_, row| weight(row));
    product(weights.as_ref(), rows) / weights.sum()
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The mean squared distance of a row from its class's mean.
fn within_classes(rows: MatRef<f64>, labels: &SourceLabels) -> f64 {
    let means = product(rows.transpose(), labels.averaging().transpose());
    let squares = squared_distances(rows, &means, |row| labels.of_sample[row]);
    squares.iter().sum::<f64>() / rows.nrows() as f64
}

/// From each row to the column of `centres` that `centre_of` gives it.
fn squared_distances(
    rows: MatRef<f64>,
    centres: &Mat<f64>,
    centre_of: impl Fn(usize) -> usize + Sync,
) -> Vec<f64> {
    let distance = |deviation: &mut Mat<f64>, row: usize| {
        deviation.col_mut(0).copy_from(rows.row(row).transpose());
        let deviation = deviation.col_as_slice_mut(0);
        vectorized!(simd => {
            add_scaled(deviation, -1.0, centres.col_as_slice(centre_of(row)));
            dot(simd, deviation, deviation)
        })
    };
    let indices = (0..rows.nrows()).into_par_iter().with_min_len(1 + 100_000 / rows.ncols().max(1));
    indices.map_init(|| Mat::zeros(rows.ncols(), 1), distance).collect()
}
