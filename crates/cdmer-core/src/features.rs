use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::{Error, Layout, Result};

/// One database's features, a sample a row, with what is known of each sample.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct FeatureSet {
    /// Finite, and in standard (row-major) layout.
    pub features: Array2<f64>,
    /// Each in the form of [`canonical_label`](crate::canonical_label).
    pub labels: Option<Vec<String>>,
    /// Meaningful within this database only.
    pub subjects: Option<Vec<String>>,
    /// Clip ids.
    pub clips: Option<Vec<String>>,
    pub layout: Option<Layout>,
    /// `None` for features from elsewhere.
    pub extraction: Option<Extraction>,
}

impl FeatureSet {
    pub fn len(&self) -> usize {
        self.features.nrows()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn width(&self) -> usize {
        self.features.ncols()
    }

    /// A sample's clip id, or else its row number from 1.
    pub fn clip_id(&self, row: usize) -> String {
        self.clips.as_ref().map_or_else(|| (row + 1).to_string(), |clips| clips[row].clone())
    }

    /// The given rows, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |column: &Option<Vec<String>>| {
            column.as_ref().map(|column| rows.iter().map(|&row| column[row].clone()).collect())
        };
        Self {
            features: self.features.select(Axis(0), rows),
            labels: pick(&self.labels),
            subjects: pick(&self.subjects),
            clips: pick(&self.clips),
            layout: self.layout.clone(),
            extraction: self.extraction.clone(),
        }
    }
}

/// Refuses NaN and infinity, and names the first one's row and column from 1.
pub fn check_finite(features: ArrayView2<f64>) -> Result<()> {
    for (row, values) in features.rows().into_iter().enumerate() {
        // No early exit, so that the usual case vectorises.
        if values.fold(true, |finite, value| finite & value.is_finite()) {
            continue;
        }
        let column = values.iter().take_while(|value| value.is_finite()).count();
        return Err(Error::Data(format!(
            "row {}, column {} is {}; features must be finite, so mend or remove that sample",
            row + 1,
            column + 1,
            values[column]
        )));
    }
    Ok(())
}

/// How features were made from frames.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Extraction {
    /// Every setting, `descriptor` included, as `--set` would take it.
    pub settings: BTreeMap<String, String>,
    /// Whether the frames were brought to the one aligned framing.
    pub aligned: bool,
    /// Whether `--face none` took the frames as they were, whatever they showed.
    #[serde(default)]
    pub whole_frames: bool,
    pub skipped: Vec<Skipped>,
}

/// A clip that `--skip-bad` left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub clip: String,
    pub reason: String,
}

impl Extraction {
    /// Refuses features that do not mean the same, column for column.
    pub fn check_same(&self, other: &Self) -> Result<()> {
        if self.aligned != other.aligned {
            return Err(Error::Data(
                "one has aligned faces and the other has not; extract both with --face align, or \
                 give --face none if all the frames show the face alone"
                    .into(),
            ));
        }
        let keys: BTreeSet<_> = self.settings.keys().chain(other.settings.keys()).collect();
        let differences: Vec<_> = keys
            .into_iter()
            .map(|key| (key, [self, other].map(|e| e.settings.get(key).map_or("unset", |v| v))))
            .filter(|(_, [ours, theirs])| ours != theirs)
            .map(|(key, [ours, theirs])| format!("{key} is {ours} against {theirs}"))
            .collect();
        if differences.is_empty() {
            return Ok(());
        }
        Err(Error::Data(format!(
            "they were extracted with different settings ({}); extract both with the same",
            differences.join(", ")
        )))
    }
}
