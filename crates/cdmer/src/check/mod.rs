//! What an input holds and everything that is wrong with it, in one pass.

mod features;

use std::collections::BTreeMap;
use std::path::Path;

use cdmer_core::{Context, Error, Result, Skipped, natural_order};
use cdmer_io::database::{Database, DatabaseOptions, Entry, LabelSet, Sequence};
pub use cdmer_io::database::{Finding, Kind};
use cdmer_io::output::Output;
pub use features::{FeatureReport, check_features};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::extract::read_frames;

/// How many clips have each name, in natural order.
pub type Counts = Vec<(String, usize)>;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub kind: Kind,
    pub name: String,
    pub root: String,
    pub sheet: Option<String>,
    pub cropped: bool,
    pub frame_rate: Option<f64>,
    pub label_set: Option<LabelSet>,
    /// The clips that the label set keeps, bad ones included.
    pub clips: usize,
    #[serde(serialize_with = "as_map")]
    pub classes: Counts,
    #[serde(serialize_with = "as_map")]
    pub subjects: Counts,
    /// By original label.
    #[serde(serialize_with = "as_map")]
    pub left_out: Counts,
    /// Over the clips that can be read.
    pub frames: Option<Spread>,
    pub width: Option<Spread>,
    pub height: Option<Spread>,
    /// The clips that stop `extract`.
    pub bad: Vec<Skipped>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Spread {
    pub least: usize,
    pub median: usize,
    pub most: usize,
}

impl Spread {
    fn of(values: impl Iterator<Item = usize>) -> Option<Self> {
        let mut values: Vec<usize> = values.collect();
        values.sort_unstable();
        Some(Self {
            least: *values.first()?,
            median: values[values.len() / 2],
            most: *values.last()?,
        })
    }
}

/// Decodes every frame that `extract` would, and compares every row of the sheet with the disk.
pub fn check(path: &Path, options: &DatabaseOptions, context: &Context) -> Result<Report> {
    let database = Database::open(path, options)?;
    refuse_unused_sheet(std::slice::from_ref(&database), options)?;
    let sequence = |entry| Sequence::of(entry, database.frame_rate, &context.limits);
    let examine = |entry| {
        let outcome = sequence(entry).map(|sequence| {
            let size = read_frames(&sequence, context, |_, _| Ok(()));
            (size.map(|(rows, columns)| [sequence.length(), columns, rows]), sequence.findings)
        });
        context.progress().advance(1);
        outcome.unwrap_or_else(|error| (Err(error), Vec::new()))
    };
    context.progress().start(&format!("checking {}", database.name), database.clips.len() as u64);
    let outcomes: Vec<_> = context.install(|| database.clips.par_iter().map(examine).collect());
    context.progress().finish();
    context.check_cancelled()?;

    let (mut shapes, mut bad, mut findings) = (Vec::new(), Vec::new(), database.findings.clone());
    let mut find = |entry: &Entry, found: Vec<String>| {
        findings
            .extend(found.into_iter().map(|finding| Finding { clip: entry.id.clone(), finding }));
    };
    for (entry, (shape, found)) in database.clips.iter().zip(outcomes) {
        find(entry, found);
        match shape {
            Ok(shape) => shapes.push(shape),
            Err(error) => bad.push(Skipped { clip: entry.id.clone(), reason: error.to_string() }),
        }
    }
    for entry in &database.left_out {
        let found = sequence(entry).map_or_else(|error| vec![error.to_string()], |s| s.findings);
        find(entry, found.iter().map(|text| format!("{text} (not in the label set)")).collect());
    }
    let [frames, width, height] =
        [0, 1, 2].map(|i| Spread::of(shapes.iter().map(|shape| shape[i])));
    Ok(Report {
        kind: database.kind,
        name: database.name,
        root: database.root.display().to_string(),
        sheet: database.sheet.map(|sheet| sheet.display().to_string()),
        cropped: database.cropped,
        frame_rate: database.frame_rate,
        label_set: database.label_set,
        clips: database.clips.len(),
        classes: count_by(&database.clips, |entry| &entry.label),
        subjects: count_by(&database.clips, |entry| &entry.subject),
        left_out: count_by(&database.left_out, |entry| &entry.label),
        frames,
        width,
        height,
        bad,
        findings,
        entries: database.clips,
    })
}

impl Report {
    /// Writes one row a clip, in the order of `extract`. The file is itself a list of clips.
    pub fn write_clip_list(&self, output: &Output) -> Result<()> {
        let header = ["clip", "label", "subject", "path", "onset", "apex", "offset"];
        let mut rows = vec![header.map(String::from)];
        for Entry { id, path, label, subject, cut } in &self.entries {
            let path = std::path::absolute(path).map_err(Error::io(path))?;
            let path = path.to_str().map(String::from).ok_or_else(|| {
                Error::Data("a list can hold only UTF-8 names; rename it".into()).at(path.display())
            })?;
            let [label, subject] = [label, subject].map(|text| text.clone().unwrap_or_default());
            let [onset, apex, offset] = [cut.onset, cut.apex, cut.offset]
                .map(|mark| mark.map_or(String::new(), |mark| mark.to_string()));
            rows.push([id.clone(), label, subject, path, onset, apex, offset]);
        }
        output.write_csv(rows)
    }

    /// An error if `extract` would stop at any clip.
    pub fn verdict(&self) -> Result<()> {
        if self.bad.is_empty() {
            return Ok(());
        }
        Err(Error::Data(format!(
            "{} of the {} clips cannot be read; mend them, or extract with --skip-bad",
            self.bad.len(),
            self.clips
        )))
    }
}

/// A sheet that was named and then passed over would give other labels than were meant.
pub(crate) fn refuse_unused_sheet(databases: &[Database], options: &DatabaseOptions) -> Result<()> {
    match &options.sheet {
        Some(sheet) if databases.iter().all(|database| database.sheet != options.sheet) => {
            let cause = "it is the coding sheet of no input. --sheet is for CASME II and SAMM, \
                         and needs their clips under the columns Subject, Filename, OnsetFrame, \
                         OffsetFrame and Estimated Emotion. A list of your own clips is given in \
                         place of their folder";
            Err(Error::Usage(cause.into()).at(sheet.display()))
        }
        _ => Ok(()),
    }
}

pub(crate) fn count_by(entries: &[Entry], name: impl Fn(&Entry) -> &Option<String>) -> Counts {
    count(entries.iter().filter_map(|entry| name(entry).as_ref()))
}

fn count<'a>(names: impl Iterator<Item = &'a String>) -> Counts {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        *counts.entry(if name.is_empty() { "unlabelled" } else { name }).or_default() += 1;
    }
    let mut counts: Counts = counts.into_iter().map(|(name, n)| (name.to_owned(), n)).collect();
    counts.sort_by(|a, b| natural_order(&a.0, &b.0));
    counts
}

/// Such as `negative 72, positive 32`.
pub fn describe_counts(counts: &Counts) -> String {
    counts.iter().map(|(name, count)| format!("{name} {count}")).collect::<Vec<_>>().join(", ")
}

fn as_map<S: Serializer>(counts: &Counts, serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().map(|(name, count)| (name, count)))
}
