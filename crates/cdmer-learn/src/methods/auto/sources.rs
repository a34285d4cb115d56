//! Several source databases as one.

use cdmer_core::Result;
use faer::{Mat, MatMut, MatRef};

use crate::numeric::factor::Spectrum;
use crate::numeric::grouping::grouped;
use crate::numeric::matrix::{centred, first_largest, mean_row, product};
use crate::task::labels::SourceLabels;

/// Gives all sources the spread and origin of the one nearest to `target_mean`. Each one's offset
/// is fitted together with the class means, so a source that lacks a class is not mistaken for a
/// shifted one.
pub fn merge(
    rows: &mut [f64],
    width: usize,
    sizes: &[usize],
    labels: &SourceLabels,
    target_mean: &Mat<f64>,
) -> Result<()> {
    if sizes.len() == 1 {
        return Ok(());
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
    let nearness = |source: usize| {
        let own = samples.subrows(sizes[..source].iter().sum(), sizes[source]);
        -(mean_row(own) - target_mean).norm_l2()
    };
    let anchor = first_largest((0..sizes.len()).map(nearness));
    let wanted = squares[anchor] / freedom[anchor];
    let scales: Vec<f64> = (squares.iter().zip(&freedom))
        .map(|(&own, freedom)| {
            if wanted > 0.0 && own > 1e-20 * wanted { (wanted * freedom / own).sqrt() } else { 1.0 }
        })
        .collect();
    let scaled =
        Mat::from_fn(width, count, |column, row| samples[(row, column)] * scales[source_of[row]]);

    // Offsets by least squares, after the class means are taken out of the sources' indicators.
    let indicators = Mat::from_fn(count, sizes.len(), is_in);
    let design = &indicators - labels.one_hot() * (labels.averaging() * &indicators);
    let inverse = Spectrum::of(design.transpose() * &design, 1e-9)?.pseudo_inverse();
    let offsets = product(scaled.as_ref(), (design * inverse).as_ref());
    let moves = Mat::from_fn(sizes.len(), count, |source, row| {
        is_in(row, source) - f64::from(source == anchor)
    });
    let merged = scaled - product(offsets.as_ref(), moves.as_ref());
    MatMut::from_column_major_slice_mut(rows, width, count).copy_from(merged);
    Ok(())
}
