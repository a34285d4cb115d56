//! The recordings that a run's inputs hold.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use cdmer_core::{Context, Error, Remedy, Result};
use cdmer_io::database::{Database, DatabaseOptions, is_video};

use super::SpotOptions;
use super::intervals::{Interval, true_intervals};

/// A video or a folder of frames to search.
pub(super) struct Footage {
    /// An uncut database's id for it, or else its path as it was given.
    pub name: String,
    pub path: PathBuf,
    /// The frames a second of a folder. `None` for a video, whose frames have their own times.
    pub folder_rate: Option<f64>,
    /// The expressions that were coded in it, if it was coded.
    pub truth: Option<Vec<Interval>>,
}

/// Each recording once, and every file that the inputs are made of.
pub(super) fn open(
    inputs: &[impl AsRef<Path>],
    options: &SpotOptions,
    context: &Context,
) -> Result<(Vec<Footage>, Vec<PathBuf>)> {
    let (mut all, mut files, mut paths) = (Vec::new(), Vec::new(), HashSet::new());
    let reading = DatabaseOptions { sheet: options.sheet.clone(), ..DatabaseOptions::default() };
    let databases = inputs.iter().map(|input| Database::open(input.as_ref(), &reading));
    let databases: Vec<_> = databases.collect::<Result<_>>()?;
    crate::extract::refuse_unused_sheet(&databases, &reading)?;
    for database in &databases {
        files.extend(database.files().map(Path::to_owned));
        let before = all.len();
        for (name, path, truth) in recordings(database, context) {
            if paths.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                let folder_rate = folder_rate(path, database.frame_rate.or(options.frame_rate))?;
                all.push(Footage { name, path: path.clone(), folder_rate, truth });
            }
        }
        if all.len() == before && before == 0 {
            return Err(Error::data("it holds no recordings").at(database.root.display()));
        }
    }
    if all.is_empty() {
        return Err(Error::usage("give a recording"));
    }
    if options.frame_rate.is_some() && all.iter().all(|it| it.folder_rate != options.frame_rate) {
        let error = Error::usage("videos and public databases have their own frame rates");
        return Err(error.remedy(Remedy::option("leave out", "frame_rate")));
    }
    Ok((all, files))
}

/// Each one's name, path and coded expressions.
fn recordings<'a>(
    database: &'a Database,
    context: &Context,
) -> Vec<(String, &'a PathBuf, Option<Vec<Interval>>)> {
    let Database { name, recordings, clips, left_out, findings, .. } = database;
    if recordings.is_empty() {
        findings.iter().for_each(|it| context.note(format!("{name}: {}: {}", it.clip, it.finding)));
        let paths = clips.iter().chain(left_out).map(|clip| &clip.path);
        return paths.map(|path| (path.display().to_string(), path, None)).collect();
    }
    database.unread_intervals.iter().for_each(|note| context.note(note.clone()));
    let (present, absent): (Vec<_>, Vec<_>) = recordings.iter().partition(|it| it.path.exists());
    if let Some(first) = absent.first() {
        context.note(format!(
            "{name}: {} of its {} recordings, such as {}, are not on disk; the score leaves them \
             out, and does not compare with published ones",
            absent.len(),
            recordings.len(),
            first.id
        ));
    }
    present.into_iter().map(|it| (it.id.clone(), &it.path, Some(true_intervals(it)))).collect()
}

fn folder_rate(path: &Path, rate: Option<f64>) -> Result<Option<f64>> {
    if is_video(path) && !path.is_dir() {
        return Ok(None);
    }
    let unknown = || {
        let error = Error::usage("a folder of frames does not say how fast they were filmed");
        error.remedy(Remedy::option("give the frames a second with", "frame_rate"))
    };
    rate.map(Some).ok_or_else(|| unknown().at(path.display()))
}
