//! The rows of a coding sheet.

use std::path::PathBuf;

use cdmer_core::{EventKind, Result, canonical_label};

use super::entry::CutColumns;
use super::listing::{NaturalKey, natural_key};
use super::tree::subject_number;
use super::{Cut, Mark, list};
use crate::table::{Record, Table, may_have_thousands, number};

const EMOTIONS: &str = "anger contempt disgust fear happiness negative other others positive repression sadness surprise tense";
const EMOTION_COLUMN: &[&str] = &["estimated emotion", "emotion", "label"];

/// A coding sheet, or one tab of it.
pub(super) struct Sheet {
    pub path: PathBuf,
    pub tab: Option<String>,
    pub codings: Vec<Coding>,
}

impl Sheet {
    /// Its file and its tab, for a message.
    pub fn place(&self) -> String {
        let tab = self.tab.as_ref().map(|tab| format!(", tab `{tab}`"));
        format!("{}{}", self.path.display(), tab.unwrap_or_default())
    }
}

/// One row of a coding sheet.
pub(super) struct Coding {
    pub line: u64,
    pub subject: u64,
    /// The name of the folder or video that holds its frames.
    pub place: String,
    /// Its own name, which is `place` unless that is an uncut recording.
    pub clip: String,
    pub kind: EventKind,
    pub cut: Cut,
    /// Each is `None` where the sheet has no such column.
    pub emotion: Option<String>,
    pub units: Option<String>,
    pub frame_rate: Option<f64>,
    /// Why it cannot be read.
    pub fault: Option<String>,
}

impl Coding {
    /// What two rows of one expression have in common.
    pub fn key(&self) -> (u64, NaturalKey, bool) {
        (self.subject, natural_key(&self.clip), self.kind == EventKind::Micro)
    }

    /// A name for a clip that has none of its own, such as `a@355-360`.
    pub fn stretch(&self) -> String {
        let [onset, offset] = [self.cut.onset, self.cut.offset]
            .map(|end| end.map(|it| it.to_string()).unwrap_or_default());
        format!("{}@{onset}-{offset}", self.place)
    }
}

/// Whether the databases use this emotion, or each part of a compound such as `surprise+negative`.
pub(super) fn is_emotion(label: &str) -> bool {
    label.split('+').all(|part| EMOTIONS.split(' ').any(|known| known == part.trim()))
}

pub(super) fn has_emotions(header: &Record) -> bool {
    header.column(EMOTION_COLUMN).is_some()
}

/// The rows of each tab whose header has a subject and a file name, and passes `fits`.
pub(super) fn below_header(tabs: &[Table], fits: fn(&Record) -> bool) -> Result<Vec<Sheet>> {
    let mut sheets = Vec::new();
    for table in tabs {
        let found = table.split_at_header(|row| CodingColumns::of(row).is_some() && fits(row));
        let Some((header, rows)) = found else { continue };
        let Some(columns) = CodingColumns::of(header) else { continue };
        // Notes and totals below the table name no clip, and headers may be repeated.
        let is_clip = |row: &&Record| {
            let is_filled = [Some(columns.name), columns.cut.0[0]]
                .iter()
                .flatten()
                .all(|&column| !row.cell(column).is_empty());
            subject_number(row.cell(columns.subject)).is_some()
                || (is_filled && CodingColumns::of(row).is_none())
        };
        if columns.cut.0[0].is_none() || columns.cut.0[2].is_none() {
            return Err(table.error_at(header, "it lacks the column OnsetFrame or OffsetFrame"));
        }
        sheets.push(columns.read(table, rows.iter().filter(is_clip)));
    }
    Ok(sheets)
}

pub(super) struct CodingColumns {
    pub subject: usize,
    pub name: usize,
    pub cut: CutColumns,
    pub units: Option<usize>,
    pub emotion: Option<usize>,
    /// Micro or macro.
    pub kind: Option<usize>,
    pub frame_rate: Option<usize>,
}

impl CodingColumns {
    /// `None` if the row is no header.
    fn of(row: &Record) -> Option<Self> {
        Some(Self {
            subject: row.column(&["subject", "sub", "sub_ID"])?,
            name: row.column(&["filename", "fold_name"])?,
            cut: CutColumns::of(row),
            units: row.column(list::UNITS),
            emotion: row.column(EMOTION_COLUMN),
            kind: row.column(&["type", "expression type"]),
            frame_rate: row.column(&["fps"]),
        })
    }

    pub fn read<'a>(&self, table: &Table, rows: impl Iterator<Item = &'a Record>) -> Sheet {
        let codings = rows.map(|row| self.read_row(row)).collect();
        Sheet { path: table.path.clone(), tab: table.tab.clone(), codings }
    }

    fn read_row(&self, row: &Record) -> Coding {
        let cell = |column: Option<usize>| column.map(|column| row.cell(column));
        let (subject, name, cells) =
            (row.cell(self.subject), row.cell(self.name), self.cut.cells(row));
        // Some sheets converted their frames from another rate, and write -1 for no apex.
        let frame = |text| {
            let is_frame = |n: &f64| (0.0..1e15).contains(n) && !may_have_thousands(text);
            number(text).filter(is_frame).map(|n| Mark::Frame(n.round() as u64))
        };
        let [onset, apex, offset] = cells.map(frame);
        let is_unreadable = |&index: &usize| {
            !cells[index].is_empty()
                && frame(cells[index]).is_none()
                && (index, cells[index]) != (1, "-1")
        };
        let kind = canonical_label(cell(self.kind).unwrap_or_default());
        let is_macro = kind.starts_with("macro");
        let fault = if subject_number(subject).is_none() {
            Some(format!("the subject is `{subject}`; write its number"))
        } else if name.is_empty() || name.contains(['/', '\\']) {
            Some(format!("`{name}` is not the name of a clip"))
        } else if !(is_macro || kind.starts_with("micro") || kind.is_empty()) {
            Some(format!("the type is `{kind}`; write micro or macro"))
        } else {
            let explain = |index: usize| {
                format!(
                    "the {} is `{}`; write a frame's number",
                    CutColumns::NAMES[index],
                    cells[index]
                )
            };
            (0..3).find(is_unreadable).map(explain)
        };
        Coding {
            line: row.line,
            subject: subject_number(subject).unwrap_or(0),
            place: name.to_owned(),
            clip: name.to_owned(),
            kind: if is_macro { EventKind::Macro } else { EventKind::Micro },
            cut: Cut { onset, apex, offset },
            emotion: cell(self.emotion).map(emotion),
            units: cell(self.units).map(String::from),
            frame_rate: cell(self.frame_rate)
                .and_then(number)
                .filter(|rate| (1.0..1e5).contains(rate)),
            fault,
        }
    }
}

/// One spelling for all the databases.
fn emotion(text: &str) -> String {
    match canonical_label(text.trim_end_matches('.')).as_str() {
        "happy" => "happiness",
        "sad" => "sadness",
        "comtempt" => "contempt",
        other => other,
    }
    .to_owned()
}
