//! The fast way through a large feature table: tidy lines, in which each number finds its own end.
//! Splitting cells first, as `csv` does, takes as long again as parsing the numbers.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Mutex;

use cdmer_core::{Context, Error, Result};
use rayon::prelude::*;

use super::columns::Columns;
use super::rows::{Samples, Texts};
use crate::table::{LONGEST_LINE, clean};

/// The bytes that one thread reads and then parses, while they are still in its cache.
const BLOCK: usize = 1 << 18;

/// Why a table is not read to its end.
enum Stop {
    Untidy,
    Failed(Error),
}

/// The samples of one block, whose lines count from 0.
struct ParsedBlock {
    samples: Samples,
    lines: u64,
}

/// Joins the blocks in the file's order, in whatever order they are parsed.
struct Joiner {
    samples: Samples,
    next_block: usize,
    next_line: u64,
    early: BTreeMap<usize, ParsedBlock>,
}

/// The samples from `first_line` on, or `None` if any line is not tidy.
pub(super) fn read(
    path: &Path,
    first_line: u64,
    separator: u8,
    columns: &Columns,
    context: &Context,
) -> Result<Option<Samples>> {
    let Some(mut file) = open_at(path, first_line).filter(|_| columns.blank.is_empty()) else {
        return Ok(None);
    };
    let file_bytes = file.get_ref().metadata().map_or(0, |facts| facts.len());
    let (samples, early) = (Samples::new(columns), BTreeMap::new());
    let joiner = Mutex::new(Joiner { samples, next_block: 0, next_line: first_line, early });
    let take = |(index, block): (usize, Option<Vec<u8>>)| {
        let block = block.ok_or(Stop::Untidy)?;
        let parsed = parse_block(&block, separator, columns).ok_or(Stop::Untidy)?;
        let mut joiner = joiner.lock().expect("no thread panics with it");
        if index == 0 {
            // The other blocks are likely to be as dense, and growing later would copy the values.
            let blocks = file_bytes as f64 / block.len() as f64;
            let expected = 1.1 * blocks * parsed.samples.values.len() as f64;
            _ = joiner.samples.values.try_reserve_exact(expected as usize);
        }
        joiner.add(index, parsed, context).map_err(Stop::Failed)
    };
    let blocks = std::iter::repeat_with(|| next_block(&mut file));
    let blocks = blocks.take_while(|block| !block.as_ref().is_some_and(Vec::is_empty));
    match blocks.enumerate().par_bridge().try_for_each(take) {
        Ok(()) => Ok(Some(joiner.into_inner().expect("no thread panics with it").samples)),
        Err(Stop::Untidy) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl Joiner {
    fn add(&mut self, index: usize, block: ParsedBlock, context: &Context) -> Result<()> {
        self.early.insert(index, block);
        while let Some(ParsedBlock { samples, lines }) = self.early.remove(&self.next_block) {
            self.samples.append(samples, self.next_line, context)?;
            self.next_block += 1;
            self.next_line += lines;
        }
        Ok(())
    }
}

fn open_at(path: &Path, first_line: u64) -> Option<BufReader<File>> {
    // A pipe cannot be read twice.
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let (mut file, mut skipped) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    for _ in 1..first_line {
        read_line(&mut file, &mut skipped)?;
    }
    // A carriage return alone also ends a line, so the count would be off.
    memchr::memchr_iter(b'\r', &skipped)
        .all(|at| skipped.get(at + 1) == Some(&b'\n'))
        .then_some(file)
}

fn read_line(file: &mut impl BufRead, bytes: &mut Vec<u8>) -> Option<()> {
    let length = file.take(LONGEST_LINE as u64).read_until(b'\n', bytes).ok()?;
    (length < LONGEST_LINE).then_some(())
}

/// Whole lines, each with its line feed. It is empty at the file's end.
fn next_block(file: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut block = Vec::with_capacity(2 * BLOCK);
    file.take(BLOCK as u64).read_to_end(&mut block).ok()?;
    read_line(file, &mut block)?;
    if block.last().is_some_and(|&last| last != b'\n') {
        block.push(b'\n');
    }
    Some(block)
}

fn parse_block(block: &[u8], separator: u8, columns: &Columns) -> Option<ParsedBlock> {
    let (mut samples, mut lines, mut start) = (Samples::new(columns), 0, 0);
    let runs: Vec<_> = columns.features.chunk_by(|column, next| column + 1 == *next).collect();
    // Enough for numbers of eight bytes or more.
    samples.values.reserve(block.len() / 8);
    for end in memchr::memchr_iter(b'\n', block) {
        let line = block[start..end].trim_ascii_end();
        if line.iter().any(|&byte| byte != separator) {
            let texts = parse_line(line, separator, columns, &runs, &mut samples.values)?;
            samples.add_texts(texts);
            samples.lines.push(lines);
        }
        (start, lines) = (end + 1, lines + 1);
    }
    Some(ParsedBlock { samples, lines })
}

/// Appends the line's features to `values`. `runs` are the columns of features, with neighbours together.
fn parse_line<'a>(
    line: &'a [u8],
    separator: u8,
    columns: &Columns,
    runs: &[&[usize]],
    values: &mut Vec<f64>,
) -> Option<Texts<'a>> {
    let (mut texts, mut start, mut column) = (Texts::default(), 0, 0);
    let mut runs = runs.iter().peekable();
    while column < columns.titles.len() {
        if let Some(run) = runs.next_if(|run| run[0] == column) {
            let held = values.len();
            values.resize(held + run.len(), 0.0);
            start += parse_numbers(line.get(start..)?, separator, &mut values[held..])?;
            column += run.len();
            continue;
        }
        let rest = without_spaces(line.get(start..)?);
        let length = memchr::memchr(separator, rest).unwrap_or(rest.len());
        let cell = str::from_utf8(&rest[..length]).ok()?;
        let cell = cell.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(cell);
        if cell.contains(['"', '\r', '#']) {
            return None;
        }
        if let Some(role) = columns.roles.iter().position(|&(_, own)| own == column) {
            texts[role] = clean(cell);
        }
        (start, column) = (line.len() - rest.len() + length + 1, column + 1);
    }
    (start >= line.len()).then_some(texts)
}

/// Fills `values` from the first cells, and gives the place of the next. Nearly all the time goes
/// here, and the loop keeps its state in registers only while it stands alone.
#[inline(never)]
fn parse_numbers(cells: &[u8], separator: u8, values: &mut [f64]) -> Option<usize> {
    let (mut rest, mut is_at_end) = (cells, false);
    for value in values {
        rest = without_spaces(rest);
        let length;
        (*value, length) = fast_float2::parse_partial(rest).ok()?;
        match rest[length..] {
            _ if !value.is_finite() => return None,
            [] => (rest, is_at_end) = (&[], true),
            [next, ref after @ ..] if next == separator => rest = after,
            _ => return None,
        }
    }
    Some(cells.len() - rest.len() + usize::from(is_at_end))
}

/// Spaces come in runs where they separate, and may follow any other separator.
fn without_spaces(mut cells: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = cells {
        cells = rest;
    }
    cells
}
