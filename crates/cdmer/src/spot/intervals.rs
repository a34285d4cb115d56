//! Intervals to score, from any program's table or from a database's coding sheet.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use cdmer_core::{Context, Error, EventKind, Remedy, Result, canonical_label};
use cdmer_io::database::{
    Database, DatabaseOptions, LabelSet, Mark, Recording, is_video, uncut_from_sheet,
};
use cdmer_io::events::EventRow;
use cdmer_io::table::{Record, Table, column_key};

use super::SpottingScore;
use super::options::check_positive;

const VIDEO: &[&str] = &["video", "video id", "video name", "vid", "recording", "path", "file"];
const ONSET: &[&str] = &["onset", "onset frame", "start", "start frame"];
const OFFSET: &[&str] = &["offset", "offset frame", "end", "end frame"];
const KIND: &[&str] = &["kind", "type", "expression type"];
const LABEL: &[&str] = &["label", "emotion", "class"];
/// What a spreadsheet writes for a video in a row of sums.
const SUMS: &[&str] = &["total", "grandtotal", "sum"];
/// The most seconds that a micro-expression lasts.
const MICRO_SECONDS: f64 = 0.5;

/// A true or a found expression. Both of its ends belong to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Interval {
    /// The recording's name.
    pub video: String,
    /// Whether it is short or long.
    pub kind: EventKind,
    /// Its first frame.
    pub onset: u64,
    /// Its last frame, which must not be before the first.
    pub offset: u64,
    /// Its class.
    pub label: Option<String>,
}

impl Interval {
    /// Intervals are compared only within this.
    pub(super) fn group(&self) -> (&str, bool) {
        (&self.video, self.kind == EventKind::Micro)
    }
}

impl From<&EventRow> for Interval {
    fn from(&EventRow { ref video, kind, onset, offset, ref label, .. }: &EventRow) -> Self {
        Self { video: video.clone(), kind, onset, offset, label: label.clone() }
    }
}

/// Emotions become the three usual classes, and those that fit none have no label.
pub(super) fn true_intervals(recording: &Recording) -> Vec<Interval> {
    let class = |label: &Option<String>| LabelSet::usual_class(&canonical_label(label.as_deref()?));
    let intervals = recording.intervals.iter().map(|coded| Interval {
        video: recording.id.clone(),
        kind: coded.kind,
        onset: coded.onset,
        offset: coded.offset.max(coded.onset),
        label: class(&coded.label).map(String::from),
    });
    intervals.collect()
}

/// Scores the table `found` against `truth`: such a table, or an uncut database's folder or coding
/// sheet. `frame_rate` is needed for times, and for a table that does not give the kinds.
pub fn score_files(
    truth: &Path,
    found: &Path,
    frame_rate: Option<f64>,
    context: &Context,
) -> Result<SpottingScore> {
    frame_rate.iter().try_for_each(|&rate| check_positive(rate, "frame_rate"))?;
    let uncut = if truth.is_dir() {
        let database = Database::open(truth, &DatabaseOptions::default())?;
        if database.recordings.is_empty() {
            return Err(Error::data("it is no uncut database; give a table").at(truth.display()));
        }
        Some(database)
    } else {
        uncut_from_sheet(truth)?
    };
    let rate = frame_rate.or(uncut.as_ref().and_then(|it| it.frame_rate));
    let truths = match uncut {
        Some(Database { recordings, unread_intervals, .. }) => {
            unread_intervals.into_iter().for_each(|note| context.note(note));
            recordings.iter().flat_map(true_intervals).collect()
        }
        None => read_table(truth, rate)?,
    };
    let mut intervals = read_table(found, rate)?;
    rename_as(&truths, &mut intervals).map_err(|error| error.at(found.display()))?;
    let classes = |all: &[Interval]| all.iter().filter_map(|it| it.label.clone()).collect();
    let [theirs, ours]: [BTreeSet<String>; 2] = [classes(&truths), classes(&intervals)];
    if !theirs.is_empty() && !ours.is_empty() && theirs.is_disjoint(&ours) {
        context.note("the two files have no label in common, so labels are not scored");
        intervals.iter_mut().for_each(|interval| interval.label = None);
    }
    Ok(SpottingScore::new(&truths, &intervals))
}

/// Gives found intervals the truth's names for their videos, which may lack a folder or extension.
fn rename_as(truths: &[Interval], found: &mut [Interval]) -> Result<()> {
    let names = |all: &[Interval]| all.iter().map(|it| it.video.clone()).collect::<BTreeSet<_>>();
    let (theirs, ours) = (names(truths), names(found));
    // A table with no column of videos is of the one video that the other has.
    let is_unnamed = theirs.contains("") || ours.contains("");
    let key = |name: &str| {
        let file = Path::new(name.rsplit('/').next().unwrap_or(name));
        let stem = if is_video(file) { file.with_extension("") } else { file.to_owned() };
        if is_unnamed { String::new() } else { stem.to_string_lossy().to_lowercase() }
    };
    let mut alike: HashMap<String, [Vec<&String>; 2]> = HashMap::new();
    for (side, [own, other]) in [[&theirs, &ours], [&ours, &theirs]].into_iter().enumerate() {
        own.difference(other).for_each(|name| alike.entry(key(name)).or_default()[side].push(name));
    }
    let mut renamed = HashMap::new();
    for name in ours.difference(&theirs) {
        match &alike[&key(name)] {
            [theirs, ours] if theirs.len() == 1 && ours.len() == 1 => {
                renamed.insert(name, theirs[0]);
            }
            // Names such as `s1/a` and `s2/a` are plainly those of two videos.
            [theirs, _] if theirs.iter().all(|it| it.contains('/') && name.contains('/')) => {}
            _ => {
                return Err(Error::data(format!(
                    "it is unclear which of the truth's videos `{name}` is; give both files a \
                     `video` column, with the same names"
                )));
            }
        }
    }
    if let Some((theirs_first, ours_first)) = theirs.first().zip(ours.first())
        && renamed.is_empty()
        && theirs.is_disjoint(&ours)
    {
        return Err(Error::data(format!(
            "none of its videos, such as `{ours_first}`, is one of the truth's, such as \
             `{theirs_first}`; name them alike"
        )));
    }
    for interval in found {
        if let Some(name) = renamed.get(&interval.video) {
            interval.video.clone_from(name);
        }
    }
    Ok(())
}

fn read_table(path: &Path, rate: Option<f64>) -> Result<Vec<Interval>> {
    let is_header = |row: &Record| row.column(ONSET).is_some() && row.column(OFFSET).is_some();
    let table = Table::read_tab(path, None, |table| table.rows.iter().any(is_header))?;
    let Some((header, rows)) = table.split_at_header(is_header) else {
        let cause = "it lacks the columns video, kind, onset and offset";
        return Err(Error::data(cause).at(path.display()));
    };
    let columns = [VIDEO, KIND, ONSET, OFFSET, LABEL].map(|names| header.column(names));
    let interval = |row: &Record| {
        let [video, kind, onset, offset, label] = columns.map(|at| at.map(|at| row.cell(at)));
        let refuse = |cause: String| table.error_at(row, cause);
        let rate = |need: &str| {
            let remedy = Remedy::option("give the frames a second with", "frame_rate");
            rate.ok_or_else(|| refuse(need.into()).remedy(remedy))
        };
        if video.is_some_and(|name| SUMS.contains(&&*column_key(name)))
            && kind.is_none_or(str::is_empty)
        {
            return Err(refuse("it adds up the other rows, and is no interval; remove it".into()));
        }
        let frame = |text: Option<&str>, name: &str| match text.and_then(Mark::parse) {
            Some(Mark::Frame(frame)) => Ok(frame),
            Some(Mark::Seconds(time)) => Ok((time
                * rate("intervals are scored in frames, and this one is in seconds")?)
            .round()
            .min(1e15) as u64
                + 1),
            None => Err(refuse(format!(
                "the {name} is `{}`; write a frame's number, such as 46, or a time, such as 1.5s",
                text.unwrap_or_default()
            ))),
        };
        let (onset, offset) = (frame(onset, "onset")?, frame(offset, "offset")?);
        if offset < onset {
            return Err(refuse(format!("the offset, {offset}, is before the onset, {onset}")));
        }
        let kind = match kind.filter(|text| !text.is_empty()).map(|text| (text, column_key(text))) {
            Some((_, key)) if key.starts_with("micro") || key == "me" => EventKind::Micro,
            Some((_, key)) if key.starts_with("macro") || key == "mae" => EventKind::Macro,
            Some((text, _)) => {
                return Err(refuse(format!("the kind is `{text}`; write micro or macro")));
            }
            None => {
                let rate = rate("it has no `kind`, micro or macro, so its length must tell")?;
                let is_short = (offset - onset + 1) as f64 <= MICRO_SECONDS * rate;
                if is_short { EventKind::Micro } else { EventKind::Macro }
            }
        };
        if video == Some("") {
            return Err(refuse("it names no video; fill that in, or remove the row".into()));
        }
        let label = label.filter(|label| !label.is_empty()).map(canonical_label);
        // A table made on Windows has backslashes.
        let video = video.unwrap_or_default().replace('\\', "/");
        Ok(Interval { video, kind, onset, offset, label })
    };
    rows.iter().filter(|row| !row.cells().eq(header.cells())).map(interval).collect()
}
