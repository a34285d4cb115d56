//! Features in a table, a sample a row.

use std::io::{self, Write};
use std::path::Path;

use cdmer_core::{Context, Error, FeatureSet, Result};
use ndarray::{Array2, Axis};

use super::annotations::store;
use super::column_names::{column_names, provenance_of_columns};
use super::columns::Columns;
use super::metadata::unit_texts;
use super::rows::{self, next_batch};
use super::{FeatureFile, ReadOptions, plain};
use crate::output::write_csv;
use crate::table::{self, Record, Table, number, place};

pub(super) fn read(path: &Path, options: &ReadOptions, context: &Context) -> Result<FeatureFile> {
    let (separator, mut rows): (_, Box<dyn Iterator<Item = Result<Record>> + Send>) =
        if table::is_workbook(path) {
            let tab = options.vars.first().map(String::as_str).or(options.tab);
            (None, Box::new(Table::read_tab(path, tab, holds_numbers)?.rows.into_iter().map(Ok)))
        } else {
            let (separator, rows) = table::text_rows(path)?;
            (Some(separator), Box::new(rows))
        };
    // Enough rows to outnumber a title, however wide they are.
    let mut head = next_batch(&mut rows, 4, 100)?;
    if head.is_empty() {
        return Err(Error::data("it is empty").at(path.display()));
    }
    let (columns, start) = Columns::find(&head, options.ignore_columns)
        .map_err(|(row, error)| error.at(place(path, head[row].line)))?;
    head.drain(..start);

    let plain =
        separator.map(|separator| plain::read(path, head[0].line, separator, &columns, context));
    let mut samples = match plain.transpose().map_err(|error| error.at(path.display()))?.flatten() {
        Some(samples) => samples,
        None => rows::read(path, head.into_iter().map(Ok).chain(rows), &columns, context)?,
    };
    samples.values.shrink_to_fit();
    let shape = (samples.lines.len(), columns.features.len());
    let features = Array2::from_shape_vec(shape, samples.values).expect("each row is whole");
    let mut set = FeatureSet { features, ..FeatureSet::default() };
    for (texts, &(role, _)) in samples.texts.into_iter().zip(&columns.roles) {
        store(&mut set, role, texts, |row| place(path, samples.lines[row]))?;
    }
    let titles: Vec<String> = columns.features.iter().map(|&c| columns.titles[c].clone()).collect();
    if columns.has_header {
        let order;
        (set.provenance, order) = provenance_of_columns(titles);
        if let Some(order) = order {
            set.features = set.features.select(Axis(1), &order);
        }
    }
    let left_out = |name| format!("column `{name}` holds no numbers, so it is left out");
    let notes = columns.wordy.iter().map(left_out).collect();
    let ignored = columns.ignored;
    Ok(FeatureFile {
        set,
        oriented: true,
        is_finite: true,
        ignored,
        notes,
        ..FeatureFile::default()
    })
}

/// Tells a tab of samples from a cover or a key.
fn holds_numbers(table: &Table) -> bool {
    let is_sample = |row: &&Record| row.cells().filter_map(number).nth(1).is_some();
    2 * table.rows.iter().filter(is_sample).count() >= table.rows.len()
}

pub(super) fn write(set: &FeatureSet, separator: u8, to: &mut impl Write) -> io::Result<()> {
    let units = unit_texts(set);
    let texts = [
        ("clip", &set.clips),
        ("subject", &set.subjects),
        ("label", &set.labels),
        ("units", &units),
    ];
    let texts: Vec<_> = texts.iter().filter_map(|(name, t)| Some((*name, t.as_ref()?))).collect();
    let names = texts.iter().map(|(name, _)| name.to_string());
    let header = names.chain(column_names(&set.provenance, set.width())).collect();
    let rows = set.features.rows().into_iter().enumerate().map(|(row, values)| {
        let texts = texts.iter().map(|(_, texts)| texts[row].clone());
        texts.chain(values.iter().map(|value| format!("{value:?}"))).collect::<Vec<_>>()
    });
    write_csv(to, separator, std::iter::once(header).chain(rows))
}
