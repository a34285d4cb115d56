//! A Cholesky factor RᵀR that gains and loses one variable at a time, in O(k²) each.

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::numeric::lanes::{Lane, Square, WIDTH, dot, flat, flat_mut, zeros};

/// Solvers raise a squared pivot to this share of its diagonal entry. A dependent column then gives
/// a long step along the null space, which ends where it has pushed another entry out.
pub const PIVOT_FLOOR: f64 = 1e-14;

/// Everything outside the upper triangle of the first `size` lines is zero, so the solves run
/// on whole lanes.
#[derive(Default)]
pub struct Cholesky {
    upper: Square,
    inverse_diagonal: Vec<Lane>,
    size: usize,
}

impl Cholesky {
    #[inline(always)]
    pub fn clear(&mut self) {
        let lanes = self.size.div_ceil(WIDTH);
        for row in 0..self.size {
            self.upper.line_mut(row)[row / WIDTH..lanes].fill(Lane::default());
        }
        self.inverse_diagonal[..lanes].fill(Lane::default());
        self.size = 0;
    }

    #[inline(always)]
    fn reserve(&mut self, size: usize) {
        if size > self.upper.capacity() {
            let mut grown = Square::zeros(size + size / 2);
            grown.corner_mut(self.size).copy_from(self.upper.corner(self.size));
            self.inverse_diagonal.resize(zeros(grown.capacity()).len(), Lane::default());
            self.upper = grown;
        }
    }

    /// Factors a symmetric matrix at once. `write` gives each row from its diagonal entry on.
    /// Returns false, and stays empty, if a pivot is at the floor.
    pub fn factor(&mut self, size: usize, write: impl Fn(usize, &mut [f64])) -> bool {
        self.clear();
        self.reserve(size);
        self.size = size;
        let mut diagonal = Vec::with_capacity(size);
        for row in 0..size {
            let entries = &mut flat_mut(self.upper.line_mut(row))[row..size];
            write(row, entries);
            diagonal.push(entries[0]);
        }
        let scratch = cholesky_in_place_scratch::<f64>(self.size, Par::Seq, Default::default());
        let mut sound = cholesky_in_place(
            self.upper.corner_mut(self.size),
            Default::default(),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .is_ok();
        for (row, diagonal) in diagonal.into_iter().enumerate() {
            let line = flat_mut(self.upper.line_mut(row));
            // faer does not promise to leave the other triangle alone.
            line[..row].fill(0.0);
            sound &= line[row] * line[row] > PIVOT_FLOOR * diagonal;
            flat_mut(&mut self.inverse_diagonal)[row] = line[row].recip();
        }
        if !sound {
            self.clear();
        }
        sound
    }

    /// Turns a new variable's products with the present ones into its column of R, and returns
    /// the part of its `diagonal` entry that they leave unexplained.
    #[inline(always)]
    pub fn eliminate<S: Simd>(&self, simd: S, products: &mut [Lane], diagonal: f64) -> f64 {
        self.solve_lower(simd, products);
        let column = &flat(products)[..self.size];
        diagonal - dot(simd, column, column)
    }

    /// Adds the variable whose column came from [`Self::eliminate`].
    #[inline(always)]
    pub fn push(&mut self, column: &[Lane], squared_pivot: f64) {
        let last = self.size;
        self.reserve(last + 1);
        for (row, &value) in flat(column)[..last].iter().enumerate() {
            flat_mut(self.upper.line_mut(row))[last] = value;
        }
        let pivot = squared_pivot.sqrt();
        flat_mut(self.upper.line_mut(last))[last] = pivot;
        flat_mut(&mut self.inverse_diagonal)[last] = pivot.recip();
        self.size += 1;
    }

    /// Drops a variable, then rotates the rows below it back into a triangle.
    #[inline(always)]
    pub fn remove<S: Simd>(&mut self, simd: S, variable: usize) {
        let last = self.size - 1;
        for row in 0..=last {
            let line = flat_mut(self.upper.line_mut(row));
            let first = variable.max(row.saturating_sub(1));
            line.copy_within(first + 1..=last, first);
            line[last] = 0.0;
        }
        let lanes = last.div_ceil(WIDTH);
        for row in variable..last {
            let (upper, lower) = self.upper.adjacent_lines_mut(row);
            let (a, b) = (flat(upper)[row], flat(lower)[row]);
            let inverse = (a * a + b * b).sqrt().recip();
            let [cos, sin] = [a, b].map(|side| f64x8::splat(simd, side * inverse));
            let span = row / WIDTH..lanes;
            for (upper, lower) in upper[span.clone()].iter_mut().zip(&mut lower[span]) {
                let (x, y) = (upper.load(simd), lower.load(simd));
                upper.store(cos.mul_add(x, sin * y));
                lower.store(cos.mul_add(y, -(sin * x)));
            }
            flat_mut(&mut self.inverse_diagonal)[row] = inverse;
        }
        // Rounding leaves specks under the diagonal.
        for row in variable..last {
            flat_mut(self.upper.line_mut(row + 1))[row] = 0.0;
        }
        flat_mut(&mut self.inverse_diagonal)[last] = 0.0;
        self.size = last;
    }

    /// Adds `vector vectorᵀ` to the matrix, and uses `vector` up. This is method C2 of Gill, Golub,
    /// Murray and Saunders (1974), in which no row waits for another's square root.
    #[inline(always)]
    pub fn add_rank_one<S: Simd>(&mut self, simd: S, vector: &mut [Lane]) {
        let (lanes, mut growth) = (self.size.div_ceil(WIDTH), 1.0);
        let places = f64x8::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        for row in 0..self.size {
            let inverse = &mut flat_mut(&mut self.inverse_diagonal)[row];
            let solved = flat(vector)[row] * *inverse;
            let grown: f64 = growth + solved * solved;
            let scale = (growth * grown).sqrt().recip();
            *inverse *= growth * scale;
            let (keep, take) = (f64x8::splat(simd, grown * scale), solved * scale);
            // Clears this row's own entry of the vector, where rounding would leave a speck.
            let mut open = (places - (row % WIDTH) as f64).max(0.0).min(1.0);
            let span = row / WIDTH..lanes;
            for (own, rest) in
                self.upper.line_mut(row)[span.clone()].iter_mut().zip(&mut vector[span])
            {
                let left = own.load(simd).mul_add(-solved, rest.load(simd)) * open;
                rest.store(left);
                own.store(left.mul_add(take, keep * own.load(simd)));
                open = f64x8::splat(simd, 1.0);
            }
            growth = grown;
        }
    }

    /// Solves RᵀR x = values in place.
    #[inline(always)]
    pub fn solve<S: Simd>(&self, simd: S, values: &mut [Lane]) {
        self.solve_lower(simd, values);
        self.solve_upper(simd, values);
    }

    /// The lanes from the diagonal on, of the eight rows in one block.
    #[inline(always)]
    fn block_rows(&self, block: usize, lanes: usize) -> [&[Lane]; WIDTH] {
        let mut rows: [&[Lane]; WIDTH] = [&[]; WIDTH];
        for (row, slot) in rows.iter_mut().enumerate() {
            *slot = &self.upper.line(block * WIDTH + row)[block..lanes];
        }
        rows
    }

    #[inline(always)]
    fn solve_lower<S: Simd>(&self, simd: S, values: &mut [Lane]) {
        let lanes = self.size.div_ceil(WIDTH);
        for block in 0..lanes {
            let values = &mut values[block..lanes];
            let mut head = values[0].0;
            if head == [0.0; WIDTH] {
                continue;
            }
            let rows = self.block_rows(block, lanes);
            for row in 0..WIDTH {
                head[row] *= self.inverse_diagonal[block].0[row];
                for later in row + 1..WIDTH {
                    head[later] -= head[row] * rows[row][0].0[later];
                }
            }
            values[0].0 = head;
            for (lane, value) in values.iter_mut().enumerate().skip(1) {
                let mut sum = value.load(simd);
                for row in 0..WIDTH {
                    sum = rows[row][lane].load(simd).mul_add(-head[row], sum);
                }
                value.store(sum);
            }
        }
    }

    #[inline(always)]
    fn solve_upper<S: Simd>(&self, simd: S, values: &mut [Lane]) {
        let lanes = self.size.div_ceil(WIDTH);
        for block in (0..lanes).rev() {
            let values = &mut values[block..lanes];
            let rows = self.block_rows(block, lanes);
            let mut head = values[0].0;
            if values.len() > 1 {
                let mut sums = [f64x8::splat(simd, 0.0); WIDTH];
                for (lane, solved) in values.iter().enumerate().skip(1).rev() {
                    let solved = solved.load(simd);
                    for row in 0..WIDTH {
                        sums[row] = rows[row][lane].load(simd).mul_add(solved, sums[row]);
                    }
                }
                for row in 0..WIDTH {
                    head[row] -= sums[row].reduce_sum();
                }
            }
            for row in (0..WIDTH).rev() {
                head[row] *= self.inverse_diagonal[block].0[row];
                for earlier in 0..row {
                    head[earlier] -= head[row] * rows[earlier][0].0[row];
                }
            }
            values[0].0 = head;
        }
    }
}
