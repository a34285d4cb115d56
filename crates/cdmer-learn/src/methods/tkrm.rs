//! Transfer kernel regression model. From W = 0, it alternates exact steps in P and W on
//!
//! ```text
//! ‖Yᵀ − PᵀKs‖² + λ₁ ‖PᵀKt − PᵀKs W‖² + λ₂ |W|₁ + λ₃ |P|₁
//! ```
//!
//! and labels a sample by the largest entry of Pᵀk(x).

use cdmer_core::{Result, Shares, parameters};
use faer::Mat;
use rayon::prelude::*;

use crate::interface::method::{Method, MethodSolver, TargetUse};
use crate::interface::settings::steps;
use crate::interface::solution::{Details, Needs, Request, Solution};
use crate::methods::shared::kernel::KernelParameters;
use crate::model::Scorer;
use crate::model::kernel::Kernel;
use crate::numeric::matrix::{gram, product, stacked, to_array};
use crate::numeric::sparse::{Sparse, dense, sum_of_magnitudes, times_sparse};
use crate::solvers::alternation::{Rounds, alternate};
use crate::solvers::lasso::Quadratic;
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "tkrm",
        title: "TKRM",
        class: "TKRM",
        summary: "A kernel regression in which a few source samples reconstruct each target",
        paper: "TKRM: learning a transfer kernel regression model for cross-database micro-expression recognition",
        target_use: TargetUse::Samples,
        label_free_values: 7,
        represents: true,
        ..Method::new(prepare)
    }
}

parameters! {
    struct TkrmParameters {
        /// The weight of the reconstruction
        lambda1: f64 = 1.0 => grid(grid),
        /// The weight of W's sparsity
        lambda2: f64 = 1.0 => grid(grid).shares(Shares::Run),
        /// The weight of P's sparsity
        lambda3: f64 = 1.0 => grid(grid),
        kernel: KernelParameters,
        /// The most times that P and W alternate
        max_rounds: usize = 100,
    }
}

fn grid() -> Vec<f64> {
    steps(9, 10.0).chain(steps(10, 1.0)).collect()
}

fn prepare<'t>(
    task: &'t Task,
    parameters: &TkrmParameters,
) -> Result<MethodSolver<'t, TkrmParameters>> {
    let kernel = parameters.kernel.chosen();
    let matrix = kernel.matrix(task.gram_to_own()?)?;
    let source_square = gram(matrix.get(.., ..task.source_count()));
    let kernels = KernelBlocks { task, kernel, matrix, source_square };
    Ok(Box::new(move |request, run| {
        let y = request.labels.one_hot();
        let ks_y = product(kernels.matrix.get(.., ..y.nrows()), y.as_ref());
        let problem = TkrmProblem { kernels: &kernels, y, ks_y };
        // The first P step does not depend on λ₂, so a run shares it.
        let mut first = problem.start();
        problem.step_p(&mut first, &mut Quadratic::zeros(kernels.matrix.nrows()), &run[0])?;
        let solve = |parameters| {
            let (state, details) = problem.alternate(first.clone(), parameters)?;
            Ok(kernels.solution(request, &state, details))
        };
        run.par_iter().with_max_len(1).map(solve).collect()
    }))
}

struct KernelBlocks<'t> {
    task: &'t Task<'t>,
    kernel: Kernel,
    /// Ks, then Kt.
    matrix: Mat<f64>,
    /// Ks Ksᵀ
    source_square: Mat<f64>,
}

struct TkrmProblem<'k> {
    kernels: &'k KernelBlocks<'k>,
    /// Y
    y: Mat<f64>,
    /// Ks Y
    ks_y: Mat<f64>,
}

#[derive(Clone)]
struct TkrmState {
    p: Vec<Sparse>,
    w: Vec<Sparse>,
    /// K P: the source's scores, then the target's.
    scores: Mat<f64>,
    /// Whether every lasso so far reached its minimum.
    exact: bool,
}

impl TkrmProblem<'_> {
    fn start(&self) -> TkrmState {
        TkrmState {
            p: vec![Vec::new(); self.y.ncols()],
            w: vec![Vec::new(); self.kernels.task.target_count()],
            scores: Mat::new(),
            exact: true,
        }
    }

    /// Goes on from a state whose first P step is done.
    fn alternate(
        &self,
        mut state: TkrmState,
        parameters: &TkrmParameters,
    ) -> Result<(TkrmState, Details)> {
        let mut atoms = Quadratic::zeros(self.y.nrows());
        let objective = self.step_w(&mut state, &mut atoms, parameters);
        // With W still 0, the next P step would repeat the first.
        let mut details: Details = if state.w.iter().all(Vec::is_empty) {
            Rounds { objective, history: vec![objective], converged: true }.into()
        } else {
            let mut quadratic = Quadratic::zeros(self.kernels.matrix.nrows());
            alternate(&mut state, objective, parameters.max_rounds, |state| {
                self.step_p(state, &mut quadratic, parameters)?;
                Ok(self.step_w(state, &mut atoms, parameters))
            })?
            .into()
        };
        details.converged &= state.exact;
        Ok((state, details))
    }

    /// With R = Kt − Ks W, each column of P is a lasso on Ks Ksᵀ + λ₁ R Rᵀ.
    fn step_p(
        &self,
        state: &mut TkrmState,
        quadratic: &mut Quadratic,
        parameters: &TkrmParameters,
    ) -> Result<()> {
        let KernelBlocks { task, matrix, source_square, .. } = self.kernels;
        let (source, target) = matrix.split_at_col(task.source_count());
        task.context().check_cancelled()?;
        let mut residual = times_sparse(source, &state.w);
        residual -= target;
        quadratic.assign(Some(source_square.as_ref()), parameters.lambda1, residual.as_ref());
        state.exact &= quadratic.solve_columns(&self.ks_y, parameters.lambda3, &mut state.p);
        state.scores = times_sparse(matrix.as_ref(), &state.p);
        Ok(())
    }

    /// Each column of W is a lasso that builds a target's scores from the sources'.
    /// Returns the objective.
    fn step_w(
        &self,
        state: &mut TkrmState,
        quadratic: &mut Quadratic,
        parameters: &TkrmParameters,
    ) -> f64 {
        let TkrmParameters { lambda1, lambda2, lambda3, .. } = *parameters;
        let (atoms, scores) = state.scores.split_at_row(self.y.nrows());
        // With λ₁ = 0 nothing rewards W, which stays 0.
        if (lambda2 / lambda1).is_finite() {
            quadratic.assign(None, 1.0, atoms);
            let linear = product(atoms, scores.transpose());
            state.exact &= quadratic.solve_columns(&linear, lambda2 / lambda1, &mut state.w);
        }
        let rebuilt = times_sparse(atoms.transpose().to_owned().as_ref(), &state.w);
        (&self.y - atoms).squared_norm_l2()
            + lambda1 * (rebuilt - scores.transpose()).squared_norm_l2()
            + lambda2 * sum_of_magnitudes(&state.w)
            + lambda3 * sum_of_magnitudes(&state.p)
    }
}

impl KernelBlocks<'_> {
    fn solution(&self, request: Request, state: &TkrmState, mut details: Details) -> Solution {
        let task = self.task;
        let p = dense(self.matrix.nrows(), &state.p);
        if request.needs > Needs::Labels {
            let w = to_array(dense(task.source_count(), &state.w).as_ref());
            details.matrices = vec![("P", request.labels.sorted_columns(&p)), ("W", w)];
        }
        let scorer = || match self.kernel {
            Kernel::Linear => Scorer::Linear(task.combine_samples(p.as_ref())),
            kernel => {
                let samples = stacked(task.source(), task.target()).transpose().to_owned();
                Scorer::Expansion { kernel, samples, coefficients: p }
            }
        };
        let (source, target) = state.scores.split_at_row(task.source_count());
        Solution::regression(request, target.to_owned(), scorer, || source.to_owned()).with(details)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::matrix::view;
    use crate::testing::Synthetic;
    use crate::{Settings, fit};

    #[test]
    fn each_kernel_reports_the_objective_of_its_p_and_w() {
        let data = Synthetic::new(1, 24, 15, 30);
        let x = stacked(view(&data.source), view(&data.target));
        let dot = |i, j| x.row(i) * x.row(j).transpose();
        type Formula<'a> = &'a dyn Fn(usize, usize) -> f64;
        let kernels: [(&str, Formula); 4] = [
            ("linear", &dot),
            ("poly", &|i, j| dot(i, j).powf(1.05)),
            ("polyplus", &|i, j| (dot(i, j) + 1.0).powf(1.05)),
            ("gaussian", &|i, j| (-(x.row(i) - x.row(j)).squared_norm_l2() / 10.0).exp()),
        ];
        for (name, kernel) in kernels {
            let changes =
                [("kernel", name), ("lambda1", "3"), ("lambda2", "0.1"), ("lambda3", "0.2")];
            let settings = Settings::new(&method(), changes).unwrap();
            let details = fit(&data.task(), &data.labels, &method(), &settings).unwrap().details;
            let [p, w] = [0, 1].map(|index| view(&details.matrices[index].1));
            let scores = Mat::from_fn(39, 39, kernel) * p;
            let (source, target) = scores.split_at_row(24);
            let objective = (Mat::from_fn(24, 3, |i, k| f64::from(i % 3 == k)) - source)
                .squared_norm_l2()
                + 3.0 * (target - w.transpose() * source).squared_norm_l2()
                + 0.1 * w.norm_l1()
                + 0.2 * p.norm_l1();
            assert!((objective - details.objective.unwrap()).abs() < 1e-9 * objective, "{name}");
            assert!(details.rounds > Some(2) && w.norm_l1() > 0.0, "{name}");
        }
    }
}
