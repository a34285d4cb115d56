//! Correlation alignment: train on Xs (cov Xs + I)^(−1/2) (cov Xt + I)^(1/2), and test on Xt.

use cdmer_core::Result;

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::methods::shared::classifier::{ClassifierParameters, classify};
use crate::preprocess::normalize::Step;
use crate::task::Task;
use crate::task::covariance::Recolouring;

pub fn method() -> Method {
    Method {
        name: "coral",
        title: "CORAL",
        class: "CORAL",
        summary: "Correlation alignment: gives the source the target's covariance",
        paper: "Sun, Feng and Saenko, Return of frustratingly easy domain adaptation, 2016",
        normalize: &[Step::Center, Step::Rescale],
        represents: true,
        ..Method::new(prepare)
    }
}

fn prepare<'t>(
    task: &'t Task,
    _: &ClassifierParameters,
) -> Result<MethodSolver<'t, ClassifierParameters>> {
    let span = task.span()?;
    let [source, target] = span.domains();
    let recoloured = Recolouring::new([source, target]).columns(source);
    one_by_one(move |request, parameters| {
        let domains = [recoloured.transpose(), target];
        classify(task, request, parameters, domains, |weights| span.pull_back(weights))
    })
}
