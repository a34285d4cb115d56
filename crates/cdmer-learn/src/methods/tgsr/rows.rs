//! The matrix R of the iteration, in whichever of two forms makes a round cheaper.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::numeric::lanes::{add_scaled, vectorized};
use crate::numeric::matrix::{AddScaled, gram, product_into};

/// Zᵀ with its rows in the order of the groups, then a column of ones, from which R starts.
pub struct Basis {
    pub columns: Mat<f64>,
    pub spans: Vec<Range<usize>>,
    /// Each group's Gram matrix of the columns, where those are smaller than the columns.
    kernels: Option<Vec<Mat<f64>>>,
}

/// Each slice of factors has one for each group.
pub trait Rows {
    /// R ← `kept` R + Zᵀ `step`. Returns each group's norm.
    fn advance(&mut self, kept: &[f64], step: &Mat<f64>) -> Vec<f64>;
    /// Z times `factors` R.
    fn image(&self, factors: &[f64]) -> Mat<f64>;
    /// One group's rows of `now` R + `before` times the R of the round before.
    fn blend(&self, group: usize, now: f64, before: f64) -> Mat<f64>;
}

impl Basis {
    pub fn new(columns: Mat<f64>, spans: Vec<Range<usize>>) -> Self {
        let kernel = |span: &Range<usize>| gram(columns.get(span.clone(), ..).transpose());
        let are_wide = columns.nrows() >= spans.len() * columns.ncols();
        Self { kernels: are_wide.then(|| spans.par_iter().map(kernel).collect()), columns, spans }
    }

    /// R of all ones.
    pub fn start(&self, classes: usize) -> Box<dyn Rows + '_> {
        let (width, size) = self.columns.shape();
        let Some(kernels) = &self.kernels else {
            let now = Mat::ones(width, classes);
            return Box::new(Plain { basis: self, before: now.clone(), now });
        };
        let now = Mat::from_fn(size, classes, |row, _| f64::from(row + 1 == size));
        let part = |kernel| GroupRows {
            kernel,
            image: kernel * &now,
            now: now.clone(),
            before: now.clone(),
        };
        Box::new(Combined { basis: self, parts: kernels.iter().map(part).collect() })
    }

    fn of_group(&self, group: usize) -> MatRef<'_, f64> {
        self.columns.get(self.spans[group].clone(), ..)
    }
}

/// R itself: one product with Z a round, and one with its kept groups.
struct Plain<'b> {
    basis: &'b Basis,
    now: Mat<f64>,
    before: Mat<f64>,
}

impl Rows for Plain<'_> {
    fn advance(&mut self, kept: &[f64], step: &Mat<f64>) -> Vec<f64> {
        std::mem::swap(&mut self.now, &mut self.before);
        product_into(self.now.as_mut(), self.basis.columns.as_ref(), step.as_ref());
        let mut squares = vec![0.0; self.now.nrows()];
        vectorized!(_ => for class in 0..step.ncols() {
            let (now, before) = (self.now.col_as_slice_mut(class), self.before.col_as_slice(class));
            for (span, &kept) in self.basis.spans.iter().zip(kept).filter(|it| *it.1 != 0.0) {
                add_scaled(&mut now[span.clone()], kept, &before[span.clone()]);
            }
            squares.iter_mut().zip(now).for_each(|(square, value)| *square += *value * *value);
        });
        self.basis
            .spans
            .iter()
            .map(|span| squares[span.clone()].iter().sum::<f64>().sqrt())
            .collect()
    }

    fn image(&self, factors: &[f64]) -> Mat<f64> {
        let zeros = || Mat::zeros(self.basis.columns.ncols(), self.now.ncols());
        let of_groups = |groups: &[usize]| {
            let mut sum = zeros();
            for &group in groups {
                let own = self.now.get(self.basis.spans[group].clone(), ..);
                let columns = self.basis.of_group(group).transpose();
                matmul(&mut sum, Accum::Add, columns, own, factors[group], Par::Seq);
            }
            sum
        };
        let kept: Vec<usize> = (0..factors.len()).filter(|&group| factors[group] != 0.0).collect();
        let (first, second) = kept.split_at(kept.len() / 2);
        let (mut sum, rest) = rayon::join(|| of_groups(first), || of_groups(second));
        sum.add_scaled(1.0, &rest);
        sum
    }

    fn blend(&self, group: usize, now: f64, before: f64) -> Mat<f64> {
        let span = &self.basis.spans[group];
        self.now.get(span.clone(), ..) * now + self.before.get(span.clone(), ..) * before
    }
}

/// Each group's rows as a combination of its columns: one product with its kernel a round.
struct Combined<'b> {
    basis: &'b Basis,
    parts: Vec<GroupRows<'b>>,
}

struct GroupRows<'b> {
    kernel: &'b Mat<f64>,
    now: Mat<f64>,
    before: Mat<f64>,
    /// `kernel` times `now`.
    image: Mat<f64>,
}

impl Rows for Combined<'_> {
    fn advance(&mut self, kept: &[f64], step: &Mat<f64>) -> Vec<f64> {
        let advance =
            |(GroupRows { kernel, now, before, image }, &kept): (&mut GroupRows, &f64)| {
                std::mem::swap(now, before);
                now.copy_from(step);
                now.add_scaled(kept, before);
                matmul(&mut *image, Accum::Replace, &**kernel, &*now, 1.0, Par::Seq);
                let columns = now.col_iter().zip(image.col_iter());
                columns.map(|(a, b)| a.transpose() * b).sum::<f64>().max(0.0).sqrt()
            };
        self.parts.par_iter_mut().zip(kept).with_min_len(8).map(advance).collect()
    }

    fn image(&self, factors: &[f64]) -> Mat<f64> {
        let mut sum = Mat::zeros(self.basis.columns.ncols(), self.parts[0].now.ncols());
        self.parts
            .iter()
            .zip(factors)
            .filter(|(_, factor)| **factor != 0.0)
            .for_each(|(part, &factor)| sum.add_scaled(factor, &part.image));
        sum
    }

    fn blend(&self, group: usize, now: f64, before: f64) -> Mat<f64> {
        let part = &self.parts[group];
        self.basis.of_group(group) * (&part.now * now + &part.before * before)
    }
}
