//! The one lasso solver: it minimises xᵀAx − 2bᵀx + λ|x|₁ exactly, for any A = DᵀD.
//!
//! It is an active-set method. With the non-zero entries and their signs fixed, the minimum is
//! one linear solve; a step toward it stops where an entry reaches zero and leaves. At the
//! minimum, entries whose slope exceeds the penalty join. The objective never rises, so any
//! start is a valid warm start.

mod quadratic;

use faer::Mat;
use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use rayon::prelude::*;

pub use self::quadratic::Quadratic;
use self::quadratic::RankOne;
use super::cholesky::{Cholesky, PIVOT_FLOOR};
use crate::numeric::lanes::{Lane, WIDTH, add_scaled, flat, flat_mut, position, vectorized, zeros};
use crate::numeric::sparse::Sparse;

/// Below this share a column counts as dependent, and may only join alone.
const INDEPENDENT: f64 = 1e-11;
/// How far a slope may pass the penalty, as a share of it, beyond what rounding explains.
const SLACK: f64 = 1e-10;
const REFINEMENTS: usize = 3;

impl Quadratic {
    /// Solves one lasso for each column of `linear`, starting from and replacing `solutions`.
    /// Returns whether all converged.
    pub fn solve_columns(&self, linear: &Mat<f64>, penalty: f64, solutions: &mut [Sparse]) -> bool {
        // A job should outweigh its hand-over to another thread.
        let held: usize = solutions.iter().map(Vec::len).sum();
        let entries = if held == 0 { self.size / 16 } else { held / solutions.len() };
        let columns_a_job = 100_000 / (1 + entries * entries * self.size / 8);
        let columns = solutions.par_iter_mut().enumerate().with_min_len(columns_a_job.max(1));
        let solve = |lasso: &mut Lasso, (column, solution): (usize, &mut Sparse)| {
            lasso.start_from(solution);
            let converged = lasso.solve(linear.col_as_slice(column), penalty);
            *solution = lasso.solution();
            converged
        };
        columns.map_init(|| Lasso::new(self), solve).reduce(|| true, |a, b| a && b)
    }
}

#[derive(Clone, Copy)]
struct ActiveEntry {
    index: usize,
    value: f64,
    sign: f64,
    /// How far half the downhill slope is from half the penalty.
    residual: f64,
}

/// One lasso's state. A second `solve` continues from the first, which makes a path over the
/// penalty cheap.
pub struct Lasso<'q> {
    quadratic: &'q Quadratic,
    non_negative: bool,
    active: Vec<ActiveEntry>,
    factor: Cholesky,
    /// b − Ax
    slopes: Vec<Lane>,
    /// `inverse_roots`, with zeros for the entries that cannot join.
    eligible: Vec<Lane>,
    violations: Vec<Lane>,
    scratch: Vec<Lane>,
}

impl<'q> Lasso<'q> {
    pub fn new(quadratic: &'q Quadratic) -> Self {
        let vector = || zeros(quadratic.size);
        Self {
            quadratic,
            non_negative: false,
            active: Vec::new(),
            factor: Cholesky::default(),
            slopes: vector(),
            eligible: vector(),
            violations: vector(),
            scratch: vector(),
        }
    }

    /// Adds the constraint x ≥ 0.
    pub fn non_negative(self) -> Self {
        Self { non_negative: true, ..self }
    }

    /// Sets the starting point. Entries that depend on earlier ones start at zero.
    pub fn start_from(&mut self, start: &[(usize, f64)]) {
        let entry = |&(index, value): &(usize, f64)| ActiveEntry {
            index,
            value,
            sign: value.signum(),
            residual: 0.0,
        };
        self.active.clear();
        if start.len() > 3 * WIDTH {
            let row = |row: usize, out: &mut [f64]| {
                self.quadratic.gather(start[row].0, start[row..].iter().map(|entry| entry.0), out);
            };
            if self.factor.factor(start.len(), row) {
                self.active.extend(start.iter().map(entry));
                return;
            }
        }
        vectorized!(simd => {
            self.factor.clear();
            for pair in start {
                let pivot = self.eliminate(simd, pair.0);
                if pivot > PIVOT_FLOOR * self.quadratic.diagonal[pair.0] {
                    self.factor.push(&self.scratch, pivot);
                    self.active.push(entry(pair));
                }
            }
        })
    }

    /// Like [`Self::start_from`], under another quadratic of the same size.
    pub fn restart(&mut self, quadratic: &'q Quadratic, start: &[(usize, f64)]) {
        self.quadratic = quadratic;
        self.start_from(start);
    }

    pub fn solution(&self) -> Sparse {
        self.active.iter().map(|entry| (entry.index, entry.value)).collect()
    }

    /// Moves to the minimum for b = `linear` and λ = `penalty`. Returns false if the quadratic
    /// is too ill-conditioned for 64-bit arithmetic to vouch for it.
    pub fn solve(&mut self, linear: &[f64], penalty: f64) -> bool {
        vectorized!(simd => self.measure_slopes(simd, linear));
        self.solve_from_slopes(linear, penalty)
    }

    /// Goes on from a [`Self::solve`] with the same `linear` to the minimum under `stiffer`, whose
    /// rank-one term has a larger weight and which is otherwise the same. That takes O(k²), where
    /// a new start takes O(k³).
    pub fn solve_stiffer(&mut self, stiffer: &'q Quadratic, linear: &[f64], penalty: f64) -> bool {
        if let Some((old, new)) = self.quadratic.rank_one.as_ref().zip(stiffer.rank_one.as_ref()) {
            let (gain, vector) = (new.weight - old.weight, flat(&new.vector));
            let root = gain.sqrt();
            vectorized!(simd => {
                self.subtract_rank_one(gain, vector);
                cleared(&mut self.scratch, self.active.len()).iter_mut().zip(&self.active)
                    .for_each(|(slot, entry)| *slot = root * vector[entry.index]);
                self.factor.add_rank_one(simd, &mut self.scratch);
            });
        }
        self.quadratic = stiffer;
        self.solve_from_slopes(linear, penalty)
    }

    fn solve_from_slopes(&mut self, linear: &[f64], penalty: f64) -> bool {
        vectorized!(simd => self.descend(simd, linear, penalty / 2.0))
    }

    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, linear: &[f64], threshold: f64) -> bool {
        self.eligible.copy_from_slice(&self.quadratic.inverse_roots);
        for entry in &self.active {
            flat_mut(&mut self.eligible)[entry.index] = 0.0;
        }
        let (mut settled, mut refinements) = (self.active.is_empty(), 0);
        for _ in 0..100 + 30 * self.quadratic.size {
            let noise = self.rounding_noise();
            let stationary = self.measure_residuals(threshold, noise);
            let joined = (settled || stationary) && self.admit(simd, threshold, noise);
            if !joined {
                if stationary || refinements == REFINEMENTS {
                    return self.is_resolved(threshold, noise);
                }
                refinements += usize::from(settled);
            }
            self.settle(simd);
            self.measure_slopes(simd, linear);
            settled = true;
        }
        false
    }

    #[inline(always)]
    fn measure_slopes<S: Simd>(&mut self, simd: S, linear: &[f64]) {
        flat_mut(&mut self.slopes)[..linear.len()].copy_from_slice(linear);
        let (matrix, lanes) = (&self.quadratic.matrix, self.slopes.len());
        let (quads, rest) = self.active.as_chunks::<4>();
        for quad in quads {
            let mut lines: [&[Lane]; 4] = [&[]; 4];
            let mut weights = [f64x8::splat(simd, 0.0); 4];
            for member in 0..4 {
                lines[member] = &matrix.line(quad[member].index)[..lanes];
                weights[member] = f64x8::splat(simd, -quad[member].value);
            }
            for (lane, slope) in self.slopes.iter_mut().enumerate() {
                let mut sum = slope.load(simd);
                for member in 0..4 {
                    sum = lines[member][lane].load(simd).mul_add(weights[member], sum);
                }
                slope.store(sum);
            }
        }
        for entry in rest {
            for (slope, column) in self.slopes.iter_mut().zip(matrix.line(entry.index)) {
                slope.store(column.load(simd).mul_add(-entry.value, slope.load(simd)));
            }
        }
        if let Some(RankOne { weight, vector }) = &self.quadratic.rank_one {
            self.subtract_rank_one(*weight, flat(vector));
        }
    }

    /// Takes `weight · vector vectorᵀ x` from the slopes.
    #[inline(always)]
    fn subtract_rank_one(&mut self, weight: f64, vector: &[f64]) {
        let along: f64 = self.active.iter().map(|entry| entry.value * vector[entry.index]).sum();
        add_scaled(flat_mut(&mut self.slopes), -weight * along, vector);
    }

    /// Whether rounding is small enough, beside the penalty, to vouch for the result.
    /// It is not where the columns are so alike that A has lost what tells them apart.
    fn is_resolved(&self, threshold: f64, noise: f64) -> bool {
        let inverse_roots = flat(&self.quadratic.inverse_roots);
        let blurred = |entry: &ActiveEntry| noise > threshold * inverse_roots[entry.index];
        threshold == 0.0 || !self.active.iter().any(blurred)
    }

    /// A bound on the rounding error of a slope divided by its column's root.
    #[inline(always)]
    fn rounding_noise(&self) -> f64 {
        let inverse_roots = flat(&self.quadratic.inverse_roots);
        let root = |index: usize| self.quadratic.diagonal[index] * inverse_roots[index];
        let mass: f64 = self.active.iter().map(|e| e.value.abs() * root(e.index)).sum();
        4.0 * f64::EPSILON * mass
    }

    /// Returns whether the active entries are at their minimum.
    #[inline(always)]
    fn measure_residuals(&mut self, threshold: f64, noise: f64) -> bool {
        let inverse_roots = flat(&self.quadratic.inverse_roots);
        let mut stationary = true;
        for entry in &mut self.active {
            entry.residual = flat(&self.slopes)[entry.index] - threshold * entry.sign;
            stationary &=
                (entry.residual.abs() - SLACK * threshold) * inverse_roots[entry.index] <= noise;
        }
        if stationary {
            self.active.iter_mut().for_each(|entry| entry.residual = 0.0);
        }
        stationary
    }

    /// Lets the steepest violators join, more at once as the slopes get dearer to measure.
    /// Returns whether any did.
    #[inline(always)]
    fn admit<S: Simd>(&mut self, simd: S, threshold: f64, noise: f64) -> bool {
        let other_side = if self.non_negative { 1.0 } else { -1.0 };
        for ((violation, slope), eligible) in
            self.violations.iter_mut().zip(&self.slopes).zip(&self.eligible)
        {
            let slope = slope.load(simd);
            let excess = slope.max(slope * other_side) - threshold * (1.0 + SLACK);
            violation.store(excess * eligible.load(simd));
        }
        let before = self.active.len();
        // A large matrix is read from memory and not from the cache, which is worth more wrong picks.
        let entries_a_pick = if self.quadratic.size > 1000 { 8 } else { 16 };
        for _ in 0..1 + before / entries_a_pick {
            let mut largest = f64x8::splat(simd, 0.0);
            for violation in &self.violations {
                largest = largest.max(violation.load(simd));
            }
            let largest = largest.reduce_max();
            if largest <= noise || largest.is_nan() {
                break;
            }
            let index = position(simd, &self.violations, largest);
            flat_mut(&mut self.violations)[index] = 0.0;
            let (pivot, diagonal) = (self.eliminate(simd, index), self.quadratic.diagonal[index]);
            let dependent = pivot < INDEPENDENT * diagonal;
            if !dependent || self.active.len() == before {
                let slope = flat(&self.slopes)[index];
                let sign = slope.signum();
                self.factor.push(&self.scratch, pivot.max(PIVOT_FLOOR * diagonal));
                self.active.push(ActiveEntry {
                    index,
                    value: 0.0,
                    sign,
                    residual: slope - threshold * sign,
                });
                flat_mut(&mut self.eligible)[index] = 0.0;
            }
            if dependent {
                break;
            }
        }
        self.active.len() > before
    }

    /// Leaves a candidate's column of the factor in `scratch`, and returns its squared pivot.
    #[inline(always)]
    fn eliminate<S: Simd>(&mut self, simd: S, index: usize) -> f64 {
        let rows = self.active.iter().map(|entry| entry.index);
        self.quadratic.gather(index, rows, cleared(&mut self.scratch, self.active.len()));
        self.factor.eliminate(simd, &mut self.scratch, self.quadratic.diagonal[index])
    }

    /// Steps to the minimum over the active entries, dropping those that reach zero on the way.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S) {
        loop {
            let residuals = cleared(&mut self.scratch, self.active.len()).iter_mut();
            residuals.zip(&self.active).for_each(|(slot, entry)| *slot = entry.residual);
            self.factor.solve(simd, &mut self.scratch);
            let steps = flat(&self.scratch);
            let (mut length, mut leaving) = (1.0, None);
            for (place, (entry, step)) in self.active.iter().zip(steps).enumerate() {
                if entry.sign * (entry.value + length * step) <= 0.0 && entry.sign * step < 0.0 {
                    (length, leaving) = ((-entry.value / step).max(0.0), Some(place));
                }
            }
            for (entry, step) in self.active.iter_mut().zip(steps) {
                entry.value += length * step;
                entry.residual *= 1.0 - length;
            }
            let Some(place) = leaving else { return };
            let index = self.active.remove(place).index;
            self.factor.remove(simd, place);
            // A lone newcomer is turned back only by rounding, and would be again and again.
            if length > 0.0 || self.active.iter().any(|entry| entry.value == 0.0) {
                flat_mut(&mut self.eligible)[index] = flat(&self.quadratic.inverse_roots)[index];
            }
        }
    }
}

/// The first `length` numbers, to be written. The rest of their last lane is set to zero.
#[inline(always)]
fn cleared(lanes: &mut [Lane], length: usize) -> &mut [f64] {
    if let Some(last) = lanes.get_mut(length / WIDTH) {
        *last = Lane::default();
    }
    &mut flat_mut(lanes)[..length]
}

#[cfg(test)]
pub(crate) mod tests;
