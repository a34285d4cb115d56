use std::ops::Range;
use std::sync::OnceLock;

use super::cell::{clean, column_key};

/// A row with at least one filled cell.
#[derive(Debug, Clone)]
pub struct Row {
    /// The line of the text file or the row of the sheet, from 1.
    pub line: u64,
    text: String,
    /// Where `text` is a line with no quotes. It is split on first use, which may be in parallel.
    separator: Option<u8>,
    cells: OnceLock<Vec<Range<usize>>>,
}

impl Row {
    pub(super) fn of_line(line: u64, text: String, separator: u8) -> Self {
        Self { line, text, separator: Some(separator), cells: OnceLock::new() }
    }

    pub(super) fn of_ranges(line: u64, text: String, cells: Vec<Range<usize>>) -> Self {
        Self { line, text, separator: None, cells: cells.into() }
    }

    pub(super) fn of_cells(line: u64, cells: impl Iterator<Item = String>) -> Self {
        let (mut text, mut ranges) = (String::new(), Vec::new());
        for cell in cells {
            ranges.push(text.len()..text.len() + cell.len());
            text += &cell;
        }
        Self::of_ranges(line, text, ranges)
    }

    fn ranges(&self) -> &[Range<usize>] {
        self.cells.get_or_init(|| {
            let separator = self.separator.expect("other rows come with their cells");
            let ends =
                memchr::memchr_iter(separator, self.text.as_bytes()).chain([self.text.len()]);
            let cells = ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end));
            cells.filter(|cell| separator != b' ' || !cell.is_empty()).collect()
        })
    }

    /// The line and its separator, if it has no quotes.
    pub(crate) fn unsplit(&self) -> Option<(&str, u8)> {
        Some((&self.text, self.separator?))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || self.separator.map(char::from) == Some(c))
    }

    /// A cell's text, trimmed. Cells past the end of the row are empty.
    pub fn cell(&self, column: usize) -> &str {
        self.ranges().get(column).and_then(|cell| self.text.get(cell.clone())).map_or("", clean)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.ranges().len()).map(|column| self.cell(column))
    }

    /// The number of cells up to the last filled one.
    pub fn width(&self) -> usize {
        let last = (0..self.ranges().len()).rfind(|&column| !self.cell(column).is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// The column with the earliest of `names` that this row has, compared by [`column_key`].
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let keys: Vec<String> = self.cells().map(column_key).collect();
        names.iter().map(|name| column_key(name)).find_map(|n| keys.iter().position(|k| *k == n))
    }
}
