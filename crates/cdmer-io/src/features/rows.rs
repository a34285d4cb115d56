//! The numbers in one row of a feature table.

use super::columns::Columns;
use crate::table::{Row, clean, number};

#[derive(Default)]
pub(super) struct Parsed<'a> {
    pub marks: Marks,
    /// The cells of [`Columns::roles`].
    pub texts: [&'a str; 3],
}

pub(super) fn parse_row<'a>(
    row: &'a Row,
    columns: &Columns,
    values: &mut [f64],
) -> Result<Parsed<'a>, String> {
    if let Some(parsed) = parse_plain(row, columns, values) {
        return Ok(parsed);
    }
    let text = |role: usize| columns.roles.get(role).map_or("", |&(_, column)| row.cell(column));
    Ok(Parsed { marks: parse_cells(row, columns, values)?, texts: std::array::from_fn(text) })
}

/// Reads a tidy line in one pass, in which each number finds its own end. `None` for any other.
fn parse_plain<'a>(row: &'a Row, columns: &Columns, values: &mut [f64]) -> Option<Parsed<'a>> {
    let (line, separator) = row.unsplit().filter(|_| columns.blank.is_empty())?;
    let mut parsed = Parsed::default();
    let (mut start, mut feature) = (0, 0);
    for column in 0..columns.titles.len() {
        let rest = line.as_bytes().get(start..)?;
        let length = if columns.features.get(feature) == Some(&column) {
            let (value, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
            if !value.is_finite() || rest.get(length).is_some_and(|&next| next != separator) {
                return None;
            }
            if parsed.marks.point.is_none() && rest[..length].contains(&b'.') {
                parsed.marks.point = Some(row.line);
            }
            values[feature] = value;
            feature += 1;
            length
        } else {
            let length = memchr::memchr(separator, rest).unwrap_or(rest.len());
            // Spaces may come in runs.
            if length == 0 && separator == b' ' {
                return None;
            }
            if let Some(role) = columns.roles.iter().position(|&(_, own)| own == column) {
                parsed.texts[role] = clean(line.get(start..start + length)?);
            }
            length
        };
        start += length + 1;
    }
    (start >= line.len()).then_some(parsed)
}

fn parse_cells(row: &Row, columns: &Columns, values: &mut [f64]) -> Result<Marks, String> {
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
pub(super) struct Marks {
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

    pub fn add(&mut self, later: Self) {
        self.point = self.point.or(later.point);
        self.comma = self.comma.or(later.comma);
        self.comma_is_decimal |= later.comma_is_decimal;
    }

    pub fn check(&self) -> Result<(), (u64, String)> {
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
