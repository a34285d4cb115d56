//! Labels new clips with a fitted model.

use cdmer_core::{Context, Error, FeatureSet, FeatureView, Remedy, Result};
use cdmer_learn::OutlierDetector;
use ndarray::{ArrayView2, Axis};

use super::labelled::{Labelled, Truth};
use super::listing;
use super::saved::SavedModel;
use super::split::stacked;
use super::units::{UnitChoice, UnitColumns};
use crate::extract::is_clip_input;
use crate::input::{self, Input, InputOptions};
use crate::validate::{Alignment, Checks, LayoutChoice, together};

impl SavedModel {
    /// Refuses a model that was not made for these action units.
    pub fn check_gives(&self, units: &UnitChoice) -> Result<()> {
        let own = UnitColumns::named(&self.about.classes);
        let cause = match units {
            _ if !self.model.gives_units() => "the model gives classes, and no action units".into(),
            UnitChoice::Listed(numbers)
                if own.as_ref().and_then(UnitColumns::facs) != Some(numbers) =>
            {
                format!("the model gives the units {}", self.about.classes)
            }
            _ => return Ok(()),
        };
        Err(Error::usage(cause).remedy(Remedy::option("adapt another with", "units")))
    }

    /// Labels each clip on its own, and scores that if the set has labels that the model knows.
    pub fn label(&self, set: &FeatureSet, context: &Context) -> Result<Labelled> {
        self.predict_views(&[set.view("these features")], LayoutChoice::Carried, context)
    }

    /// Like [`Self::label`], on feature files, or on clips, which are extracted as the model's
    /// target was.
    pub fn predict_inputs(
        &self,
        inputs: &[Input],
        options: &InputOptions,
        context: &Context,
    ) -> Result<Labelled> {
        let clips = inputs.iter().find(|input| is_clip_input(&input.path));
        if let Some(clips) = clips.filter(|_| self.about.provenance.extraction.is_none()) {
            let cause = "the model was adapted to features from elsewhere, so it cannot make them \
                         from clips; give a feature file that was made the same way";
            return Err(Error::data(cause).at(clips.path.display()));
        }
        let layout = options.layout.as_deref().map_or(Ok(LayoutChoice::Carried), str::parse)?;
        let sets = input::read(inputs, Some(self.as_input()), options, context)?;
        let views: Vec<_> = sets.iter().map(|(name, set)| set.view(name)).collect();
        if self.about.outliers.is_none() {
            context.note("the model's target was too small to tell which clips are unlike it");
        }
        let listed = listing::list(inputs, &sets, options)?;
        let mut labelled = Labelled { listed, ..self.predict_views(&views, layout, context)? };
        labelled.add_likely_units(inputs, &views, context)?;
        Ok(labelled)
    }

    /// The model as an input with no rows, with which the others must go together.
    fn as_input(&self) -> FeatureView<'_> {
        let no_rows = ArrayView2::from_shape((0, self.model.width()), &[]).expect("it is empty");
        FeatureView::new("the model", no_rows, &self.about.provenance)
    }

    /// Like [`Self::label`], on borrowed features, one input after another.
    pub fn predict_views(
        &self,
        inputs: &[FeatureView],
        layout: LayoutChoice,
        context: &Context,
    ) -> Result<Labelled> {
        let all: Vec<_> =
            [self.as_input()].into_iter().chain(inputs.iter().map(FeatureView::reborrow)).collect();
        // Nothing is learnt here, so no label or column can leak.
        let aligned = together(&all, &Checks { layout, trust_inputs: true }, context)?;
        let inputs = Alignment::views(&aligned[1..], &all[1..]);
        if inputs.is_empty() {
            return Err(Error::usage("give an input"));
        }

        let features = stacked(inputs.iter().map(|input| input.features));
        let prediction = self.model.predict(features.view(), context)?;
        let mut labelled =
            Labelled::new(&inputs, self.about.classes.clone(), prediction, &self.model);
        let labels: Option<Vec<_>> = inputs.iter().map(|input| input.labels).collect();
        labelled.score_units(&inputs)?;
        match labels
            .filter(|_| !labelled.of_units)
            .map(|labels| Truth::of(&labels.concat(), &labelled.classes))
        {
            Some(Ok(truth)) => labelled.score(truth),
            Some(Err(error)) => context.note(error.at("not scored").into_note()),
            None => {}
        }
        let distances =
            |outliers: &OutlierDetector| context.install(|| outliers.distances(features.view()));
        labelled.distances = self.about.outliers.as_ref().map(distances);
        if let Some(far @ 1..) = labelled.far().map(|far| far.iter().filter(|&&far| far).count()) {
            context.note(format!(
                "{far} of {} clips lie far from the target that the model was adapted to, so \
                 their labels are guesses; another camera or codec does this. Adapt again, with \
                 clips like them as the target",
                features.len_of(Axis(0))
            ));
        }
        Ok(labelled)
    }
}
