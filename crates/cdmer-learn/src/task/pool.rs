//! Folds of one set of samples.

use std::borrow::Cow;

use cdmer_core::{Context, Error, Layout, Result};
use faer::Mat;
use ndarray::ArrayView2;

use super::{Task, checked_rows};
use crate::preprocess::normalize::{self, FittedStep, Step};

/// One set of samples that is split into many folds, which share its Gram matrix.
pub struct FoldPool<'a> {
    /// With the leading steps that treat each row alone already applied.
    whole: Task<'a>,
    later_steps: Vec<Step>,
}

impl<'a> FoldPool<'a> {
    /// Checks the features, and does the part of `steps` that all folds share.
    pub fn new(
        features: ArrayView2<'a, f64>,
        layout: Option<&'a Layout>,
        steps: &[Step],
        context: &Context,
    ) -> Result<Self> {
        let (early, later) =
            steps.split_at(steps.iter().take_while(|s| s.treats_rows_alone()).count());
        let width = features.ncols();
        layout.map(|layout| layout.check(width)).transpose()?;
        context.install(|| {
            let mut rows = [checked_rows(features)?];
            let target_steps = normalize::fit_domains(early, &mut rows, 1, width, layout)?;
            let [rows] = rows;
            let whole = Task {
                target_steps,
                ..Task::of_rows(rows, Cow::from(&[][..]), width, layout, context)
            };
            if matches!(later, [] | [Step::Rescale]) && whole.source_count() <= 4 * width.min(1000)
            {
                whole.source_gram()?;
            }
            Ok(Self { whole, later_steps: later.to_vec() })
        })
    }

    /// Gives every fold this [seed](Task::with_seed).
    pub fn with_seed(self, seed: u64) -> Self {
        Self { whole: self.whole.with_seed(seed), ..self }
    }

    /// Trains on the rows `train`. The rows `test` are normalised with their statistics.
    pub fn fold(&self, train: &[usize], test: &[usize]) -> Result<Task<'a>> {
        if train.is_empty() || test.is_empty() {
            return Err(Error::data("a fold needs samples on both sides"));
        }
        let count = self.whole.source_count();
        if let Some(row) = train.iter().chain(test).find(|&&row| row >= count) {
            return Err(Error::usage(format!("a fold names row {row}, and there are {count}")));
        }
        let Task { source: all, width, layout, context, .. } = &self.whole;
        let gather = |rows: &[usize]| {
            let rows: Vec<_> = rows.iter().map(|row| &all[row * width..][..*width]).collect();
            Cow::from(rows.concat())
        };
        context.install(|| {
            let mut rows = [gather(train)];
            let steps = normalize::fit_domains(&self.later_steps, &mut rows, 1, *width, *layout)?;
            let [source] = rows;
            let target = normalize::apply(&steps, gather(test), *width, *layout)?;
            let target_steps = [&self.whole.target_steps[..], &steps].concat();
            let task = Task {
                is_fold: true,
                seed: self.whole.seed,
                target_steps,
                ..Task::of_rows(source, target, *width, *layout, context)
            };
            let factor: Option<f64> = steps.iter().map(FittedStep::common_factor).product();
            if let Some((gram, factor)) = self.whole.matrices.source_gram.if_made().zip(factor) {
                let entry = |i: usize, j: usize| gram[(train[i], train[j])] * factor * factor;
                task.matrices
                    .source_gram
                    .get(|| Ok(Mat::from_fn(train.len(), train.len(), entry)))?;
            }
            Ok(task)
        })
    }
}
