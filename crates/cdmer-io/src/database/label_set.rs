//! The ways in which papers turn a database's emotions into classes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use cdmer_core::{Error, Result};
use serde::Serialize;

use super::{Database, Entry, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelSet {
    /// Negative is disgust, sadness, fear, anger and contempt.
    #[default]
    Tkrm,
    /// Negative is disgust and repression.
    Idsda,
    /// The clips and classes of the Micro-Expression Grand Challenge 2019.
    Megc,
    /// The five commonest emotions.
    Five,
    Original,
}

/// The challenge dropped these clips of CASME II, which have no usable apex.
const NOT_IN_MEGC: [&str; 2] = ["sub04/EP12_01f", "sub05/EP09_05f"];

impl LabelSet {
    const ALL: [Self; 5] = [Self::Tkrm, Self::Idsda, Self::Megc, Self::Five, Self::Original];

    pub fn name(self) -> &'static str {
        ["tkrm", "idsda", "megc", "five", "original"][self as usize]
    }

    /// Gives each clip its class, and moves those with none to `left_out`.
    pub(super) fn apply(self, database: &mut Database) {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for label in database.clips.iter().filter_map(|clip| clip.label.clone()) {
            *counts.entry(label).or_default() += 1;
        }
        let mut commonest: Vec<&String> = counts.keys().filter(|label| !label.is_empty()).collect();
        commonest.sort_by_key(|label| Reverse(counts[*label]));
        commonest.truncate(if self == Self::Five { 5 } else { usize::MAX });

        for clip in std::mem::take(&mut database.clips) {
            let class = match self {
                Self::Five | Self::Original => {
                    clip.label.clone().filter(|l| commonest.contains(&l))
                }
                _ => self.of_three(database.kind, &clip).map(String::from),
            };
            match class {
                Some(_) => database.clips.push(Entry { label: class, ..clip }),
                None => database.left_out.push(clip),
            }
        }
        database.label_set = Some(self);
    }

    fn of_three(self, kind: Kind, clip: &Entry) -> Option<&'static str> {
        let negative: &[&str] = match (self, kind) {
            (Self::Idsda, _) | (Self::Megc, Kind::Casme2) => &["disgust", "repression"],
            _ => &["disgust", "sadness", "fear", "anger", "contempt"],
        };
        if self == Self::Megc && NOT_IN_MEGC.iter().any(|id| id.eq_ignore_ascii_case(&clip.id)) {
            return None;
        }
        match clip.label.as_deref()? {
            "happiness" | "positive" => Some("positive"),
            "surprise" => Some("surprise"),
            label => (label == "negative" || negative.contains(&label)).then_some("negative"),
        }
    }
}

impl FromStr for LabelSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("label set", name, Self::ALL.map(Self::name)))
    }
}
