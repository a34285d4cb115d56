//! Lassos ‖o − Dx‖² + λ|x|₁ on a design D that is too dear to form whole.
//!
//! They are solved on a working set of columns. Those outside it whose slopes exceed the penalty
//! then join it, until none is left, so the result is the whole problem's minimum.

use cdmer_core::{Context, Result};
use faer::{Mat, MatRef};

use super::lasso::Quadratic;
use crate::numeric::matrix::product;
use crate::numeric::sparse::{Sparse, times_sparse};

/// A lasso may bring in this many columns a round, and one more for every two entries that it has.
const FEWEST_JOINING: usize = 16;
/// A column whose slope is this near the penalty joins early, which often spares a round.
const NEARLY: f64 = 0.8;

pub trait ImplicitDesign {
    /// The columns of D with these indices.
    fn columns(&self, chosen: &[usize]) -> Mat<f64>;
    /// Dᵀ `residuals`
    fn transposed_times(&self, residuals: MatRef<f64>) -> Mat<f64>;
}

/// Solves a lasso for each column of `outputs`, starting from and replacing `solutions`. Returns
/// whether all converged.
pub fn solve(
    design: &dyn ImplicitDesign,
    outputs: MatRef<f64>,
    penalty: f64,
    solutions: &mut [Sparse],
    context: &Context,
) -> Result<bool> {
    let mut chosen: Vec<usize> = solutions.iter().flatten().map(|entry| entry.0).collect();
    chosen.sort_unstable();
    chosen.dedup();
    // Until the end, an entry's index is its place among the chosen.
    solutions.iter_mut().flatten().for_each(|it| it.0 = chosen.partition_point(|&at| at < it.0));
    let (mut columns, mut converged) = (design.columns(&chosen), None);
    loop {
        context.check_cancelled()?;
        let residuals = outputs - times_sparse(columns.as_ref(), solutions);
        let mut slopes = design.transposed_times(residuals.as_ref());
        chosen.iter().for_each(|&index| slopes.row_mut(index).fill(0.0));
        let is_violated = slopes.norm_max() > penalty / 2.0;
        if let Some(converged) = converged.filter(|_| !is_violated) {
            solutions.iter_mut().flatten().for_each(|entry| entry.0 = chosen[entry.0]);
            return Ok(converged);
        }
        let joining = steepest(&slopes, NEARLY * penalty / 2.0, solutions);
        let new = design.columns(&joining);
        columns.reserve(columns.nrows(), columns.ncols() + new.ncols());
        new.col_iter().for_each(|column| columns.push_col(column));
        chosen.extend(joining);
        let linear = product(columns.transpose(), outputs);
        let quadratic = Quadratic::of_design(columns.as_ref());
        converged = Some(quadratic.solve_columns(&linear, penalty, solutions));
    }
}

/// The rows in which each column of `slopes` is steepest, of those above `least`.
fn steepest(slopes: &Mat<f64>, least: f64, solutions: &[Sparse]) -> Vec<usize> {
    let mut rows = Vec::new();
    for (column, entries) in solutions.iter().enumerate() {
        let size = |row: usize| slopes[(row, column)].abs();
        let mut steep: Vec<usize> = (0..slopes.nrows()).filter(|&row| size(row) > least).collect();
        steep.sort_unstable_by(|&a, &b| size(b).total_cmp(&size(a)));
        rows.extend(steep.into_iter().take(FEWEST_JOINING + entries.len() / 2));
    }
    rows.sort_unstable();
    rows.dedup();
    rows
}
