//! Decompositions of positive semi-definite matrices, cut to their numerical rank.

use cdmer_core::{Error, Remedy, Result};
use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{
    ComputeEigenvectors, SelfAdjointEvdParams, self_adjoint_evd, self_adjoint_evd_scratch,
};
use faer::{Mat, MatRef, Par, Spec};

use super::matrix::{gram, product, scaled_columns};

/// Past this size, dividing an eigenproblem is quicker than the QR algorithm.
const LARGEST_BY_QR: usize = 24;

pub fn breakdown(_: impl std::fmt::Debug) -> Error {
    Error::data("a matrix decomposition failed on these features").remedy(Remedy::set(
        "bring them to a usual size with",
        "normalize",
        "scale",
    ))
}

/// Eigenvalues in falling order, with their unit vectors as columns.
pub struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

impl Spectrum {
    /// Leaves out the values that rounding could explain, and those under `floor`.
    pub fn of(mut symmetric: Mat<f64>, floor: f64) -> Result<Self> {
        let size = symmetric.nrows();
        let scale = symmetric.diagonal().column_vector().norm_max();
        if scale < f64::MIN_POSITIVE {
            return Ok(Self { values: Vec::new(), vectors: Mat::zeros(size, 0) });
        }
        symmetric *= scale.recip();
        let mut tuning: Spec<SelfAdjointEvdParams, f64> = Spec::default();
        tuning.recursion_threshold = LARGEST_BY_QR;
        let (mut rising, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
        let scratch = self_adjoint_evd_scratch(size, ComputeEigenvectors::Yes, Par::Seq, tuning);
        self_adjoint_evd(
            symmetric.as_ref(),
            rising.as_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            tuning,
        )
        .map_err(breakdown)?;
        let falling = rising.column_vector().iter().rev().map(|value| value * scale);
        let floor = floor.max(rising[size - 1] * scale * f64::EPSILON * (size.max(16) as f64));
        let values: Vec<f64> = falling.take_while(|&value| value > floor).collect();
        symmetric.copy_from(vectors.reverse_cols());
        symmetric.truncate(size, values.len());
        Ok(Self { values, vectors: symmetric })
    }

    /// The spectrum of `rowsᵀ rows`, through whichever Gram matrix is smaller.
    pub fn of_scatter(rows: MatRef<f64>, floor: f64) -> Result<Self> {
        if rows.ncols() <= rows.nrows() {
            return Self::of(gram(rows.transpose()), floor);
        }
        Ok(Self::of(gram(rows), floor)?.onto_columns(rows))
    }

    /// From the spectrum of `rows rowsᵀ` to that of `rowsᵀ rows`.
    pub fn onto_columns(self, rows: MatRef<f64>) -> Self {
        let Self { values, vectors } = self;
        let weights = scaled_columns(vectors.as_ref(), |column| values[column].sqrt().recip());
        Self { vectors: product(rows.transpose(), weights.as_ref()), values }
    }

    pub fn pseudo_inverse(&self) -> Mat<f64> {
        scaled_columns(self.vectors.as_ref(), |axis| self.values[axis].recip())
            * self.vectors.transpose()
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    pub fn leading(&self, count: usize) -> MatRef<'_, f64> {
        self.vectors.subcols(0, count)
    }
}

/// A factor F with F Fᵀ equal to a Gram matrix, by Cholesky with pivoting.
pub struct Root {
    /// A row for each of the matrix's, and a column for each unit of its rank.
    pub rows: Mat<f64>,
    /// The rows that span the rest. In this order they form a lower triangle.
    pub pivots: Vec<usize>,
}

impl Root {
    pub fn of(gram: Mat<f64>) -> Result<Self> {
        let size = gram.nrows();
        if gram.diagonal().column_vector().norm_max() < 1e-290 {
            return Ok(Self { rows: Mat::zeros(size, 0), pivots: Vec::new() });
        }
        let (mut lower, mut order, mut place) = (gram, vec![0usize; size], vec![0; size]);
        let scratch = cholesky_in_place_scratch::<usize, f64>(size, Par::Seq, Default::default());
        let (info, _) = cholesky_in_place(
            lower.as_mut(),
            &mut order,
            &mut place,
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .map_err(breakdown)?;
        lower.truncate(size, info.rank);
        let mut pivoted = vec![0.0; size];
        for column in 0..info.rank {
            let values = lower.col_as_slice_mut(column);
            pivoted.copy_from_slice(values);
            pivoted[..column].fill(0.0);
            values.iter_mut().zip(&place).for_each(|(value, &place)| *value = pivoted[place]);
        }
        order.truncate(info.rank);
        Ok(Self { rows: lower, pivots: order })
    }

    /// Writes each column of `directions`, given in the factor's coordinates, as a combination
    /// of the vectors whose Gram matrix this is.
    pub fn combinations(&self, directions: MatRef<f64>) -> Mat<f64> {
        let rank = self.pivots.len();
        let triangle =
            Mat::from_fn(rank, rank, |row, column| self.rows[(self.pivots[row], column)]);
        let mut solved = directions.to_owned();
        triangle.transpose().solve_upper_triangular_in_place(&mut solved);
        let mut result = Mat::zeros(self.rows.nrows(), directions.ncols());
        for (row, &pivot) in self.pivots.iter().enumerate() {
            result.row_mut(pivot).copy_from(solved.row(row));
        }
        result
    }
}
