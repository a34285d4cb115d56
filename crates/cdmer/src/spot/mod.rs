//! From uncut recordings to the moments at which a face may have shown an expression.
//!
//! Each recording is streamed, so memory does not grow with its length. [`score_files`] scores the
//! intervals of this or any other program.

mod inputs;
mod intervals;
mod labels;
mod motion_table;
mod options;
mod recording;
mod report;
mod score;

use std::path::Path;

use cdmer_core::{Context, Error, FaceFrame, Remedy, Result, Skipped};
pub use cdmer_io::events::{EventRow, UnmeasuredRow};
use cdmer_io::output::{Output, OutputKind};
use cdmer_io::{events, video};
use rayon::prelude::*;
use serde::Serialize;

use self::inputs::Footage;
pub use self::intervals::{Interval, score_files};
use self::labels::Labeller;
pub use self::options::SpotOptions;
pub use self::recording::RecordingEvents;
use self::recording::{FaceSpotters, Harvest, RecordingSearch};
use self::report::LoopStore;
pub use self::score::{Hits, Recognition, SpottingScore};
use crate::extract::load_finder;
use crate::input::Input;

/// Below this frame rate, a micro-expression has too few frames to be told from noise.
const LEAST_RATE: f64 = 20.0;

/// What [`spot`] found.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
pub struct Spotting {
    /// By recording, and then in order of time.
    pub events: Vec<EventRow>,
    /// The stretches in which events may have been missed, in the same order.
    pub unmeasured: Vec<UnmeasuredRow>,
    /// The recordings that were searched.
    pub videos: Vec<RecordingEvents>,
    /// Those that could not be read, and were left out.
    pub skipped: Vec<Skipped>,
    /// Against the coded expressions, where the recordings are those of an uncut database.
    pub score: Option<SpottingScore>,
}

/// Searches videos, folders of frames, folders or lists of those, and uncut databases. The outputs
/// in `options` are checked first, and written last.
pub fn spot(
    inputs: &[impl AsRef<Path>],
    options: &SpotOptions,
    context: &Context,
) -> Result<Spotting> {
    let settings = options.settings()?;
    let (footage, mut files) = inputs::open(inputs, options, context)?;
    files
        .extend(options.source.iter().flat_map(|path| Input::new(path).files(&Default::default())));
    files.extend(options.model.clone());
    let check =
        |path: &Option<_>, kind| path.as_ref().map(|path| Output::check(path, kind, &files));
    let out = check(&options.out, OutputKind::EVENTS).transpose()?;
    let motion = check(&options.motion, motion_table::MOTION).transpose()?;
    let page = check(&options.report, report::REPORT).transpose()?;
    out.iter().zip(&motion).try_for_each(|(out, motion)| out.check_distinct(motion))?;
    let is_one_video = matches!(&footage[..], [Footage { folder_rate: None, .. }]);
    if let Some(out) = out.as_ref().filter(|out| events::is_for_one_video(out) && !is_one_video) {
        let cause = "this format goes with one video; give just that, or write .csv or .xlsx";
        return Err(Error::usage(cause).at(out.path().display()));
    }
    let finder = load_finder(options.models.as_deref(), context)
        .map_err(|error| error.at("spotting needs the face networks"))?;
    let labeller = &Labeller::new(options, context)?;
    let loops = page.as_ref().map(|_| LoopStore::new()).transpose()?;
    // Videos that are decoded side by side share the threads.
    let threads = context.threads().div_ceil(footage.len());
    let search = RecordingSearch {
        finder: &finder,
        labeller,
        settings,
        motion: motion.as_ref(),
        loops: loops.as_ref(),
        threads,
        context,
    };
    let mut harvests = search_all(&footage, &search, options.skip_bad)?;
    let described = harvests
        .iter_mut()
        .flatten()
        .flat_map(|harvest| harvest.events.iter_mut().zip(std::mem::take(&mut harvest.features)));
    labeller.label(described, context)?;

    let (mut spotting, mut tables, mut seen) = (Spotting::default(), Vec::new(), Vec::new());
    let (mut truth, mut found) = (None::<Vec<Interval>>, Vec::new());
    for (footage, harvest) in footage.iter().zip(harvests) {
        let Harvest { searched, events, unmeasured, motion, sights, .. } = match harvest {
            Ok(harvest) => harvest,
            Err(error) => {
                let reason = context.word(&error);
                context.note(format!("left out {}: {reason}", footage.name));
                spotting.skipped.push(Skipped { clip: footage.name.clone(), reason });
                continue;
            }
        };
        if let Some(coded) = &footage.truth {
            truth.get_or_insert_default().extend_from_slice(coded);
            found.extend(events.iter().map(Interval::from));
        }
        note_limits(&searched, context);
        spotting.videos.push(searched);
        spotting.events.extend(events);
        spotting.unmeasured.extend(unmeasured);
        tables.extend(motion);
        seen.push(sights);
    }
    if spotting.videos.is_empty() {
        return Err(Error::data("no recording can be read"));
    }
    spotting.score = truth.map(|truth| SpottingScore::new(&truth, &found));
    let staged = motion.as_ref().map(|output| motion_table::stage(output, tables)).transpose()?;
    let page = page.as_ref().zip(loops);
    let page =
        page.map(|(page, loops)| report::stage(page, &spotting, seen, &loops)).transpose()?;
    if let Some(out) = &out {
        let kept = events::write(out, &footage[0].path, &spotting.events, &spotting.unmeasured)?;
        if let Some(kept) = kept {
            context.note(format!("the earlier events differ, and are kept as {}", kept.display()));
        }
    }
    staged.into_iter().chain(page).try_for_each(|staged| staged.commit())?;
    Ok(spotting)
}

/// Searches one recording whose faces are aligned already, with the default options.
pub(crate) fn spot_aligned(
    name: &str,
    frames: Vec<FaceFrame>,
    page: Option<&Path>,
    context: &Context,
) -> Result<Spotting> {
    let page =
        page.map(|page| Output::check(page, report::REPORT, [] as [&Path; 0])).transpose()?;
    let loops = page.as_ref().map(|_| LoopStore::new()).transpose()?;
    let options = SpotOptions::default();
    let labeller = Labeller::new(&options, context)?;
    let last = frames.last().ok_or_else(|| Error::data("it has no frames"))?.at;
    let mut faces = FaceSpotters::new(&labeller, options.settings()?, None, loops.as_ref());
    faces.take(frames)?;
    let Harvest { searched, mut events, features, unmeasured, sights, .. } =
        faces.harvest(name, Path::new(name), last.frame, last, None)?;
    labeller.label(events.iter_mut().zip(features), context)?;
    let spotting = Spotting { events, unmeasured, videos: vec![searched], ..Spotting::default() };
    if let Some((page, loops)) = page.zip(loops) {
        report::stage(&page, &spotting, vec![sights], &loops)?.commit()?;
    }
    Ok(spotting)
}

/// A time such as `2:10.04`, which a list of cuts takes too.
pub fn clock(seconds: f64) -> String {
    let hundredths = (seconds * 100.0).round() as u64;
    format!("{}:{:05.2}", hundredths / 6000, (hundredths % 6000) as f64 / 100.0)
}

/// The outer error stops the run. An inner one is that of a recording that is skipped.
fn search_all(
    all: &[Footage],
    search: &RecordingSearch,
    skip_bad: bool,
) -> Result<Vec<Result<Harvest>>> {
    let (context, progress) = (search.context, search.context.progress());
    let is_alone = all.len() == 1;
    let one = |footage: &Footage| {
        let harvest =
            search.run(footage, |seconds| progress.advance(seconds * u64::from(is_alone)));
        progress.advance(u64::from(!is_alone));
        context.check_cancelled()?;
        match harvest {
            Err(error) if is_alone => Err(error.at(&footage.name)),
            Err(error) if !skip_bad => {
                Err(error.at(&footage.name).remedy(Remedy::switch("leave it out with", "skip_bad")))
            }
            harvest => Ok(harvest),
        }
    };
    // One video's bar counts its seconds, which take a second program to learn.
    let start_bar = || match all {
        [only] => {
            let seconds = video::length(&only.path).unwrap_or(0.0);
            progress.start(&format!("spotting in {}", only.name), seconds as u64);
        }
        _ => progress.start("spotting", all.len() as u64),
    };
    let harvests = std::thread::scope(|scope| {
        scope.spawn(start_bar);
        context.install(|| all.par_iter().with_max_len(1).map(one).collect())
    });
    progress.finish();
    harvests
}

fn note_limits(
    RecordingEvents { video, frames, seconds, faces }: &RecordingEvents,
    context: &Context,
) {
    let rate = (frames - 1) as f64 / seconds;
    if *faces == 0 {
        context.note(format!("{video}: no face was found; it must face the camera"));
    } else if rate < LEAST_RATE {
        context
            .note(format!("{video}: at {rate:.0} frames a second, brief expressions are missed"));
    }
}
