//! Transfer group sparse regression. C lowers ‖Y − Xs C‖² + ξ ‖(mean Xs − mean Xt) C‖² under a
//! group shrinkage whose threshold moves so as to keep κ groups. There is no fixed objective, so
//! the author's augmented Lagrangian schedule defines the result.
//!
//! Write Z for rows with ZᵀZ = XsᵀXs + ξ δδᵀ, and Zᵀy for 2 XsᵀY. Each round then comes down to
//! R ← C + Zᵀu for a small u, after which each group splits into C = f R and the multiplier
//! ρ (1 − f) R. So no matrix larger than the source is formed.

mod rows;

use cdmer_core::{Result, Shares, parameters};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rayon::prelude::*;

use self::rows::Basis;
use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::interface::solution::{Details, Needs, Request, Solution};
use crate::methods::shared::groups::{Group, Grouping};
use crate::model::Scorer;
use crate::numeric::factor::Spectrum;
use crate::numeric::lanes::{add_scaled, dot, vectorized};
use crate::numeric::matrix::{AddScaled, mean_row, product};
use crate::task::{EIGEN_MATRICES, Task};

pub fn method() -> Method {
    Method {
        name: "tgsr",
        title: "TGSR",
        class: "TGSR",
        summary: "A linear regression that keeps only the best groups of features",
        paper: "Jiang et al., Seeking salient facial regions for cross-database micro-expression recognition, 2022",
        label_free_values: 7,
        uses_layout: true,
        bound: |task, it, _| Ok(Group::all(task, it.typed::<TgsrParameters>()?.groups).len()),
        represents: true,
        ..Method::new(prepare)
    }
}

parameters! {
    struct TgsrParameters {
        /// The number of groups to keep
        kappa: usize = 12 => at_most("the number of groups")
            .grid(|| vec![1., 2., 4., 6., 9., 12., 16., 20., 25., 30., 40., 50., 60., 75.]),
        /// The weight of the gap between the domains' means
        xi: f64 = 44.0 =>
            grid(|| vec![1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1., 3., 10., 30., 100., 300., 1e3]),
        /// 85 equal `runs` of columns, or `regions` of the face where the layout is known
        groups: Grouping = Grouping::Runs => shares(Shares::Nothing),
    }
}

const FIRST_PENALTY: f64 = 1e-3;
const PENALTY_GROWTH: f64 = 1.1;
const LARGEST_PENALTY: f64 = 1e15;
const TOLERANCE: f64 = 1e-8;
const MOST_ROUNDS: usize = 2000;

fn prepare<'t>(
    task: &'t Task,
    parameters: &TgsrParameters,
) -> Result<MethodSolver<'t, TgsrParameters>> {
    let design = GroupDesign::new(task, parameters)?;
    one_by_one(move |request, parameters| design.solve(request, parameters))
}

/// Z without its ξ: orthogonal rows B with BᵀB = XsᵀXs, then δ.
struct GroupDesign<'t> {
    task: &'t Task<'t>,
    groups: Vec<Group>,
    basis: Basis,
    /// The squared length of each row of B.
    energies: Vec<f64>,
    /// Xs = loadings B, and its columns are orthonormal.
    loadings: Mat<f64>,
    /// Z δ
    gap_products: Mat<f64>,
}

impl<'t> GroupDesign<'t> {
    fn new(task: &'t Task, parameters: &TgsrParameters) -> Result<Self> {
        let source = task.source();
        task.check_room(source.nrows().min(source.ncols()), EIGEN_MATRICES)?;
        let Spectrum { values: energies, vectors: loadings } =
            Spectrum::of_scatter(source.transpose(), 0.0)?;
        let gap = mean_row(source) - mean_row(task.target());
        let groups = Group::all(task, parameters.groups);
        let rank = energies.len();
        let spans: Vec<_> = (groups.iter())
            .scan(0, |start, group| Some(std::mem::replace(start, *start + group.width())..*start))
            .collect();
        let mut columns = Mat::ones(task.width(), rank + 2);
        let (mut rest, mut blocks) = (columns.as_mut(), Vec::new());
        for group in &groups {
            let block;
            (block, rest) = rest.split_at_row_mut(group.width());
            blocks.push(block);
        }
        blocks.into_par_iter().zip(&groups).for_each(|(block, group)| {
            let (principal, others) = block.split_at_col_mut(rank);
            matmul(principal, Accum::Replace, group.gather(&[source]), &loadings, 1.0, Par::Seq);
            others.subcols_mut(0, 1).copy_from(group.gather(&[gap.as_ref()]));
        });
        let gap_products = product(columns.transpose(), columns.subcols(rank, 1));
        Ok(Self {
            task,
            groups,
            basis: Basis::new(columns, spans),
            energies,
            loadings,
            gap_products,
        })
    }

    fn solve(&self, request: Request, parameters: &TgsrParameters) -> Result<Solution> {
        let TgsrParameters { kappa, xi, .. } = *parameters;
        let (rank, classes) = (self.energies.len(), request.labels.classes());
        let mut half_y = Mat::zeros(rank + 2, classes);
        half_y.get_mut(..rank, ..).copy_from(self.loadings.transpose() * request.labels.one_hot());
        let (mut rows, mut kept) = (self.basis.start(classes), vec![1.0; self.groups.len()]);
        // `ratio` is the last round's ρ over this one's.
        let (mut penalty, mut ratio, mut rounds, mut converged) = (FIRST_PENALTY, 1.0, 0, false);
        // Z R. It follows from Z C and Z Zᵀ, so a round passes over only the kept groups for it.
        let mut image = rows.image(&kept);
        while !converged && rounds < MOST_ROUNDS {
            self.task.context().check_cancelled()?;
            // y/2 − Z C + Z multiplier / ρ
            let (mut drive, of_kept) = (half_y.clone(), rows.image(&kept));
            drive.add_scaled(ratio, &image);
            drive.add_scaled(-1.0 - ratio, &of_kept);
            let step = self.damped_inverse(drive, xi, penalty / 2.0);
            let norms = rows.advance(&kept, &step);
            image = self.plus_arrow_times(of_kept, &step);
            let mut falling = norms.clone();
            falling.sort_by(|a, b| b.total_cmp(a));
            let threshold = falling.get(kappa).copied().unwrap_or(0.0);
            let shrunk = |&norm: &f64| if norm > threshold { 1.0 - threshold / norm } else { 0.0 };
            let earlier = std::mem::replace(&mut kept, norms.iter().map(shrunk).collect());
            // The split variables differ by the multiplier's change over ρ.
            converged = (0..kept.len()).all(|group| {
                rows.blend(group, 1.0 - kept[group], ratio * (earlier[group] - 1.0)).norm_max()
                    < TOLERANCE
            });
            let next = (PENALTY_GROWTH * penalty).min(LARGEST_PENALTY);
            (ratio, penalty, rounds) = (penalty / next, next, rounds + 1);
        }
        let details = Details {
            rounds: Some(rounds),
            converged,
            account: Group::account(self.task, parameters.groups),
            ..Details::default()
        };
        Ok(self.solution(request, |group| rows.blend(group, kept[group], 0.0), details))
    }

    /// Solves (Z Zᵀ + damping I) u = drive with ξ folded into δ's row. The rows of B are
    /// orthogonal, so the matrix is an arrow: a diagonal with one full row and column.
    fn damped_inverse(&self, mut drive: Mat<f64>, xi: f64, damping: f64) -> Mat<f64> {
        let (rank, gap_products) = (self.energies.len(), self.gap_products.col_as_slice(0));
        let inverses: Vec<f64> = self.energies.iter().map(|it| (it + damping).recip()).collect();
        let border: Vec<f64> = gap_products.iter().zip(&inverses).map(|(a, b)| a * b).collect();
        vectorized!(simd => {
            let unexplained = gap_products[rank] - dot(simd, &border, &gap_products[..rank]);
            for class in 0..drive.ncols() {
                let (top, rest) = drive.col_as_slice_mut(class).split_at_mut(rank);
                let along_gap =
                    (rest[0] - dot(simd, &border, top)) * xi / (xi * unexplained.max(0.0) + damping);
                top.iter_mut().zip(&inverses).for_each(|(value, inverse)| *value *= inverse);
                add_scaled(top, -along_gap, &border);
                rest.copy_from_slice(&[along_gap, 0.0]);
            }
        });
        drive
    }

    /// `sum` + Z Zᵀ `step`
    fn plus_arrow_times(&self, mut sum: Mat<f64>, step: &Mat<f64>) -> Mat<f64> {
        let rank = self.energies.len();
        let gap_products = &self.gap_products.col_as_slice(0)[..=rank];
        vectorized!(simd => for class in 0..step.ncols() {
            let (sum, step) = (sum.col_as_slice_mut(class), &step.col_as_slice(class)[..=rank]);
            let diagonal = sum.iter_mut().zip(self.energies.iter().zip(step));
            diagonal.for_each(|(sum, (energy, step))| *sum += energy * step);
            add_scaled(&mut sum[..rank], step[rank], gap_products);
            sum[rank] += dot(simd, gap_products, step);
        });
        sum
    }

    fn solution(
        &self,
        request: Request,
        rows_of: impl Fn(usize) -> Mat<f64>,
        mut details: Details,
    ) -> Solution {
        let task = self.task;
        let mut weights = Mat::zeros(task.width(), request.labels.classes());
        for (index, group) in self.groups.iter().enumerate() {
            let rows = rows_of(index);
            group.scatter(rows.as_ref(), &mut weights);
            details.group_weights.push(group.weighing(rows.norm_l2()));
        }
        if request.needs > Needs::Labels {
            details.matrices.push(("C", request.labels.sorted_columns(&weights)));
        }
        let scores = product(task.target(), weights.as_ref());
        let source_scores = || product(task.source(), weights.as_ref());
        Solution::regression(request, scores, || Scorer::Linear(weights.clone()), source_scores)
            .with(details)
    }
}
