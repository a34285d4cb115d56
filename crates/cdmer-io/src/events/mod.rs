//! Spotted events as files: a table, ELAN's annotations or subtitles.

mod elan;
mod subtitles;
mod workbook;

use std::path::{Path, PathBuf};
use std::{fs, io};

use cdmer_core::{Error, Event, EventFlag, EventKind, Result, UnmeasuredReason};
use serde::Serialize;
use serde_json::Value;

pub(crate) use self::elan::read_tiers;
use crate::output::{Output, OutputKind};
use crate::table::has_extension;

/// The fields of an [`EventRow`], and then the recording's path.
const COLUMNS: &str = "video,face,onset,apex,offset,onset_seconds,apex_seconds,offset_seconds,\
                       kind,strength,label,probability,units,flags,face_x,face_y,path";

/// One event, as tables and JSON give it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct EventRow {
    /// The recording's name.
    pub video: String,
    /// The face's number in that recording, from 1.
    pub face: usize,
    /// The first frame's number.
    pub onset: u64,
    /// The number of the frame in which the face has moved most.
    pub apex: u64,
    /// The last frame's number.
    pub offset: u64,
    /// The onset's time since the recording's first frame.
    pub onset_seconds: f64,
    /// The apex's time.
    pub apex_seconds: f64,
    /// The offset's time.
    pub offset_seconds: f64,
    /// Whether it is short or long.
    pub kind: EventKind,
    /// The movement at the apex, in percent of the distance between the eyes.
    pub strength: f64,
    /// What it may mean.
    pub label: Option<String>,
    /// The label's probability.
    pub probability: Option<f64>,
    /// The numbers of the action units that moved.
    pub units: Vec<u8>,
    /// Reasons to doubt it.
    pub flags: Vec<EventFlag>,
    /// The pixels from the frame's left edge to between the eyes, at the onset.
    pub face_x: u32,
    /// The same from the top edge.
    pub face_y: u32,
    /// The video, or the folder of frames.
    #[serde(skip)]
    pub path: PathBuf,
}

/// A stretch that could not be measured, as JSON gives it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct UnmeasuredRow {
    /// The recording's name.
    pub video: String,
    /// The face's number, or `None` if the recording shows no face at all.
    pub face: Option<usize>,
    /// The first frame's number.
    pub onset: u64,
    /// The last frame's number.
    pub offset: u64,
    /// The first frame's time.
    pub onset_seconds: f64,
    /// The last frame's time.
    pub offset_seconds: f64,
    /// Why.
    pub reason: UnmeasuredReason,
}

impl EventRow {
    /// An event of the recording with this name and path, whose face is at `x` and `y`.
    pub fn new(video: &str, path: &Path, event: Event, [x, y]: [f32; 2]) -> Self {
        let Event { face, onset, apex, offset, kind, label, units, flags, .. } = event;
        Self {
            video: video.into(),
            face,
            onset: onset.frame,
            apex: apex.frame,
            offset: offset.frame,
            onset_seconds: thousandths(onset.seconds),
            apex_seconds: thousandths(apex.seconds),
            offset_seconds: thousandths(offset.seconds),
            kind,
            strength: thousandths(event.strength),
            label,
            probability: event.probability.map(thousandths),
            units: units.iter().map(|unit| unit.number).collect(),
            flags,
            face_x: x.round() as u32,
            face_y: y.round() as u32,
            path: path.into(),
        }
    }

    /// Each field by its name. A list is joined into text, as in `4+7`.
    fn fields(&self) -> serde_json::Map<String, Value> {
        let Ok(Value::Object(mut fields)) = serde_json::to_value(self) else {
            unreachable!("a struct of numbers and text is an object")
        };
        for value in fields.values_mut() {
            if let Value::Array(items) = value {
                *value = items.iter().map(text).collect::<Vec<_>>().join("+").into();
            }
        }
        fields
    }
}

/// Rounds to three decimals.
pub fn thousandths(number: f64) -> f64 {
    (number * 1e3).round() / 1e3
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl OutputKind {
    /// What `spot` finds. A spreadsheet or ELAN leaves out cdmer's mark when it saves, so a file
    /// that was reviewed there is never replaced.
    pub const EVENTS: Self = Self {
        name: "list of events",
        extensions: &["csv", "tsv", "xlsx", "eaf", "srt", "vtt", ""],
        recognises: |path| {
            Self::has_header(path, COLUMNS)
                || workbook::is_ours(path)
                || Self::mentions(path, elan::MARK)
                || subtitles::are_ours(path)
        },
    };
}

/// Whether the output's format goes with one video, and so cannot hold other recordings' events.
pub fn is_for_one_video(output: &Output) -> bool {
    has_extension(output.path(), &["eaf", "srt", "vtt"])
}

/// Writes the events in the format of the output's name. `video` is the one that
/// [such a format](is_for_one_video) goes with.
///
/// A table or subtitles do not show whether they have been reviewed. So earlier ones that differ
/// are kept under another name, which is returned.
pub fn write(
    output: &Output,
    video: &Path,
    events: &[EventRow],
    unmeasured: &[UnmeasuredRow],
) -> Result<Option<PathBuf>> {
    let path = output.path();
    let may_be_reviewed = output.replaces_a_file() && !has_extension(path, &["eaf", "xlsx"]);
    let copy = may_be_reviewed.then(|| copy_aside(path)).transpose().map_err(Error::io(path))?;
    let written = replace(output, video, events, unmeasured);
    let is_same = |copy: &PathBuf| fs::read(copy).is_ok_and(|old| fs::read(path).ok() == Some(old));
    let copy = match copy {
        Some(copy) if is_same(&copy) => fs::remove_file(&copy).err().map(|_| copy),
        copy => copy,
    };
    written.map(|()| copy)
}

/// Copies `events.csv` to the first of `events.earlier-1.csv`, `events.earlier-2.csv`, … that is free.
fn copy_aside(path: &Path) -> io::Result<PathBuf> {
    let named = |number: u64| {
        let name = path.with_extension(format!("earlier-{number}"));
        name.with_added_extension(path.extension().unwrap_or_default())
    };
    let copy = (1..).map(named).find(|it| it.symlink_metadata().is_err()).expect("there is no end");
    fs::copy(path, &copy).map(|_| copy)
}

fn replace(
    output: &Output,
    video: &Path,
    events: &[EventRow],
    unmeasured: &[UnmeasuredRow],
) -> Result<()> {
    let has = |extension| has_extension(output.path(), &[extension]);
    if has("eaf") {
        let paths = [absolute(video)?, seen_from(output, video)?];
        return output.write(|file| elan::write(file, paths, events, unmeasured));
    }
    if has("srt") || has("vtt") {
        return output.write(|file| subtitles::write(file, has("vtt"), events));
    }
    let mut rows = vec![COLUMNS.split(',').map(Value::from).collect::<Vec<_>>()];
    for event in events {
        let path = seen_from(output, &event.path)?;
        rows.push(event.fields().into_values().chain([path.into()]).collect());
    }
    if has("xlsx") {
        return output.write(|file| workbook::write(file, &rows));
    }
    output.write_csv(rows.iter().map(|row| row.iter().map(text)))
}

/// A path as a list in the output's folder must give it. It is relative if it lies below that
/// folder, so that the two can be moved together.
fn seen_from(output: &Output, path: &Path) -> Result<String> {
    let [list, path] = [absolute(output.path())?, absolute(path)?];
    let below = Path::new(&list).parent().and_then(|top| Path::new(&path).strip_prefix(top).ok());
    Ok(match below.and_then(Path::to_str) {
        Some("") => ".".into(),
        Some(below) => below.into(),
        None => path,
    })
}

/// A path as a list of clips holds it.
pub fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(Error::io(path))?.into_os_string();
    let refuse = |_| Error::data("a list can hold only UTF-8 names; rename it").at(path.display());
    whole.into_string().map_err(refuse)
}

/// Text as XML or WebVTT holds it. XML has no way to write control characters.
fn escaped(text: &str) -> String {
    quick_xml::escape::partial_escape(text.replace(char::is_control, " ")).into_owned()
}
