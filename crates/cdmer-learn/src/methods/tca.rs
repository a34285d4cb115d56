//! Transfer component analysis: the features are K times the leading generalised eigenvectors of
//! (K H K, δδᵀ + μI), each of unit length, where H centres the samples.
//!
//! K H K = F Fᵀ for F = K H. Where the samples Z have fewer features than rows, F = Z L is smaller,
//! with L Lᵀ the scatter of Z.

use cdmer_core::{Result, Shares, parameters};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::methods::shared::axes::varies;
use crate::methods::shared::classifier::{ClassifierParameters, classify};
use crate::numeric::factor::Spectrum;
use crate::numeric::krylov::leading_spectrum;
use crate::numeric::matrix::{mean_row, product, scaled_columns, stacked};
use crate::numeric::shared::Shared;
use crate::preprocess::normalize::Step;
use crate::task::{EIGEN_MATRICES, Task};

pub fn method() -> Method {
    Method {
        name: "tca",
        title: "TCA",
        class: "TCA",
        summary: "Transfer component analysis: keeps variance while closing the gap between means",
        paper: "Pan et al., Domain adaptation via transfer component analysis, 2011",
        normalize: &[Step::Rejoin, Step::Rescale],
        bound: |task, _, enough| varies(task.joint_rank(enough)?, "both domains"),
        represents: true,
        ..Method::new(prepare)
    }
}

parameters! {
    struct TcaParameters {
        /// The number of transfer components
        dimension: usize = 30 => at_most("the rank of both domains together"),
        /// The weight of the components' length against the gap
        mu: f64 = 1.0 => shares(Shares::Nothing),
        classifier: ClassifierParameters,
    }
}

/// The components that are found on their own, which is quicker. It covers the default.
const FEW: usize = 30;

fn prepare<'t>(
    task: &'t Task,
    parameters: &TcaParameters,
) -> Result<MethodSolver<'t, TcaParameters>> {
    let samples = (!task.is_wide()).then(|| stacked(task.source(), task.target()));
    let mut spread = match &samples {
        Some(samples) => product(samples.as_ref(), task.joint_scatter()?.as_ref()),
        None => centred_kernel(task.gram()?),
    };
    let kernel_times = move |columns: MatRef<f64>| -> Result<Mat<f64>> {
        Ok(match &samples {
            Some(z) => product(z.as_ref(), product(z.transpose(), columns).as_ref()),
            None => product(task.gram()?.as_ref(), columns),
        })
    };
    let gap = kernel_times(task.gap_weights().as_ref())?;
    let (mu, squared_gap) = (parameters.mu, gap.squared_norm_l2());
    // (δδᵀ + μI)^(−1/2), up to a factor: it shrinks the direction of δ and leaves the others.
    let shrink =
        -1.0 / (mu + squared_gap + (mu * (mu + squared_gap)).sqrt()).max(f64::MIN_POSITIVE);
    let whiten = move |columns: &mut Mat<f64>| {
        let along = gap.transpose() * &*columns;
        matmul(columns, Accum::Add, &gap, along, shrink, Par::Seq);
    };
    whiten(&mut spread);
    let (few, all) = (Shared::default(), Shared::default());
    one_by_one(move |request, parameters: &TcaParameters| {
        let axes = if parameters.dimension <= FEW {
            few.get(|| leading_spectrum(spread.as_ref(), FEW, task.context()))?
        } else {
            all.get(|| {
                task.check_room(spread.ncols(), 2.0 + EIGEN_MATRICES)?;
                Spectrum::of_scatter(spread.transpose(), 0.0)
            })?
        };
        // Components lost in rounding have no variance to add.
        let mut components = axes.leading(parameters.dimension.min(axes.rank())).to_owned();
        whiten(&mut components);
        let unit = scaled_columns(components.as_ref(), |j| components.col(j).norm_l2().recip());
        let features = kernel_times(unit.as_ref())?;
        let domains = features.split_at_row(task.source_count()).into();
        classify(task, request, &parameters.classifier, domains, |weights| {
            task.combine_samples((&unit * weights).as_ref())
        })
    })
}

/// K H
fn centred_kernel(kernel: &Mat<f64>) -> Mat<f64> {
    let (mean, mut centred) = (mean_row(kernel.as_ref()).transpose().to_owned(), kernel.clone());
    centred.col_iter_mut().for_each(|mut column| column -= mean.col(0));
    centred
}
