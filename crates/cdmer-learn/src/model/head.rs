//! From a model's outputs to scores.

use faer::{Mat, MatRef, RowRef};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::numeric::lanes::vectorized;
use crate::numeric::matrix::product;
use crate::numeric::probability::{logistic, softmax};

/// Turns a sample's outputs into a score for each class. The highest score is the label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Head {
    Largest,
    /// The outputs are logarithms of unnormalised probabilities.
    Probabilities,
    /// An output for each pair of classes, positive for the first.
    Votes,
    /// An output for each point of a class: a constant less the squared distance to it.
    Nearest {
        owners: Vec<usize>,
    },
    /// The scores are the probabilities of units, which do not exclude each other.
    Units {
        rules: Vec<UnitRule>,
    },
}

/// How a sample's outputs give the log-odds that it has one unit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnitRule {
    Constant(f64),
    Output {
        index: usize,
        slope: f64,
    },
    /// The lead of the nearest point that has the unit over the nearest that lacks it.
    Nearest {
        have: Vec<bool>,
        slope: f64,
    },
}

impl UnitRule {
    /// The log-odds that the average training sample gets, for or against a unit: 0.88 or 0.12.
    const USUAL_LOG_ODDS: f64 = 2.0;

    /// For a unit that every source sample has, or none.
    pub fn certain(has: bool) -> Self {
        Self::Constant(if has { 20.0 } else { -20.0 })
    }

    /// Sets the slope, given what a slope of 1 makes of each training sample.
    pub fn scale_to(&mut self, trained: impl ExactSizeIterator<Item = f64>) {
        let count = trained.len() as f64;
        if let Self::Output { slope, .. } | Self::Nearest { slope, .. } = self {
            *slope =
                Self::USUAL_LOG_ODDS / (trained.map(f64::abs).sum::<f64>() / count).max(1e-300);
        }
    }

    pub fn log_odds(&self, outputs: &[f64]) -> f64 {
        match self {
            Self::Constant(log_odds) => *log_odds,
            Self::Output { index, slope } => slope * outputs[*index],
            Self::Nearest { have, slope } => {
                let best = |side: bool| {
                    let points = outputs.iter().zip(have).filter(|point| *point.1 == side);
                    points.fold(f64::NEG_INFINITY, |best, point| best.max(*point.0))
                };
                slope * (best(true) - best(false))
            }
        }
    }

    fn takes(&self, outputs: usize) -> bool {
        match self {
            Self::Constant(_) => true,
            Self::Output { index, .. } => *index < outputs,
            Self::Nearest { have, .. } => have.len() == outputs,
        }
    }
}

pub(crate) fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// Each class's votes, plus a fraction that ranks its samples by margin, yet leaves a tie in votes
/// to the class that appears first.
fn votes(outputs: &Mat<f64>, classes: usize) -> Mat<f64> {
    let [mut votes, mut margins] = [(); 2].map(|()| Mat::<f64>::zeros(outputs.nrows(), classes));
    vectorized!(_ => for (pair, (first, second)) in class_pairs(classes).enumerate() {
        for (class, is_first) in [(first, true), (second, false)] {
            let totals = votes.col_as_slice_mut(class).iter_mut().zip(margins.col_as_slice_mut(class));
            for ((votes, total), &margin) in totals.zip(outputs.col_as_slice(pair)) {
                *votes += f64::from((margin > 0.0) == is_first);
                *total += if is_first { margin } else { -margin };
            }
        }
    });
    Mat::from_fn(outputs.nrows(), classes, |row, class| {
        let margin = margins[(row, class)];
        let confidence = 0.5 + 0.49 * margin / (1.0 + margin.abs());
        votes[(row, class)] + ((classes - 1 - class) as f64 + confidence) / classes as f64
    })
}

/// Each class's best output, less the best of all.
fn nearness(outputs: &Mat<f64>, bias: &[f64], owners: &[usize], classes: usize) -> Mat<f64> {
    let mut best = Mat::full(outputs.nrows(), classes, f64::NEG_INFINITY);
    vectorized!(_ => for (point, (&owner, bias)) in owners.iter().zip(bias).enumerate() {
        for (best, output) in best.col_as_slice_mut(owner).iter_mut().zip(outputs.col_as_slice(point)) {
            *best = if output + bias > *best { output + bias } else { *best };
        }
    });
    for mut row in best.row_iter_mut() {
        let nearest = row.as_ref().iter().copied().fold(f64::NEG_INFINITY, f64::max);
        row.as_mut().iter_mut().for_each(|score| *score -= nearest);
    }
    best
}

impl Head {
    /// Both `outputs` and the scores have a row for each sample.
    pub fn scores(&self, mut outputs: Mat<f64>, bias: &[f64], classes: usize) -> Mat<f64> {
        if let Self::Nearest { owners } = self {
            return nearness(&outputs, bias, owners, classes);
        }
        for (column, bias) in bias.iter().enumerate() {
            outputs.col_as_slice_mut(column).iter_mut().for_each(|output| *output += bias);
        }
        let by_row = |scores: &dyn Fn(&[f64]) -> Vec<f64>| {
            let of_row = |row: RowRef<f64>| scores(&row.iter().copied().collect::<Vec<_>>());
            let rows: Vec<_> = outputs.row_iter().map(of_row).collect();
            Mat::from_fn(rows.len(), classes, |row, class| rows[row][class])
        };
        match self {
            Self::Probabilities => by_row(&softmax),
            Self::Units { rules } => {
                by_row(&|row| rules.iter().map(|it| logistic(it.log_odds(row))).collect())
            }
            Self::Votes => votes(&outputs, classes),
            Self::Largest | Self::Nearest { .. } => outputs,
        }
    }

    /// Class scores for the outputs `samples × weights`, a block of rows at a time, since a
    /// neighbour search has an output for every source sample.
    pub fn score_rows(
        &self,
        samples: MatRef<f64>,
        weights: MatRef<f64>,
        bias: &[f64],
        classes: usize,
    ) -> Mat<f64> {
        // With few features the outputs should stay in the cache, and with many the weights should
        // be read seldom.
        let block = if weights.nrows() <= 256 { 48 } else { 288 };
        let score = |first: usize| {
            let rows = samples.get(first..samples.nrows().min(first + block), ..);
            self.scores(product(rows, weights), bias, classes)
        };
        let blocks: Vec<_> =
            (0..samples.nrows()).into_par_iter().step_by(block).map(score).collect();
        let mut scores = Mat::zeros(samples.nrows(), classes);
        for (index, own) in blocks.iter().enumerate() {
            scores.subrows_mut(index * block, own.nrows()).copy_from(own);
        }
        scores
    }

    pub fn takes(&self, outputs: usize, classes: usize) -> bool {
        match self {
            Self::Units { rules } => {
                rules.len() == classes && rules.iter().all(|it| it.takes(outputs))
            }
            _ if classes < 2 => false,
            Self::Largest | Self::Probabilities => outputs == classes,
            Self::Votes => Some(2 * outputs) == classes.checked_mul(classes - 1),
            Self::Nearest { owners } => {
                owners.len() == outputs && owners.iter().all(|&owner| owner < classes)
            }
        }
    }
}
