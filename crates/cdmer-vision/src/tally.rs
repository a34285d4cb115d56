//! Counts one plane's codes into the cells of a grid.
//!
//! Each column has a histogram of bytes to itself, so that no count waits for the one before it,
//! and no loop ends at a cell's border.

use std::ops::Range;

use crate::patterns::Bins;

/// Room for a histogram's bins. A power of two spares the bounds checks.
pub(crate) const SLOTS: usize = 64;
/// The columns that one turn of the loop counts.
const GROUP: usize = 8;

pub(crate) type Counts = [u32; SLOTS];

pub(crate) struct Tally<'a> {
    /// The columns of each cell in a row of cells.
    spans: &'a [Range<usize>],
    /// Row by row.
    cells: Vec<Counts>,
    /// Each column's counts over the latest `lines`, which all lie in `cell_row`.
    columns: Vec<[u8; SLOTS]>,
    lines: u8,
    cell_row: usize,
}

impl<'a> Tally<'a> {
    pub fn new(spans: &'a [Range<usize>], cell_rows: usize) -> Self {
        let cells = vec![[0; SLOTS]; cell_rows * spans.len()];
        let columns = vec![[0; SLOTS]; spans.last().map_or(0, |span| span.end)];
        Self { spans, cells, columns, lines: 0, cell_row: 0 }
    }

    /// Counts one code for each column.
    #[inline(always)]
    pub fn add(&mut self, cell_row: usize, codes: &[u8], bins: &Bins) {
        if self.lines == u8::MAX || cell_row != self.cell_row {
            self.flush();
            self.cell_row = cell_row;
        }
        count(codes, &bins.of_code, &mut self.columns);
        self.lines += 1;
    }

    /// Each cell's counts, row by row.
    #[inline(always)]
    pub fn finish(&mut self) -> &[Counts] {
        self.flush();
        &self.cells
    }

    /// Empties the columns into their cells.
    #[inline(always)]
    fn flush(&mut self) {
        let cells = &mut self.cells[self.cell_row * self.spans.len()..];
        for (cell, span) in cells.iter_mut().zip(self.spans) {
            let mut sums = *cell;
            for column in &mut self.columns[span.clone()] {
                sums.iter_mut().zip(&*column).for_each(|(sum, &more)| *sum += u32::from(more));
                *column = [0; SLOTS];
            }
            *cell = sums;
        }
        self.lines = 0;
    }
}

#[inline(never)]
fn count(codes: &[u8], bin_of_code: &[u8; 256], columns: &mut [[u8; SLOTS]]) {
    let count_group = |columns: &mut [[u8; SLOTS]], codes: &[u8]| {
        for (column, &code) in columns.iter_mut().zip(codes) {
            column[usize::from(bin_of_code[usize::from(code)]) % SLOTS] += 1;
        }
    };
    let (groups, rest) = codes.as_chunks::<GROUP>();
    for (columns, codes) in columns.as_chunks_mut::<GROUP>().0.iter_mut().zip(groups) {
        count_group(columns, codes);
    }
    count_group(&mut columns[groups.len() * GROUP..], rest);
}
