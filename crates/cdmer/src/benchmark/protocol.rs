//! The protocols, and the tasks that they are made of.

use std::str::FromStr;

use cdmer_core::{Classes, Error, Result};
use serde::Serialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// Each database labels each other one.
    #[default]
    Pairs,
    /// The twelve tasks of the cross-database benchmark.
    Cdmer,
    /// Leave one subject out within each database.
    Loso,
    /// Leave one subject out over the pooled databases.
    Composite,
    /// All the other databases label each one.
    Holdout,
}

impl Protocol {
    const ALL: [Self; 5] = [Self::Pairs, Self::Cdmer, Self::Loso, Self::Composite, Self::Holdout];

    pub fn name(self) -> &'static str {
        ["pairs", "cdmer", "loso", "composite", "holdout"][self as usize]
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Pairs => "train on one database, test on another",
            Self::Cdmer => "the cross-database benchmark's tasks, in its two types",
            Self::Loso => "leave one subject out within each database, pooled over the folds",
            Self::Composite => {
                "leave one subject out over the joined databases, pooled over the folds"
            }
            Self::Holdout => "train on all the databases but one",
        }
    }

    pub fn has_folds(self) -> bool {
        matches!(self, Self::Loso | Self::Composite)
    }
}

impl FromStr for Protocol {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("protocol", name, Self::ALL.map(Self::name)))
    }
}

/// One column of the tables. With folds, the sources are the targets.
#[derive(Debug, Clone, Serialize)]
pub struct Task {
    /// As `--tasks` and a predictions file name it.
    pub id: String,
    pub source: String,
    pub target: String,
    /// Why its two sides are taken to have the same people, if they are.
    pub same_people: Option<&'static str>,
    /// The mean that it counts toward.
    pub group: Option<&'static str>,
    pub classes: Classes,
    /// The ids of the clips that are labelled.
    pub clips: Vec<String>,
    pub folds: Option<usize>,
    #[serde(skip)]
    pub(crate) sources: Vec<usize>,
    #[serde(skip)]
    pub(crate) targets: Vec<usize>,
    /// The source's classes, by index.
    #[serde(skip)]
    pub(crate) labels: Vec<usize>,
    /// The target's, for scoring and the oracle alone.
    #[serde(skip)]
    pub(crate) truth: Option<Vec<usize>>,
    /// The person in each of the target's clips.
    #[serde(skip)]
    pub(crate) persons: Option<Vec<usize>>,
}

impl Task {
    pub fn title(&self) -> String {
        if self.folds.is_some() {
            self.target.clone()
        } else {
            format!("{}→{}", self.source, self.target)
        }
    }
}
