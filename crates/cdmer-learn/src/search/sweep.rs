//! Many settings of one method on one task, sharing what they can.

use cdmer_core::{Error, Result, Shares};
use ndarray::Array2;
use rayon::prelude::*;

use crate::interface::method::{Method, MethodSolver};
use crate::interface::settings::Settings;
use crate::interface::solution::{GroupWeight, Needs, Request};
use crate::model::overflow;
use crate::numeric::grouping::grouped;
use crate::task::Task;
use crate::task::labels::SourceLabels;

/// What one setting gave.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Labelling {
    /// A class for each target.
    pub labels: Vec<usize>,
    /// A row for each target, and a column for each class index up to the source's last. A class
    /// that the source lacks has NaN. A method may give no columns.
    pub scores: Array2<f32>,
    /// Whether every solver met its tolerance.
    pub converged: bool,
    /// As in [`Details`](crate::Details), if the sweep had only this setting.
    pub group_weights: Vec<GroupWeight>,
}

/// Labels the target under each setting, as [`fit`](crate::fit) would. A setting that fails
/// loses no other; only a cancelled run is an error of the whole. `done` hears how many more
/// settings have finished.
pub fn sweep(
    task: &Task,
    labels: &[usize],
    method: &Method,
    grid: &[Settings],
    done: &(dyn Fn(usize) + Sync),
) -> Result<Vec<Result<Labelling>>> {
    let trials: Vec<_> = grid.iter().map(|settings| (labels, settings)).collect();
    run_trials(task, method, &trials, done)
}

/// A sweep in which each setting comes with its own source labels.
pub(crate) fn run_trials(
    task: &Task,
    method: &Method,
    trials: &[(&[usize], &Settings)],
    done: &(dyn Fn(usize) + Sync),
) -> Result<Vec<Result<Labelling>>> {
    let mut outcomes: Vec<Result<Labelling>> =
        trials.iter().map(|_| Err(Error::Cancelled)).collect();
    task.context().install(|| {
        let mut ready = Vec::new();
        for (index, &(labels, settings)) in trials.iter().enumerate() {
            match method.check(task).and_then(|()| settings.resolved(method, task)) {
                Ok(settings) => ready.push(Trial { index, labels, settings }),
                Err(error) => outcomes[index] = Err(error),
            }
        }
        done(trials.len() - ready.len());
        let unshared = |trial: &Trial| trial.settings.key(method, |it| it == Shares::Nothing);
        for family in grouped(ready, unshared) {
            task.context().check_cancelled()?;
            let solver = (method.prepare)(task, &family[0].settings);
            let runs = grouped(family, |trial| {
                (trial.settings.key(method, |it| it != Shares::Run), trial.labels)
            });
            let solved = runs.into_par_iter().with_max_len(1).flat_map_iter(|run| {
                let results = solver
                    .as_ref()
                    .map_err(Error::clone)
                    .and_then(|it| solve(task, it, &run, trials.len() == 1));
                done(run.len());
                let results =
                    results.unwrap_or_else(|e| run.iter().map(|_| Err(e.clone())).collect());
                run.into_iter().map(|trial| trial.index).zip(results)
            });
            for (index, outcome) in solved.collect::<Vec<_>>() {
                outcomes[index] = outcome;
            }
        }
        task.context().check_cancelled()
    })?;
    Ok(outcomes)
}

struct Trial<'a> {
    index: usize,
    labels: &'a [usize],
    settings: Settings,
}

impl Settings {
    /// The values of the parameters whose sharing `counts`.
    pub(super) fn key(&self, method: &Method, counts: impl Fn(Shares) -> bool) -> Vec<String> {
        let values = method.parameters.iter().zip(self.iter());
        values
            .filter(|(it, _)| counts(it.shares))
            .map(|(_, (_, value))| value.to_string())
            .collect()
    }
}

fn solve(
    task: &Task,
    solver: &MethodSolver<Settings>,
    run: &[Trial],
    is_alone: bool,
) -> Result<Vec<Result<Labelling>>> {
    task.context().check_cancelled()?;
    let labels = SourceLabels::new(run[0].labels, task.source_count())?;
    let settings: Vec<Settings> = run.iter().map(|trial| trial.settings.clone()).collect();
    let solutions = solver(Request { labels: &labels, needs: Needs::Labels }, &settings)?;
    let outcomes = solutions.into_iter().map(|solution| {
        solution.scores.is_all_finite().then_some(()).ok_or_else(overflow)?;
        let classes = labels.original.iter().max().map_or(0, |last| last + 1);
        let mut scores = Array2::from_elem((solution.labels.len(), classes), f32::NAN);
        for (column, &class) in solution.scores.col_iter().zip(&labels.original) {
            scores
                .column_mut(class)
                .into_iter()
                .zip(column.iter())
                .for_each(|(to, &from)| *to = from as f32);
        }
        Ok(Labelling {
            scores,
            labels: solution.labels.iter().map(|&class| labels.original[class]).collect(),
            converged: solution.details.converged,
            group_weights: if is_alone { solution.details.group_weights } else { Vec::new() },
        })
    });
    Ok(outcomes.collect())
}
