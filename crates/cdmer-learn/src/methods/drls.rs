//! Domain regeneration in the label space. P minimises ‖Y − KsᵀP‖² + λ ‖δᵀP‖² + μ |P|₁, and a
//! sample's label is the largest entry of Pᵀk(x).

use cdmer_core::Result;

use crate::interface::method::{Method, MethodSolver};
use crate::interface::solution::{Needs, Solution};
use crate::methods::shared::regeneration::{Regeneration, RegenerationParameters};
use crate::model::Scorer;
use crate::numeric::sparse::dense;
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "drls",
        title: "DRLS",
        class: "DRLS",
        summary: "A sparse kernel regression on the labels that closes the gap between means",
        paper: "Zong et al., Domain regeneration for cross-database micro-expression recognition, 2018",
        represents: true,
        ..Method::new(prepare)
    }
}

fn prepare<'t>(
    task: &'t Task,
    _: &RegenerationParameters,
) -> Result<MethodSolver<'t, RegenerationParameters>> {
    let (source, target) = task.gram()?.split_at_row(task.source_count());
    let regeneration = Regeneration::new(task, 0..task.source_count())?;
    Ok(Box::new(move |request, run| {
        let (y, run) = (request.labels.one_hot(), Vec::from_iter(run));
        regeneration.solve(request, y.as_ref(), &run, &|_, p| {
            let p = dense(source.ncols(), p);
            let scorer = || Scorer::Linear(task.combine_samples(p.as_ref()));
            let mut solution = Solution::regression(request, target * &p, scorer, || source * &p);
            if request.needs > Needs::Labels {
                solution.details.matrices.push(("P", request.labels.sorted_columns(&p)));
            }
            Ok(solution)
        })
    }))
}
