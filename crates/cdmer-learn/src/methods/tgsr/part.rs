//! One group's share of the iteration: its rows of R, and their image under Z.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use crate::numeric::matrix::{AddScaled, gram};

pub struct Block {
    /// The group's part of Zᵀ, then a column of ones, from which R starts.
    pub columns: Mat<f64>,
    /// Their Gram matrix, where that is the smaller. R is then kept as a combination of the
    /// columns, and a round takes one product instead of two.
    kernel: Option<Mat<f64>>,
}

impl Block {
    pub fn new(columns: Mat<f64>) -> Self {
        let kernel = (columns.nrows() >= columns.ncols()).then(|| gram(columns.transpose()));
        Self { columns, kernel }
    }

    fn rows(&self, state: Mat<f64>) -> Mat<f64> {
        if self.kernel.is_some() { &self.columns * state } else { state }
    }
}

pub struct Part<'b> {
    block: &'b Block,
    /// R, or its coefficients.
    state: Mat<f64>,
    /// The state of the round before.
    earlier: Mat<f64>,
    /// The block's columns times R.
    pub image: Mat<f64>,
    pub norm: f64,
    /// f
    pub kept: f64,
}

impl<'b> Part<'b> {
    pub fn new(block: &'b Block, classes: usize) -> Self {
        let (width, size) = block.columns.shape();
        let state = match block.kernel {
            Some(_) => Mat::from_fn(size, classes, |row, _| f64::from(row + 1 == size)),
            None => Mat::ones(width, classes),
        };
        let image = block.columns.transpose() * Mat::<f64>::ones(width, classes);
        Self { block, earlier: state.clone(), state, image, norm: 0.0, kept: 1.0 }
    }

    /// R ← f R + Zᵀ `step`
    pub fn advance(&mut self, step: &Mat<f64>) {
        std::mem::swap(&mut self.state, &mut self.earlier);
        let Self { block, state, earlier, image, kept, .. } = self;
        if let Some(kernel) = &block.kernel {
            state.copy_from(step);
            state.add_scaled(*kept, earlier);
            matmul(&mut *image, Accum::Replace, kernel, &*state, 1.0, Par::Seq);
            let columns = state.col_iter().zip(image.col_iter());
            self.norm = columns.map(|(a, b)| a.transpose() * b).sum::<f64>().max(0.0).sqrt();
        } else {
            matmul(&mut *state, Accum::Replace, &block.columns, step, 1.0, Par::Seq);
            state.add_scaled(*kept, earlier);
            matmul(image, Accum::Replace, block.columns.transpose(), &*state, 1.0, Par::Seq);
            self.norm = state.norm_l2();
        }
    }

    /// The largest entry of `share` R less `earlier_share` times the R of the round before.
    pub fn largest_change(&self, share: f64, earlier_share: f64) -> f64 {
        self.block.rows(&self.state * share - &self.earlier * earlier_share).norm_max()
    }

    /// The group's rows of C.
    pub fn weights(&self) -> Mat<f64> {
        self.block.rows(&self.state * self.kept)
    }
}
