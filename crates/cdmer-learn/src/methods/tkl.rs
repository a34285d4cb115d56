//! Transfer kernel learning. The target kernel's leading eigenvectors are extended to the source
//! by Nyström's formula, giving Φ. New eigenvalues then minimise ‖Φ Λ Φᵀ − Kss‖², subject to
//! λᵢ ≥ ζ λᵢ₊₁ ≥ 0, and the features are Φ √Λ.

use cdmer_core::{Result, parameters};
use faer::Mat;

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::interface::settings::steps;
use crate::interface::solution::Details;
use crate::methods::shared::axes::varies;
use crate::methods::shared::classifier::{ClassifierParameters, classify};
use crate::numeric::factor::Spectrum;
use crate::numeric::matrix::{gram, product, scaled_columns};
use crate::numeric::sparse::dense;
use crate::preprocess::normalize::Step;
use crate::solvers::lasso::{Lasso, Quadratic};
use crate::task::Task;

pub fn method() -> Method {
    Method {
        name: "tkl",
        title: "TKL",
        class: "TKL",
        summary: "Transfer kernel learning: fits the target's eigenvectors to the source's kernel",
        paper: "Long et al., Domain invariant transfer kernel learning, 2015",
        normalize: &[Step::Rejoin, Step::Rescale],
        represents: true,
        ..Method::new(prepare)
    }
}

parameters! {
    struct TklParameters {
        /// The least ratio of each eigenvalue to the next
        zeta: f64 = 1.1 => grid(|| steps(50, 10.0).collect()),
        classifier: ClassifierParameters,
    }
}

const LEFT_OUT: usize = 10;
const MOST_EIGENVECTORS: usize = 200;

fn prepare<'t>(task: &'t Task, _: &TklParameters) -> Result<MethodSolver<'t, TklParameters>> {
    task.require_targets(LEFT_OUT + 1, "tkl keeps all but 10 of the target's eigenvectors")?;
    let span = task.span()?;
    let [source, target] = span.domains();
    let spectrum = Spectrum::of_scatter(target, 0.0)?;
    let rank = varies(spectrum.rank(), "the target")?;
    let rank = rank.min(task.target_count() - LEFT_OUT).min(MOST_EIGENVECTORS);
    let extension = scaled_columns(spectrum.leading(rank), |j| spectrum.values[j].sqrt().recip());
    let bases = [source, target].map(|domain| product(domain, extension.as_ref()));
    // The normal equations of the fit, which never form Kss.
    let overlaps = gram(bases[0].transpose());
    let normal = Mat::from_fn(rank, rank, |i, j| overlaps[(i, j)].powi(2));
    let reach = product(source.transpose(), bases[0].as_ref());
    let explained = Mat::from_fn(rank, 1, |j, _| reach.col(j).squared_norm_l2());
    one_by_one(move |request, parameters: &TklParameters| {
        let rays = cone(rank, parameters.zeta);
        let quadratic = Quadratic::new((rays.transpose() * &normal * &rays).as_ref());
        let mut lasso = Lasso::new(&quadratic).non_negative();
        let converged = lasso.solve((rays.transpose() * &explained).col_as_slice(0), 0.0);
        let eigenvalues = &rays * dense(rank, &[lasso.solution()]);
        let root = |j: usize| eigenvalues[(j, 0)].max(0.0).sqrt();
        let [train, test] = bases.each_ref().map(|basis| scaled_columns(basis.as_ref(), root));
        let solution = classify(
            task,
            request,
            &parameters.classifier,
            [train.as_ref(), test.as_ref()],
            |weights| span.pull_back(scaled_columns(extension.as_ref(), root) * weights),
        )?;
        Ok(solution.with(Details { converged, ..Details::default() }))
    })
}

/// Columns whose non-negative combinations are exactly the spectra that meet the constraints.
/// Each is scaled to a largest entry of 1.
fn cone(size: usize, zeta: f64) -> Mat<f64> {
    let ratio = zeta.min(zeta.recip());
    // Entries this small change nothing, and their products would be slow subnormals.
    let power = |n: usize| Some(ratio.powi(n as i32)).filter(|&power| power > 1e-40).unwrap_or(0.0);
    let powers: Vec<f64> = (0..size).map(power).collect();
    Mat::from_fn(size, size, |i, j| match i <= j {
        true if zeta > 1.0 => powers[i],
        true => powers[j - i],
        false => 0.0,
    })
}
