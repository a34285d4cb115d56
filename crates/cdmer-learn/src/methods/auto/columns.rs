//! The recipe for features with no layout, which may be anything.

use cdmer_core::Result;
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::shift::{Directions, robust_mean};
use super::{Fitted, choice, sources};
use crate::interface::solution::best_classes;
use crate::model::embedding::{ColumnReading, Embedding};
use crate::numeric::lanes::add_scaled;
use crate::numeric::matrix::{first_largest, product, squared_row_norms};
use crate::preprocess::normalize::moments;
use crate::preprocess::rescale::variance_cap;
use crate::solvers::ridge::{self, Regression, Targets};
use crate::task::Task;
use crate::task::labels::SourceLabels;

/// The ridge's usual penalty, then lighter ones for features in which a few directions, such as a
/// person's identity, hold most of the variance.
const PENALTIES: [f64; 4] = [4.0, 0.2, 0.02, 0.002];
const GAUSSIAN_PENALTY: f64 = 0.2;
/// The kernel is fitted to every sample of a source up to this size, and to a share of a larger one.
const MOST_KERNEL_SAMPLES: usize = 3000;
/// How many of the linear fit's mistakes are looked up among their neighbours.
const PROBES: usize = 32;
/// Rows at least this long that are mostly zeros are bags of counts, whose totals say little.
const WORDS_IN_A_BAG: usize = 100;

pub fn fit(task: &Task, labels: &SourceLabels, is_raw: bool) -> Result<Fitted> {
    let (width, reading) = (task.width(), reading(task, is_raw));
    task.check_room(task.source_count().min(width), 2.0 * ridge::MATRICES)?;
    let [mut source, mut target] = task.values().map(<[f64]>::to_vec);
    let each_row = |rows: &mut [f64], change: &(dyn Fn(&mut [f64]) + Sync)| {
        rows.par_chunks_mut(width).with_min_len(1 + 20_000 / width).for_each(change)
    };
    [&mut source, &mut target]
        .into_iter()
        .for_each(|rows| each_row(rows, &|row| reading.apply(row)));
    let factors = evening_factors(&source, width);
    let even = |row: &mut [f64]| row.iter_mut().zip(&factors).for_each(|(x, factor)| *x *= factor);
    [&mut source, &mut target].into_iter().for_each(|rows| each_row(rows, &even));

    let target_rows = MatRef::from_row_major_slice(&target, task.target_count(), width);
    let target_mean = robust_mean(target_rows);
    sources::merge(&mut source, width, task.source_sizes(), labels, &target_mean)?;
    let (targets, count) = (labels.balanced_targets(), task.source_count());
    let centre = targets.mean_of(MatRef::from_row_major_slice(&source, count, width));
    let values = |row: &Mat<f64>| -> Vec<f64> { row.row(0).iter().copied().collect() };
    let centre_values = values(&centre);
    each_row(&mut source, &|row| add_scaled(row, -1.0, &centre_values));
    let source_rows = MatRef::from_row_major_slice(&source, count, width);
    let (linear, is_tuned) =
        choice::choose(ridge::linear(source_rows, &targets, &PENALTIES)?, labels);

    let (mut gain, mut trust) = (1.0, 0.0);
    if !task.is_fold() {
        let directions = Directions::new(source_rows, labels)?;
        gain = directions.gain(target_rows);
        let gap = (&target_mean - &centre) / gain;
        let mean_score = linear.outputs(gap.as_ref());
        let count = task.target_count();
        trust = directions.trust(&linear.held_out, &mean_score, directions.apart(&gap), count);
    }
    // The target is moved by `trust` of the gap, and brought to the source's spread.
    let origin = values(&(centre * (1.0 - trust) + target_mean * trust));
    each_row(&mut target, &|row| {
        row.iter_mut().zip(&origin).for_each(|(x, o)| *x = (*x - o) / gain)
    });

    let curved = curved_fit(source_rows, labels, &targets, &linear)?;
    let regression_words = match (&curved, is_tuned) {
        (Some(_), _) => {
            "Gaussian kernel regression, which suits the source better than a linear one"
        }
        (None, true) => "linear regression, tuned on the source",
        (None, false) => "linear regression",
    };
    // A constant feature has the factor 0, and the source is 0 there too.
    let unscaled =
        |(origin, &factor): (&f64, &f64)| if factor > 0.0 { origin / factor } else { 0.0 };
    let embedding = Embedding::Columns {
        reading,
        origin: origin.iter().zip(&factors).map(unscaled).collect(),
        factors: factors.iter().map(|factor| factor / gain).collect(),
    };
    let account = format!(
        "The features have no known layout, so they were given a {regression_words}. {}",
        super::describe_shift(trust)
    );
    let regression = curved.unwrap_or(linear);
    Ok(Fitted { embedding, regression, rows: [source, target], account })
}

fn reading(task: &Task, is_raw: bool) -> ColumnReading {
    let source = task.values()[0];
    if !is_raw || source.par_iter().any(|&value| value < 0.0) {
        return ColumnReading::AsGiven;
    }
    let are_counts = task.width() >= WORDS_IN_A_BAG
        && 2 * source.par_iter().filter(|&&value| value == 0.0).count() > source.len();
    if are_counts { ColumnReading::RootsOfShares } else { ColumnReading::Roots }
}

/// Evens out the variances, halfway: the mean variance is added to each, so that no faint feature
/// is blown up. Constant features are dropped.
fn evening_factors(rows: &[f64], width: usize) -> Vec<f64> {
    let (_, variances) = moments(rows, width);
    if variances.iter().all(|&variance| variance == 0.0) {
        return variances;
    }
    // A few features that dwarf the rest must not set the mean.
    let cap = variance_cap(&variances);
    let mean = variances.iter().map(|variance| variance.min(cap)).sum::<f64>() / width as f64;
    let factor =
        |&variance: &f64| if variance > 0.0 { (variance + mean).sqrt().recip() } else { 0.0 };
    variances.iter().map(factor).collect()
}

/// A Gaussian kernel's fit, if it halves the linear fit's leave-one-out squared error. The source
/// is centred.
fn curved_fit(
    source: MatRef<f64>,
    labels: &SourceLabels,
    targets: &Targets,
    linear: &Regression,
) -> Result<Option<Regression>> {
    if !neighbours_mend_mistakes(source, labels, linear) {
        return Ok(None);
    }
    // Within each class, every `step`-th sample.
    let step = source.nrows().div_ceil(MOST_KERNEL_SAMPLES);
    let mut kept: Vec<usize> =
        labels.members.iter().flat_map(|members| members.iter().copied().step_by(step)).collect();
    kept.sort_unstable();
    let select =
        |rows: MatRef<f64>| Mat::from_fn(kept.len(), rows.ncols(), |i, j| rows[(kept[i], j)]);
    let classes: Vec<usize> = kept.iter().map(|&row| labels.of_sample[row]).collect();
    let own_targets = SourceLabels::new(&classes, kept.len())?.balanced_targets();
    let samples = select(source);
    let spread = samples.squared_norm_l2() / kept.len() as f64;
    let mut fit = ridge::gaussian(samples.as_ref(), &own_targets, spread / 2.0, GAUSSIAN_PENALTY)?;
    if step > 1 {
        let mut held_out = fit.outputs(source);
        for (own, &row) in fit.held_out.row_iter().zip(&kept) {
            held_out.row_mut(row).copy_from(own);
        }
        fit.held_out = held_out;
    }
    // Each fit is judged at its best scale, since a penalty shrinks the scores and changes no label.
    let error = |fit: &Regression| targets.error_at_best_scale(&fit.held_out);
    Ok((2.0 * error(&fit) < error(linear)).then_some(fit))
}

/// Whether most samples that the linear fit mislabels have a nearest neighbour of their own class.
/// It is a quick test of whether a kernel is worth its cost.
fn neighbours_mend_mistakes(
    source: MatRef<f64>,
    labels: &SourceLabels,
    linear: &Regression,
) -> bool {
    let given = best_classes(linear.held_out.as_ref());
    let wrong: Vec<usize> =
        (0..given.len()).filter(|&row| given[row] != labels.of_sample[row]).collect();
    let probes: Vec<usize> =
        wrong.iter().copied().step_by(wrong.len().div_ceil(PROBES).max(1)).collect();
    let columns = Mat::from_fn(source.ncols(), probes.len(), |j, probe| source[(probes[probe], j)]);
    let (products, norms) = (product(source, columns.as_ref()), squared_row_norms(source));
    let is_mended = |&(probe, &row): &(usize, &usize)| {
        let nearness = |other: usize| {
            if other == row {
                f64::NEG_INFINITY
            } else {
                2.0 * products[(other, probe)] - norms[other]
            }
        };
        labels.of_sample[first_largest((0..norms.len()).map(nearness))] == labels.of_sample[row]
    };
    3 * probes.iter().enumerate().filter(is_mended).count() > 2 * probes.len()
}
