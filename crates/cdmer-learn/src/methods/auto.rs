//! A default with no parameters: invariant features, a class-balanced ridge regression, and as
//! much of the target's shift as its size and its distance from the source can vouch for.

mod calibration;
mod embedding;
mod fold;
mod ridge;
mod shift;
mod whitening;

use cdmer_core::Result;
use faer::{Mat, MatRef};

use self::embedding::Embedding;
use crate::head::{Head, softmax};
use crate::method::{Solver, one_by_one};
use crate::model::{Predictor, Scorer};
use crate::numeric::matrix::{mean_row, product};
use crate::solution::Solution;
use crate::{Details, Method, Settings, TargetUse, Task};

pub static METHOD: Method = Method {
    name: "auto",
    title: "Auto",
    class: "Auto",
    summary: "The default: a ridge regression on invariant features, with nothing to tune",
    paper: "cdmer's own recipe",
    target_use: TargetUse::Samples,
    uses_layout: true,
    probabilities: true,
    recipe: Some(1),
    prepare,
    ..Method::USUAL
};

fn prepare<'t>(task: &'t Task, _: &Settings) -> Result<Solver<'t>> {
    let (embedding, [source, target]) = Embedding::fit(task)?;
    one_by_one(move |request, _| {
        let (labels, width) = (request.labels, embedding.width());
        let target = MatRef::from_row_major_slice(&target, task.target_count(), width);
        let sources = shift::merge_sources(&source, width, task.source_sizes(), labels)?;
        let source = MatRef::from_row_major_slice(&sources, task.source_count(), width);

        let class_means = product(labels.averaging().as_ref(), source);
        let centre = mean_row(class_means.as_ref());
        let target_mean = embedding.whitened(mean_row(target).as_ref());
        let ridge = ridge::fit(task, source, centre.as_ref(), labels)?;
        let trust = if task.is_fold() {
            0.0
        } else {
            let gap = &target_mean - &centre;
            shift::trust(source, labels, &class_means, &ridge.held_out, &gap, target.nrows())?
        };
        let origin = &centre * (1.0 - trust) + target_mean * trust;
        let weights = ridge.weights * calibration::sharpness(&ridge.held_out, labels);
        let bias: Vec<f64> =
            (&origin * &weights).row(0).iter().map(|at_origin| -at_origin).collect();

        let weights = embedding.whitened(weights.transpose()).transpose().to_owned();
        let logits = product(target, weights.as_ref());
        let probabilities: Vec<Vec<f64>> = (logits.row_iter())
            .map(|row| softmax(&row.iter().zip(&bias).map(|(a, b)| a + b).collect::<Vec<_>>()))
            .collect();
        let scores = Mat::from_fn(target.nrows(), labels.classes(), |row, k| probabilities[row][k]);
        let predictor = || Predictor {
            steps: embedding.steps(),
            rooted: embedding.rooted.clone(),
            scorer: Scorer::Linear(embedding.pull_back(&weights)),
            bias,
            head: Head::Probabilities,
        };
        let moved = |rows: MatRef<f64>, by: &Mat<f64>| {
            Mat::from_fn(rows.nrows(), width, |row, column| rows[(row, column)] - by[(0, column)])
        };
        let account = format!(
            "{}; ridge regression; moved {:.0}% of the way to the target's mean",
            embedding.account,
            100.0 * trust
        );
        let details = Details { account: Some(account), converged: true, ..Details::default() };
        let pictures =
            || [moved(source, &centre), moved(embedding.whitened(target).as_ref(), &origin)];
        Ok(Solution::new(request, scores, predictor, pictures).with(details))
    })
}

#[cfg(test)]
mod tests;
