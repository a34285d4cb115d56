//! The samples of a feature table, from its rows.

use std::path::Path;

use cdmer_core::{Context, Error, Remedy, Result};
use rayon::prelude::*;
use rayon::slice::ChunksMut;

use super::columns::Columns;
use crate::table::{Record, number, place};

/// The bytes that are read while the previous ones are parsed.
const BATCH: usize = 1 << 20;

/// One row's cells of [`Columns::roles`].
pub(super) type Texts<'a> = [&'a str; 4];

pub(super) struct Samples {
    width: usize,
    pub values: Vec<f64>,
    pub lines: Vec<u64>,
    /// For each of [`Columns::roles`], each sample's cell.
    pub texts: Vec<Vec<String>>,
}

impl Samples {
    pub fn new(columns: &Columns) -> Self {
        let texts = vec![Vec::new(); columns.roles.len()];
        Self { width: columns.features.len(), values: Vec::new(), lines: Vec::new(), texts }
    }

    /// Makes room for the samples on these lines, and returns it.
    fn add_rows(&mut self, lines: Vec<u64>, context: &Context) -> Result<ChunksMut<'_, f64>> {
        self.add_lines(lines, context)?;
        let held = self.values.len();
        self.values.resize(self.lines.len() * self.width, 0.0);
        Ok(self.values[held..].par_chunks_mut(self.width))
    }

    /// Adds later samples, whose lines count from `first_line`.
    pub fn append(&mut self, later: Self, first_line: u64, context: &Context) -> Result<()> {
        self.add_lines(later.lines.iter().map(|line| first_line + line).collect(), context)?;
        self.values.extend(later.values);
        self.texts.iter_mut().zip(later.texts).for_each(|(texts, later)| texts.extend(later));
        Ok(())
    }

    fn add_lines(&mut self, lines: Vec<u64>, context: &Context) -> Result<()> {
        context.check_cancelled()?;
        self.lines.extend(lines);
        context.limits.check_features(self.lines.len(), self.width)
    }

    pub fn add_texts(&mut self, row: Texts) {
        self.texts.iter_mut().zip(row).for_each(|(texts, text)| texts.push(text.to_owned()));
    }
}

/// Reads rows of any form, and says what is wrong with them.
pub(super) fn read(
    path: &Path,
    mut rows: impl Iterator<Item = Result<Record>> + Send,
    columns: &Columns,
    context: &Context,
) -> Result<Samples> {
    let (mut samples, mut marks) = (Samples::new(columns), Marks::default());
    let mut batch = next_batch(&mut rows, 1, usize::MAX)?;
    while !batch.is_empty() {
        batch.retain(|row| !is_comment(row));
        let room = samples.add_rows(batch.iter().map(|row| row.line).collect(), context);
        let room = room.map_err(|error| error.at(path.display()))?;
        let parse = |(values, row)| parse_cells(row, columns, values);
        let parse_all = || room.zip(&batch).map(parse).collect::<Vec<_>>();
        let (next, parsed) = rayon::join(|| next_batch(&mut rows, 1, usize::MAX), parse_all);
        for (row, parsed) in batch.iter().zip(parsed) {
            marks.add(parsed.map_err(|error| error.at(place(path, row.line)))?);
            let text = |role| columns.roles.get(role).map_or("", |&(_, column)| row.cell(column));
            samples.add_texts(std::array::from_fn(text));
        }
        batch = next?;
    }
    marks.check().map_err(|(line, cause)| Error::data(cause).at(place(path, line)))?;
    Ok(samples)
}

/// Rows of about [`BATCH`] bytes in all, but from `fewest` to `most` of them.
pub(super) fn next_batch(
    rows: &mut impl Iterator<Item = Result<Record>>,
    fewest: usize,
    most: usize,
) -> Result<Vec<Record>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while (bytes < BATCH || batch.len() < fewest) && batch.len() < most {
        let Some(row) = rows.next().transpose()? else { break };
        bytes += row.bytes();
        batch.push(row);
    }
    Ok(batch)
}

/// NumPy writes a footer as a comment.
fn is_comment(row: &Record) -> bool {
    let first = row.cell(0);
    (first == "#" || first.starts_with("# "))
        && row.cells().filter(|it| number(it).is_some()).count() * 2 <= row.width()
}

fn parse_cells(row: &Record, columns: &Columns, values: &mut [f64]) -> Result<Marks> {
    let (width, expected) = (row.width(), columns.titles.len());
    if width > expected {
        return Err(Error::data(format!(
            "it has {width} cells, but the table has {expected} columns"
        )));
    }
    if let Some(column) = columns.blank.iter().find(|&&column| !row.cell(column).is_empty()) {
        let cause = format!("column {} is filled here, but empty in the first sample", column + 1);
        return Err(Error::data(cause));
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
            let mend = "so mend or remove that sample";
            match parsed {
                _ if cell.is_empty() => Error::data(format!("column `{title}` is empty, {mend}")),
                Some(_) => Error::data(format!(
                    "column `{title}` is {shown}; features must be finite, {mend}"
                )),
                None => {
                    let cause = format!("column `{title}` has `{shown}`, which is not a number");
                    let advice = "mend it, head the column `label`, `subject` or `clip`, or leave it out with";
                    Error::data(cause).remedy(Remedy::set(advice, "ignore_columns", title))
                }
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
