use cdmer_core::ParameterSet;

use super::*;
use crate::Settings;
use crate::fit::fit;
use crate::numeric::matrix::{mean_row, view};
use crate::solvers::lasso::tests::violation;
use crate::testing::{Synthetic, accuracy};

/// Dᵢ from its definition, with √γ in its last row.
fn plain_kernel(data: &Synthetic, group: usize, gamma: f64) -> Mat<f64> {
    let (sources, width) = (data.labels.len(), data.source.ncols() / 85);
    let all = stacked(view(&data.source), view(&data.target));
    let own = all.subcols(group * width, width);
    let kernel = own * own.transpose();
    let (source, target) = kernel.split_at_row(sources);
    stacked(source, ((mean_row(source) - mean_row(target)) * gamma.sqrt()).as_ref())
}

#[test]
fn each_step_is_optimal_and_the_objective_never_rises() {
    // Wide groups have their kernels stored, and narrow ones do not.
    for data in [Synthetic::new(1, 18, 12, 85 * 20), Synthetic::new(2, 30, 12, 85 * 2)] {
        let (task, settings) = (
            data.task(),
            RstrParameters::parse("rstr", [("mu", "0.3"), ("lambda1", "0.1")]).unwrap(),
        );
        let kernels = GroupKernels::new(&task, Group::all(&task, settings.groups));
        let plain: Vec<_> = (0..85).map(|group| plain_kernel(&data, group, 10.0)).collect();
        let rows = data.labels.len() + 1;
        let y = Mat::from_fn(rows, 3, |row, k| f64::from(data.labels.get(row) == Some(&k)));
        let flat = |matrix: &Mat<f64>, index: usize| matrix[(index % rows, index / rows)];
        let (mut state, mut last) = (RstrState::start(85, 3), f64::INFINITY);
        for _ in 0..6 {
            kernels.step_p(slice::from_mut(&mut state), &y, &settings).unwrap();
            let design = state.w.iter().map(|&(i, w)| &plain[i] * w).reduce(|a, b| a + b).unwrap();
            assert!(violation(design.as_ref(), y.as_ref(), &state.p, 0.3, false) < 1e-6);

            let objective = step_w(&mut state, &y, &settings);
            let shares: Vec<_> =
                plain.iter().map(|kernel| times_sparse(kernel.as_ref(), &state.p)).collect();
            let design = Mat::from_fn(3 * rows, 85, |index, group| flat(&shares[group], index));
            let outputs = Mat::from_fn(3 * rows, 1, |index, _| flat(&y, index));
            assert!(
                violation(design.as_ref(), outputs.as_ref(), &[state.w.clone()], 0.1, true) < 1e-6
            );
            assert!(objective <= last);
            last = objective;
        }
    }
}

#[test]
fn it_finds_planted_groups() {
    const PLANTED: [usize; 3] = [7, 40, 66];
    let data = Synthetic::planted(3, 90, 60, 85 * 12, |column| PLANTED.contains(&(column / 12)));
    let task =
        Task::new(data.domains(), &[crate::Step::Center], &crate::testing::context()).unwrap();
    let sparse = Settings::new(&method(), [("lambda1", "1"), ("gamma", "0.05")]).unwrap();
    let fit = fit(&task, &data.labels, &method(), &sparse).unwrap();
    let weights: Vec<f64> = fit.details.group_weights.iter().map(|group| group.weight).collect();
    let planted: f64 = PLANTED.iter().map(|&group| weights[group]).sum();
    assert!(planted > 0.9 * weights.iter().sum::<f64>(), "{weights:?}");
    assert!(accuracy(&fit.prediction.labels) > 0.95);
}
