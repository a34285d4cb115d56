//! Chooses one setting of a grid by a rule, for our methods and for outside estimators alike.

use cdmer_core::Result;
use cdmer_learn::{GroupWeight, Labelling, Rule, Step, first_best, oracle_scores};
use ndarray::Array2;

use super::split::Split;

/// Hears how many more settings have finished.
pub(crate) type OnDone<'a> = &'a (dyn Fn(usize) + Sync);

/// What each setting gave, or why it failed.
pub(crate) type Labellings = Vec<Result<Labelling>>;

/// What the rules need of a method.
pub(crate) trait Learner: Sync {
    type Setting: Sync + Send;

    /// Whether several folds may be fitted at once.
    const PARALLEL: bool;

    fn steps(&self) -> &[Step];

    /// What `rule` tries, in order.
    fn grid(&self, split: &Split, rule: Rule) -> Result<Vec<Self::Setting>>;

    /// The setting's values by name, with the defaults that depend on the data settled.
    fn parameters(
        &self,
        split: &Split,
        setting: &Self::Setting,
    ) -> serde_json::Map<String, serde_json::Value>;

    fn sweep(&self, split: &Split, grid: &[Self::Setting], done: OnDone) -> Result<Labellings>;

    /// Each setting's score by circular validation, given what it gave `forward`.
    fn circular_scores(
        &self,
        split: &Split,
        grid: &[Self::Setting],
        forward: &[Result<Labelling>],
        done: OnDone,
    ) -> Result<Vec<Option<f64>>>;
}

/// The target's class indices and the number of classes. Only the oracle is given them.
#[derive(Clone, Copy)]
pub(crate) struct Oracle<'a> {
    pub truth: &'a [usize],
    pub classes: usize,
}

/// The best setting of a grid.
#[derive(Default)]
pub(crate) struct Chosen {
    pub index: usize,
    /// Its class index for each row of the target.
    pub labels: Vec<usize>,
    /// As [`Labelling::scores`].
    pub class_scores: Array2<f32>,
    /// Each setting's score, or `None` where it failed.
    pub scores: Vec<Option<f64>>,
    pub failed: usize,
    pub not_converged: usize,
    /// As [`Labelling::group_weights`].
    pub group_weights: Vec<GroupWeight>,
}

/// Labels the target under each setting, and takes the best: by the `oracle` if there is one, and
/// otherwise by circular validation. Progress advances once a fit.
pub(crate) fn search<L: Learner>(
    learner: &L,
    split: &Split,
    grid: &[L::Setting],
    oracle: Option<Oracle>,
) -> Result<Chosen> {
    let done = |settings: usize| split.task.context().progress().advance(settings as u64);
    let forward = learner.sweep(split, grid, &done)?;
    if oracle.is_some() || grid.len() == 1 {
        return best_of(forward, oracle);
    }
    let scores = learner.circular_scores(split, grid, &forward, &done)?;
    highest(forward, scores)
}

/// The best by the `oracle`. With none, the first.
pub(crate) fn best_of(labellings: Labellings, oracle: Option<Oracle>) -> Result<Chosen> {
    let scores = oracle.map(|Oracle { truth, classes }| oracle_scores(&labellings, truth, classes));
    highest(labellings, scores.unwrap_or_default())
}

fn highest(mut labellings: Labellings, scores: Vec<Option<f64>>) -> Result<Chosen> {
    let failed = labellings.iter().filter(|labelling| labelling.is_err()).count();
    let not_converged =
        labellings.iter().flatten().filter(|labelling| !labelling.converged).count();
    // If all failed, the first one's error stands for them.
    let index = first_best(&scores).unwrap_or(0);
    let Labelling { labels, scores: class_scores, group_weights, .. } =
        labellings.swap_remove(index)?;
    Ok(Chosen { index, labels, class_scores, scores, failed, not_converged, group_weights })
}
