//! One cell of a run on action units. The predictions of a task's parts are pooled.

use cdmer_core::{Context, Error, Result};
use cdmer_learn::{Rule, Settings, Simulation, first_best, mean_unit_f1, sweep_units};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::finished::{Finished, described};
use super::folds::{Fold, inner_folds, split_by};
use super::store::FoldStore;
use crate::benchmark::plan::Dataset;
use crate::benchmark::results::{TaskInfo, TaskUnits};
use crate::workflow::search::{Chosen, Learner};
use crate::workflow::{Folds, Recipe, Split, stacked};

/// `start` hears how many steps the cell will take.
pub(super) fn run(
    recipe: &Recipe,
    (task, units): (&TaskInfo, &TaskUnits),
    databases: &[Dataset],
    (simulation, seed, kept): (Option<Simulation>, u64, &FoldStore),
    rule: Rule,
    context: &Context,
    start: impl FnOnce(usize),
) -> Result<Finished> {
    let runner = UnitRunner { recipe, task, units, rule, kept, context };
    let Some(count) = task.folds else {
        // Each target is labelled from all the sources but itself.
        let mut first = 0;
        let part = |&target: &usize| {
            let (mut sources, mut train, mut next) = (Vec::new(), Vec::new(), 0);
            for &source in &task.sources {
                let rows = next..next + databases[source].set.len();
                next = rows.end;
                if source != target {
                    sources.push(databases[source].view());
                    train.extend(rows);
                }
            }
            let test = (first..first + databases[target].set.len()).collect();
            first += databases[target].set.len();
            (Fold { train, test }, (sources, databases[target].view()))
        };
        let (parts, sides): (Vec<_>, Vec<_>) = task.targets.iter().map(part).unzip();
        let split = |index: usize| {
            let (sources, target) = &sides[index];
            Split::across(sources, parts[index].train.clone(), target, recipe.steps(), context)
                .map(|split| split.with_simulation(simulation.clone()).with_seed(seed))
        };
        let circular = |split: &Split, _: &Fold, grid: &[Settings]| {
            recipe.unit_scores(split, units.source.view(), grid)
        };
        return runner.run(&parts, &split, &circular, start);
    };
    let all = stacked(task.targets.iter().map(|&index| databases[index].set.features.view()));
    let provenance = &databases[task.targets[0]].set.provenance;
    let pool = Folds::new(all.view(), &task.labels, provenance, recipe.steps(), context)?
        .with_simulation(simulation)
        .with_seed(seed);
    let persons = task.persons.as_deref().expect("a task with folds has subjects");
    let parts = split_by(&task.labels, count, |row| persons[row]);
    let on_subjects = |_: &Split, fold: &Fold, grid: &[Settings]| {
        let inner = inner_folds(&fold.train, persons);
        let split = |index: usize| pool.split(&inner[index].train, &inner[index].test);
        runner.scores(&inner, &split, units.source.view(), grid)
    };
    runner.run(
        &parts,
        &|index| pool.split(&parts[index].train, &parts[index].test),
        &on_subjects,
        start,
    )
}

/// Makes the split of the part with this index.
type MakeSplit<'f, 's> = &'f (dyn Fn(usize) -> Result<Split<'s>> + Sync);
/// Each setting's score, or `None` where it failed.
type UnitGridScores = Vec<Option<f64>>;
/// One part's rows of probabilities, whether it converged, its parameters and its grid's scores.
type PartFit = (Vec<Vec<f64>>, bool, serde_json::Map<String, serde_json::Value>, UnitGridScores);
/// Scores a grid on one part's training clips alone.
type LabelFree<'f> = &'f (dyn Fn(&Split, &Fold, &[Settings]) -> Result<UnitGridScores> + Sync);

struct UnitRunner<'a> {
    recipe: &'a Recipe,
    task: &'a TaskInfo,
    units: &'a TaskUnits,
    rule: Rule,
    kept: &'a FoldStore<'a>,
    context: &'a Context,
}

impl UnitRunner<'_> {
    fn run(
        &self,
        parts: &[Fold],
        split: MakeSplit,
        label_free: LabelFree,
        start: impl FnOnce(usize),
    ) -> Result<Finished> {
        let Self { recipe, units, rule, .. } = *self;
        let first = split(0)?;
        let grid = recipe.grid(&first, rule)?;
        let parameters = described(recipe, &first, &grid);
        drop(first);
        start(parts.len() * if grid.len() > 1 { 1 + grid.len() * units.source.ncols() } else { 1 });
        // Only here do the target's units meet a rule, and only the oracle's.
        let oracle = units.truth.as_ref().filter(|_| rule == Rule::Oracle && grid.len() > 1);
        let best =
            oracle.map(|truth| self.scores(parts, split, truth.view(), &grid)).transpose()?;
        let fits = self.each(parts, |index| {
            let is_whole = |(rows, ..): &PartFit| {
                rows.len() == parts[index].test.len()
                    && rows.iter().all(|row| row.len() == units.source.ncols())
            };
            if let Some(fit) = self.kept.load(index).filter(is_whole) {
                self.context.progress().advance(1);
                return Ok(fit);
            }
            let split = split(index)?;
            let scores = match &best {
                None if grid.len() > 1 => label_free(&split, &parts[index], &grid)?,
                best => best.clone().unwrap_or_default(),
            };
            let settings = &grid[first_best(&scores).unwrap_or(0)];
            let fit = recipe.fit_units_at(&split, &units.columns, units.source.view(), settings)?;
            self.context.progress().advance(1);
            let rows = fit.prediction.scores.outer_iter().map(|row| row.to_vec()).collect();
            let fit: PartFit =
                (rows, fit.details.converged, recipe.parameters(&split, settings), scores);
            self.kept.save(index, || Some(&fit))?;
            Ok(fit)
        })?;

        let mut unit_scores = vec![Vec::new(); self.task.clips.len()];
        for (part, fit) in parts.iter().zip(&fits) {
            part.test
                .iter()
                .zip(&fit.0)
                .for_each(|(&row, scores)| unit_scores[row] = scores.to_vec());
        }
        let picks: Vec<_> = fits.iter().map(|fit| fit.2.clone()).collect();
        let votes = |pick| Some(picks.iter().filter(|&other| other == pick).count() as f64);
        let commonest = first_best(&picks.iter().map(votes).collect::<Vec<_>>()).unwrap_or(0);
        let scores = fits[commonest].3.clone();
        let failed = scores.iter().filter(|score| score.is_none()).count();
        let not_converged = fits.iter().any(|fit| !fit.1).into();
        let (index, class_scores) = (first_best(&scores).unwrap_or(0), Array2::zeros((0, 0)));
        let chosen =
            Chosen { index, class_scores, scores, failed, not_converged, ..Chosen::default() };
        let mut cell = Finished { unit_scores, ..Finished::new(chosen, &parameters, rule) };
        if rule == Rule::LabelFree && grid.len() > 1 && parts.len() > 1 {
            cell.outcome.parameters_by_fold = picks;
        }
        Ok(cell)
    }

    /// Each setting's mean F1 on the parts' tested rows of `truth`, pooled.
    fn scores(
        &self,
        parts: &[Fold],
        split: MakeSplit,
        truth: ArrayView2<bool>,
        grid: &[Settings],
    ) -> Result<UnitGridScores> {
        let done = |count: usize| self.context.progress().advance(count as u64);
        let given = self.each(parts, |index| {
            let Split { task, labels, .. } = &split(index)?;
            let present = self.units.source.select(Axis(0), labels);
            sweep_units(task, present.view(), self.recipe.method(), grid, &done)
        })?;
        let tested: Vec<usize> = parts.iter().flat_map(|part| part.test.iter().copied()).collect();
        let truth = truth.select(Axis(0), &tested);
        let score = |setting: usize| {
            let views: Option<Vec<_>> =
                given.iter().map(|part| part[setting].as_ref().map(|it| it.view())).collect();
            mean_unit_f1(truth.view(), ndarray::concatenate(Axis(0), &views?).ok()?.view())
        };
        Ok((0..grid.len()).map(score).collect())
    }

    /// Subjects' folds are small, and run together. Whole databases run one at a time.
    fn each<T: Send>(
        &self,
        parts: &[Fold],
        run: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if parts.is_empty() {
            return Err(Error::data("there are too few training subjects to choose parameters on"));
        }
        if self.task.folds.is_none() {
            return (0..parts.len()).map(run).collect();
        }
        let all = || (0..parts.len()).into_par_iter().with_max_len(1).map(&run).collect::<Vec<_>>();
        self.context.install(all).into_iter().collect()
    }
}
