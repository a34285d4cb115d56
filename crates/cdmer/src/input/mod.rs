//! Loads the databases of one run, and makes sure that their features can be compared.

mod layout;

use std::path::PathBuf;

use cdmer_core::{Context, Error, FeatureSet, Relabel, Result};
use cdmer_io::features::{FeatureFile, ReadOptions};
use rayon::prelude::*;

/// One database.
#[derive(Debug, Clone, Default)]
pub struct Input {
    pub path: PathBuf,
    /// The variables that hold the features, the labels and the subjects; the first few will do.
    pub vars: Vec<String>,
    /// Labels or subjects that are kept apart from the features.
    pub labels_file: Option<PathBuf>,
}

impl Input {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// The files that no output may replace.
    pub fn files(&self) -> Vec<PathBuf> {
        std::iter::once(&self.path).chain(&self.labels_file).cloned().collect()
    }
}

/// What applies to all the inputs of a run.
#[derive(Debug, Clone, Default)]
pub struct InputOptions {
    /// Columns of a table to leave out, by name, or by number from 1 where it has no header.
    pub ignore_columns: Vec<String>,
    pub relabel: Relabel,
    /// The layout of features from elsewhere, or `none`. Without it, the benchmark's is recognised.
    pub layout: Option<String>,
}

/// The sets have one width, one layout and, where it is known, one way of extraction.
pub fn load_together(
    inputs: &[Input],
    options: &InputOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    context.install(|| load(inputs, None, options, context))
}

/// Like [`load_together`], for features that must have `width` columns, such as a model's.
pub fn load_like(
    inputs: &[Input],
    width: usize,
    options: &InputOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    context.install(|| load(inputs, Some(width), options, context))
}

fn load(
    inputs: &[Input],
    width: Option<usize>,
    options: &InputOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    let stated = layout::Stated::parse(options.layout.as_deref())?;
    let sets = read_files(&inputs.iter().collect::<Vec<_>>(), width, options, context)?;
    let names: Vec<String> = inputs.iter().map(|input| input.path.display().to_string()).collect();
    check_comparable(&sets, &names)?;
    options.relabel.check_against(&sets)?;
    let mut sets: Vec<_> = sets.into_iter().map(|set| options.relabel.apply(set)).collect();
    if let Some(index) = sets.iter().position(FeatureSet::is_empty) {
        return Err(Error::Data("--relabel drops all its samples".into()).at(&names[index]));
    }
    layout::settle(&mut sets, &names, stated, context)?;
    Ok(sets)
}

fn read_files(
    inputs: &[&Input],
    width: Option<usize>,
    options: &InputOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    let open = |input: &&Input| {
        let options = ReadOptions {
            vars: &input.vars,
            ignore_columns: &options.ignore_columns,
            labels_file: input.labels_file.as_deref(),
        };
        FeatureFile::open(&input.path, &options, context)
    };
    let mut files = in_order(inputs.par_iter().map(open))?;
    files.iter().flat_map(|file| &file.notes).for_each(|note| context.note(note));
    let unused = |name: &&String| !files.iter().any(|file| file.ignored.contains(name));
    if let Some(name) = options.ignore_columns.iter().find(unused) {
        return Err(Error::Usage(format!("--ignore-columns names `{name}`, which no input has")));
    }
    if let Some(names) = files.iter().find_map(|file| file.names.clone()) {
        files.iter_mut().for_each(|file| file.order_columns_as(&names));
    }
    let width = width.or_else(|| files.iter().find_map(FeatureFile::width));
    in_order(files.into_par_iter().map(|file| file.into_set(width)))
}

/// Reports the first input's error, whichever thread finished first.
fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

fn check_comparable(sets: &[FeatureSet], names: &[String]) -> Result<()> {
    let named = || sets.iter().zip(names);
    let mut extracted = named().filter_map(|(set, name)| Some((set.extraction.as_ref()?, name)));
    if let Some((first, first_name)) = extracted.next() {
        for (other, name) in extracted {
            first
                .check_same(other)
                .map_err(|error| error.at(format!("{first_name} and {name}")))?;
        }
    }
    match named().find(|(set, _)| set.width() != sets[0].width()) {
        None => Ok(()),
        Some((set, name)) => Err(Error::Data(format!(
            "different widths: {} has {} features a sample, and {name} has {}; make both with the \
             same descriptor and settings",
            names[0],
            sets[0].width(),
            set.width()
        ))),
    }
}
