//! Feature files: MAT, NumPy and tables, with the label files that may go with them.

mod annotations;
mod choose;
mod column_names;
mod columns;
mod hdf5_2;
mod hdf5_chunks;
mod mat5;
mod mat5_write;
mod mat73;
mod metadata;
mod numbers;
mod numpy;
mod output_kind;
mod plain;
mod rows;
mod tabular;
mod variable;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use cdmer_core::{Context, Error, FeatureSet, Remedy, Result, check_finite};

use self::annotations::Annotations;
pub use self::column_names::{column_names, provenance_of_columns};
pub use self::columns::{Role, is_bookkeeping, role_of};
use self::variable::{Collector, Variable};
use crate::output::Output;
use crate::table::{self, has_extension};

/// What to take from a feature file.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// The variables that hold the features, the labels and the subjects; the first few will do.
    /// For a workbook, its tab.
    pub vars: &'a [String],
    /// Columns of a table to leave out, by name, or by number from 1 where it has no header.
    pub ignore_columns: &'a [String],
    /// Labels or subjects that are kept apart from the features.
    pub labels_file: Option<&'a Path>,
    /// The tab to read, in a workbook that has one of this name.
    pub tab: Option<&'a str>,
}

/// A file that has been read, but whose samples may yet turn out to be its columns.
#[derive(Debug, Default)]
pub struct FeatureFile {
    path: PathBuf,
    /// Its features may be in any memory order.
    set: FeatureSet,
    oriented: bool,
    /// Whether its reader has refused numbers that are not finite.
    is_finite: bool,
    /// Those of `ignore_columns` that it has.
    pub ignored: Vec<String>,
    /// What was assumed while reading, for the user to see.
    pub notes: Vec<String>,
}

/// Whether the name is that of a feature file. A table may also be a list of clips.
pub fn is_feature_file(path: &Path) -> bool {
    has_extension(path, &["mat", "npz", "npy", "h5", "hdf5"]) || table::is_table(path)
}

/// Reads one file by itself. Where nothing says otherwise, its rows are its samples.
pub fn read(path: &Path, options: &ReadOptions, context: &Context) -> Result<FeatureSet> {
    context.install(|| {
        let file = FeatureFile::open(path, options, context)?;
        file.notes.iter().for_each(|note| context.note(note));
        file.into_set(None)
    })
}

/// Gives `set` the labels or subjects in `labels_file`.
pub fn annotate(set: &mut FeatureSet, labels_file: &Path, context: &Context) -> Result<()> {
    let note = Annotations::read(labels_file, None, context)?.join(set)?;
    note.iter().for_each(|note| context.note(note));
    Ok(())
}

impl FeatureFile {
    /// Reads the file, and joins its labels file to it.
    pub fn open(path: &Path, options: &ReadOptions, context: &Context) -> Result<Self> {
        let apart = options
            .labels_file
            .map(|path| Annotations::read(path, options.tab, context))
            .transpose()?;
        let variables = read_variables(path, options.vars, context)?;
        let mut file = match variables {
            Some(variables) => choose::choose(variables, options.vars, apart.as_ref())
                .map_err(|error| error.at(path.display()))?,
            None if options.vars.len() > usize::from(table::is_workbook(path)) => {
                let remedy = Remedy::option("leave columns out with", "ignore_columns");
                let error = Error::usage("a table has no variables to choose").remedy(remedy);
                return Err(error.at(path.display()));
            }
            None => tabular::read(path, options, context)?,
        };
        file.path = path.to_owned();
        file.notes.iter_mut().for_each(|note| *note = format!("{}: {note}", path.display()));
        if let Some(apart) = apart {
            file.notes.extend(apart.join(&mut file.set)?);
        }
        Ok(file)
    }

    /// The number of features, if the file itself shows which way round it is.
    pub fn width(&self) -> Option<usize> {
        self.oriented.then(|| self.set.width())
    }

    /// `width` is that of the features that these go with.
    pub fn into_set(self, width: Option<usize>) -> Result<FeatureSet> {
        let Self { path, mut set, oriented, is_finite, .. } = self;
        let finish = || {
            if !oriented && width == Some(set.len()) {
                choose::refuse_square(&set.features)?;
                set.features.swap_axes(0, 1);
            }
            set.features = numbers::row_major(set.features);
            if !is_finite {
                check_finite(set.features.view())?;
            }
            set.provenance.layout.iter().try_for_each(|layout| layout.check(set.width()))?;
            Ok(set)
        };
        finish().map_err(|error: Error| error.at(path.display()))
    }
}

/// The variables of a MAT or NumPy file, known by its first bytes, or `None` for a table.
fn read_variables(
    path: &Path,
    vars: &[String],
    context: &Context,
) -> Result<Option<Vec<Variable>>> {
    if table::is_table(path) {
        return Ok(None);
    }
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(Error::io(path))?);
    let head = file.fill_buf().map_err(Error::io(path))?;
    let mut found = Collector::new(vars, context);
    let outcome = if head.starts_with(b"\x93NUMPY") {
        numpy::read_npy(String::new(), &mut file, &mut found)
    } else if head.starts_with(b"PK") {
        numpy::read_npz(file, &mut found)
    } else if mat73::recognises(head) {
        mat73::read(path, &mut found)
    } else if mat5::recognises(head) {
        mat5::read(file, &mut found)
    } else {
        let cause = if has_extension(path, &["mat"]) {
            "not a MAT file of version 5 to 7.3; save it again with `save -v7`"
        } else {
            "not a feature file; give a .mat, .npz, .npy, .csv or .tsv file"
        };
        return Err(Error::data(cause).at(path.display()));
    };
    // The readers carry a limit or a cancellation inside an I/O error.
    outcome.map(|()| Some(found.variables)).map_err(|cause| {
        let damaged = |cause: io::Error| {
            Error::data(match cause.kind() {
                io::ErrorKind::OutOfMemory => "there is not enough memory for its arrays".into(),
                _ => format!("the file is cut short or damaged ({cause}); copy or save it again"),
            })
        };
        cause.downcast::<Error>().unwrap_or_else(damaged).at(path.display())
    })
}

/// Writes the format that the name gives.
pub fn write(set: &FeatureSet, output: &Output) -> Result<()> {
    output.write(|file| -> io::Result<()> {
        if has_extension(output.path(), &["npz"]) {
            numpy::write_npz(set, file)
        } else if has_extension(output.path(), &["mat"]) {
            mat5_write::write(set, file)
        } else {
            tabular::write(set, output.separator(), file)
        }
    })
}

#[cfg(test)]
mod tests;
