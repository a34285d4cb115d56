//! Tells a shift between domains from a difference in their classes' proportions.

use std::borrow::Cow;

use cdmer_core::Result;
use faer::{Mat, MatRef};

use crate::labels::SourceLabels;
use crate::numeric::factor::Spectrum;
use crate::numeric::lanes::{add_scaled, dot, vectorized};
use crate::numeric::matrix::{centred, mean_row, product};
use crate::sweep::grouped;

/// Clips come in runs, since one person or one film yields many of one class. A target's class
/// proportions are taken to vary as if this many clips shared one draw.
const RUN_OF_ONE_CLASS: f64 = 20.0;

/// The share of the target's mean score that is put down to a shift of domain.
///
/// That mean is shift + class proportions + sampling noise, and the least-squares estimate of the
/// shift is the mean times the shift's share of the three variances. The shift's is read off the
/// part of `gap` that no mix of the classes can explain.
pub fn trust(
    source: MatRef<f64>,
    labels: &SourceLabels,
    class_means: &Mat<f64>,
    held_out: &Mat<f64>,
    gap: &Mat<f64>,
    targets: usize,
) -> Result<f64> {
    let between = Spectrum::of_scatter(centred(class_means.as_ref()).as_ref(), 0.0)?;
    if between.rank() == source.ncols() {
        return Ok(0.0);
    }
    let apart = gap.squared_norm_l2() - (gap * &between.vectors).squared_norm_l2();
    let along = product(source, between.vectors.as_ref());
    let scatter = within_classes(source, labels) - within_classes(along.as_ref(), labels);
    let targets = targets as f64;
    let relative_shift = apart / scatter.max(f64::MIN_POSITIVE) - 1.0 / targets;

    let noise = within_classes(held_out.as_ref(), labels);
    let class_scores = centred((labels.averaging() * held_out).as_ref());
    let proportions = RUN_OF_ONE_CLASS * class_scores.squared_norm_l2() / labels.classes() as f64;
    let shift = relative_shift.clamp(0.0, 1e12) * noise;
    Ok(if shift > 0.0 { shift / (shift + (proportions + noise) / targets) } else { 0.0 })
}

/// The mean squared distance of a row from its class's mean.
fn within_classes(rows: MatRef<f64>, labels: &SourceLabels) -> f64 {
    let means = product(rows.transpose(), labels.averaging().transpose());
    let mut deviation = Mat::zeros(rows.ncols(), 1);
    let distance = |(row, &class): (usize, &usize)| {
        deviation.col_mut(0).copy_from(rows.row(row).transpose());
        let deviation = deviation.col_as_slice_mut(0);
        vectorized!(simd => {
            add_scaled(deviation, -1.0, means.col_as_slice(class));
            dot(simd, deviation, deviation)
        })
    };
    labels.of_sample.iter().enumerate().map(distance).sum::<f64>() / rows.nrows() as f64
}

/// Gives several sources one spread and one origin. Each one's offset is fitted together with
/// the class means, so a source that lacks a class is not mistaken for a shifted one.
pub fn merge_sources<'a>(
    rows: &'a [f64],
    width: usize,
    sizes: &[usize],
    labels: &SourceLabels,
) -> Result<Cow<'a, [f64]>> {
    if sizes.len() == 1 {
        return Ok(rows.into());
    }
    let (count, classes) = (labels.of_sample.len(), labels.classes());
    let samples = MatRef::from_row_major_slice(rows, count, width);
    let source_of: Vec<usize> =
        sizes.iter().enumerate().flat_map(|(index, &size)| vec![index; size]).collect();
    let is_in = |row: usize, source: usize| f64::from(source_of[row] == source);

    let cells: Vec<usize> =
        (0..count).map(|row| source_of[row] * classes + labels.of_sample[row]).collect();
    let mut squares = vec![0.0; sizes.len()];
    let mut freedom = vec![0.0; sizes.len()];
    for cell in grouped(0..count, |&row| cells[row]) {
        let members =
            Mat::from_fn(width, cell.len(), |column, member| samples[(cell[member], column)]);
        squares[source_of[cell[0]]] += centred(members.transpose()).squared_norm_l2();
        freedom[source_of[cell[0]]] += (cell.len() - 1) as f64;
    }
    let pooled = squares.iter().sum::<f64>() / freedom.iter().sum::<f64>();
    let scales: Vec<f64> = (squares.iter().zip(&freedom))
        .map(
            |(&own, freedom)| {
                if own > 1e-20 * pooled { (pooled * freedom / own).sqrt() } else { 1.0 }
            },
        )
        .collect();
    let scaled =
        Mat::from_fn(width, count, |column, row| samples[(row, column)] * scales[source_of[row]]);

    // Offsets by least squares, after the class means are taken out of the sources' indicators.
    let indicators = Mat::from_fn(count, sizes.len(), is_in);
    let design = &indicators - labels.one_hot() * (labels.averaging() * &indicators);
    let inverse = Spectrum::of((design.transpose() * &design).as_ref(), 1e-9)?.pseudo_inverse();
    let offsets = product(scaled.as_ref(), (design * inverse).as_ref());
    let mut merged = scaled - product(offsets.as_ref(), indicators.transpose());
    // The sources keep their common mean, so that the target is still comparable with them.
    let restore = mean_row(samples) - mean_row(merged.transpose());
    merged.col_iter_mut().for_each(|mut sample| sample += restore.row(0).transpose());
    Ok((0..count).flat_map(|row| merged.col_as_slice(row)).copied().collect())
}
