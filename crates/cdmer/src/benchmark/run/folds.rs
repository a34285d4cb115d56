//! One cell of a task that leaves one subject out at a time.

use cdmer_core::{Context, Error, Result};
use cdmer_learn::{Labelling, Rule, Simulation, first_best};
use ndarray::Array2;
use rayon::prelude::*;

use super::finished::{Finished, described, oracle};
use super::store::FoldStore;
use crate::benchmark::plan::Dataset;
use crate::benchmark::results::{TaskInfo, distinct};
use crate::workflow::search::{Chosen, Labellings, Learner, Oracle, best_of};
use crate::workflow::{Folds, stacked};

/// The groups of training subjects that `label-free` validates on.
const INNER_FOLDS: usize = 5;

pub(super) struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

/// Holds out each of `count` groups of `rows` in turn.
pub(super) fn split_by(
    rows: &[usize],
    count: usize,
    group_of: impl Fn(usize) -> usize,
) -> Vec<Fold> {
    let fold = |group| {
        let (test, train) = rows.iter().partition(|&&row| group_of(row) == group);
        Fold { train, test }
    };
    (0..count).map(fold).collect()
}

/// Holds out each of up to [`INNER_FOLDS`] groups of the subjects of `rows`.
pub(super) fn inner_folds(rows: &[usize], persons: &[usize]) -> Vec<Fold> {
    let subjects = distinct(rows.iter().map(|&row| persons[row]));
    let group_of =
        |row: usize| subjects.partition_point(|&person| person < persons[row]) % INNER_FOLDS;
    split_by(rows, subjects.len().min(INNER_FOLDS), group_of)
}

/// `start` hears how many steps the cell will take.
pub(super) fn run<L: Learner>(
    learner: &L,
    task: &TaskInfo,
    databases: &[Dataset],
    (simulation, seed, kept): (Option<Simulation>, u64, &FoldStore),
    rule: Rule,
    context: &Context,
    start: impl FnOnce(usize),
) -> Result<Finished> {
    let sets: Vec<_> = task.targets.iter().map(|&index| &databases[index].set).collect();
    let all = stacked(sets.iter().map(|set| set.features.view()));
    let pool = Folds::new(all.view(), &task.labels, &sets[0].provenance, learner.steps(), context)?
        .with_simulation(simulation)
        .with_seed(seed);
    let persons = task.persons.as_deref().expect("a task with folds has subjects");
    let rows: Vec<usize> = (0..persons.len()).collect();
    let folds = split_by(&rows, task.folds.unwrap_or(0), |row| persons[row]);
    let runner =
        FoldRunner { learner, classes: task.classes.len(), persons, pool: &pool, kept, context };

    let first = pool.split(&folds[0].train, &folds[0].test)?;
    let grid = learner.grid(&first, rule)?;
    let parameters = described(learner, &first, &grid);
    let nested = rule == Rule::LabelFree && grid.len() > 1;
    start(folds.len() * if nested { INNER_FOLDS * grid.len() + 1 } else { grid.len() });
    if !nested {
        let labellings = pooled(&folds, runner.each(&folds, |fold| runner.sweep(fold, &grid))?);
        return Ok(Finished::new(best_of(labellings, oracle(task, rule))?, &parameters, rule));
    }
    let by_fold = runner.each(&folds, |fold| {
        let chosen = runner.validate(fold, &grid)?;
        let labellings = runner.sweep(fold, &grid[chosen.index..=chosen.index])?;
        Ok((chosen, labellings))
    })?;
    let (choices, labellings): (Vec<_>, Vec<_>) = by_fold.into_iter().unzip();
    let picks: Vec<usize> = choices.iter().map(|chosen| chosen.index).collect();
    let votes = |setting| Some(picks.iter().filter(|&&pick| pick == setting).count() as f64);
    let commonest = first_best(&(0..grid.len()).map(votes).collect::<Vec<_>>()).unwrap_or(0);
    let mean_score = |setting: usize| {
        let total: Option<f64> = choices.iter().map(|chosen| chosen.scores[setting]).sum();
        total.map(|total| total / choices.len() as f64)
    };
    let scores = (0..grid.len()).map(mean_score).collect();
    // The cell reports the counts of the fold whose search went worst.
    let worst = choices.into_iter().max_by_key(|chosen| chosen.failed + chosen.not_converged);
    let Labelling { labels, scores: class_scores, .. } = pooled(&folds, labellings).remove(0)?;
    let worst = worst.expect("a task has two folds or more");
    let chosen = Chosen { index: commonest, labels, class_scores, scores, ..worst };
    let mut cell = Finished::new(chosen, &parameters, rule);
    cell.outcome.parameters_by_fold =
        picks.into_iter().map(|pick| parameters[pick].clone()).collect();
    Ok(cell)
}

/// The scores are row by row, as their bits, since JSON has no NaN.
#[derive(serde::Serialize, serde::Deserialize)]
struct StoredLabelling {
    labels: Vec<usize>,
    scores: Vec<u32>,
    converged: bool,
}

impl StoredLabelling {
    fn new(Labelling { labels, scores, converged, .. }: &Labelling) -> Self {
        let scores = scores.iter().map(|score| score.to_bits()).collect();
        Self { labels: labels.clone(), scores, converged: *converged }
    }

    /// `None` if it cannot be this fold's, as after an edit.
    fn restore(self, rows: usize, classes: usize) -> Option<Labelling> {
        let Self { labels, scores, converged } = self;
        let shape = (rows, scores.len().checked_div(rows)?);
        let scores = Array2::from_shape_vec(shape, scores).ok()?.mapv(f32::from_bits);
        let fits = labels.len() == rows && labels.iter().all(|&class| class < classes);
        (fits && shape.1 <= classes).then(|| Labelling {
            labels,
            scores,
            converged,
            ..Labelling::default()
        })
    }
}

struct FoldRunner<'a, 'p, L> {
    learner: &'a L,
    classes: usize,
    persons: &'a [usize],
    pool: &'a Folds<'p>,
    kept: &'a FoldStore<'a>,
    context: &'a Context,
}

impl<L: Learner> FoldRunner<'_, '_, L> {
    fn sweep(&self, fold: &Fold, grid: &[L::Setting]) -> Result<Labellings> {
        let done = |settings: usize| self.context.progress().advance(settings as u64);
        let key = (&fold.train, &fold.test, grid.len());
        let restored = self.kept.load(key).and_then(|stored: Vec<StoredLabelling>| {
            let restore = |it: StoredLabelling| it.restore(fold.test.len(), self.classes).map(Ok);
            stored.into_iter().map(restore).collect::<Option<Labellings>>()
        });
        if let Some(labellings) = restored.filter(|it| it.len() == grid.len()) {
            done(grid.len());
            return Ok(labellings);
        }
        let split = self.pool.split(&fold.train, &fold.test)?;
        let labellings = self.learner.sweep(&split, grid, &done)?;
        let stored = labellings.iter().map(|it| it.as_ref().ok().map(StoredLabelling::new));
        self.kept.save(key, || stored.collect::<Option<Vec<_>>>())?;
        Ok(labellings)
    }

    fn each<T: Send>(
        &self,
        folds: &[Fold],
        run: impl Fn(&Fold) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if !L::PARALLEL {
            return folds.iter().map(run).collect();
        }
        // Collected whole, so that the first fold's error is the one reported.
        let results: Vec<_> =
            self.context.install(|| folds.par_iter().with_max_len(1).map(&run).collect());
        results.into_iter().collect()
    }

    /// The best setting by cross-validation over a fold's training subjects.
    fn validate(&self, fold: &Fold, grid: &[L::Setting]) -> Result<Chosen> {
        let mut inner = inner_folds(&fold.train, self.persons);
        inner.retain(|inner| distinct(self.pool.labels(&inner.train)).len() > 1);
        if inner.is_empty() {
            return Err(Error::data("there are too few training subjects to choose parameters on"));
        }
        let labellings =
            inner.iter().map(|inner| self.sweep(inner, grid)).collect::<Result<_>>()?;
        let labellings = pooled(&inner, labellings);
        let mut tested: Vec<usize> = inner.iter().flat_map(|inner| inner.test.clone()).collect();
        tested.sort_unstable();
        best_of(
            labellings,
            Some(Oracle { truth: &self.pool.labels(&tested), classes: self.classes }),
        )
    }
}

/// Each setting's labels for all the tested rows, in the rows' order. It fails if any fold did.
fn pooled(folds: &[Fold], by_fold: Vec<Labellings>) -> Labellings {
    let tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
    let mut order: Vec<usize> = (0..tested.len()).collect();
    order.sort_unstable_by_key(|&place| tested[place]);
    let settings = by_fold.first().map_or(0, Vec::len);
    let mut by_fold: Vec<_> = by_fold.into_iter().map(Vec::into_iter).collect();
    let join = |_| {
        let parts: Vec<Result<Labelling>> = by_fold.iter_mut().filter_map(Iterator::next).collect();
        let parts: Vec<Labelling> = parts.into_iter().collect::<Result<_>>()?;
        let labels: Vec<usize> =
            parts.iter().flat_map(|part| part.labels.iter().copied()).collect();
        let converged = parts.iter().all(|part| part.converged);
        let rows: Vec<_> = parts.iter().flat_map(|part| part.scores.rows()).collect();
        // A fold whose source lacks the last class has fewer columns.
        let shape = (order.len(), parts.iter().map(|part| part.scores.ncols()).fold(0, usize::max));
        let score =
            |(row, class): (usize, usize)| rows[order[row]].get(class).copied().unwrap_or(f32::NAN);
        let labels = order.iter().map(|&place| labels[place]).collect();
        let scores = Array2::from_shape_fn(shape, score);
        Ok(Labelling { labels, scores, converged, ..Labelling::default() })
    };
    (0..settings).map(join).collect()
}
