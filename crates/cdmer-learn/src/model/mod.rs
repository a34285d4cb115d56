//! A fitted method, which labels new samples from the target's domain.

pub mod embedding;
pub mod face_map;
pub mod head;
pub mod kernel;
mod network;
pub mod outliers;
mod scorer;

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use cdmer_core::{Context, Error, Layout, Remedy, Result};
use faer::Mat;
use ndarray::{Array2, ArrayD, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::embedding::Embedding;
use self::head::Head;
pub(crate) use self::scorer::Scorer;
use self::scorer::ScorerForm;

use crate::numeric::matrix::first_largest;
use crate::preprocess::normalize::{self, FittedStep, take_roots};
use crate::task::labels::in_callers_order;
use crate::task::{Task, checked_rows};

/// A method's part of a model.
pub(crate) struct Predictor {
    /// What is made of a sample after the task's steps, and before the scorer.
    pub embedding: Option<Embedding>,
    pub scorer: Scorer,
    pub bias: Vec<f64>,
    pub head: Head,
}

impl Predictor {
    pub fn new(scorer: Scorer, bias: Vec<f64>, head: Head) -> Self {
        Self { embedding: None, scorer, bias, head }
    }
}

/// Labels and scores for some samples.
#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    /// Each sample's class.
    pub labels: Vec<usize>,
    /// A row a sample, and a column for each of the source's classes by rising index.
    pub scores: Array2<f64>,
}

/// A fitted method, which labels new samples from the target's domain.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    description: ModelDescription,
    scorer: Scorer,
}

/// All of a model but its large matrices.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct ModelDescription {
    steps: Vec<FittedStep>,
    /// The features that are square-rooted next, in models of `auto`'s first recipe.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rooted: Vec<Range<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    embedding: Option<Embedding>,
    layout: Option<Layout>,

    bias: Vec<f64>,
    head: Head,
    /// The caller's index of each class, in the order in which ties are broken.
    classes: Vec<usize>,
}

/// A model as plain data, for storing.
pub struct ModelParts {
    /// All but the large arrays.
    pub description: serde_json::Value,
    /// The large arrays, by name.
    pub matrices: Vec<(String, ArrayD<f64>)>,
}

impl Model {
    pub(crate) fn new(task: &Task, classes: Vec<usize>, predictor: Predictor) -> Self {
        let Predictor { embedding, scorer, bias, head } = predictor;
        let (steps, rooted) = (task.target_steps().to_vec(), Vec::new());
        let layout = task.layout().cloned();
        Self {
            description: ModelDescription { steps, rooted, embedding, layout, bias, head, classes },
            scorer,
        }
    }

    /// The number of features that it takes.
    pub fn width(&self) -> usize {
        match &self.description {
            ModelDescription {
                embedding: Some(Embedding::Face { .. } | Embedding::Image { .. }),
                layout: Some(layout),
                ..
            } => layout.width(),
            _ => self.scorer.shape().0,
        }
    }

    /// Whether it holds training samples, or projections of them, rather than weights alone.
    pub fn holds_samples(&self) -> bool {
        // Only a search for the nearest sample has more outputs than classes or pairs of them.
        let searches = matches!(self.description.head, Head::Nearest { .. } | Head::Units { .. });
        matches!(self.scorer, Scorer::Expansion { .. })
            || (searches && self.scorer.shape().1 > self.classes().len())
    }

    /// The caller's index of each class that it can give.
    pub fn classes(&self) -> &[usize] {
        &self.description.classes
    }

    /// Whether its scores are probabilities.
    pub fn gives_probabilities(&self) -> bool {
        self.description.head == Head::Probabilities || self.gives_units()
    }

    /// Whether its scores are for units, of which a sample has any number, rather than classes.
    pub fn gives_units(&self) -> bool {
        matches!(self.description.head, Head::Units { .. })
    }

    /// Labels each row on its own: the result does not depend on the other rows.
    pub fn predict(&self, features: ArrayView2<f64>, context: &Context) -> Result<Prediction> {
        let ModelDescription { steps, rooted, embedding, layout, bias, head, classes } =
            &self.description;
        let embed = embedding.as_ref().map(|embedding| embedding.embedder(layout.as_ref()));
        let width = self.width();
        if features.ncols() != width {
            return Err(Error::data(format!(
                "the model takes {width} features a sample, and these have {}",
                features.ncols()
            )));
        }
        let scores: Vec<Vec<f64>> = context.install(|| {
            let rows = normalize::apply(steps, checked_rows(features)?, width, layout.as_ref())?;
            let score = |rows: &[f64]| {
                context.check_cancelled()?;
                let read = |row| {
                    let mut row = embed.as_ref().map_or(Cow::from(row), |embed| embed(row).into());
                    rooted.iter().for_each(|span| take_roots(&mut row.to_mut()[span.clone()]));
                    row
                };
                let rows: Vec<Cow<[f64]>> = rows.chunks(width).map(read).collect();
                let outputs = self.scorer.outputs_of_each(&rows)?;
                let outputs = Mat::from_fn(rows.len(), bias.len(), |row, at| outputs[row][at]);
                let scores = head.scores(outputs, bias, classes.len());
                Ok(scores.row_iter().map(|row| row.iter().copied().collect()).collect())
            };
            let batches = rows.par_chunks(width * self.scorer.samples_at_once());
            batches.map(score).collect::<Result<Vec<Vec<_>>>>().map(|it| it.concat())
        })?;
        let labels: Vec<_> = scores.iter().map(|row| first_largest(row.iter().copied())).collect();
        Prediction::new(classes, &labels, |row, class| scores[row][class])
    }

    /// The model as plain data.
    pub fn to_parts(&self) -> ModelParts {
        let (form, matrices) = self.scorer.to_parts();
        let mut description = json!(self.description);
        description["scorer"] = json!(form);
        ModelParts { description, matrices }
    }

    /// Refuses parts that do not fit together, so that a damaged model cannot cause a panic.
    pub fn from_parts(parts: ModelParts) -> Result<Self> {
        let damaged = |cause: &dyn Display| Error::data(format!("the model is damaged: {cause}"));
        let form = stored_form(&parts.description).map_err(|cause| damaged(&cause))?;
        let description = serde_json::from_value(parts.description).map_err(|it| damaged(&it))?;
        let scorer = Scorer::from_parts(form, &parts.matrices)
            .ok_or_else(|| damaged(&"a tensor is missing, or has the wrong shape"))?;
        let outputs = scorer.shape().1;
        let model = Self { description, scorer };
        let ModelDescription { steps, rooted, embedding, layout, bias, head, classes } =
            &model.description;
        let embeds =
            |it: &Embedding| rooted.is_empty() && it.fits(layout.as_ref(), model.scorer.shape().0);
        let sound = !classes.is_empty()
            && embedding.as_ref().is_none_or(embeds)
            && bias.len() == outputs
            && head.takes(outputs, classes.len())
            && rooted.iter().all(|span| span.start <= span.end && span.end <= model.width())
            && steps.iter().all(|step| step.fits(model.width()))
            && layout.as_ref().is_none_or(|layout| layout.check(model.width()).is_ok());
        if sound { Ok(model) } else { Err(damaged(&"its parts do not fit together")) }
    }
}

/// Version 1 of the model file had no tag: a model with a `kernel` was an expansion in it.
fn stored_form(description: &serde_json::Value) -> serde_json::Result<ScorerForm> {
    match (description.get("scorer"), &description["kernel"]) {
        (Some(form), _) => ScorerForm::deserialize(form),
        (None, serde_json::Value::Null) => Ok(ScorerForm::Linear),
        (None, kernel) => Ok(ScorerForm::Kernel { kernel: Deserialize::deserialize(kernel)? }),
    }
}

impl Prediction {
    /// From labels and scores whose classes are numbered as in `classes`.
    pub(crate) fn new(
        classes: &[usize],
        labels: &[usize],
        score: impl Fn(usize, usize) -> f64,
    ) -> Result<Self> {
        let order = in_callers_order(classes);
        let scores = Array2::from_shape_fn((labels.len(), order.len()), |(row, column)| {
            score(row, order[column])
        });
        if !scores.iter().all(|score| score.is_finite()) {
            return Err(overflow());
        }
        Ok(Self { labels: labels.iter().map(|&class| classes[class]).collect(), scores })
    }
}

pub(crate) fn overflow() -> Error {
    Error::data("the scores overflow").remedy(Remedy::set(
        "use less extreme parameters, or",
        "normalize",
        "scale",
    ))
}
