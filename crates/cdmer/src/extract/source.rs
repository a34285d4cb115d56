//! An opened input, and the way from its entries to clips: decode, align, resize.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use cdmer_core::{Context, Error, Remedy, Result};
use cdmer_face::FaceFinder;
use cdmer_io::database::{Database, DatabaseOptions, Entry, Sequence, is_video};
use cdmer_io::face_models;
use cdmer_io::video::VideoInfo;
use rayon::prelude::*;

use super::cutting::cut_video;
use super::folder::read_frames;
use super::framer::Framer;
use super::loaded::LoadedClip;
use super::{ExtractOptions, Face};

pub(crate) struct ClipSource {
    pub database: Database,
    /// The indices of the clips that are read together: a folder alone, or all cuts of one video.
    pub groups: Vec<Vec<usize>>,
    /// `None` where faces are not aligned.
    finder: Option<Arc<FaceFinder>>,
}

/// What came of reading a source.
pub(crate) struct Readings<T> {
    /// One a clip, in order.
    pub outcomes: Vec<T>,
    /// One a group; `None` for a folder, and for a video that does not open.
    pub videos: Vec<Option<VideoInfo>>,
}

impl ClipSource {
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
        let to_align = match options.face {
            Face::Auto => databases.iter().find(|database| !database.cropped),
            Face::Align => databases.first(),
            Face::None => None,
        };
        let finder = to_align.map(|database| finder(database, options, context)).transpose()?;
        let source = |database: Database| Self {
            groups: groups(&database.clips),
            database,
            finder: finder.clone(),
        };
        Ok(databases.into_iter().map(source).collect())
    }

    pub fn aligned(&self) -> bool {
        self.finder.is_some()
    }

    /// Reads every clip at `size`, the groups in parallel, and keeps what `each` makes of it and
    /// its index. An error from `each` stops the run.
    pub fn read_all<T: Send>(
        &self,
        stage: &str,
        size: [usize; 2],
        context: &Context,
        each: impl Fn(usize, Result<LoadedClip>) -> Result<T> + Sync,
    ) -> Result<Readings<T>> {
        // Videos that are decoded side by side share the threads.
        let threads = context.threads().div_ceil(self.groups.len().max(1));
        let read = |group: &Vec<usize>| {
            let mut outcomes = Vec::new();
            let video = self.read_group(group, size, threads, context, |index, loaded| {
                context.check_cancelled()?;
                outcomes.push((index, each(index, loaded)?));
                context.progress().advance(1);
                Ok(())
            })?;
            Ok((outcomes, video))
        };
        let Database { name, clips, .. } = &self.database;
        context.progress().start(&format!("{stage} {name}"), clips.len() as u64);
        let read: Result<(Vec<_>, Vec<_>)> =
            context.install(|| self.groups.par_iter().with_max_len(1).map(read).collect());
        context.progress().finish();
        let (outcomes, videos) = read?;
        let mut outcomes: Vec<_> = outcomes.into_iter().flatten().collect();
        outcomes.sort_by_key(|(index, _)| *index);
        Ok(Readings {
            outcomes: outcomes.into_iter().map(|(_, outcome)| outcome).collect(),
            videos,
        })
    }

    /// Hands each of a group's clips to `deliver` with its index, and fails only if that does.
    pub fn read_group(
        &self,
        group: &[usize],
        size: [usize; 2],
        threads: usize,
        context: &Context,
        mut deliver: impl FnMut(usize, Result<LoadedClip>) -> Result<()>,
    ) -> Result<Option<VideoInfo>> {
        let entries: Vec<_> = group.iter().map(|&index| &self.database.clips[index]).collect();
        let framer = |entry: &Entry| Framer::new(self.finder.as_deref(), size, entry.face);
        if is_video_file(entries[0]) {
            return cut_video(&entries, framer, threads, context, |i, loaded| {
                deliver(group[i], loaded)
            });
        }
        deliver(group[0], self.read_folder(entries[0], framer(entries[0]), context)).map(|()| None)
    }

    fn read_folder(
        &self,
        entry: &Entry,
        mut framer: Framer,
        context: &Context,
    ) -> Result<LoadedClip> {
        let rate = entry.frame_rate;
        let sequence = Sequence::of(entry, &entry.limits(context.limits))?;
        framer.reserve(sequence.files.len());
        read_frames(&sequence, rate, context, |at, frame| framer.push(at, frame))?;
        let mut loaded = framer.finish(&sequence.places, sequence.apex)?;
        loaded.diagnostics.frame_rate = rate;
        loaded.diagnostics.findings = sequence.findings;
        Ok(loaded)
    }
}

/// Reads the face networks from the folder, or from where they are otherwise kept.
pub(crate) fn load_finder(models: Option<&Path>, context: &Context) -> Result<FaceFinder> {
    let [detector, mesh] = face_models::load(models, context)?;
    FaceFinder::new(&detector, &mesh)
}

fn finder(
    to_align: &Database,
    options: &ExtractOptions,
    context: &Context,
) -> Result<Arc<FaceFinder>> {
    let explain = |error: Error| match options.face {
        Face::Auto => error
            .at("aligning needs the face networks")
            .at(format!("{} is not known to be cropped", to_align.name))
            .remedy(Remedy::set("if it is cropped, give", "face", "none")),
        _ => error.at("aligning needs the face networks"),
    };
    load_finder(options.models.as_deref(), context).map(Arc::new).map_err(explain)
}

/// A sheet that was named and then passed over would give other labels than were meant.
pub(crate) fn refuse_unused_sheet(databases: &[Database], options: &DatabaseOptions) -> Result<()> {
    match &options.sheet {
        Some(sheet) if databases.iter().all(|database| database.sheet != options.sheet) => {
            let cause = "it is the coding sheet of no input. A public database's sheet needs its \
                         clips under the columns that it came with, such as Subject, Filename, \
                         OnsetFrame, OffsetFrame and Estimated Emotion. A list of your own clips \
                         is given in place of their folder";
            Err(Error::usage(cause).at(sheet.display()))
        }
        _ => Ok(()),
    }
}

/// A folder of frames may be named after the video that they came from.
fn is_video_file(entry: &Entry) -> bool {
    entry.fault.is_none() && is_video(&entry.path) && !entry.path.is_dir()
}

fn groups(clips: &[Entry]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut of_video = HashMap::new();
    for (index, entry) in clips.iter().enumerate() {
        let mut group = groups.len();
        if is_video_file(entry) {
            group = *of_video.entry(&entry.path).or_insert(group);
        }
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(index);
    }
    groups
}
