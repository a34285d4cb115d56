//! Tables as people save them: delimited text with any usual separator, and spreadsheets.

mod cell;
mod record;
mod sheet;
mod text;

use std::path::{Path, PathBuf};

use cdmer_core::{Error, Remedy, Result};

pub(crate) use cell::{clean, escape, may_have_thousands};
pub use cell::{column_key, number};
pub use record::Record;
pub(crate) use text::{LONGEST_LINE, text_rows};

/// A whole table in memory, without its empty rows.
#[derive(Debug, Clone)]
pub struct Table {
    /// Its file.
    pub path: PathBuf,
    /// The name of its tab, if the file is a workbook.
    pub tab: Option<String>,
    /// Its rows, from the top.
    pub rows: Vec<Record>,
}

impl Table {
    /// Reads delimited text, or a workbook's one tab of several rows and columns.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let fits = |table: &Self| table.rows.iter().filter(|row| row.width() > 1).count() > 1;
        Self::read_tab(path.as_ref(), None, fits)
    }

    /// Reads delimited text, or a workbook's tab: the one named `tab`, or else the one that `fits`.
    pub fn read_tab(path: &Path, tab: Option<&str>, fits: impl Fn(&Self) -> bool) -> Result<Self> {
        let mut tables = Self::read_tabs(path)?;
        let name = |table: &Self| table.tab.clone().unwrap_or_default();
        let is_named = |table: &Self| tab.is_some_and(|tab| name(table).eq_ignore_ascii_case(tab));
        if tables.iter().any(is_named) {
            tables.retain(is_named);
        } else if tables.len() > 1 && tables.iter().any(&fits) {
            tables.retain(fits);
        }
        if tables.len() <= 1 {
            return tables.pop().ok_or_else(|| Error::data("it is empty").at(path.display()));
        }
        let names: Vec<String> = tables.iter().map(name).collect();
        let error = match tab {
            Some(tab) => Error::unknown("tab", tab, names),
            None => {
                Error::data(format!("any of its tabs could be meant: `{}`", names.join("`, `")))
                    .remedy(Remedy::option("join them in one, or choose with", "tab"))
            }
        };
        Err(error.at(path.display()))
    }

    /// Reads each visible tab of a workbook that has any cells. Delimited text is one tab, and an
    /// ELAN file has one for each tier.
    pub fn read_tabs(path: &Path) -> Result<Vec<Self>> {
        if has_extension(path, &["eaf"]) {
            return crate::events::read_tiers(path);
        }
        if is_workbook(path) {
            return sheet::read(path);
        }
        Ok(vec![Self {
            path: path.to_owned(),
            tab: None,
            rows: text_rows(path)?.1.collect::<Result<_>>()?,
        }])
    }

    /// The first row that `is_header` accepts, and the rows below it. Titles above it are dropped.
    pub fn split_at_header(
        &self,
        is_header: impl Fn(&Record) -> bool,
    ) -> Option<(&Record, &[Record])> {
        self.rows[self.rows.iter().position(is_header)?..].split_first()
    }

    /// An error that names this file and the row's line.
    pub fn error_at(&self, row: &Record, cause: impl std::fmt::Display) -> Error {
        error_at(&self.path, row.line, cause)
    }
}

/// Whether the name is that of delimited text or of a workbook.
pub fn is_table(path: &Path) -> bool {
    is_workbook(path) || has_extension(path, &["csv", "tsv", "txt"])
}

/// Whether the name is that of a file with tabs.
pub(crate) fn is_workbook(path: &Path) -> bool {
    has_extension(path, &["xlsx", "xlsm", "xlsb", "xls", "ods", "eaf"])
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|e| found.eq_ignore_ascii_case(e)))
}

pub(crate) fn error_at(path: &Path, line: u64, cause: impl std::fmt::Display) -> Error {
    Error::data(cause.to_string()).at(place(path, line))
}

pub(crate) fn place(path: &Path, line: u64) -> String {
    format!("{}, line {line}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<(u64, Vec<String>)>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let cells = |row: &Record| row.cells().take(row.width()).map(String::from).collect();
        Ok(Table::read(&file)?.rows.iter().map(|row| (row.line, cells(row))).collect())
    }

    fn last(text: &str) -> (u64, String) {
        let (line, cells) = read(text.as_bytes()).unwrap().pop().unwrap();
        (line, cells.join("/"))
    }

    #[test]
    fn the_separator_is_the_one_that_the_rows_agree_on() {
        assert_eq!(last("1,5;2,5\n3,5;4,5\n").1, "3,5/4,5");
        assert_eq!(last("path,units\na,1;2\nb,4;7\n").1, "b/4;7");
        assert_eq!(last("A title, with a comma\na\tb\n1\t2\n").1, "1/2");
        assert_eq!(last("  1.0   2.0\n  3.0  -4.0\n").1, "3.0/-4.0");
        assert_eq!(last("my clip 1\nmy clip 2\n").1, "my clip 2");
        assert_eq!(last("sep=;\na;b\n").1, "a/b");
    }

    #[test]
    fn a_quote_that_is_never_closed_is_refused() {
        assert_eq!(last("a,b\n\"1,\"\"\",2\"").1, "1,\"/2\"");
        let message = read(b"a,b\n1,\"2\n3,4\n").unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("never closed"), "{message}");
    }

    #[test]
    fn a_header_behind_numpys_comment_mark_is_the_header() {
        for text in ["# a b\n1 2\n", "# a, b\n1 2\n", "#a,b\n1,2\n", "# My set\n# a b\n# of 2\n1,2"]
        {
            let rows = read(text.as_bytes()).unwrap();
            assert!(rows.len() == 2 && rows[0].1 == ["a", "b"], "{text:?}: {rows:?}");
        }
        assert_eq!(read(b"# made on a Monday\n1 2\n").unwrap().len(), 1);
        assert_eq!(read(b"#,path\n1,a\n").unwrap()[0].1, ["#", "path"]);
    }

    #[test]
    fn lines_count_as_in_an_editor() {
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(last(&"a,b\n\n,\n\n1,2\n\n".replace('\n', end)), (5, "1/2".into()));
            assert_eq!(last(&"a,b\n\"x\ny\",1\n1,2".replace('\n', end)), (4, "1/2".into()));
        }
    }

    #[test]
    fn a_byte_order_mark_gives_the_encoding_and_other_bytes_are_refused() {
        let utf16: Vec<u8> = "\u{feff}é\tb\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&utf16).unwrap()[0].1, ["é", "b"]);
        assert_eq!(read("\u{feff}é,b\n".as_bytes()).unwrap()[0].1, ["é", "b"]);
        let message = read(b"a,b\n\xe9,b\n").unwrap_err().to_string();
        assert!(message.contains("line 2") && message.contains("UTF-8"), "{message}");
    }
}
