//! Features in a table, a sample a row.

use std::io::{self, Write};
use std::path::Path;

use cdmer_core::{Context, Error, FeatureSet, Result};
use ndarray::Array2;
use rayon::prelude::*;

use super::FeatureFile;
use super::annotations::store;
use super::columns::Columns;
use crate::output::write_csv;
use crate::table::{self, Row, error_at, number};

/// The cells that are split while the previous ones are parsed.
const BATCH: usize = 1 << 17;
/// Enough rows to outnumber a title, however wide they are.
const FEWEST_ROWS: usize = 4;

/// Also returns each feature's title.
pub(super) fn read(
    path: &Path,
    ignore: &[String],
    context: &Context,
) -> Result<(FeatureFile, Vec<String>)> {
    let mut rows = table::rows(path)?;
    let mut batch = next_batch(&mut rows)?;
    if batch.is_empty() {
        return Err(Error::Data("it is empty".into()).at(path.display()));
    }
    let head = &batch[..batch.len().min(100)];
    let (columns, start) = Columns::find(head, ignore)
        .map_err(|(row, cause)| error_at(path, head[row].line, cause))?;
    batch.drain(..start);

    let width = columns.features.len();
    let (mut values, mut lines, mut marks) = (Vec::new(), Vec::new(), Marks::default());
    let mut texts = vec![Vec::new(); columns.roles.len()];
    while !batch.is_empty() {
        context.check_cancelled()?;
        let held = values.len();
        lines.extend(batch.iter().map(|row| row.line));
        context.limits.check_features(lines.len(), width).map_err(|e| e.at(path.display()))?;
        let parse = || {
            values.resize(lines.len() * width, 0.0);
            for (texts, &(_, column)) in texts.iter_mut().zip(&columns.roles) {
                texts.extend(batch.iter().map(|row| row.cell(column).to_owned()));
            }
            let rows = values[held..].par_chunks_mut(width).zip(&batch);
            rows.map(|(values, row)| parse_row(row, &columns, values)).collect::<Vec<_>>()
        };
        let (next, parsed) = rayon::join(|| next_batch(&mut rows), parse);
        for (row, parsed) in batch.iter().zip(parsed) {
            marks.add(parsed.map_err(|cause| error_at(path, row.line, cause))?);
        }
        batch = next?;
    }
    marks.check().map_err(|(line, cause)| error_at(path, line, cause))?;

    values.shrink_to_fit();
    let features = Array2::from_shape_vec((lines.len(), width), values).expect("each row is whole");
    let mut set = FeatureSet { features, ..FeatureSet::default() };
    for (texts, &(role, _)) in texts.into_iter().zip(&columns.roles) {
        store(&mut set, role, texts, |row| format!("{}, line {}", path.display(), lines[row]))?;
    }
    let titles: Vec<String> = columns.features.iter().map(|&c| columns.titles[c].clone()).collect();
    let names = columns.has_header.then(|| titles.clone());
    let ignored = columns.ignored;
    let left_out = |name| format!("column `{name}` holds no numbers, so it is left out");
    let notes = columns.wordy.iter().map(left_out).collect();
    Ok((
        FeatureFile { set, oriented: true, names, ignored, notes, ..FeatureFile::default() },
        titles,
    ))
}

fn next_batch(rows: &mut impl Iterator<Item = Result<Row>>) -> Result<Vec<Row>> {
    let (mut batch, mut cells) = (Vec::new(), 0);
    while cells < BATCH || batch.len() < FEWEST_ROWS {
        let Some(row) = rows.next().transpose()? else { break };
        cells += row.width();
        batch.push(row);
    }
    Ok(batch)
}

fn parse_row(
    row: &Row,
    columns: &Columns,
    values: &mut [f64],
) -> std::result::Result<Marks, String> {
    let (width, expected) = (row.width(), columns.titles.len());
    if width > expected {
        return Err(format!("it has {width} cells, but the table has {expected} columns"));
    }
    if let Some(column) = columns.blank.iter().find(|&&column| !row.cell(column).is_empty()) {
        return Err(format!("column {} is filled here, but empty in the first sample", column + 1));
    }
    let mut marks = Marks::default();
    for (value, &column) in values.iter_mut().zip(&columns.features) {
        let cell = row.cell(column);
        let parsed = match cell.parse() {
            Ok(parsed) => {
                if marks.point.is_none() && cell.contains('.') {
                    marks.point = Some(row.line);
                }
                Some(parsed)
            }
            Err(_) => {
                marks.note_comma(row.line, cell);
                number(cell)
            }
        };
        *value = parsed.filter(|value: &f64| value.is_finite()).ok_or_else(|| {
            let title = &columns.titles[column];
            let shown: String = cell.chars().take(40).collect();
            match parsed {
                _ if cell.is_empty() => format!("column `{title}` is empty; mend or remove that sample"),
                Some(_) => format!(
                    "column `{title}` is {shown}; features must be finite, so mend or remove that sample"
                ),
                None => format!(
                    "column `{title}` has `{shown}`, which is not a number; mend it, head the column \
                     `label`, `subject` or `clip`, or leave it out with --ignore-columns"
                ),
            }
        })?;
    }
    Ok(marks)
}

/// The first lines with each decimal mark, since the other mark may then group thousands.
#[derive(Default)]
struct Marks {
    point: Option<u64>,
    comma: Option<u64>,
    /// Some comma cannot be grouping thousands.
    comma_is_decimal: bool,
}

impl Marks {
    fn note_comma(&mut self, line: u64, cell: &str) {
        let Some((whole, fraction)) = cell.trim_start_matches('-').split_once(',') else { return };
        self.comma = Some(line);
        self.comma_is_decimal |= fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0');
    }

    fn add(&mut self, later: Self) {
        self.point = self.point.or(later.point);
        self.comma = self.comma.or(later.comma);
        self.comma_is_decimal |= later.comma_is_decimal;
    }

    fn check(&self) -> std::result::Result<(), (u64, String)> {
        let advice = "save the numbers with one decimal mark and no thousands separator";
        match (self.comma, self.point) {
            (Some(comma), Some(point)) => Err((
                comma,
                format!("a number has a comma, and one on line {point} a point; {advice}"),
            )),
            (Some(comma), None) if !self.comma_is_decimal => Err((
                comma,
                format!("a comma, as in 1,234, could mark decimals or thousands; {advice}"),
            )),
            _ => Ok(()),
        }
    }
}

pub(super) fn write(set: &FeatureSet, separator: u8, to: &mut impl Write) -> io::Result<()> {
    let texts = [("clip", &set.clips), ("subject", &set.subjects), ("label", &set.labels)];
    let texts: Vec<_> = texts.iter().filter_map(|(name, t)| Some((*name, t.as_ref()?))).collect();
    let names = texts.iter().map(|(name, _)| name.to_string());
    let header = names.chain((1..=set.width()).map(|column| format!("f{column}"))).collect();
    let rows = set.features.rows().into_iter().enumerate().map(|(row, values)| {
        let texts = texts.iter().map(|(_, texts)| texts[row].clone());
        texts.chain(values.iter().map(|value| format!("{value:?}"))).collect::<Vec<_>>()
    });
    write_csv(to, separator, std::iter::once(header).chain(rows))
}
