//! Databases with a coding sheet: each row is joined to its folder.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use cdmer_core::{EventKind, Result, Units};

use super::find_sheets::SheetSearch;
use super::listing::{NaturalKey, name_of, natural_key};
use super::sheet::{self, Coding, Sheet, is_emotion};
use super::tree::{Place, Tree};
use super::{Database, DatabaseOptions, Entry, LabelSet, Mark, Recording, TrueInterval};
use crate::table::Table;

const NO_INTERVAL: &str = "it needs an onset, and an offset that is not before it";

/// How a database lays out its folders and its sheet.
pub(super) struct Coded {
    /// The path of a frame, for errors to show.
    pub example: &'static str,
    pub usual_sheet: &'static str,
    /// The sheet's name, in lower case and without punctuation, has one of these.
    pub sheet_words: &'static [&'static str],
    /// A subject's name, from their number.
    pub subject: fn(u64) -> String,
    /// The clips or recordings on disk.
    pub places: fn(&Tree) -> Result<Vec<Place>>,
    /// Those of a file's tabs that are in the form of its sheet.
    pub rows: fn(&[Table]) -> Result<Vec<Sheet>>,
    /// For an uncut database, a recording's id from its subject and its name.
    pub recording_id: Option<fn(&str, &str) -> String>,
    /// If not, its folders can also be read as a user's own.
    pub needs_sheet: bool,
    /// Whether it comes as several folders of clips, which are read together.
    pub has_splits: bool,
}

impl Coded {
    /// The usual case: a folder for each subject, and a sheet with a header and emotions.
    pub const BY_SUBJECT: Self = Self {
        example: "",
        usual_sheet: "",
        sheet_words: &[],
        subject: |number| number.to_string(),
        places: |tree| Ok(tree.by_subject.clone()),
        rows: |tabs| sheet::below_header(tabs, sheet::has_emotions),
        recording_id: None,
        needs_sheet: true,
        has_splits: false,
    };

    /// Fills `database` from the folders in `parts` and their sheets. If none fits, returns why.
    /// `given` is the folder that the user named, which may wrap the database.
    pub fn read(
        &self,
        database: &mut Database,
        parts: &[PathBuf],
        given: &Path,
        options: &DatabaseOptions,
    ) -> Result<Option<String>> {
        let mut on_disk = OnDisk::new();
        for part in parts {
            for place in (self.places)(&Tree::of(part)?)? {
                on_disk.entry((place.subject, natural_key(&place.name))).or_default().push(place);
            }
        }
        let mut search = SheetSearch {
            given,
            root: &database.root,
            parts,
            options,
            words: self.sheet_words,
            rows: self.rows,
            is_on_disk: &|row| on_disk.contains_key(&place_key(row)),
            stranger: None,
        };
        let sheets = search.run().map_err(|error| error.at(&database.name))?;
        if sheets.is_empty() {
            return Ok(Some(self.lack(&database.name, search.stranger, &on_disk)));
        }
        self.join(database, &sheets, &on_disk, options.label_set == Some(LabelSet::Kinds));
        Ok(None)
    }

    /// The recordings that a sheet names, with no frames on disk, and why any rows were not read.
    /// Empty if it is not this database's, or the database is not uncut.
    pub fn recordings_in(&self, tabs: &[Table]) -> (Vec<Recording>, Option<String>) {
        let sheets = self.recording_id.and_then(|_| (self.rows)(tabs).ok()).unwrap_or_default();
        (self.recordings(&sheets, &OnDisk::new(), Path::new("")), unread_intervals(&sheets))
    }

    fn join(&self, database: &mut Database, sheets: &[Sheet], on_disk: &OnDisk, with_macro: bool) {
        let rows =
            || sheets.iter().flat_map(|sheet| sheet.codings.iter().map(move |row| (sheet, row)));
        let has_labels = rows().any(|(_, row)| row.emotion.is_some());
        let has_units = rows().any(|(_, row)| row.units.is_some());
        let mut lines = HashMap::new();
        for (sheet, row) in rows() {
            let subject = (self.subject)(row.subject);
            // A folder sorts before the video of the same name.
            let place = on_disk.get(&place_key(row)).map(|places| &places[0]);
            let name = place.filter(|_| row.clip == row.place).map_or(&row.clip, |it| &it.name);
            let mut id = format!("{subject}/{name}");
            if row.kind == EventKind::Macro {
                // A macro-expression may have the name of a micro-expression.
                id += "-macro";
            }
            let mut fault = row.fault.clone();
            if let Some(line) = lines.insert(row.key(), row.line) {
                id += &format!("-line{}", row.line);
                fault = Some(format!("{name} is also on line {line}; remove one"));
            } else if self.recording_id.is_some() && interval(row).is_none() {
                fault.get_or_insert(NO_INTERVAL.into());
            }
            let fault = fault.map(|cause| format!("{}, line {}: {cause}", sheet.place(), row.line));
            if row.kind == EventKind::Macro && !with_macro {
                fault.into_iter().for_each(|fault| database.find(&id, fault));
                continue;
            }
            if fault.is_none() {
                doubts(row).for_each(|doubt| database.find(&id, doubt));
            }
            let label = has_labels.then(|| row.emotion.clone().unwrap_or_default());
            database.clips.push(Entry {
                id,
                path: place.map_or_else(
                    || database.root.join(&subject).join(&row.place),
                    |it| it.path.clone(),
                ),
                label: if with_macro { Some(row.kind.to_string()) } else { label },
                subject: Some(subject),
                units: has_units.then(|| units(row).unwrap_or_default()),
                cut: row.cut,
                frame_rate: row.frame_rate.or(database.frame_rate),
                fault,
                ..Entry::default()
            });
        }
        let named: HashSet<_> = rows().map(|(_, row)| place_key(row)).collect();
        let rowless =
            on_disk.iter().flat_map(|(key, all)| &all[usize::from(named.contains(key))..]);
        for place in rowless.filter(|_| self.recording_id.is_none()) {
            let id = format!("{}/{}", (self.subject)(place.subject), name_of(&place.path));
            database.find(id, "it is on disk, but has no row in the sheet, and is not read");
        }
        database.recordings = self.recordings(sheets, on_disk, &database.root);
        database.unread_intervals = self.recording_id.and_then(|_| unread_intervals(sheets));
        let mut paths: Vec<PathBuf> = sheets.iter().map(|sheet| sheet.path.clone()).collect();
        paths.dedup();
        (database.other_sheets, database.sheet) = (paths.split_off(1), paths.pop());
    }

    fn recordings(&self, sheets: &[Sheet], on_disk: &OnDisk, root: &Path) -> Vec<Recording> {
        let Some(id) = self.recording_id else { return Vec::new() };
        let recording = |subject: u64, name: &str, path: Option<&Path>| {
            let subject = (self.subject)(subject);
            let path = path.map_or_else(|| root.join(&subject).join(name), Path::to_owned);
            Recording { id: id(&subject, name), path, subject, intervals: Vec::new() }
        };
        let mut recordings: BTreeMap<_, _> = (on_disk.iter())
            .map(|(key, all)| {
                (key.clone(), recording(all[0].subject, &all[0].name, Some(&all[0].path)))
            })
            .collect();
        for row in sheets.iter().flat_map(|sheet| &sheet.codings).filter(|row| row.fault.is_none())
        {
            let found = recordings
                .entry(place_key(row))
                .or_insert_with(|| recording(row.subject, &row.place, None));
            found.intervals.extend(interval(row));
        }
        recordings.into_values().collect()
    }

    /// Says what was looked for in vain.
    fn lack(&self, name: &str, stranger: Option<Sheet>, on_disk: &OnDisk) -> String {
        let looks = format!("it looks like {name}, whose frames lie as in {}, but", self.example);
        let show = |subject: u64, name: &str| format!("`{name}` of subject {subject}");
        match stranger.zip(on_disk.values().flatten().next()) {
            Some((sheet, place)) => format!(
                "{looks} the names in {} match no folder: the sheet has {}, and the folders {}",
                sheet.place(),
                show(sheet.codings[0].subject, &sheet.codings[0].place),
                show(place.subject, &place.name)
            ),
            None => format!(
                "{looks} no coding sheet is in it or beside it. That is a table such as {}",
                self.usual_sheet
            ),
        }
    }
}

/// The places of each subject and name.
type OnDisk = BTreeMap<(u64, NaturalKey), Vec<Place>>;

fn place_key(row: &Coding) -> (u64, NaturalKey) {
    (row.subject, natural_key(&row.place))
}

fn units(row: &Coding) -> Option<Units> {
    row.units.as_ref()?.parse().ok()
}

/// What is odd about a row that can still be read.
fn doubts(row: &Coding) -> impl Iterator<Item = String> {
    let lacks_end = row.cut.onset.is_none() || row.cut.offset.is_none();
    let emotion = row.emotion.as_ref().filter(|emotion| !is_emotion(emotion));
    let unread = row.units.as_ref().filter(|_| units(row).is_none());
    [
        lacks_end.then(|| "its row lacks the onset or the offset, so the folder's is taken".into()),
        emotion.map(|emotion| format!("its emotion, `{emotion}`, is not one of this database's")),
        unread.map(|text| format!("`{text}` names no action unit, so it has none")),
    ]
    .into_iter()
    .flatten()
}

/// Counts the rows that give no true interval, and says why the first does not.
fn unread_intervals(sheets: &[Sheet]) -> Option<String> {
    let rows = sheets.iter().flat_map(|sheet| sheet.codings.iter().map(move |row| (sheet, row)));
    let mut unread = rows.filter(|(_, row)| row.fault.is_some() || interval(row).is_none());
    let (sheet, row) = unread.next()?;
    Some(format!(
        "the score leaves out {} of the sheet's rows, such as {}, line {}: {}",
        1 + unread.count(),
        sheet.place(),
        row.line,
        row.fault.as_deref().unwrap_or(NO_INTERVAL)
    ))
}

fn interval(row: &Coding) -> Option<TrueInterval> {
    let frame = |mark| match mark {
        Some(Mark::Frame(number)) => Some(number),
        _ => None,
    };
    let (onset, offset) = (frame(row.cut.onset)?, frame(row.cut.offset)?);
    let (apex, label) = (frame(row.cut.apex), row.emotion.clone());
    (onset <= offset).then(|| TrueInterval {
        kind: row.kind,
        onset,
        apex,
        offset,
        label,
        units: units(row),
    })
}
