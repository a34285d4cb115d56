//! The problem that TSRG, DRFS-T and DRLS share. With Kₖ the kernel's columns for the domain
//! that is kept, and O what those samples should map to, minimise over P:
//!
//! ```text
//! ‖O − KₖᵀP‖² + λ ‖δᵀP‖² + μ |P|₁
//! ```
//!
//! Each column of P is a lasso, and all have the quadratic KₖKₖᵀ + λδδᵀ. A grid goes down μ, and
//! at each μ up λ, since a step in λ changes only a few entries.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use cdmer_core::{Result, Shares, parameters};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::interface::settings::steps;
use crate::interface::solution::{Details, Needs, Request, Solution};
use crate::methods::shared::classifier::ClassifierParameters;
use crate::numeric::grouping::grouped;
use crate::numeric::matrix::{gathered, product, stacked};
use crate::numeric::sparse::{Sparse, sum_of_magnitudes, times_sparse};
use crate::solvers::admm_warm_start::AdmmWarmStart;
use crate::solvers::lasso::{Lasso, Quadratic};
use crate::task::{EIGEN_MATRICES, Task};

parameters! {
    pub(crate) struct RegenerationParameters {
        /// The weight of the gap between the domains' means
        lambda1: f64 = 1.0 =>
            grid(|| vec![1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1e3]).shares(Shares::Run),
        /// The weight of P's sparsity
        mu: f64 = 0.1 => grid(mu_grid).shares(Shares::Run),
    }
}

parameters! {
    /// For the methods that regenerate samples, and then classify them.
    pub(crate) struct RegeneratorParameters {
        penalties: RegenerationParameters,
        classifier: ClassifierParameters,
    }
}

fn mu_grid() -> Vec<f64> {
    steps(9, 1e3).chain(steps(9, 100.0)).chain(steps(9, 10.0)).chain(steps(10, 1.0)).collect()
}

/// Lassos a job. Each job holds one set of solver buffers.
const BATCH: usize = 128;
/// Lassos that are solved first, to see whether the rest will be dense.
const PROBES: usize = 4;

pub(crate) struct Regeneration<'t> {
    task: &'t Task<'t>,
    /// The samples that are kept.
    kept: Range<usize>,
    /// δ
    gap: Mat<f64>,
    /// KₖKₖᵀ
    quadratic: Quadratic,
    /// The last λ and μ that [`Self::solve_shared`] was given alone, and their solution.
    last: Mutex<Option<([f64; 2], Arc<Regenerator>)>>,
}

struct Regenerator {
    p: Vec<Sparse>,
    converged: bool,
}

/// Makes the solution for a setting, from its index in the run and its P.
type Finish<'f> = &'f (dyn Fn(usize, &[Sparse]) -> Result<Solution> + Sync);

impl<'t> Regeneration<'t> {
    /// `kept` says which of all samples stay as they are.
    pub fn new(task: &'t Task, kept: Range<usize>) -> Result<Self> {
        let quadratic = Quadratic::of_design(task.gram()?.get(.., kept.clone()).transpose());
        Ok(Self { task, kept, gap: task.mean_gap()?, quadratic, last: Mutex::default() })
    }

    /// [`Self::solve`] for `outputs` that never change. A lone setting's P is kept, so that fits
    /// with other labels, such as each unit's, share it.
    pub fn solve_shared(
        &self,
        request: Request,
        outputs: MatRef<f64>,
        run: &[RegeneratorParameters],
        finish: Finish,
    ) -> Result<Vec<Solution>> {
        let run: Vec<_> = run.iter().map(|it| &it.penalties).collect();
        let [only] = run[..] else { return self.solve(request, outputs, &run, finish) };
        let last = || self.last.lock().expect("nothing panics under the lock");
        let (key, kept) = ([only.lambda1, only.mu], last().clone());
        let solved = match kept.filter(|kept| kept.0 == key) {
            Some((_, solved)) => solved,
            None => Arc::new(self.solve_stage(outputs, &run, None)?.remove(0)),
        };
        *last() = Some((key, solved.clone()));
        Ok(vec![finish(0, &solved.p)?.with(self.details(request, &solved, outputs, only)?)])
    }

    /// Each setting's solution. Only one μ's matrices are held at a time.
    pub fn solve(
        &self,
        request: Request,
        outputs: MatRef<f64>,
        run: &[&RegenerationParameters],
        finish: Finish,
    ) -> Result<Vec<Solution>> {
        let mut order: Vec<usize> = (0..run.len()).collect();
        order.sort_by(|&a, &b| {
            run[b].mu.total_cmp(&run[a].mu).then(run[a].lambda1.total_cmp(&run[b].lambda1))
        });
        let (mut solutions, mut starts): (Vec<_>, Option<Vec<Sparse>>) = (Vec::new(), None);
        for stage in grouped(order, |&index| run[index].mu.to_bits()) {
            let settings: Vec<_> = stage.iter().map(|&index| run[index]).collect();
            let mut solved = self.solve_stage(outputs, &settings, starts.as_deref())?;
            let finished = stage.par_iter().zip(&solved).map(|(&index, solved)| {
                let details = self.details(request, solved, outputs, run[index])?;
                let solution = finish(index, &solved.p)?;
                let matrices = solution.details.matrices.clone();
                Ok((index, solution.with(Details { matrices, ..details })))
            });
            solutions.extend(finished.collect::<Result<Vec<_>>>()?);
            starts = Some(solved.swap_remove(0).p);
        }
        solutions.sort_by_key(|&(index, _)| index);
        Ok(solutions.into_iter().map(|(_, solution)| solution).collect())
    }

    /// P for settings of one μ and rising λ.
    fn solve_stage(
        &self,
        outputs: MatRef<f64>,
        stage: &[&RegenerationParameters],
        starts: Option<&[Sparse]>,
    ) -> Result<Vec<Regenerator>> {
        let (kernel, mu) = (self.kept_columns()?, stage[0].mu);
        let with_gap = |it: &&RegenerationParameters| {
            self.quadratic.with_rank_one(it.lambda1, self.gap.col_as_slice(0))
        };
        let quadratics: Vec<_> = stage.iter().map(with_gap).collect();
        let is_dense = starts.is_none() && self.is_dense(outputs, &quadratics[0], mu)?;
        let warm_start = is_dense.then(|| self.warm_start(stage[0].lambda1)).transpose()?;
        let empty =
            || stage.iter().map(|_| Regenerator { p: Vec::new(), converged: true }).collect();
        let batch = BATCH.min(outputs.ncols().div_ceil(16));
        let solve_batch = |first: usize| {
            let span = first..outputs.ncols().min(first + batch);
            let linear = product(kernel, outputs.get(.., span.clone()));
            let guesses = warm_start.as_ref().map(|it| it.starts(&linear, mu));
            let starts = starts.map(|starts| &starts[span]).or(guesses.as_deref());
            let (mut solved, mut lasso): (Vec<Regenerator>, _) =
                (empty(), Lasso::new(&quadratics[0]));
            for column in 0..linear.ncols() {
                self.task.context().check_cancelled()?;
                let linear = linear.col_as_slice(column);
                lasso.restart(&quadratics[0], starts.map_or(&[], |starts| &starts[column]));
                for (step, (solved, quadratic)) in solved.iter_mut().zip(&quadratics).enumerate() {
                    solved.converged &= match step {
                        0 => lasso.solve(linear, mu),
                        _ => lasso.solve_stiffer(quadratic, linear, mu),
                    };
                    solved.p.push(lasso.solution());
                }
            }
            Ok(solved)
        };
        let batches = (0..outputs.ncols()).into_par_iter().step_by(batch).map(solve_batch);
        let mut whole: Vec<Regenerator> = empty();
        for batch in batches.collect::<Result<Vec<_>>>()? {
            for (whole, part) in whole.iter_mut().zip(batch) {
                whole.p.extend(part.p);
                whole.converged &= part.converged;
            }
        }
        Ok(whole)
    }

    /// Kₖ
    fn kept_columns(&self) -> Result<MatRef<'t, f64>> {
        Ok(self.task.gram()?.get(.., self.kept.clone()))
    }

    /// Whether the lassos may be nearly full, which pays for a warm start's eigendecomposition.
    fn is_dense(&self, outputs: MatRef<f64>, quadratic: &Quadratic, mu: f64) -> Result<bool> {
        // Probing a few would be most of the work, so the warm start itself judges those.
        if outputs.ncols() < 4 * PROBES {
            return Ok(true);
        }
        let probes: Vec<_> =
            (0..PROBES).map(|at| (2 * at + 1) * outputs.ncols() / (2 * PROBES)).collect();
        let linear = product(self.kept_columns()?, gathered(outputs, &probes).as_ref());
        let mut solutions = vec![Vec::new(); PROBES];
        quadratic.solve_columns(&linear, mu, &mut solutions);
        let rank = self.kept.len().min(self.task.width());
        Ok(solutions.iter().any(|entries| 2 * entries.len() > rank))
    }

    fn warm_start(&self, lambda: f64) -> Result<AdmmWarmStart> {
        self.task.check_room(self.kept.len(), EIGEN_MATRICES)?;
        let gap = &self.gap * lambda.sqrt();
        AdmmWarmStart::new(stacked(self.kept_columns()?.transpose(), gap.transpose()).as_ref())
    }

    /// The objective costs a pass over the outputs, so a sweep goes without.
    fn details(
        &self,
        request: Request,
        Regenerator { p, converged }: &Regenerator,
        outputs: MatRef<f64>,
        parameters: &RegenerationParameters,
    ) -> Result<Details> {
        let kernel = self.task.gram()?.get(self.kept.clone(), ..);
        let error = |(batch, p): (usize, &[Sparse])| {
            let gap = self.gap.transpose().to_owned();
            (times_sparse(kernel, p) - outputs.subcols(batch * BATCH, p.len())).squared_norm_l2()
                + parameters.lambda1 * times_sparse(gap.as_ref(), p).squared_norm_l2()
        };
        let objective = (request.needs > Needs::Labels).then(|| {
            let errors: Vec<f64> = p.par_chunks(BATCH).enumerate().map(error).collect();
            errors.iter().sum::<f64>() + parameters.mu * sum_of_magnitudes(p)
        });
        Ok(Details { objective, converged: *converged, ..Details::default() })
    }
}
