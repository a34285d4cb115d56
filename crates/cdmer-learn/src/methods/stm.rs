//! Selective transfer machine. For each class against the rest, with y = ±1, it starts at s = 1 and
//! alternates exact steps in a linear f and in the source samples' weights s, on
//!
//! ```text
//! ½ ‖f‖² + C Σ sᵢ max(0, 1 − yᵢ f(xᵢ))² + ½ λ ‖Σ sᵢ xᵢ − ns mean(Xt)‖²
//! ```
//!
//! where 0 ≤ sᵢ ≤ B and |Σ sᵢ − ns| ≤ ns − √ns. A constant feature of 1 gives f its bias.

use cdmer_core::{Result, parameters};
use faer::Mat;
use rayon::prelude::*;

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::interface::settings::steps;
use crate::interface::solution::{Details, Solution};
use crate::model::head::Head;
use crate::model::{Predictor, Scorer};
use crate::numeric::matrix::product;
use crate::numeric::sparse::combine;
use crate::solvers::alternation::{Rounds, alternate};
use crate::solvers::lasso::{Lasso, Quadratic};
use crate::solvers::svm;
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "stm",
        title: "STM",
        class: "STM",
        summary: "Selective transfer machine: learns an SVM together with its samples' weights",
        paper: "Chu, De la Torre and Cohn, Selective transfer machine for personalized facial action unit detection, 2013",
        ..Method::new(prepare)
    }
}

parameters! {
    struct StmParameters {
        /// The weight of the gap between the weighted source and the target
        lambda1: f64 = 1.0 =>
            grid(|| steps(9, 100.0).chain(steps(9, 10.0)).chain(steps(15, 1.0)).collect()),
        /// The cost of a sample inside the margin
        c: f64 = 1.0 => positive(),
        /// The most times that the classifier and the weights alternate
        max_rounds: usize = 100,
    }
}

/// B
const LARGEST_WEIGHT: f64 = 1000.0;
/// The square matrices that one class's steps hold at once.
const MATRICES_A_CLASS: f64 = 3.0;

fn prepare<'t>(task: &'t Task, _: &StmParameters) -> Result<MethodSolver<'t, StmParameters>> {
    let sources = task.source_count();
    task.check_room(sources, 1.0 + MATRICES_A_CLASS * task.context().threads().min(3) as f64)?;
    let goal = goal(task);
    let matching = Matching {
        task,
        kernel: task.source_gram()?,
        kappa: product(task.source(), goal.as_ref()),
        constant: goal.squared_norm_l2(),
    };
    one_by_one(move |request, parameters| {
        let one_class = |class: usize| {
            let sign = |&own: &usize| if own == class { 1.0 } else { -1.0 };
            matching.alternate(
                &request.labels.of_sample.iter().map(sign).collect::<Vec<_>>(),
                parameters,
            )
        };
        let fits: Vec<_> =
            (0..request.labels.classes()).into_par_iter().map(one_class).collect::<Result<_>>()?;
        let beta = Mat::from_fn(sources, fits.len(), |row, class| fits[class].0.beta[(row, 0)]);
        let weights = product(task.source().transpose(), beta.as_ref());
        let bias: Vec<f64> = beta.col_iter().map(|column| column.sum()).collect();
        let scores = |rows| Head::Largest.score_rows(rows, weights.as_ref(), &bias, fits.len());
        let details = Details {
            objective: Some(fits.iter().map(|fit| fit.1.objective).sum()),
            rounds: fits.iter().map(|fit| fit.1.history.len()).max(),
            converged: fits.iter().all(|(state, rounds)| state.exact && rounds.converged),
            ..Details::default()
        };
        let predictor =
            || Predictor::new(Scorer::Linear(weights.clone()), bias.clone(), Head::Largest);
        let embedding = || [task.source(), task.target()].map(scores);
        Ok(Solution::new(request, scores(task.target()), predictor, embedding).with(details))
    })
}

/// ns mean(Xt). With few features many s are optimal, and rounding chooses among them. So the rows
/// are summed in sorted order, which makes their given order count for nothing.
fn goal(task: &Task) -> Mat<f64> {
    let mut rows: Vec<&[f64]> = task.values()[1].chunks(task.width()).collect();
    rows.sort_unstable_by(|a, b| a.partial_cmp(b).expect("a task's features are finite"));
    let weight = task.source_count() as f64 / rows.len() as f64;
    let mut goal = Mat::zeros(task.width(), 1);
    combine(
        goal.col_as_slice_mut(0),
        &rows,
        &Vec::from_iter((0..rows.len()).map(|row| (row, weight))),
    );
    goal
}

/// The last term is ½ λ (sᵀKs − 2κᵀs + `constant`).
struct Matching<'t> {
    task: &'t Task<'t>,
    /// K, over the source.
    kernel: &'t Mat<f64>,
    kappa: Mat<f64>,
    constant: f64,
}

#[derive(Clone)]
struct StmState {
    s: Vec<f64>,
    /// f(x) = Σ βᵢ (xᵢᵀx + 1)
    beta: Mat<f64>,
    /// Whether every step so far reached its minimum.
    exact: bool,
}

impl Matching<'_> {
    fn alternate(&self, y: &[f64], parameters: &StmParameters) -> Result<(StmState, Rounds)> {
        let round = |state: &mut StmState| {
            self.step_f(state, y, parameters.c);
            self.step_s(state, y, parameters)
        };
        let mut state =
            StmState { s: vec![1.0; y.len()], beta: Mat::zeros(y.len(), 1), exact: true };
        let first = round(&mut state)?;
        let rounds = alternate(&mut state, first, parameters.max_rounds, round)?;
        Ok((state, rounds))
    }

    /// The dual in α = yβ ≥ 0 is a non-negative lasso with no penalty. A sample of weight 0 is left out.
    fn step_f(&self, state: &mut StmState, y: &[f64], cost: f64) {
        let kept: Vec<usize> = (0..y.len()).filter(|&row| state.s[row] > 1e-12).collect();
        let entry = |i: usize, j: usize| {
            let slack = if i == j { 0.5 / (cost * state.s[i]) } else { 0.0 };
            y[i] * y[j] * (self.kernel[(i, j)] + 1.0) + slack
        };
        let quadratic = Quadratic::new(
            Mat::from_fn(kept.len(), kept.len(), |i, j| entry(kept[i], kept[j])).as_ref(),
        );
        let start = kept.iter().map(|&row| state.beta[(row, 0)].abs()).enumerate();
        let mut lasso = Lasso::new(&quadratic).non_negative();
        lasso.start_from(&start.filter(|entry| entry.1 > 0.0).collect::<Vec<_>>());
        state.exact &= lasso.solve(&vec![1.0; kept.len()], 0.0);
        state.beta.fill(0.0);
        for (index, alpha) in lasso.solution() {
            state.beta[(kept[index], 0)] = y[kept[index]] * alpha;
        }
    }

    /// A quadratic programme in a box. Returns the objective.
    fn step_s(&self, state: &mut StmState, y: &[f64], parameters: &StmParameters) -> Result<f64> {
        let (lambda1, c, count) = (parameters.lambda1, parameters.c, y.len());
        let (mut outputs, bias) = (self.kernel * &state.beta, state.beta.sum());
        outputs.col_as_slice_mut(0).iter_mut().for_each(|output| *output += bias);
        let loss = |row: usize| c * (1.0 - y[row] * outputs[(row, 0)]).max(0.0).powi(2);
        let linear: Vec<f64> =
            (0..count).map(|row| lambda1 * self.kappa[(row, 0)] - loss(row)).collect();
        let least = (count as f64).sqrt();
        let (quadratic, sum) = (self.kernel * lambda1, least..=2.0 * count as f64 - least);
        state.exact &= svm::minimise_in_box(
            &quadratic,
            &linear,
            LARGEST_WEIGHT,
            sum,
            &mut state.s,
            self.task.context(),
        )?;
        let s = faer::ColRef::from_slice(&state.s);
        let gap = s.transpose() * (self.kernel * s - self.kappa.col(0) * 2.0) + self.constant;
        Ok(0.5 * (state.beta.col(0).transpose() * outputs.col(0))
            + (0..count).map(|row| s[row] * loss(row)).sum::<f64>()
            + 0.5 * lambda1 * gap.max(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::matrix::mean_row;
    use crate::numeric::matrix::view;
    use crate::testing::Synthetic;

    #[test]
    fn each_step_meets_its_optimality_conditions() {
        for (data, lambda1) in
            [(Synthetic::new(1, 30, 24, 50), 0.02), (Synthetic::new(2, 45, 24, 6), 1.0)]
        {
            let (task, x) = (data.task(), view(&data.source));
            let (count, kernel) = (x.nrows(), x * x.transpose());
            let goal = mean_row(view(&data.target)).transpose() * count as f64;
            let matching = Matching {
                task: &task,
                kernel: &kernel,
                kappa: x * &goal,
                constant: goal.squared_norm_l2(),
            };
            let y: Vec<f64> = (0..count).map(|row| if row % 3 == 0 { 1.0 } else { -1.0 }).collect();
            let mut state =
                StmState { s: vec![1.0; count], beta: Mat::zeros(count, 1), exact: true };
            for _ in 0..4 {
                matching.step_f(&mut state, &y, 2.0);
                let (plane, bias) = (x.transpose() * &state.beta, state.beta.sum());
                let hinge =
                    |row: usize| (1.0 - y[row] * (x.row(row) * plane.col(0) + bias)).max(0.0);
                for (row, y) in y.iter().enumerate() {
                    assert!(
                        (state.beta[(row, 0)] - 4.0 * state.s[row] * y * hinge(row)).abs() < 1e-8
                    );
                }
                matching
                    .step_s(&mut state, &y, &StmParameters { lambda1, c: 2.0, max_rounds: 1 })
                    .unwrap();
                let gap = x.transpose() * faer::ColRef::from_slice(&state.s) - goal.col(0);
                // Neither B nor the limit on the sum is reached here.
                for row in 0..count {
                    let slope = 2.0 * hinge(row).powi(2) + lambda1 * (x.row(row) * &gap);
                    assert!(slope > -1e-6 && (state.s[row] == 0.0 || slope < 1e-6), "{slope}");
                }
            }
            assert!(state.exact && state.s.contains(&0.0));
        }
    }
}
