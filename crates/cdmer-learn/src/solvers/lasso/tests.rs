use faer::MatRef;
use proptest::prelude::*;

use super::*;
use crate::numeric::matrix::stacked;
use crate::numeric::sparse::dense;
use crate::testing::{random_matrix, seeded};

/// How far `x` is from the optimality conditions of ‖wanted − design x‖² + penalty |x|₁, as a
/// share of the penalty plus the slopes' own size.
pub fn violation(
    design: MatRef<f64>,
    wanted: MatRef<f64>,
    x: &[Sparse],
    penalty: f64,
    non_negative: bool,
) -> f64 {
    let x = dense(design.ncols(), x);
    let slopes = design.transpose() * (wanted - design * &x) * 2.0;
    let scale = penalty + 1e-4 * (design.transpose() * wanted).norm_max();
    let excess = |(row, column)| {
        let (value, slope): (f64, f64) = (x[(row, column)], slopes[(row, column)]);
        match value {
            0.0 if non_negative => slope - penalty,
            0.0 => slope.abs() - penalty,
            _ if non_negative && value < 0.0 => f64::INFINITY,
            _ => (slope - penalty * value.signum()).abs(),
        }
    };
    let entries = (0..x.nrows()).flat_map(|row| (0..x.ncols()).map(move |column| (row, column)));
    entries.map(excess).fold(0.0, f64::max) / scale.max(f64::MIN_POSITIVE)
}

/// Kernel columns of samples with a duplicate, a zero row and a sum of two others.
fn awkward_design(seed: u64, rows: usize, size: usize, width: usize, scale: f64) -> Mat<f64> {
    let mut samples = random_matrix(seed, size, width) * scale;
    let (first, sum) = (samples.row(0).to_owned(), samples.row(0) + samples.row(1));
    samples.row_mut(size - 1).copy_from(first);
    samples.row_mut(size - 2).copy_from(sum);
    samples.row_mut(2).fill(0.0);
    samples.get(..rows.min(size), ..) * samples.transpose()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn cold_warm_and_continued_solutions_are_optimal(
        seed: u64,
        (rows, size, width) in (2usize..70, 5usize..90, 1usize..120),
        scale in prop::sample::select(vec![0.01, 1.0, 255.0]),
        penalty in prop::sample::select(vec![0.001, 0.1, 10.0]),
        non_negative: bool,
    ) {
        let design = awkward_design(seed, rows, size, width, scale);
        let wanted = random_matrix(!seed, design.nrows(), 1);
        let quadratic = Quadratic::new((design.transpose() * &design).as_ref());
        let linear = design.transpose() * &wanted;
        let mut lasso = Lasso::new(&quadratic);
        lasso.non_negative = non_negative;
        let everywhere: Sparse = (0..size).map(|index| (index, 1e-3 / (scale * scale))).collect();
        for (start, penalty) in [(Some(&[][..]), 5.0 * penalty), (None, penalty), (Some(&everywhere), penalty)] {
            start.inspect(|start| lasso.start_from(start));
            prop_assert!(lasso.solve(linear.col_as_slice(0), penalty));
            let violation = violation(design.as_ref(), wanted.as_ref(), &[lasso.solution()], penalty, non_negative);
            prop_assert!(violation < 1e-5, "{violation}");
        }
    }

    #[test]
    fn a_solution_stays_optimal_as_the_rank_one_term_grows(
        seed: u64,
        (rows, size, width) in (2usize..70, 5usize..90, 1usize..120),
        penalty in prop::sample::select(vec![0.001, 0.1, 10.0]),
    ) {
        let design = awkward_design(seed, rows, size, width, 1.0);
        let (wanted, vector) = (random_matrix(!seed, design.nrows(), 1), random_matrix(seed / 2, size, 1));
        let (base, linear) = (Quadratic::of_design(design.as_ref()), design.transpose() * &wanted);
        let wanted = stacked(wanted.as_ref(), Mat::zeros(1, 1).as_ref());
        let weights = [0.0, 1e-3, 1.0, 1.0, 1e3];
        let quadratics = weights.map(|weight| base.with_rank_one(weight, vector.col_as_slice(0)));
        let mut lasso = Lasso::new(&quadratics[0]);
        prop_assert!(lasso.solve(linear.col_as_slice(0), penalty));
        for (quadratic, weight) in quadratics.iter().zip(weights) {
            prop_assert!(lasso.solve_stiffer(quadratic, linear.col_as_slice(0), penalty));
            let whole = stacked(design.as_ref(), (&vector * weight.sqrt()).transpose());
            let violation = violation(whole.as_ref(), wanted.as_ref(), &[lasso.solution()], penalty, false);
            prop_assert!(violation < 1e-5, "{violation}");
        }
    }
}

#[test]
fn an_orthonormal_design_gives_soft_thresholding() {
    let quadratic = Quadratic::new(Mat::identity(3, 3).as_ref());
    let mut lasso = Lasso::new(&quadratic);
    assert!(lasso.solve(&[3.0, -0.5, -2.0], 2.0));
    assert_eq!(lasso.solution(), [(0, 2.0), (2, -1.0)]);
}
