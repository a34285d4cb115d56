//! The rows of delimited text.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use cdmer_core::{Error, Result};
use csv::{ByteRecord, ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Row, error_at, number};

/// Among equals the earlier wins, since `1,5;2,5` has decimal commas.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const BUFFER: usize = 1 << 16;
const LONGEST_LINE: usize = 1 << 28;

pub(super) fn rows(path: &Path) -> Result<impl Iterator<Item = Result<Row>> + Send + use<>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut text = BufReader::with_capacity(BUFFER, LineFeeds::new(decoded));
    let mut head = read_head(&mut text).map_err(Error::io(path))?;
    if head.contains(&0) {
        return Err(
            Error::Data("not a text file in UTF-8; save it as CSV UTF-8".into()).at(path.display())
        );
    }
    let separator = match head[..] {
        // Excel's own way to state it.
        [b's', b'e', b'p', b'=', stated, b'\n', ..] => {
            head.drain(..5);
            stated
        }
        _ => find_separator(&head),
    };
    // The final line feed lets each record's last line be told from the reader's position.
    let mut reader = reader(separator, Cursor::new(head).chain(text).chain(&b"\n"[..]));
    let path = path.to_owned();
    let mut record = ByteRecord::new();
    let rows = std::iter::from_fn(move || match reader.read_byte_record(&mut record) {
        Ok(false) => None,
        Err(cause) => Some(Err(Error::io(&path)(cause.into()))),
        Ok(true) => {
            let inner_lines = memchr::memchr_iter(b'\n', record.as_slice()).count() as u64;
            let line = reader.position().line().saturating_sub(1 + inner_lines).max(1);
            let cells = match separator {
                b' ' => record.iter().filter(|cell| !cell.is_empty()).collect(),
                _ => record.clone(),
            };
            let cause = "this is not UTF-8 text; save the file as CSV UTF-8";
            let cells = StringRecord::from_byte_record(cells);
            Some(cells.map(|record| Row { line, record }).map_err(|_| error_at(&path, line, cause)))
        }
    });
    Ok(rows.filter(|row| !row.as_ref().is_ok_and(|row| row.width() == 0)))
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(BUFFER);
    builder.from_reader(text)
}

/// Enough whole lines to outnumber a title.
fn read_head(text: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    for line in 0..200 {
        if (line >= 5 && head.len() > BUFFER) || text.read_until(b'\n', &mut head)? == 0 {
            break;
        }
    }
    Ok(head)
}

/// The separator under which most rows have the same number of cells, and more than one.
fn find_separator(head: &[u8]) -> u8 {
    let agreement = |separator: u8| {
        let mut rows_of_width = HashMap::<usize, usize>::new();
        if memchr::memchr(separator, head).is_some() {
            for record in reader(separator, head).byte_records().flatten() {
                *rows_of_width.entry(record.len()).or_default() += 1;
            }
        }
        let single = rows_of_width.remove(&1).unwrap_or(0);
        let split: usize = rows_of_width.values().sum();
        // A lone separator in a list of names is part of a name.
        rows_of_width.into_values().max().filter(|_| split >= single.min(2))
    };
    let scored = SEPARATORS.into_iter().rev().filter_map(|s| Some((agreement(s)?, s)));
    if let Some((_, separator)) = scored.max_by_key(|&(rows, _)| rows) {
        return separator;
    }
    // NumPy and MATLAB put spaces between numbers. In other text a space is part of a name.
    let head = String::from_utf8_lossy(head);
    let words: Vec<&str> =
        head.trim_end().lines().last().unwrap_or("").split_whitespace().collect();
    let numbers = words.iter().filter(|word| number(word).is_some()).count();
    if numbers >= 2 && 2 * numbers > words.len() { b' ' } else { b',' }
}

/// Ends each line with a line feed alone, which is all that `csv` counts, and bounds its length.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
    line_length: usize,
}

impl<R> LineFeeds<R> {
    fn new(text: R) -> Self {
        Self { text, after_return: false, line_length: 0 }
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            let mut kept = read;
            if self.after_return || memchr::memchr(b'\r', &buffer[..read]).is_some() {
                kept = 0;
                for index in 0..read {
                    let byte = buffer[index];
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += usize::from(!(self.after_return && byte == b'\n'));
                    self.after_return = byte == b'\r';
                }
            }
            self.line_length = memchr::memrchr(b'\n', &buffer[..kept])
                .map_or(self.line_length + kept, |end| kept - end);
            if self.line_length > LONGEST_LINE {
                return Err(io::Error::other("a line is over 256 MiB long, so this is no table"));
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
