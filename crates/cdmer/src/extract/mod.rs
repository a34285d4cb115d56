//! From folders and lists of clips to features.
//!
//! Clips are read in parallel, each on one thread and shrunk frame by frame, so memory follows the
//! number of threads and not the size of the database.

mod options;
mod preview;
mod source;

use std::path::{Path, PathBuf};

use cdmer_core::{Clip, Context, Error, Extraction, FeatureSet, Result, Skipped};
use cdmer_io::database::{Database, is_clip_list, is_video};
pub use cdmer_io::database::{DatabaseOptions, Entry, Folders, LabelSet, databases_in};
use cdmer_io::features;
use cdmer_io::output::Output;
pub use cdmer_vision::{DESCRIPTORS, Extractor, PRESETS, SIZE, Setting, named_layout, tim};
use ndarray::Array2;
pub use options::{ExtractOptions, Face};
use preview::Previews;
use rayon::prelude::*;
pub(crate) use source::{Source, read_frames};

/// Whether the path is a folder, a video or a list of clips, and so no feature file.
pub fn is_clip_input(path: &Path) -> bool {
    path.is_dir() || is_video(path) || is_clip_list(path)
}

/// The sheet, list and videos of an input, which an output must not replace.
pub fn input_files(path: &Path, options: &ExtractOptions) -> Vec<PathBuf> {
    let mut files = vec![path.to_owned()];
    files.extend(options.database.sheet.clone());
    // An input that cannot be read stops the run before anything is written.
    if let Ok(database) = Database::open(path, &options.database) {
        files.extend(database.files().map(Path::to_owned));
    }
    files
}

/// The features of one input.
pub fn extract(path: &Path, options: &ExtractOptions, context: &Context) -> Result<FeatureSet> {
    Ok(extract_together(&[path], options, context)?.remove(0))
}

/// Extracts one input to a feature file, whose path is checked before the work.
pub fn extract_to_file(
    path: &Path,
    out: &Path,
    options: &ExtractOptions,
    context: &Context,
) -> Result<FeatureSet> {
    let output = Output::check(out, [path])?;
    features::check_output(&output)?;
    let extractor = options.extractor()?;
    let sources = Source::open_together(&[path], options, context)?;
    output.check_against(sources[0].database.files())?;
    let set = features_of_each(&sources, &extractor, options, context)?.remove(0);
    features::write(&set, &output)?;
    Ok(set)
}

/// The features of each input, all made alike: if the faces of one need aligning, all are aligned.
pub fn extract_together(
    paths: &[impl AsRef<Path>],
    options: &ExtractOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    let extractor = options.extractor()?;
    features_of_each(&Source::open_together(paths, options, context)?, &extractor, options, context)
}

fn features_of_each(
    sources: &[Source],
    extractor: &Extractor,
    options: &ExtractOptions,
    context: &Context,
) -> Result<Vec<FeatureSet>> {
    let clips = sources.iter().map(|source| source.database.clips.len()).sum();
    context.limits.check_features(clips, extractor.layout().width())?;
    let previews = Previews::for_each(sources, options)?;
    let features = |(source, previews): (&Source, Option<Previews>)| {
        features_of(source, extractor, previews.as_ref(), options, context)
    };
    sources.iter().zip(previews).map(features).collect()
}

/// Each clip of an input as the descriptors get it, read when it is asked for: grey, at the set
/// size, from onset to offset with its gaps filled. `skip_bad` passes over those that cannot be read.
pub fn clips(
    path: &Path,
    options: &ExtractOptions,
    context: &Context,
) -> Result<impl Iterator<Item = Result<(Entry, Clip)>> + Send + Sync + use<>> {
    let size = options.extractor()?.size();
    let source = Source::open_together(&[path], options, context)?.remove(0);
    let (context, skip_bad) = (context.clone(), options.skip_bad);
    Ok((0..source.database.clips.len()).filter_map(move |index| {
        let entry = &source.database.clips[index];
        match source.load(entry, size, &context) {
            Ok((clip, _)) => Some(Ok((entry.clone(), clip))),
            Err(Error::Cancelled) => Some(Err(Error::Cancelled)),
            Err(error) if skip_bad => {
                context.note(format!("left out {}: {error}", entry.id));
                None
            }
            Err(error) => Some(Err(error.at(&entry.id))),
        }
    }))
}

fn features_of(
    source: &Source,
    extractor: &Extractor,
    previews: Option<&Previews>,
    options: &ExtractOptions,
    context: &Context,
) -> Result<FeatureSet> {
    let Database { name, clips, .. } = &source.database;
    let width = extractor.layout().width();
    let mut values = vec![0.0; clips.len() * width];
    // The outer error stops the run; the inner one is that clip's alone.
    let fill = |(row, entry): (&mut [f64], &Entry)| -> Result<Result<bool>> {
        let loaded = source.load(entry, extractor.size(), context);
        context.check_cancelled()?;
        if let Ok((clip, _)) = &loaded {
            row.copy_from_slice(&extractor.describe(clip)?);
            previews.map_or(Ok(()), |previews| previews.draw(entry, clip, extractor))?;
        }
        context.progress().advance(1);
        Ok(loaded.map(|(_, findings)| !findings.is_empty()))
    };
    context.progress().start(&format!("extracting {name}"), clips.len() as u64);
    let outcomes: Result<Vec<_>> = context
        .install(|| values.par_chunks_mut(width).zip(clips).with_max_len(1).map(fill).collect());
    context.progress().finish();

    let (mut kept, mut skipped, mut irregular) = (Vec::new(), Vec::new(), 0);
    for (row, (entry, outcome)) in clips.iter().zip(outcomes?).enumerate() {
        match outcome {
            Ok(has_findings) => {
                values.copy_within(row * width..(row + 1) * width, kept.len() * width);
                kept.push(entry);
                irregular += usize::from(has_findings);
            }
            Err(error) => {
                skipped.push(Skipped { clip: entry.id.clone(), reason: error.to_string() })
            }
        }
    }
    report_bad_clips(&source.database, &skipped, options, context)?;
    if irregular > 0 {
        context.note(format!(
            "{name}: clips that lack frames or a valid apex: {irregular}; `cdmer check` lists them"
        ));
    }

    values.truncate(kept.len() * width);
    let settings = extractor.settings().clone();
    Ok(FeatureSet {
        features: Array2::from_shape_vec((kept.len(), width), values).expect("one row a clip"),
        labels: kept.iter().map(|entry| entry.label.clone()).collect(),
        subjects: kept.iter().map(|entry| entry.subject.clone()).collect(),
        clips: Some(kept.iter().map(|entry| entry.id.clone()).collect()),
        layout: Some(extractor.layout().clone()),
        extraction: Some(Extraction { settings, aligned: source.aligned, skipped }),
    })
}

/// Lists all bad clips at once: in a note under `skip_bad`, and otherwise in an error.
fn report_bad_clips(
    database: &Database,
    bad: &[Skipped],
    options: &ExtractOptions,
    context: &Context,
) -> Result<()> {
    if bad.is_empty() {
        return Ok(());
    }
    let list: String = bad.iter().map(|bad| format!("\n  {}: {}", bad.clip, bad.reason)).collect();
    let share = format!("{} of the {} clips", bad.len(), database.clips.len());
    let message = if bad.len() == database.clips.len() {
        format!("no clip can be read:{list}")
    } else if options.skip_bad {
        context.note(format!("{}: left out {share}, which cannot be read:{list}", database.name));
        return Ok(());
    } else {
        format!("{share} cannot be read. Mend them, or leave them out with --skip-bad:{list}")
    };
    Err(Error::Data(message).at(database.root.display()))
}
