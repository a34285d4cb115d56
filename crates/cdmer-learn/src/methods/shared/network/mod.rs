//! Makes a method of a list of layers.

mod training;

#[cfg(test)]
mod pytorch_tests;
#[cfg(test)]
mod tests;

use cdmer_core::{Error, Layout, ParameterSet, ParameterValue, Remedy, Result, Shares, parameters};

use self::training::FlowImages;
use crate::interface::method::{Method, MethodSolver, TargetUse};
use crate::interface::settings::Settings;
use crate::interface::solution::{Needs, Request, Solution};
use crate::model::embedding::image::flow_channels;
use crate::network::{DomainLoss, ImageSize, LabelLoss, Layer};
use crate::task::Task;
use crate::task::labels::UnitLabels;

/// What sets one network apart from the others.
pub(crate) trait Design {
    /// Flow of any other size is resized to this.
    const INPUT: ImageSize;
    /// The default learning rate.
    const RATE: f64;
    /// The default number of epochs.
    const EPOCHS: usize;
    /// All but the last layer, which is linear and gives the classes or units.
    const LAYERS: &[Layer];
}

const MOST_EPOCHS: usize = 100_000;

parameters! {
    /// The design replaces the defaults of `epochs` and `rate`.
    struct NetworkParameters {
        /// The loss that makes the last hidden features alike in both domains
        adapt: DomainLoss = DomainLoss::None,
        /// The weight of that loss
        weight: f64 = 1.0 => within(0.0..=1e6).only_if(|it: &Self| it.adapt != DomainLoss::None),
        /// The passes over the source
        epochs: usize = 1 => within(1.0..=MOST_EPOCHS as f64),
        /// Adam's learning rate
        rate: f64 = 1.0 => within(1e-12..=1.0),
        /// The weight decay
        decay: f64 = 1e-3 => within(0.0..=1e3),
        /// The source clips in a batch
        batch: usize = 32 => within(1.0..=1024.0),
        /// Decides the first weights, the batches and the dropout
        seed: usize = 0 => within(0.0..=u32::MAX.into()),
        /// The epoch whose network is kept: at most `epochs`, and so the last unless it is set
        stop: usize = MOST_EPOCHS => at_most("the number of epochs").shares(Shares::Run),
    }
}

/// All of a network's method but its names.
pub(crate) fn network<D: Design>() -> Method {
    let mut parameters = NetworkParameters::describe();
    for parameter in &mut parameters {
        match parameter.name {
            "epochs" => parameter.default = ParameterValue::Count(D::EPOCHS),
            "rate" => parameter.default = ParameterValue::Number(D::RATE),
            _ => {}
        }
    }
    Method {
        parameters: parameters.leak(),
        normalize: &[],
        target_use: TargetUse::Samples,
        uses_layout: true,
        probabilities: true,
        seeded: true,
        slow: true,
        label_free_values: 6,
        bound: |_, settings, _| Ok(settings.typed::<NetworkParameters>()?.epochs),
        adapts: |settings| {
            settings.typed::<NetworkParameters>().is_ok_and(|it| it.adapt != DomainLoss::None)
        },
        accepts: require_flow::<D>,
        all_units: Some(learn_units::<D>),
        ..Method::new(prepare::<D>)
    }
}

fn require_flow<D: Design>(name: &str, layout: Option<&Layout>) -> Result<()> {
    if layout.is_some_and(|layout| flow_channels(layout, D::INPUT.channels).is_some()) {
        return Ok(());
    }
    let cause = format!("{name} takes images of optical flow, and these features hold none");
    Err(Error::data(cause).remedy(Remedy::set("extract them with", "descriptor", "flow")))
}

fn prepare<'t, D: Design>(
    task: &'t Task,
    _: &NetworkParameters,
) -> Result<MethodSolver<'t, NetworkParameters>> {
    let images = FlowImages::new(task, D::INPUT, D::LAYERS)?;
    Ok(Box::new(move |Request { labels, needs }, run| {
        images.train(labels.one_hot().as_ref(), LabelLoss::CrossEntropy, run, needs)
    }))
}

fn learn_units<D: Design>(
    task: &Task,
    UnitLabels { present, .. }: &UnitLabels,
    run: &[Settings],
    needs: Needs,
) -> Result<Vec<Solution>> {
    if present.outer_iter().all(|units| units == present.row(0)) {
        return Err(Error::data(UnitLabels::ALL_ALIKE));
    }
    let run = run.iter().map(Settings::typed).collect::<Result<Vec<_>>>()?;
    let (samples, units) = present.dim();
    let truth = faer::Mat::from_fn(samples, units, |row, unit| f64::from(present[(row, unit)]));
    let images = FlowImages::new(task, D::INPUT, D::LAYERS)?;
    images.train(truth.as_ref(), LabelLoss::BinaryCrossEntropy, &run, needs)
}
