//! A list of clips: a table with a `path` column, and any of `label`, `subject`, `clip`, `units`,
//! `onset`, `apex`, and `offset` or `duration`. Spotted events add `kind`, `face_x` and `face_y`.

use std::collections::HashMap;
use std::path::Path;

use cdmer_core::{Error, Result, Units, canonical_label, nearest_name};

use super::entry::CutColumns;
use super::listing::{is_video, name_of};
use super::{Cut, Database, Entry, Kind, Mark};
use crate::table::{self, Record, Table, column_key, number, place};

const PATH: &[&str] = &["path", "file path", "clip path", "video path"];
const LABEL: &[&str] = &["label", "labels", "class", "emotion", "estimated emotion", "y"];
const SUBJECT: &[&str] =
    &["subject", "subject id", "subj", "participant", "participant id", "person"];
pub(super) const UNITS: &[&str] = &["units", "action units", "AUs", "AU"];
const DURATION: &[&str] = &["duration", "length"];
/// A table with more columns than this holds features.
const WIDEST: usize = 64;

/// Whether the file is a table with a `path` column, and not one of features.
pub fn is_clip_list(path: &Path) -> bool {
    if table::has_extension(path, &["eaf"]) {
        return true;
    }
    if table::is_workbook(path) {
        return Table::read_tabs(path).is_ok_and(|tabs| tabs.iter().any(is_list));
    }
    let rows = || Some(table::text_rows(path).ok()?.1.map_while(Result::ok));
    table::is_table(path) && path.is_file() && rows().is_some_and(has_header)
}

fn is_list(table: &Table) -> bool {
    has_header(table.rows.iter().cloned())
}

fn has_header(rows: impl Iterator<Item = Record>) -> bool {
    rows.take(50).take_while(|row| row.width() <= WIDEST).any(|row| row.column(PATH).is_some())
}

pub(super) fn read(path: &Path, tab: Option<&str>) -> Result<Database> {
    let table = Table::read_tab(path, tab, is_list)?;
    let Some((header, rows)) = table.split_at_header(|row| row.column(PATH).is_some()) else {
        let cause = "it has no `path` column, so it is no list of clips. If it is a database's \
                     coding sheet, give that database's folder";
        return Err(Error::data(cause).at(path.display()));
    };
    let mut database = Database::new(Kind::List, name_of(&path.with_extension("")), path);
    let rows: Vec<&Record> = rows.iter().filter(|row| !row.cells().eq(header.cells())).collect();
    if rows.is_empty() {
        return Err(table.error_at(header, "there are no clips below this header"));
    }
    // A column that is empty throughout is as good as absent.
    let [paths, labels, subjects, ids, units] =
        [PATH, LABEL, SUBJECT, &["clip"], UNITS].map(|names| {
            header
                .column(names)
                .filter(|&column| rows.iter().any(|row| !row.cell(column).is_empty()))
        });
    let guessed = guesses_in(header).filter(|_| labels.or(units).is_some());
    if let Some(name) = guessed {
        let finding = format!(
            "its labels and units are guesses, and are not read; once they are reviewed, remove `{name}`"
        );
        database.find(name_of(path), finding);
    }
    let [labels, units] = [labels, units].map(|column| column.filter(|_| guessed.is_none()));
    let [kinds, xs, ys] = ["kind", "face_x", "face_y"].map(|name| header.column(&[name]));
    let cuts = CutColumns::of(header);
    let durations = header.column(DURATION).filter(|_| matches!(cuts.0, [Some(_), _, None]));
    refuse_near_misses(&table, header, &cuts, durations.is_some())?;

    let mut lines = HashMap::new();
    for row in &rows {
        let filled = |column: Option<usize>, name: &str| match column.map(|c| row.cell(c)) {
            Some("") => {
                Err(table.error_at(row, format!("it has no {name}; fill it in, or remove the row")))
            }
            text => Ok(text),
        };
        if row.width() > header.cells().count() {
            return Err(table.error_at(
                row,
                "it has more cells than the header; quote cells that hold the separator",
            ));
        }
        let written =
            filled(paths, "path")?.ok_or_else(|| table.error_at(row, "it has no path"))?;
        let folder = path.parent().unwrap_or(path);
        // A list made on Windows has backslashes.
        let written =
            if folder.join(written).exists() { written.into() } else { written.replace('\\', "/") };
        let clip_path = folder.join(&written);
        let in_video = is_video(&clip_path) && !clip_path.is_dir();
        let cut = read_cut(header, row, &cuts, durations, in_video);
        let cut = cut.map_err(|cause| table.error_at(row, cause))?;
        let units = units.map(|column| row.cell(column).parse::<Units>()).transpose();
        let units = units.map_err(|error| error.at(place(path, row.line)))?;
        let ends = [cut.onset, cut.offset].map(|end| end.map_or(String::new(), |m| m.to_string()));
        let name = written.trim_start_matches("./").trim_end_matches('/');
        let stretch = match ends.concat().as_str() {
            "" => name.to_owned(),
            _ => format!("{name}@{}", ends.join("-")),
        };
        let face = read_face(row, xs.zip(ys)).map_err(|cause| table.error_at(row, cause))?;
        let stretch = face.map_or(stretch.clone(), |[x, y]| format!("{stretch}@x{x}y{y}"));
        let own = header.cells().enumerate().filter(|(_, name)| !name.is_empty());
        let id = filled(ids, "clip")?.map_or(stretch.clone(), String::from);
        let subject = filled(subjects, "subject")?;
        let id = match subject {
            Some(subject) if ids.is_some() && !id.contains('/') => format!("{subject}/{id}"),
            _ => id,
        };
        for key in [("clip", id.clone()), ("path", stretch)] {
            if let Some(line) = lines.insert(key.clone(), row.line) {
                return Err(
                    table.error_at(row, format!("{} is also on line {line}; remove one", key.1))
                );
            }
        }
        database.clips.push(Entry {
            id,
            path: clip_path,
            label: labels.map(|column| canonical_label(row.cell(column))),
            subject: subject.map(String::from),
            units,
            cut,
            face,
            is_macro: kinds.is_some_and(|column| row.cell(column).eq_ignore_ascii_case("macro")),
            cells: own.map(|(column, name)| (name.into(), row.cell(column).into())).collect(),
            ..Entry::default()
        });
    }
    Ok(database)
}

/// The column that shows a list's labels to be predictions, which must not be scored as true.
fn guesses_in(header: &Record) -> Option<&str> {
    let is_ours = header.column(&["clip"]) == Some(0) && header.column(&["skipped"]).is_some();
    let is_score = |name: &str| ["probability_", "score_"].iter().any(|it| name.starts_with(it));
    let is_spotted = header.column(&["strength"]).is_some();
    header.cells().find(|name| {
        let name = &name.to_lowercase();
        (is_spotted && name == "probability") || (is_ours && is_score(name))
    })
}

fn read_face(
    row: &Record,
    columns: Option<(usize, usize)>,
) -> std::result::Result<Option<[f32; 2]>, &'static str> {
    let cells = columns.map(|(x, y)| [row.cell(x), row.cell(y)]).filter(|cells| *cells != ["", ""]);
    let place = |[x, y]: [&str; 2]| Some([number(x)? as f32, number(y)? as f32]);
    cells.map(|cells| place(cells).ok_or("face_x and face_y must both be pixels")).transpose()
}

/// In a video, a number could be a frame or a time, so one that looks like a time must say which.
fn read_cut(
    header: &Record,
    row: &Record,
    cuts: &CutColumns,
    durations: Option<usize>,
    in_video: bool,
) -> std::result::Result<Cut, String> {
    let (mut cut, cells) = (cuts.read(row)?, cuts.cells(row));
    // pandas writes a column with gaps, as the apex often is, with decimals.
    let decisive = if cells[0].is_empty() { &[1, 2][..] } else { &[0, 2] };
    for &index in decisive.iter().filter(|_| in_video) {
        let (name, text) = (CutColumns::NAMES[index], cells[index]);
        let says_frames = cuts.0[index].is_some_and(|at| column_key(header.cell(at)) != name);
        if let Some(whole) = number(text).filter(|_| text.contains(['.', ',']) && !says_frames) {
            return Err(format!(
                "the {name} is `{text}`; write {whole}s for a time, or {whole} for a frame"
            ));
        }
    }
    if let Some(text) = durations.map(|column| row.cell(column)).filter(|text| !text.is_empty()) {
        cut.offset = Some(match (cut.onset, Mark::parse(text)) {
            (Some(Mark::Seconds(onset)), Some(Mark::Seconds(length))) => {
                Mark::Seconds(((onset + length) * 1e6).round() / 1e6)
            }
            (Some(Mark::Frame(onset)), Some(Mark::Frame(length @ 1..))) if !in_video => {
                Mark::Frame(onset + length - 1)
            }
            _ => {
                return Err(format!(
                    "the duration is `{text}`. In a video, write it and the onset as times, such \
                     as 10s and 0.5s, or give an `offset` in its place; in a folder, both count frames"
                ));
            }
        });
    }
    Ok(cut)
}

/// A column such as `onset (ms)` that was passed over would leave the clips uncut, unnoticed.
fn refuse_near_misses(
    table: &Table,
    header: &Record,
    cuts: &CutColumns,
    has_duration: bool,
) -> Result<()> {
    let lengths = ["dur", "len", "frames", "nframes", "numframes", "seconds"];
    let mut synonyms = [
        vec!["start", "begin", "from", "firstframe"],
        vec!["peak"],
        vec!["end", "stop", "finish", "until", "lastframe"],
    ];
    synonyms[2].extend(lengths.iter().filter(|_| cuts.0[0].is_some()));
    let is_read = [cuts.0[0].is_some(), cuts.0[1].is_some(), cuts.0[2].is_some() || has_duration];
    for index in (0..3).filter(|&index| !is_read[index]) {
        let name = CutColumns::NAMES[index];
        let resembles = |cell: &&str| {
            let key = column_key(cell);
            let close = nearest_name(&key, CutColumns::NAMES) == Some(name);
            synonyms[index].iter().any(|synonym| key.starts_with(synonym))
                || (name == "offset" && ["to", "out", "off"].contains(&key.as_str()))
                || close && (key.starts_with(name) || key.len().abs_diff(name.len()) <= 1)
        };
        if let Some(cell) = header.cells().find(resembles) {
            let cause = format!(
                "the column `{cell}` is not read. If it gives the {name}, call it `{name}`{}, and \
                 write frames as 46 and times as 1.5s; if not, give it another name",
                if name == "offset" { " or `duration`" } else { "" }
            );
            return Err(table.error_at(header, cause));
        }
    }
    Ok(())
}
