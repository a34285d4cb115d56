//! Evens out the variances of a histogram's bins. Every block of every clip is a sample of the
//! bins, so their covariance is well known even from a few clips.

use cdmer_core::{Result, Values};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::model::embedding::Whitening;
use crate::model::embedding::face::{FaceReader, Segment};
use crate::numeric::factor::Spectrum;
use crate::numeric::matrix::{mean_row, scaled_columns};

/// This share of the mean variance is added to each, so that no faint direction is blown up.
const FLOOR: f64 = 0.5;
/// Shrinkage: the source's covariance counts as this many clips of the target.
const SOURCE_CLIPS: f64 = 10.0;

/// The covariance of each segment's bins, in one domain.
pub struct BinCovariance(Vec<Mat<f64>>);

impl BinCovariance {
    /// `source` is the covariance to shrink toward.
    pub fn of(reader: &FaceReader, rows: &[f64], source: Option<&Self>) -> Self {
        let count = rows.len() / reader.width;
        let mean = mean_row(MatRef::from_row_major_slice(rows, count, reader.width));
        let mean: Vec<f64> = mean.row(0).iter().copied().collect();
        let of_segment = |(index, Segment { span, bins, values, .. }): (usize, &Segment)| {
            let (mut scatter, mut freedom) = (Mat::zeros(*bins, *bins), count as f64 - 1.0);
            if let Some(source) = source {
                (scatter, freedom) = (&source.0[index] * SOURCE_CLIPS, freedom + SOURCE_CLIPS);
            }
            for row in rows.chunks_exact(reader.width).filter(|_| *values == Values::Histogram) {
                let pairs = row[span.clone()].iter().zip(&mean[span.clone()]);
                let deviations: Vec<f64> = pairs.map(|(value, mean)| value - mean).collect();
                let blocks = MatRef::from_column_major_slice(&deviations, *bins, span.len() / bins);
                let share = (blocks.ncols() as f64).recip();
                matmul(&mut scatter, Accum::Add, blocks, blocks.transpose(), share, Par::Seq);
            }
            scatter / freedom.max(1.0)
        };
        Self(reader.segments.par_iter().enumerate().map(of_segment).collect())
    }

    /// Signed fields already have length 1, and are left as they are.
    pub fn whitening(&self, reader: &FaceReader) -> Result<Whitening> {
        let matrix = |(segment, covariance): (&Segment, &Mat<f64>)| {
            let mut matrix = Mat::<f64>::identity(segment.bins, segment.bins);
            if segment.values == Values::Histogram {
                let Spectrum { values, vectors } = Spectrum::of(covariance.clone(), 0.0)?;
                let floor = FLOOR * values.iter().sum::<f64>() / segment.bins as f64;
                let change = |axis: usize| (values[axis] / floor + 1.0).sqrt().recip() - 1.0;
                matrix += scaled_columns(vectors.as_ref(), change) * vectors.transpose();
                matrix *= if floor > 0.0 { segment.weight / floor.sqrt() } else { 0.0 };
            }
            Ok(matrix.col_iter().flat_map(|column| column.iter().copied()).collect())
        };
        reader.segments.iter().zip(&self.0).map(matrix).collect::<Result<_>>().map(Whitening)
    }
}

/// Reads each sample.
pub fn read(reader: &FaceReader, samples: &[&[f64]]) -> Vec<f64> {
    let mut rows = vec![0.0; samples.len() * reader.width];
    let pairs = samples.par_iter().zip(rows.par_chunks_mut(reader.width)).with_min_len(8);
    pairs.for_each(|(sample, row)| reader.read(sample, row));
    rows
}

/// Centres and whitens rows that were read.
pub fn whiten(reader: &FaceReader, whitening: &Whitening, origin: &[f64], rows: &mut [f64]) {
    let scratch = || vec![0.0; reader.width];
    rows.par_chunks_mut(reader.width).with_min_len(8).for_each_init(scratch, |copy, row| {
        copy.copy_from_slice(row);
        whitening.apply(&reader.segments, origin, copy, row);
    });
}
