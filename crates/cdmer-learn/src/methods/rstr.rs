//! Region selective transfer regression. With a linear kernel for each group of features, it
//! starts at w = 1 and alternates exact steps in P and w ≥ 0 on
//!
//! ```text
//! ‖Yᵀ − Pᵀ Σ wᵢ Ksᵢ‖² + λ |w|₁ + μ |P|₁ + γ ‖Pᵀ Σ wᵢ δᵢ‖²
//! ```

mod kernels;

use std::slice;
use std::sync::Arc;

use cdmer_core::{Result, Shares, parameters};
use faer::Mat;

use self::kernels::{GroupKernels, weigh_rows};
use crate::interface::method::{Method, MethodSolver};
use crate::interface::settings::steps;
use crate::interface::solution::{Details, Needs, Request, Solution};
use crate::methods::shared::groups::{Group, Grouping};
use crate::model::Scorer;
use crate::numeric::matrix::{product, stacked};
use crate::numeric::sparse::{Sparse, dense, sum_of_magnitudes, times_sparse};
use crate::solvers::alternation::{Rounds, alternate_in_step};
use crate::solvers::lasso::{Lasso, Quadratic};
use crate::solvers::working_set;
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "rstr",
        title: "RSTR",
        class: "RSTR",
        summary: "A kernel regression that weighs the regions of the face",
        paper: "Zhang et al., Cross-database micro-expression recognition: a benchmark, 2022",
        label_free_values: 6,
        uses_layout: true,
        represents: true,
        ..Method::new(prepare)
    }
}

parameters! {
    struct RstrParameters {
        /// The weight of the groups' sparsity
        lambda1: f64 = 0.05 => grid(|| steps(10, 100.0).collect()).shares(Shares::Run),
        /// The weight of P's sparsity
        mu: f64 = 1.0 => grid(|| steps(50, 10.0).collect()),
        /// The weight of the gap between the domains' means
        gamma: f64 = 10.0 => grid(|| vec![0.1, 1.0, 10.0, 100.0, 1e3, 1e4]),
        /// `regions` of the face, where the layout is known, or 85 equal `runs` of columns
        groups: Grouping = Grouping::Regions => shares(Shares::Nothing),
        /// The most times that P and w alternate
        max_rounds: usize = 10,
    }
}

fn prepare<'t>(
    task: &'t Task,
    parameters: &RstrParameters,
) -> Result<MethodSolver<'t, RstrParameters>> {
    // Its working set seldom holds as many columns as there are source samples.
    task.context().limits.check_samples(task.sample_count())?;
    task.check_room(task.source_count(), 3.0)?;
    let kernels = GroupKernels::new(task, Group::all(task, parameters.groups));
    Ok(Box::new(move |request, run| {
        let classes = request.labels.classes();
        let y = stacked(request.labels.one_hot().as_ref(), Mat::zeros(1, classes).as_ref());
        // The first P step does not depend on λ, so a run shares it.
        let mut first = RstrState::start(kernels.groups.len(), classes);
        kernels.step_p(slice::from_mut(&mut first), &y, &run[0])?;
        let mut states = vec![first; run.len()];
        let objectives: Vec<_> =
            states.iter_mut().zip(run).map(|(state, own)| step_w(state, &y, own)).collect();
        let rounds =
            alternate_in_step(&mut states, &objectives, run[0].max_rounds, |going, states| {
                kernels.step_p(states, &y, &run[0])?;
                Ok(states
                    .iter_mut()
                    .zip(going)
                    .map(|(state, &at)| step_w(state, &y, &run[at]))
                    .collect())
            })?;
        let solution = |(state, rounds): (&RstrState, Rounds)| {
            let mut details = Details::from(rounds);
            details.converged &= state.exact;
            details.account = Group::account(task, run[0].groups);
            kernels.solution(request, state, details)
        };
        Ok(states.iter().zip(rounds).map(solution).collect())
    }))
}

#[derive(Clone)]
struct RstrState {
    p: Vec<Sparse>,
    w: Sparse,
    /// A column for each group: Dᵢ P, flattened, with its gap row times √γ.
    shares: Arc<Mat<f64>>,
    exact: bool,
}

impl RstrState {
    fn start(groups: usize, classes: usize) -> Self {
        let w = (0..groups).map(|group| (group, 1.0)).collect();
        Self { p: vec![Vec::new(); classes], w, shares: Arc::new(Mat::new()), exact: true }
    }
}

impl GroupKernels<'_> {
    /// Takes the step for all states of a run, which then share each pass over the kernels.
    fn step_p(
        &self,
        states: &mut [RstrState],
        y: &Mat<f64>,
        parameters: &RstrParameters,
    ) -> Result<()> {
        let (gap_weight, context) = (parameters.gamma.sqrt(), self.task.context());
        let designs = self.designs(&Vec::from_iter(states.iter().map(|it| &it.w)), gap_weight);
        for (state, design) in states.iter_mut().zip(designs) {
            state.exact &=
                working_set::solve(&*design, y.as_ref(), parameters.mu, &mut state.p, context)?;
        }
        let shares = self.shares(&Vec::from_iter(states.iter().map(|it| &it.p[..])), gap_weight);
        states.iter_mut().zip(shares).for_each(|(state, shares)| state.shares = Arc::new(shares));
        Ok(())
    }

    fn solution(&self, request: Request, state: &RstrState, mut details: Details) -> Solution {
        let task = self.task;
        let p = dense(task.sample_count(), &state.p);
        let w = dense(self.groups.len(), slice::from_ref(&state.w));
        let weights = weigh_rows(task.combine_sparse(&state.p), &self.feature_weights(&state.w));
        let weighed = self.groups.iter().zip(w.col_as_slice(0));
        details.group_weights = weighed.map(|(group, &weight)| group.weighing(weight)).collect();
        if request.needs > Needs::Labels {
            details.matrices.push(("P", request.labels.sorted_columns(&p)));
        }
        let scores = product(task.target(), weights.as_ref());
        let source_scores = || product(task.source(), weights.as_ref());
        Solution::regression(request, scores, || Scorer::Linear(weights.clone()), source_scores)
            .with(details)
    }
}

/// A non-negative lasso on the groups' shares of the fit. Returns the objective.
fn step_w(state: &mut RstrState, y: &Mat<f64>, parameters: &RstrParameters) -> f64 {
    let rows = y.nrows();
    let flat = Mat::from_fn(rows * y.ncols(), 1, |index, _| y[(index % rows, index / rows)]);
    let shares = Mat::as_ref(&state.shares);
    let quadratic = Quadratic::of_design(shares);
    let mut lasso = Lasso::new(&quadratic).non_negative();
    lasso.start_from(&state.w);
    let linear = shares.transpose() * &flat;
    state.exact &= lasso.solve(linear.col_as_slice(0), parameters.lambda1);
    state.w = lasso.solution();
    let w = slice::from_ref(&state.w);
    (times_sparse(shares, w) - flat).squared_norm_l2()
        + parameters.lambda1 * sum_of_magnitudes(w)
        + parameters.mu * sum_of_magnitudes(&state.p)
}

#[cfg(test)]
mod tests;
