//! Importance-weighted SVM: each source sample's cost is multiplied by an estimate of the target's
//! density over the source's there. The estimate is uLSIF's. With φ(x) the Gaussian kernel between
//! x and each target, it is φ(x)ᵀ max(0, α), where
//!
//! ```text
//! (mean over the source of φφᵀ + λI) α = mean over the target of φ
//! ```

use cdmer_core::{Result, Shares, parameters};
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::methods::shared::classifier::Classifier;
use crate::numeric::factor::breakdown;
use crate::numeric::matrix::{gram, mean_row, trace};
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "iw-svm",
        title: "IW-SVM",
        class: "IWSVM",
        summary: "An SVM that counts the source's samples more, the more they are like the target",
        paper: "Kanamori, Hido and Sugiyama, A least-squares approach to direct importance estimation, 2009",
        ..Method::new(prepare)
    }
}

parameters! {
    struct WeightingParameters {
        /// The ridge penalty of the density ratio's fit
        lambda1: f64 = 1.0 => grid(|| vec![1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0]),
        /// The kernel's variance, over the mean squared distance from a source sample to a target
        width: f64 = 0.5 =>
            positive().grid(|| vec![0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0]).shares(Shares::Nothing),
        /// The SVM's cost of a sample of average weight inside the margin
        c: f64 = 1.0 => positive(),
    }
}

/// No weight is less, so that a class unlike every target still has a boundary.
const LEAST_WEIGHT: f64 = 1e-6;
/// λ is at least this share of the trace, which keeps the system definite in spite of rounding.
const LEAST_RIDGE: f64 = 1e-12;

fn prepare<'t>(
    task: &'t Task,
    parameters: &WeightingParameters,
) -> Result<MethodSolver<'t, WeightingParameters>> {
    let ratio = DensityRatio::new(task, parameters.width)?;
    one_by_one(move |request, parameters: &WeightingParameters| {
        let weights = ratio.weights(parameters.lambda1)?;
        let costs: Vec<f64> = weights.iter().map(|weight| parameters.c * weight).collect();
        let classifier =
            Classifier::svm(task, request.labels, &costs, task.source(), task.source_gram()?)?;
        Ok(classifier.label(request, [task.source(), task.target()], |weights| weights))
    })
}

struct DensityRatio {
    /// φ of each source sample, as a row.
    basis: Mat<f64>,
    /// The source's mean φφᵀ.
    square: Mat<f64>,
    /// The target's mean φ.
    mean: Mat<f64>,
}

impl DensityRatio {
    fn new(task: &Task, width: f64) -> Result<Self> {
        let (products, sources) = (task.gram()?, task.source_count());
        let distances = Mat::from_fn(products.nrows(), task.target_count(), |i, target| {
            let j = sources + target;
            (products[(i, i)] + products[(j, j)] - 2.0 * products[(i, j)]).max(0.0)
        });
        let usual = distances.get(..sources, ..).sum() / (sources * task.target_count()) as f64;
        let scale = (2.0 * width * usual).max(f64::MIN_POSITIVE);
        let phi = Mat::from_fn(distances.nrows(), distances.ncols(), |i, j| {
            (-distances[(i, j)] / scale).exp()
        });
        let (basis, of_target) = phi.split_at_row(sources);
        Ok(Self {
            basis: basis.to_owned(),
            square: gram(basis.transpose()) / sources as f64,
            mean: mean_row(of_target).transpose().to_owned(),
        })
    }

    /// The ratio at each source sample, scaled to a mean of 1.
    fn weights(&self, lambda: f64) -> Result<Vec<f64>> {
        let mut system = self.square.clone();
        let ridge = lambda.max(LEAST_RIDGE * trace(system.as_ref())).max(1e-100);
        system.diagonal_mut().column_vector_mut().iter_mut().for_each(|entry| *entry += ridge);
        let mut alpha = system.llt(Side::Lower).map_err(breakdown)?.solve(&self.mean);
        alpha.col_as_slice_mut(0).iter_mut().for_each(|value| *value = value.max(0.0));
        let ratios = &self.basis * alpha;
        let mean = ratios.sum() / ratios.nrows() as f64;
        let weight = |ratio: &f64| if mean > 0.0 { (ratio / mean).max(LEAST_WEIGHT) } else { 1.0 };
        Ok(ratios.col_as_slice(0).iter().map(weight).collect())
    }
}
