//! Target sample re-generator. P minimises ‖Xs − KsᵀP‖² + λ ‖δᵀP‖² + μ |P|₁; the classifier is
//! trained on Xs and tested on KtᵀP.

use cdmer_core::Result;
use faer::Mat;

use crate::interface::method::{Method, MethodSolver};
use crate::methods::shared::classifier::Classifier;
use crate::methods::shared::regeneration::{Regeneration, RegeneratorParameters};
use crate::numeric::lanes::add_scaled;
use crate::numeric::sparse::{Sparse, times_sparse};
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "tsrg",
        title: "TSRG",
        class: "TSRG",
        summary: "Regenerates the target's samples so that they look like the source's",
        paper: "Zong et al., Learning a target sample re-generator for cross-database micro-expression recognition, 2017",
        label_free_values: 4,
        represents: true,
        ..Method::new(prepare)
    }
}

fn prepare<'t>(
    task: &'t Task,
    _: &RegeneratorParameters,
) -> Result<MethodSolver<'t, RegeneratorParameters>> {
    let moved = task.gram()?.get(task.source_count().., ..);
    let regeneration = Regeneration::new(task, 0..task.source_count())?;
    Ok(Box::new(move |request, run| {
        let classifier = Classifier::train_on_source(task, request.labels, &run[0].classifier)?;
        regeneration.solve_shared(request, task.source(), run, &|_, p| {
            // Folding the classifier into P spares forming the regenerated target.
            let coefficients = sparse_times(p, moved.ncols(), &classifier.weights);
            let scores = classifier.scores(request.labels.classes(), moved, coefficients.as_ref());
            Ok(classifier.clone().solution(
                request,
                scores,
                |weights| task.combine_samples(sparse_times(p, moved.ncols(), &weights).as_ref()),
                || [task.source().to_owned(), times_sparse(moved, p)],
            ))
        })
    }))
}

/// The matrix with these sparse columns of length `rows`, times `dense`.
fn sparse_times(columns: &[Sparse], rows: usize, dense: &Mat<f64>) -> Mat<f64> {
    let factors = dense.transpose().to_owned();
    let mut transposed = Mat::zeros(dense.ncols(), rows);
    for (column, entries) in columns.iter().enumerate() {
        for &(row, value) in entries {
            add_scaled(transposed.col_as_slice_mut(row), value, factors.col_as_slice(column));
        }
    }
    transposed.transpose().to_owned()
}
