//! Fills the cells one after another, from the store where it has them.

use std::sync::Arc;
use std::time::Instant;

use cdmer_core::{Context, Error, Layout, Result};
use cdmer_learn::{MatrixCache, Rule, Simulation, Step};
use serde_json::json;

use super::build_id::build_id;
use super::builtin::Builtin;
use super::eta::Eta;
use super::finished::Finished;
use super::hashes::Hashes;
use super::outside::Outside;
use super::store::{FoldStore, Store};
use super::{folds, transfer, units};
use crate::benchmark::insight::Insight;
use crate::benchmark::plan::{Dataset, Estimator};
use crate::benchmark::results::{Cell, Outcome, Runs, Scores, Select, Status, TaskInfo};
use crate::simulated::is_source;
use crate::workflow::search::Learner;
use crate::workflow::{Split, unit_labels};

/// A row that cdmer runs itself.
pub(super) enum Runnable {
    Builtin(Builtin),
    /// With the normalisation that it is given.
    Outside(Arc<dyn Estimator>, Vec<Step>),
}

impl Runnable {
    /// The seed of each of its runs, where the plan has `count` seeds.
    pub fn seeds(&self, count: Option<u32>) -> Vec<Option<u64>> {
        match (self, count) {
            (Self::Builtin(row), _) if !row.recipe.method().seeded => vec![None],
            (_, Some(count)) => (0..count.into()).map(Some).collect(),
            (_, None) => vec![None],
        }
    }
}

/// One run of a cell.
struct Job<'a> {
    rule: Rule,
    seed: u64,
    simulation: Option<Simulation>,
    kept: &'a FoldStore<'a>,
    /// When it began.
    clock: Instant,
}

type Searched<'a, L> = (Finished, Option<(Split<'a>, <L as Learner>::Setting)>);

/// Fills the cells of one task on one set of features.
pub(super) struct CellRunner<'a> {
    pub task: &'a TaskInfo,
    /// The task's index, and the set's.
    pub index: usize,
    pub set: usize,
    pub databases: &'a [Dataset],
    pub hashes: &'a [Hashes],
    pub store: Option<&'a Store>,
    pub matrices: &'a MatrixCache,
    pub context: &'a Context,
}

impl CellRunner<'_> {
    /// A failure is the cell's own. Only a cancelled run or a store that cannot be written stops it.
    pub fn fill(
        &self,
        name: &str,
        row: &Runnable,
        rule: Rule,
        seeds: &[Option<u64>],
        eta: &mut Eta,
    ) -> Result<Cell> {
        let each = seeds.iter().map(|&seed| self.one_seed(name, row, rule, seed, eta));
        let (mut each, reused): (Vec<_>, Vec<bool>) = each.collect::<Result<_>>()?;
        let mut outcome = Finished::joint_outcome(&each);
        outcome.simulated |=
            self.task.sources.iter().any(|&index| self.databases[index].is_simulated());
        if outcome.status != Status::Done {
            each.clear();
        }
        let named = || {
            seeds.iter().map(|seed| seed.map(|it| it.to_string()).unwrap_or_default()).zip(&each)
        };
        let of_classes = named().filter(|_| self.task.units.is_empty());
        let runs = of_classes.map(|(seed, run)| (seed, run.predictions.clone())).collect();
        let mut cell = self.cell(name, rule.into(), runs);
        cell.unit_runs =
            named().filter_map(|(seed, run)| Some((seed, run.unit_probabilities()?))).collect();
        if let Some((_, probabilities)) = cell.unit_runs.first() {
            cell.predictions = unit_labels(&self.task.units, probabilities.view());
            cell.unit_scores = each[0].unit_scores.clone();
        }
        let insight = each.first().map(|run| run.insight.clone()).unwrap_or_default();
        let (clip_scores, grids) = each.into_iter().map(|run| (run.scores, run.grid)).unzip();
        let (footnote, reused) = (self.footnote(row, &outcome), !reused.contains(&false));
        Ok(Cell { outcome, footnote, reused, clip_scores, grids, insight, ..cell })
    }

    /// Also says whether it came from the store.
    fn one_seed(
        &self,
        name: &str,
        row: &Runnable,
        rule: Rule,
        seed: Option<u64>,
        eta: &mut Eta,
    ) -> Result<(Finished, bool)> {
        self.context.check_cancelled()?;
        let task = self.task;
        let numbered = seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        let title = format!("{name} on {}, {rule}{numbered}", task.title());
        let slot = self.store.zip(self.key(row, rule, seed));
        let stored = slot
            .as_ref()
            .and_then(|(store, key)| store.load::<Finished>(key))
            .filter(|cell| cell.fits(task));
        let reused = stored.is_some();
        let is_slow = matches!(row, Runnable::Builtin(row) if row.recipe.method().slow);
        let kept = FoldStore::new(slot.clone().filter(|_| is_slow));
        let without = |status, error: String| Finished {
            outcome: Outcome { status, error: Some(error), ..Outcome::default() },
            ..Finished::default()
        };
        let layout = self.databases[0].set.provenance.layout.as_ref();
        let finished = match (stored, obstacle(task, row, rule, layout)) {
            (Some(stored), _) => stored,
            (None, Some(obstacle)) => without(Status::NotApplicable, obstacle),
            (None, None) => {
                match self.compute(row, rule, seed, &kept, |steps| eta.start(&title, steps)) {
                    Ok(finished) => {
                        slot.map_or(Ok(()), |(store, key)| store.save(&key, &finished))?;
                        kept.clear();
                        finished
                    }
                    Err(Error::Cancelled) => return Err(Error::Cancelled),
                    Err(error) => without(Status::Failed, error.to_string()),
                }
            }
        };
        eta.finish(&title, finished.outcome.seconds, reused);
        Ok((finished, reused))
    }

    /// A cell with nothing but its predictions.
    pub fn cell(&self, name: &str, select: Select, runs: Runs) -> Cell {
        let task = self.task;
        let one_class = |(_, classes): &(String, Vec<usize>)| {
            classes.len() > 1 && classes.iter().all(|c| *c == classes[0])
        };
        Cell {
            source: task.source.clone(),
            target: task.target.clone(),
            method: name.into(),
            select,
            upper_bound: select == Select::Oracle,
            same_people: task.same_people.is_some(),
            folds: task.folds,
            outcome: Outcome::default(),
            scores: Scores::default(),
            one_class: runs.iter().any(one_class),
            footnote: None,
            reused: false,
            predictions: runs
                .first()
                .map(|(_, classes)| task.classes.decode(classes))
                .unwrap_or_default(),
            unit_scores: Vec::new(),
            task: self.index,
            runs,
            unit_runs: Vec::new(),
            set: self.set,
            clip_scores: Vec::new(),
            grids: Vec::new(),
            insight: Insight::default(),
        }
    }

    /// All that a cell depends on, or `None` if that is not known.
    fn key(&self, row: &Runnable, rule: Rule, seed: Option<u64>) -> Option<String> {
        let task = self.task;
        let row = match row {
            Runnable::Builtin(row) => json!([row.fingerprint, seed.unwrap_or(0)]),
            Runnable::Outside(estimator, steps) => {
                json!([estimator.fingerprint()?, estimator.grid(), steps, seed])
            }
        };
        let [sources, targets] = [&task.sources, &task.targets]
            .map(|side| side.iter().map(|&index| &self.hashes[index].contents).collect::<Vec<_>>());
        let folds = task.folds.and(task.persons.as_ref());
        // Simulated faces are made as the target was, and read in the framing that each side has.
        let sides = task
            .sources
            .iter()
            .chain(&task.targets)
            .map(|&index| &self.databases[index].set.provenance);
        let made: Vec<_> = sides
            .map(|it| {
                json!([
                    it.layout,
                    it.descriptor_settings(),
                    it.extraction.as_ref().map(|it| it.aligned),
                    is_source(it)
                ])
            })
            .collect();
        Some(json!([build_id()?, sources, targets, folds, made, task.units, row, rule]).to_string())
    }

    /// Each cell starts from the features as loaded, so its time depends on the other rows only
    /// through the matrices that a large task shares.
    fn compute(
        &self,
        row: &Runnable,
        rule: Rule,
        seed: Option<u64>,
        kept: &FoldStore,
        start: impl FnOnce(usize),
    ) -> Result<Finished> {
        let Self { task, databases, context, .. } = *self;
        let job =
            Job { rule, seed: seed.unwrap_or(0), simulation: None, kept, clock: Instant::now() };
        let is_pictured = self.store.is_some() && job.seed == 0;
        let row = match row {
            Runnable::Builtin(row) => &row.recipe,
            Runnable::Outside(estimator, steps) => {
                let (classes, is_scored) = (task.classes.names(), self.store.is_some());
                let row = Outside { estimator: &**estimator, classes, steps, seed, is_scored };
                let (mut cell, chosen) = self.search(&row, job, start)?;
                if let Some((split, setting)) = chosen.filter(|_| is_pictured) {
                    cell.insight.scatter = row.scatter(&split, &setting)?;
                }
                return Ok(cell);
            }
        };
        let sources: Vec<_> = task.sources.iter().map(|&index| databases[index].view()).collect();
        let simulation = row.simulation(&sources, &databases[task.targets[0]].view(), context)?;
        let simulated = simulation.is_some();
        let (mut cell, chosen) = match &task.unit_labels {
            Some(labels) => {
                let cell = units::run(
                    row,
                    (task, labels),
                    databases,
                    (simulation, job.seed, kept),
                    rule,
                    context,
                    start,
                )?;
                (stamped(cell, row.steps(), job.clock), None)
            }
            None => self.search(row, Job { simulation, ..job }, start)?,
        };
        if let Some((split, setting)) = chosen {
            transfer::look_inside(&mut cell, row, &split, &setting, is_pictured)?;
        }
        cell.outcome.recipe = row.method().recipe;
        cell.outcome.simulated = simulated;
        Ok(cell)
    }

    /// Without folds, also returns the normalised domains and the chosen setting.
    fn search<L: Learner>(
        &self,
        learner: &L,
        job: Job,
        start: impl FnOnce(usize),
    ) -> Result<Searched<'_, L>> {
        let Self { task, databases, context, .. } = *self;
        let Job { rule, seed, simulation, kept, clock } = job;
        let (cell, chosen) = if task.folds.is_some() {
            (
                folds::run(
                    learner,
                    task,
                    databases,
                    (simulation, seed, kept),
                    rule,
                    context,
                    start,
                )?,
                None,
            )
        } else {
            let split = transfer::split(task, databases, learner.steps(), context)?;
            let split = split.with_simulation(simulation).with_seed(seed).sharing(self.matrices);
            let (cell, setting) = transfer::run(learner, &split, task, rule, start)?;
            (cell, Some((split, setting)))
        };
        Ok((stamped(cell, learner.steps(), clock), chosen))
    }

    fn footnote(&self, row: &Runnable, outcome: &Outcome) -> Option<String> {
        let (Runnable::Builtin(row), Some(recipe)) = (row, outcome.recipe) else { return None };
        let mut sides = self.task.sources.iter().chain(&self.task.targets);
        sides.any(|&index| self.hashes[index].is_development_data).then(|| {
            let name = row.recipe.method().name;
            format!("Recipe {recipe} of {name} was developed on this data, so its score here is optimistic.")
        })
    }
}

/// Why a cell cannot be run at all.
fn obstacle(
    task: &TaskInfo,
    row: &Runnable,
    rule: Rule,
    layout: Option<&Layout>,
) -> Option<String> {
    if let Runnable::Builtin(row) = row
        && let Err(refusal) = row.recipe.method().applies_to(layout)
    {
        return Some(refusal.to_string());
    }
    let runs_on_folds = match row {
        Runnable::Builtin(row) => row.recipe.method().runs_on_folds(),
        Runnable::Outside(estimator, _) => estimator.runs_on_folds(),
    };
    if task.folds.is_some() && !runs_on_folds {
        return Some(
            "it adapts to a target's statistics, and a held-out subject is no new domain".into(),
        );
    }
    (rule == Rule::Oracle && !task.has_truth())
        .then(|| "the oracle needs the target's labels".into())
}

/// Records a run's normalisation, and its time since `clock`.
fn stamped(mut cell: Finished, steps: &[Step], clock: Instant) -> Finished {
    cell.outcome.seconds = clock.elapsed().as_secs_f64();
    cell.outcome.normalize = steps.iter().map(|step| step.name().into()).collect();
    cell
}
