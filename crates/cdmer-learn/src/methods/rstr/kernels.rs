//! The groups' kernels. Group i has Dᵢ: Ksᵢᵀ, with δᵢᵀ as one more row.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use crate::methods::shared::groups::Group;
use crate::numeric::matrix::{gathered, mean_row, product, stacked, whole_product};
use crate::numeric::sparse::{Sparse, combine};
use crate::solvers::working_set::ImplicitDesign;
use crate::task::Task;

pub struct GroupKernels<'t> {
    pub task: &'t Task<'t>,
    pub groups: Vec<Group>,
    /// The source's mean less the target's, as a row.
    gap: Mat<f64>,
    /// Each Dᵢ, where they take no more room than the features. Otherwise each product with them
    /// goes through the features.
    stored: Option<Vec<Mat<f64>>>,
}

impl<'t> GroupKernels<'t> {
    pub fn new(task: &'t Task, groups: Vec<Group>) -> Self {
        let gap = mean_row(task.source()) - mean_row(task.target());
        let kernel = |group: &Group| {
            group.gather(&[task.source(), gap.as_ref()]).transpose()
                * group.gather(&[task.source(), task.target()])
        };
        let are_small = groups.len() * task.source_count() <= task.width();
        let stored = are_small.then(|| groups.par_iter().map(kernel).collect());
        Self { task, groups, gap, stored }
    }

    /// Σ wᵢ Dᵢ for each w, with its last row times `gap_weight`.
    pub fn designs(
        &self,
        each_w: &[&Sparse],
        gap_weight: f64,
    ) -> Vec<Box<dyn ImplicitDesign + '_>> {
        let Some(stored) = &self.stored else {
            let design = |w: &&Sparse| {
                let (weights, gap) = (self.feature_weights(w), &self.gap * gap_weight);
                Box::new(FeatureDesign { task: self.task, weights, gap }) as _
            };
            return each_w.iter().map(design).collect();
        };
        let (rows, samples) = stored[0].shape();
        let mut sums: Vec<_> = each_w.iter().map(|_| Mat::zeros(rows, samples)).collect();
        for sample in 0..samples {
            let columns: Vec<_> = stored.iter().map(|kernel| kernel.col_as_slice(sample)).collect();
            for (sum, w) in sums.iter_mut().zip(each_w) {
                combine(sum.col_as_slice_mut(sample), &columns, w);
                sum[(rows - 1, sample)] *= gap_weight;
            }
        }
        sums.into_iter().map(|sum| Box::new(StoredDesign(sum)) as _).collect()
    }

    /// For each P, a column for each group: Dᵢ P with its last row times `gap_weight`, one class
    /// after another.
    pub fn shares(&self, each_p: &[&[Sparse]], gap_weight: f64) -> Vec<Mat<f64>> {
        let (rows, classes) = (self.task.source_count() + 1, each_p[0].len());
        let mut all: Vec<_> =
            each_p.iter().map(|_| Mat::zeros(rows * classes, self.groups.len())).collect();
        if let Some(stored) = &self.stored {
            for (group, kernel) in stored.iter().enumerate() {
                let columns: Vec<_> =
                    (0..kernel.ncols()).map(|at| kernel.col_as_slice(at)).collect();
                for (shares, p) in all.iter_mut().zip(each_p) {
                    let of_class = shares.col_as_slice_mut(group).chunks_mut(rows).zip(*p);
                    of_class.for_each(|(share, p)| combine(share, &columns, p));
                }
            }
        } else {
            all.par_iter_mut().zip(each_p).for_each(|(shares, p)| {
                let directions = self.task.combine_sparse(p);
                let own: Vec<_> =
                    self.groups.par_iter().map(|it| self.share(it, &directions)).collect();
                for (group, own) in own.iter().enumerate() {
                    let flat = shares.col_as_slice_mut(group);
                    MatMut::from_column_major_slice_mut(flat, rows, classes).copy_from(own);
                }
            });
        }
        for shares in &mut all {
            for last in (1..=classes).map(|class| class * rows - 1) {
                shares.row_mut(last).iter_mut().for_each(|value| *value *= gap_weight);
            }
        }
        all
    }

    /// Dᵢ P, from XᵀP.
    fn share(&self, group: &Group, directions: &Mat<f64>) -> Mat<f64> {
        let mut share = Mat::zeros(self.task.source_count() + 1, directions.ncols());
        for run in group.columns() {
            let (top, last) = share.split_at_row_mut(self.task.source_count());
            for (mut out, rows) in [(top, self.task.source()), (last, self.gap.as_ref())] {
                let own = (rows.get(.., run.clone()), directions.get(run.clone(), ..));
                out += whole_product(own.0, own.1);
            }
        }
        share
    }

    /// Each feature's wᵢ.
    pub fn feature_weights(&self, w: &Sparse) -> Vec<f64> {
        let mut weights = vec![0.0; self.task.width()];
        for &(group, weight) in w {
            self.groups[group].columns().iter().for_each(|run| weights[run.clone()].fill(weight));
        }
        weights
    }
}

pub fn weigh_rows(mut matrix: Mat<f64>, weights: &[f64]) -> Mat<f64> {
    for column in 0..matrix.ncols() {
        matrix
            .col_as_slice_mut(column)
            .iter_mut()
            .zip(weights)
            .for_each(|(x, weight)| *x *= weight);
    }
    matrix
}

struct StoredDesign(Mat<f64>);

impl ImplicitDesign for StoredDesign {
    fn columns(&self, chosen: &[usize]) -> Mat<f64> {
        gathered(self.0.as_ref(), chosen)
    }

    fn transposed_times(&self, residuals: MatRef<f64>) -> Mat<f64> {
        product(self.0.transpose(), residuals)
    }
}

/// D = (Xs and the gap) diag(`weights`) Xᵀ
struct FeatureDesign<'t> {
    task: &'t Task<'t>,
    weights: Vec<f64>,
    gap: Mat<f64>,
}

impl ImplicitDesign for FeatureDesign<'_> {
    fn columns(&self, chosen: &[usize]) -> Mat<f64> {
        let task = self.task;
        let mut samples = Mat::zeros(task.width(), chosen.len());
        for (mut column, &index) in samples.col_iter_mut().zip(chosen) {
            let own = match index.checked_sub(task.source_count()) {
                Some(index) => task.target().row(index),
                None => task.source().row(index),
            };
            column.copy_from(own.transpose());
        }
        let samples = weigh_rows(samples, &self.weights);
        stacked(product(task.source(), samples.as_ref()).as_ref(), (&self.gap * &samples).as_ref())
    }

    fn transposed_times(&self, residuals: MatRef<f64>) -> Mat<f64> {
        let (source, target) = (self.task.source(), self.task.target());
        let (of_source, of_gap) = residuals.split_at_row(source.nrows());
        let directions = product(source.transpose(), of_source) + self.gap.transpose() * of_gap;
        let directions = weigh_rows(directions, &self.weights);
        let [source, target] = [source, target].map(|rows| product(rows, directions.as_ref()));
        stacked(source.as_ref(), target.as_ref())
    }
}
