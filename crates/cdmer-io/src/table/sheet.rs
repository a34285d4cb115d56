//! The rows of a workbook.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use calamine::{Reader, SheetType, SheetVisible};
use cdmer_core::{Error, Result};

use super::Row;

/// The visible sheets that have any cells.
pub(super) fn read(path: &Path) -> Result<Vec<Vec<Row>>> {
    let unreadable = |cause: calamine::Error| {
        Error::Data(format!("not a readable workbook ({cause}); save it again as .xlsx or CSV"))
            .at(path.display())
    };
    let bytes = fs::read(path).map_err(Error::io(path))?;
    let mut book =
        calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(unreadable)?;
    let mut sheets = Vec::new();
    for sheet in book.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        let range = book.worksheet_range(&sheet.name).map_err(unreadable)?;
        let first = range.start().map_or(0, |(row, _)| u64::from(row)) + 1;
        let rows = (first..)
            .zip(range.rows())
            .map(|(line, cells)| Row::of_cells(line, cells.iter().map(ToString::to_string)));
        sheets.push(rows.filter(|row| !row.is_blank()).collect::<Vec<_>>());
    }
    sheets.retain(|rows| !rows.is_empty());
    Ok(sheets)
}
