//! Gives events their labels and action units.
//!
//! An event's clip is described as soon as it is found, and only its features are kept. All events
//! are labelled at the end, so that a source is adapted to them together.

use cdmer_core::{
    Clip, Context, Error, Event, EventFlag, Extraction, FeatureSet, FeatureView, Provenance,
    Remedy, Result,
};
use cdmer_io::events::{EventRow, thousandths};
use cdmer_vision::Extractor;
use ndarray::{Array2, s};

use super::options::SpotOptions;
use crate::extract::{ExtractOptions, Face, described_by, is_clip_input};
use crate::input::{Input, InputOptions, load_together};
use crate::validate::LayoutChoice;
use crate::workflow::{AdaptOptions, BuiltInModel, Labelled, Recipe, SavedModel, adapt_views};

/// What an event is labelled from.
pub(super) struct EventFeatures {
    /// For the built-in model, which always gives the units.
    flow: Vec<f64>,
    /// For the user's own source or model. Empty if there is none.
    own: Vec<f64>,
}

/// Describes events, and labels them.
pub(super) struct Labeller {
    flow: Extractor,
    own: Option<(Extractor, Knowledge)>,
}

/// The user's own knowledge of what movements mean.
enum Knowledge {
    Model(Box<SavedModel>),
    Sources(Vec<(String, FeatureSet)>),
}

impl Labeller {
    /// Reads the model or the sources, and refuses those that aligned frames cannot serve.
    pub fn new(options: &SpotOptions, context: &Context) -> Result<Self> {
        let own = match (&options.model, &options.source[..]) {
            (None, []) => None,
            (None, _) => Some(read_sources(options, context)?),
            (Some(path), []) => {
                let model = SavedModel::read(path, context)?;
                let extractor = extractor_for(&model.about.provenance, model.model.width());
                let extractor = extractor.map_err(|error| error.at(path.display()))?;
                Some((extractor, Knowledge::Model(Box::new(model))))
            }
            (Some(_), _) => {
                let error = Error::usage("a model has learnt already, and takes no source");
                return Err(error.remedy(Remedy::option("leave out", "source")));
            }
        };
        Ok(Self { flow: BuiltInModel::extractor()?, own })
    }

    /// `None` for an event whose movement may be that of speech, a turn or a hand.
    pub fn describe(&self, event: &Event, clip: &Clip) -> Result<Option<EventFeatures>> {
        if event.flags.iter().any(|&flag| flag != EventFlag::Unfinished) {
            return Ok(None);
        }
        let mut flow = self.flow.describe(clip)?;
        // From the offset, the expression's flow is the same, while a drift's has the other sign.
        let last = clip.frames.dim().0 - 1;
        let apex = clip.apex.map(|apex| last - apex).filter(|&apex| apex > 0);
        if apex.is_some() && event.flags.is_empty() {
            let frames = clip.frames.slice(s![..;-1, .., ..]).as_standard_layout().into_owned();
            let backwards = self.flow.describe(&Clip { frames, apex })?;
            flow.iter_mut().zip(backwards).for_each(|(flow, other)| *flow = (*flow + other) / 2.0);
        }
        let own = self.own.as_ref().map(|(extractor, _)| extractor.describe(clip)).transpose()?;
        Ok(Some(EventFeatures { flow, own: own.unwrap_or_default() }))
    }

    /// Labels each event that has features.
    pub fn label<'a>(
        &self,
        events: impl Iterator<Item = (&'a mut EventRow, Option<EventFeatures>)>,
        context: &Context,
    ) -> Result<()> {
        let (mut events, features): (Vec<_>, Vec<_>) =
            events.filter_map(|(event, features)| Some((event, features?))).unzip();
        if events.is_empty() {
            return Ok(());
        }
        let built_in = BuiltInModel::new(context)?;
        for (event, EventFeatures { flow, .. }) in events.iter_mut().zip(&features) {
            context.check_cancelled()?;
            let reading = built_in.read_features(flow, context)?;
            event.label = Some(reading.label);
            event.probability = reading.probability.map(thousandths);
            event.units = reading.units.iter().map(|unit| unit.number).collect();
        }

        let Some((extractor, knowledge)) = &self.own else { return Ok(()) };
        let shape = (events.len(), extractor.layout().width());
        let values = features.into_iter().flat_map(|features| features.own).collect();
        let rows = Array2::from_shape_vec(shape, values).expect("one row an event");
        let provenance = aligned(extractor);
        let labelled =
            knowledge.label(FeatureView::new("the events", rows.view(), &provenance), context)?;
        for (row, (event, label)) in events.into_iter().zip(labelled.labels()).enumerate() {
            let score = labelled.prediction.scores[(row, labelled.prediction.labels[row])];
            event.label = Some(label);
            event.probability = labelled.probabilities.then(|| thousandths(score));
        }
        Ok(())
    }
}

impl Knowledge {
    fn label(&self, events: FeatureView, context: &Context) -> Result<Labelled> {
        match self {
            Self::Model(model) => model.predict_views(&[events], LayoutChoice::Carried, context),
            Self::Sources(sets) => {
                let sources: Vec<_> = sets.iter().map(|(name, set)| set.view(name)).collect();
                let (options, recipe) = (AdaptOptions::default(), Recipe::new("auto")?);
                Ok(adapt_views(&sources, Some(events.reborrow()), &options, &recipe, context)?
                    .labelled)
            }
        }
    }
}

fn read_sources(options: &SpotOptions, context: &Context) -> Result<(Extractor, Knowledge)> {
    let inputs: Vec<_> = options.source.iter().map(Input::new).collect();
    let mut reading = InputOptions { relabel: options.relabel.clone(), ..InputOptions::default() };
    if inputs.iter().any(|input| is_clip_input(&input.path)) {
        (reading.extract.face, reading.extract.models) = (Face::Align, options.models.clone());
    }
    let names = inputs.iter().map(|input| input.path.display().to_string());
    let sets: Vec<_> = names.zip(load_together(&inputs, &reading, context)?).collect();
    if let Some((name, _)) = sets.iter().find(|(_, set)| set.labels.is_none()) {
        return Err(Error::data("a source needs labels, and this has none").at(name));
    }
    let (name, first) = &sets[0];
    let extractor =
        extractor_for(&first.provenance, first.width()).map_err(|error| error.at(name))?;
    Ok((extractor, Knowledge::Sources(sets)))
}

/// The extractor whose features of aligned frames are like these. Features from elsewhere must have
/// the default layout, as the published ones do.
fn extractor_for(provenance: &Provenance, width: usize) -> Result<Extractor> {
    let options = provenance.extraction.as_ref().map(ExtractOptions::from_extraction);
    let extractor = options.unwrap_or_default().extractor()?;
    if provenance.layout.is_none() || width != extractor.layout().width() {
        return Err(Error::data(
            "its features come from elsewhere, so they cannot be made from the events; give one \
             whose features cdmer extracted",
        ));
    }
    if provenance.extraction.as_ref().is_some_and(|it| !it.aligned) {
        return Err(Error::data(
            "its faces were not aligned, and those of spotted events always are",
        )
        .remedy(Remedy::set("extract its clips, or adapt it, again with", "face", "align")));
    }
    provenance.compare(&aligned(&extractor)).map_err(|error| error.at("beside the events"))?;
    Ok(extractor)
}

fn aligned(extractor: &Extractor) -> Provenance {
    let extraction = Some(Extraction { aligned: true, ..extractor.extraction() });
    Provenance { extraction, ..described_by(extractor) }
}
