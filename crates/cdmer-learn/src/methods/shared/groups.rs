//! The groups of features among which RSTR and TGSR choose.

use std::ops::Range;

use cdmer_core::Choice;
use faer::{Mat, MatRef};
use strum::{Display, VariantArray};

use crate::interface::solution::GroupWeight;
use crate::numeric::matrix::run;
use crate::task::Task;

/// The published code cuts the benchmark's 15,045 features into this many runs.
const RUNS: usize = 85;

#[derive(Debug, Clone, Copy, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Grouping {
    Regions,
    Runs,
}

impl Choice for Grouping {}

pub(crate) struct Group {
    region: Option<[usize; 4]>,
    columns: Vec<Range<usize>>,
}

impl Group {
    pub fn all(task: &Task, grouping: Grouping) -> Vec<Self> {
        if let Some(layout) = task.layout().filter(|_| grouping == Grouping::Regions) {
            let group = |it: cdmer_core::Region| Self {
                region: Some([it.grid.0, it.grid.1, it.row, it.column]),
                columns: it.features,
            };
            return layout.regions().into_iter().map(group).collect();
        }
        let count = RUNS.min(task.width());
        let group = |index| Self { region: None, columns: vec![run(task.width(), count, index)] };
        (0..count).map(group).collect()
    }

    /// A line for the run's account, where regions were asked for and runs are all there is.
    pub fn account(task: &Task, grouping: Grouping) -> Option<String> {
        let lacks_regions = task.layout().is_none() && grouping == Grouping::Regions;
        lacks_regions
            .then(|| "The features have no layout, so the groups are runs of columns".into())
    }

    pub fn columns(&self) -> &[Range<usize>] {
        &self.columns
    }

    pub fn width(&self) -> usize {
        self.columns.iter().map(Range::len).sum()
    }

    /// Each run of the group's features, with its place among them.
    fn runs(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.columns.iter().scan(0, |place, run| {
            *place += run.len();
            Some((run.clone(), *place - run.len()..*place))
        })
    }

    /// The group's features of the samples in `blocks`, with a column for each sample.
    pub fn gather(&self, blocks: &[MatRef<f64>]) -> Mat<f64> {
        let mut gathered = Mat::zeros(self.width(), blocks.iter().map(|block| block.nrows()).sum());
        let mut first = 0;
        for block in blocks {
            for (run, place) in self.runs() {
                let samples = first..first + block.nrows();
                gathered.get_mut(place, samples).copy_from(block.get(.., run).transpose());
            }
            first += block.nrows();
        }
        gathered
    }

    /// Writes the group's rows of a matrix that has a row for each feature.
    pub fn scatter(&self, rows: MatRef<f64>, whole: &mut Mat<f64>) {
        for (run, place) in self.runs() {
            whole.get_mut(run, ..).copy_from(rows.get(place, ..));
        }
    }

    pub fn weighing(&self, weight: f64) -> GroupWeight {
        GroupWeight { weight, region: self.region, columns: self.columns.clone() }
    }
}
