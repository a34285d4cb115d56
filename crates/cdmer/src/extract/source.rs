//! An opened input, and the way from one of its entries to a clip: decode, align, resize.

use std::path::Path;

use cdmer_core::{Clip, Context, Error, Result};
use cdmer_io::database::{Database, Entry, Sequence, is_video};
use cdmer_io::frames::FrameDecoder;
use cdmer_vision::{Resizer, fill_gaps};
use ndarray::{Array3, ArrayView2};

use super::{ExtractOptions, Face};
use crate::check::{count_by, describe_counts, refuse_unused_sheet};

pub(crate) struct Source {
    pub database: Database,
    pub aligned: bool,
}

impl Source {
    /// Opens the inputs of one run, and decides for all of them whether faces are aligned.
    pub fn open_together(
        paths: &[impl AsRef<Path>],
        options: &ExtractOptions,
        context: &Context,
    ) -> Result<Vec<Self>> {
        let open = |path: &Path| Database::open(path, &options.database);
        let databases: Vec<_> =
            paths.iter().map(|path| open(path.as_ref())).collect::<Result<_>>()?;
        refuse_unused_sheet(&databases, &options.database)?;
        if options.database.label_set.is_some() && databases.iter().all(|d| d.label_set.is_none()) {
            context.note("--label-set is for CASME II, SMIC and SAMM; your own labels are kept");
        }
        for database in &databases {
            introduce(database, context)?;
        }
        let uncropped = databases.iter().find(|database| !database.cropped);
        let aligned = match options.face {
            Face::Auto => uncropped.is_some(),
            Face::Align => true,
            Face::None => false,
        };
        if aligned && let Some(database) = uncropped.or(databases.first()) {
            let cause = "its faces need aligning, which this version cannot do. If the frames show \
                         the face alone, give --face none";
            return Err(Error::Data(cause.into()).at(database.root.display()));
        }
        Ok(databases.into_iter().map(|database| Self { database, aligned }).collect())
    }

    /// The clip at `size`, with whatever `check` would say of it.
    pub fn load(
        &self,
        entry: &Entry,
        size: [usize; 2],
        context: &Context,
    ) -> Result<(Clip, Vec<String>)> {
        if is_video(&entry.path) {
            let cause = "this version reads no video; save its frames as images";
            return Err(Error::Data(cause.into()).at(entry.path.display()));
        }
        let sequence = Sequence::of(entry, self.database.frame_rate, &context.limits)?;
        let mut frames = Array3::zeros((sequence.files.len(), size[0], size[1]));
        let levels = frames.as_slice_mut().expect("the layout is standard");
        let area = size[0] * size[1];
        let mut resizer = Resizer::new(size);
        read_frames(&sequence, context, |index, frame| {
            resizer.resize(frame, &mut levels[index * area..][..area])
        })?;
        let clip = Clip { frames: fill_gaps(frames, &sequence.places), apex: sequence.apex };
        Ok((clip, sequence.findings))
    }
}

/// Says what of a database is not read, and refuses one with nothing to read.
fn introduce(database: &Database, context: &Context) -> Result<()> {
    let name = &database.name;
    if let Some(set) = database.label_set.filter(|_| !database.left_out.is_empty()) {
        context.note(format!(
            "{name}: the label set {} keeps {} clips, and leaves out {}",
            set.name(),
            database.clips.len(),
            describe_counts(&count_by(&database.left_out, |entry| &entry.label))
        ));
    }
    if let Some(first) = database.findings.first() {
        let more = match database.findings.len() - 1 {
            0 => String::new(),
            more => format!(" (`cdmer check` lists {more} more)"),
        };
        context.note(format!("{name}: {}: {}{more}", first.clip, first.finding));
    }
    if database.clips.is_empty() {
        return Err(Error::Data("it has no clips to read".into()).at(database.root.display()));
    }
    Ok(())
}

/// Decodes each file in turn, and returns the rows and columns that all frames have.
pub(crate) fn read_frames(
    sequence: &Sequence,
    context: &Context,
    mut each: impl FnMut(usize, ArrayView2<u8>) -> Result<()>,
) -> Result<(usize, usize)> {
    let mut decoder = FrameDecoder::new(context.limits);
    let mut size = None;
    for (index, file) in sequence.files.iter().enumerate() {
        context.check_cancelled()?;
        let frame = decoder.decode(file)?;
        let (rows, columns) = *size.get_or_insert(frame.dim());
        if frame.dim() != (rows, columns) {
            return Err(Error::Data(format!(
                "{} is {} × {}, but the frames before it are {columns} × {rows}; a clip's frames \
                 must have one size",
                file.display(),
                frame.ncols(),
                frame.nrows()
            )));
        }
        each(index, frame)?;
    }
    Ok(size.unwrap_or_default())
}
