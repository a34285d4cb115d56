//! Domain regeneration in the feature space, with the target unchanged. P minimises
//! ‖Xt − KtᵀP‖² + λ ‖δᵀP‖² + μ |P|₁; the classifier is trained on KsᵀP and tested on Xt.

use cdmer_core::Result;

use crate::interface::method::{Method, MethodSolver};
use crate::methods::shared::classifier::classify;
use crate::methods::shared::regeneration::{Regeneration, RegeneratorParameters};
use crate::numeric::sparse::times_sparse;
use crate::preprocess::normalize::Step;
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "drfs-t",
        title: "DRFS-T",
        class: "DRFST",
        summary: "Regenerates the source's samples so that they look like the target's",
        paper: "Zong et al., Domain regeneration for cross-database micro-expression recognition, 2018",
        label_free_values: 4,
        normalize: &[Step::Rejoin, Step::Rescale],
        represents: true,
        ..Method::new(prepare)
    }
}

fn prepare<'t>(
    task: &'t Task,
    _: &RegeneratorParameters,
) -> Result<MethodSolver<'t, RegeneratorParameters>> {
    let moved = task.gram()?.get(..task.source_count(), ..);
    let regeneration = Regeneration::new(task, task.source_count()..task.sample_count())?;
    Ok(Box::new(move |request, run| {
        regeneration.solve_shared(request, task.target(), run, &|index, p| {
            let regenerated = times_sparse(moved, p);
            let domains = [regenerated.as_ref(), task.target()];
            classify(task, request, &run[index].classifier, domains, |weights| weights)
        })
    }))
}
