//! The lasso's matrix A, which many lassos can share.

use std::sync::Arc;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::numeric::lanes::{Lane, Square, flat, flat_mut, padded, zeros};
use crate::numeric::matrix::gram_into;

/// A = `matrix`, plus the rank-one term if there is one.
#[derive(Clone)]
pub struct Quadratic {
    pub(super) matrix: Arc<Square>,
    pub(super) rank_one: Option<RankOne>,
    pub(super) size: usize,
    pub(super) diagonal: Vec<f64>,
    /// 1 / √Aⱼⱼ, or 0 for a zero column. It makes slopes comparable whatever their scale.
    pub(super) inverse_roots: Vec<Lane>,
}

/// `weight · vector vectorᵀ`
#[derive(Clone)]
pub(super) struct RankOne {
    pub weight: f64,
    pub vector: Vec<Lane>,
}

impl Quadratic {
    pub fn new(symmetric: MatRef<f64>) -> Self {
        Self::filled(symmetric.nrows(), |mut matrix| matrix.copy_from(symmetric))
    }

    /// DᵀD
    pub fn of_design(design: MatRef<f64>) -> Self {
        Self::filled(design.ncols(), |matrix| gram_into(matrix, design.transpose()))
    }

    pub fn zeros(size: usize) -> Self {
        let (matrix, diagonal) = (Arc::new(Square::zeros(size)), vec![0.0; size]);
        Self { matrix, rank_one: None, size, diagonal, inverse_roots: zeros(size) }
    }

    /// The same matrix, shared, with `weight · vector vectorᵀ` as its rank-one term.
    pub fn with_rank_one(&self, weight: f64, vector: &[f64]) -> Self {
        let rank_one = Some(RankOne { weight, vector: padded(vector.iter().copied(), 0.0) });
        let mut quadratic = Self { rank_one, ..self.clone() };
        quadratic.measure_columns();
        quadratic
    }

    /// Becomes `base + weight · factor factorᵀ`, with no allocation.
    pub fn assign(&mut self, base: Option<MatRef<f64>>, weight: f64, factor: MatRef<f64>) {
        self.fill(|mut matrix| {
            let accumulate = base.map_or(Accum::Replace, |base| {
                matrix.copy_from(base);
                Accum::Add
            });
            matmul(matrix, accumulate, factor, factor.transpose(), weight, Par::Seq);
        });
    }

    fn filled(size: usize, write: impl FnOnce(MatMut<f64>)) -> Self {
        let mut quadratic = Self::zeros(size);
        quadratic.fill(write);
        quadratic
    }

    fn fill(&mut self, write: impl FnOnce(MatMut<f64>)) {
        write(Arc::make_mut(&mut self.matrix).corner_mut(self.size));
        self.measure_columns();
    }

    fn measure_columns(&mut self) {
        for index in 0..self.size {
            let mut diagonal = [0.0];
            self.gather(index, [index].into_iter(), &mut diagonal);
            self.diagonal[index] = diagonal[0];
        }
        let roots = flat_mut(&mut self.inverse_roots).iter_mut().zip(&self.diagonal);
        roots.for_each(|(root, &own)| *root = if own > 1e-290 { own.sqrt().recip() } else { 0.0 });
    }

    /// Writes one column's entries in these rows to `out`.
    #[inline(always)]
    pub(super) fn gather(&self, column: usize, rows: impl Iterator<Item = usize>, out: &mut [f64]) {
        let (line, slots) = (flat(self.matrix.line(column)), out.iter_mut().zip(rows));
        match &self.rank_one {
            None => slots.for_each(|(slot, row)| *slot = line[row]),
            Some(RankOne { weight, vector }) => {
                let (vector, own) = (flat(vector), weight * flat(vector)[column]);
                slots.for_each(|(slot, row)| *slot = line[row] + own * vector[row]);
            }
        }
    }
}
