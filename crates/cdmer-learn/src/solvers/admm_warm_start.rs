//! Starting points for many lassos ‖o − Dx‖² + λ|x|₁ whose penalty is so light that x has about
//! as many entries as D has rank. The active set would take several pivots for each of them.
//!
//! Some rounds of ADMM, which are matrix products over all the lassos at once, find nearly the
//! right entries. The exact solver goes on from there, so only the time depends on this.

use cdmer_core::Result;
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, unzip, zip};

use crate::numeric::factor::Spectrum;
use crate::numeric::matrix::product;
use crate::numeric::sparse::Sparse;

/// The exact solver's pivots grow dearer with the rank than rounds do, so the rounds follow it.
const RANK_A_ROUND: usize = 3;
const FEWEST_ROUNDS: usize = 30;
const RELAXATION: f32 = 1.7;

pub struct AdmmWarmStart {
    /// Of DᵀD.
    spectrum: Spectrum,
    /// Its vectors in 32 bits, and their transpose.
    columns: Mat<f32>,
    rows: Mat<f32>,
    /// About how far a unit of half the penalty moves the least-squares solution.
    sensitivity: f64,
}

impl AdmmWarmStart {
    pub fn new(design: MatRef<f64>) -> Result<Self> {
        let spectrum = Spectrum::of_scatter(design, 0.0)?;
        let sensitivity = spectrum.values.iter().map(|value| value.powi(-2)).sum::<f64>().sqrt();
        let (size, rank) = spectrum.vectors.shape();
        let columns = Mat::from_fn(size, rank, |i, j| spectrum.vectors[(i, j)] as f32);
        Ok(Self { rows: columns.transpose().to_owned(), columns, spectrum, sensitivity })
    }

    /// A start for each column Dᵀo of `linear`. It is empty where the solution will be sparse.
    pub fn starts(&self, linear: &Mat<f64>, penalty: f64) -> Vec<Sparse> {
        let Spectrum { values, vectors } = &self.spectrum;
        let projected = product(vectors.transpose(), linear.as_ref());
        let length = |column: usize| {
            let coordinates = projected.col_as_slice(column).iter().zip(values);
            coordinates.map(|(projection, value)| (projection / value).powi(2)).sum::<f64>().sqrt()
        };
        let dense: Vec<(usize, f64)> = (0..linear.ncols())
            .map(|column| (column, length(column)))
            .filter(|&(_, length)| penalty / 2.0 * self.sensitivity < length)
            .collect();
        let mut starts = vec![Vec::new(); linear.ncols()];
        if dense.is_empty() {
            return starts;
        }
        // Each lasso shrinks by the size of a typical entry a round, which sets its ADMM weight.
        // In that unit, 32-bit numbers are precise enough for a start, and twice as quick.
        let (size, count) = (vectors.nrows(), dense.len());
        let unit = |j: usize| dense[j].1 / (size as f64).sqrt();
        let damped = |i: usize, j: usize| values[i] + penalty / 2.0 / unit(j);
        let ridge = Mat::from_fn(values.len(), count, |i, j| {
            (projected[(i, dense[j].0)] / damped(i, j) / unit(j)) as f32
        });
        let weights = Mat::from_fn(values.len(), count, |i, j| (values[i] / damped(i, j)) as f32);
        let [mut sparse, mut dual, mut guess, mut correction] =
            [(); 4].map(|()| Mat::<f32>::zeros(size, count));
        let mut along = Mat::zeros(values.len(), count);
        for _ in 0..(values.len() / RANK_A_ROUND).max(FEWEST_ROUNDS) {
            matmul(&mut along, Accum::Replace, &self.rows, &guess, 1.0, Par::Seq);
            zip!(&mut along, &ridge, &weights)
                .for_each(|unzip!(x, ridge, weight)| *x = ridge - weight * *x);
            matmul(&mut correction, Accum::Replace, &self.columns, &along, 1.0, Par::Seq);
            zip!(&mut sparse, &mut dual, &mut guess, &correction).for_each(
                |unzip!(sparse, dual, guess, correction)| {
                    let moved =
                        RELAXATION * (*guess + correction) + (1.0 - RELAXATION) * *sparse + *dual;
                    *dual = moved.clamp(-1.0, 1.0);
                    *sparse = moved - *dual;
                    *guess = *sparse - *dual;
                },
            );
        }
        for (j, &(column, _)) in dense.iter().enumerate() {
            let entries =
                sparse.col_as_slice(j).iter().map(|&x| f64::from(x) * unit(j)).enumerate();
            let mut start: Sparse = entries.filter(|entry| entry.1.is_normal()).collect();
            // The doubtful entries go last, where the factor drops them cheaply.
            start.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            start.truncate(values.len());
            starts[column] = start;
        }
        starts
    }
}
