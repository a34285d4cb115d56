//! One cell of a task whose source and target are different databases.

use cdmer_core::{Context, Result};
use cdmer_learn::{
    DomainScatter, GroupWeight, Inspection, Rule, Settings, Step, Task, fit, inspect,
};

use super::finished::{Finished, described, oracle};
use crate::benchmark::insight::Insight;
use crate::benchmark::plan::Dataset;
use crate::benchmark::results::{RegionWeight, TaskInfo};
use crate::workflow::search::{Learner, search};
use crate::workflow::{Recipe, Split, stacked};

/// With more samples and more features than this, a fit is too slow to repeat for its figures.
const LARGEST_INSPECTED: usize = 1000;

pub(super) fn split<'a>(
    task: &TaskInfo,
    databases: &'a [Dataset],
    steps: &[Step],
    context: &Context,
) -> Result<Split<'a>> {
    let sources: Vec<_> = task.sources.iter().map(|&index| databases[index].view()).collect();
    Split::across(&sources, task.labels.clone(), &databases[task.targets[0]].view(), steps, context)
}

/// Also returns the chosen setting. `start` hears how many steps the cell will take.
pub(super) fn run<L: Learner>(
    learner: &L,
    split: &Split,
    task: &TaskInfo,
    rule: Rule,
    start: impl FnOnce(usize),
) -> Result<(Finished, L::Setting)> {
    let mut grid = learner.grid(split, rule)?;
    start(grid.len() * if rule == Rule::LabelFree { 2 } else { 1 });
    let chosen = search(learner, split, &grid, oracle(task, rule))?;
    let (parameters, index) = (described(learner, split, &grid), chosen.index);
    let weights = region_weights(&chosen.group_weights);
    let mut cell = Finished::new(chosen, &parameters, rule);
    cell.outcome.weights = weights;
    Ok((cell, grid.swap_remove(index)))
}

fn region_weights(groups: &[GroupWeight]) -> Vec<RegionWeight> {
    groups.iter().map(|it| RegionWeight { place: it.region, weight: it.weight }).collect()
}

/// Fits the chosen setting again: for the figures if it `is_pictured`, and for its groups' weights if
/// it was one of many.
pub(super) fn look_inside(
    cell: &mut Finished,
    row: &Recipe,
    split: &Split,
    setting: &Settings,
    is_pictured: bool,
) -> Result<()> {
    let Split { task, labels, .. } = split;
    let details = if is_pictured && is_small(task) && !row.method().slow {
        let Inspection { details, scatter, faces } = inspect(task, labels, row.method(), setting)?;
        let objective =
            details.objective_history.iter().copied().filter(|it| it.is_finite()).collect();
        cell.insight = Insight { scatter, faces, objective };
        details
    } else if setting.get("groups").is_some() && cell.outcome.weights.is_empty() {
        fit(task, labels, row.method(), setting)?.details
    } else {
        return Ok(());
    };
    cell.outcome.weights = region_weights(&details.group_weights);
    Ok(())
}

/// The two sides as they were given.
pub(super) fn before(
    task: &TaskInfo,
    databases: &[Dataset],
    context: &Context,
) -> Option<DomainScatter> {
    let features = |&index: &usize| databases[index].set.features.view();
    let source = stacked(task.sources.iter().map(features));
    DomainScatter::new([source.view(), features(&task.targets[0])], context).ok()
}

fn is_small(task: &Task) -> bool {
    task.width().min(task.source_count() + task.target_count()) <= LARGEST_INSPECTED
}
