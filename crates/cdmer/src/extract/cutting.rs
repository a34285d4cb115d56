//! Cuts any number of clips out of one video, in one decoding pass.

use std::path::Path;
use std::sync::Arc;

use cdmer_core::{Context, Error, Limits, Moment, Result};
use cdmer_io::database::{Cut, Entry, Mark};
use cdmer_io::video::{self, ReadAhead, Video, VideoInfo};
use cdmer_vision::frame_change;
use ndarray::Array2;

use super::framer::Framer;
use super::loaded::LoadedClip;

/// A frame repeats the last if it changes by at most this share of what the clip's frames usually
/// do. Compression keeps a repeated frame from being an exact copy.
const REPEAT: f64 = 0.1;

/// Hands each entry's outcome to `deliver` as its cut ends, with its index in `entries`. They must
/// share one video. Fails only if `deliver` does.
pub(super) fn cut_video<'a>(
    entries: &[&Entry],
    framer: impl Fn(&Entry) -> Framer<'a>,
    threads: usize,
    context: &Context,
    mut deliver: impl FnMut(usize, Result<LoadedClip>) -> Result<()>,
) -> Result<Option<VideoInfo>> {
    let path = &entries[0].path;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut deliver = |index: usize, outcome: Result<LoadedClip>| {
        // An error is shown after its clip's id, which mostly names the video already.
        let is_named = entries[index].id.contains(&*name);
        deliver(
            index,
            outcome.map_err(|error| if is_named { error } else { error.at(path.display()) }),
        )
    };
    let mut open = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let limits = entry.limits(context.limits);
        match check_cut(entry.cut, &limits) {
            Ok(()) => open.push(Cutting::new(index, entry.cut, limits, framer(entry))),
            Err(error) => deliver(index, Err(error))?,
        }
    }
    let cuts: Vec<Cut> = open.iter().map(|cutting| cutting.cut).collect();
    let (failure, info) = match Video::open(path, &cuts, threads, context) {
        Ok(video) => video.read_ahead(|video| {
            feed(video, path, &mut open, &mut deliver).map(|failure| (failure, video.info()))
        })?,
        Err(error) => (Some(error), None),
    };
    if let Some(failure) = failure {
        open.iter().try_for_each(|cutting| deliver(cutting.index, Err(failure.clone())))?;
    }
    Ok(info)
}

/// Decodes until no clip is open, or else gives the reason why those still open cannot be read.
fn feed(
    video: &mut ReadAhead,
    path: &Path,
    open: &mut Vec<Cutting>,
    mut deliver: impl FnMut(usize, Result<LoadedClip>) -> Result<()>,
) -> Result<Option<Error>> {
    let mut latest = None;
    while !open.is_empty() {
        let frame = match video.next_frame() {
            Ok(frame) => frame,
            Err(error) => return Ok(Some(error)),
        };
        latest = frame.as_ref().map(|frame| frame.at).or(latest);
        let Some(at) = latest else { return Ok(Some(Error::data("it has no frames"))) };
        let rate = video.frame_rate();
        for cutting in open.extract_if(.., |cutting| frame.is_none() || cutting.cut.is_over(at)) {
            deliver(cutting.index, cutting.finish(at, rate))?;
        }
        let Some(pixels) = frame.and_then(|frame| frame.pixels) else { continue };
        let mut failures = Vec::new();
        open.retain_mut(|cutting| {
            let end = |offset| end_in_seconds(offset, rate, path);
            let pushed = cutting.push(at, &pixels, end);
            pushed.map_err(|error| failures.push((cutting.index, error))).is_ok()
        });
        failures.into_iter().try_for_each(|(index, error)| deliver(index, Err(error)))?;
    }
    Ok(None)
}

/// What can be refused before anything is decoded.
fn check_cut(cut: Cut, limits: &Limits) -> Result<()> {
    match (cut.onset, cut.offset) {
        (Some(Mark::Frame(0)), _) => Err(Error::data(
            "the onset is 0, but a video's frames count from 1; add 1 to each frame's number, or \
             write times as 0s",
        )),
        (Some(Mark::Frame(onset)), Some(Mark::Frame(offset))) => limits
            .check_clip_frames(offset.saturating_sub(onset - 1).try_into().unwrap_or(usize::MAX)),
        (Some(Mark::Seconds(onset)), Some(Mark::Seconds(offset))) => {
            limits.check_clip_seconds(((offset - onset) * 1e6).round() / 1e6)
        }
        _ => Ok(()),
    }
}

/// A clip that is not yet whole.
struct Cutting<'a> {
    index: usize,
    cut: Cut,
    limits: Limits,
    framer: Framer<'a>,
    first: Option<Moment>,
    previous: Option<Arc<Array2<u8>>>,
    /// How much each frame after the first differs from the one before.
    changes: Vec<u64>,
    apex: Option<usize>,
}

impl<'a> Cutting<'a> {
    fn new(index: usize, cut: Cut, limits: Limits, framer: Framer<'a>) -> Self {
        Self {
            index,
            cut,
            limits,
            framer,
            first: None,
            previous: None,
            changes: Vec::new(),
            apex: None,
        }
    }

    fn push(
        &mut self,
        at: Moment,
        pixels: &Arc<Array2<u8>>,
        end: impl Fn(Option<Mark>) -> Option<f64>,
    ) -> Result<()> {
        let limits = self.limits;
        if !self.cut.contains(at) {
            return Ok(());
        }
        let first = *self.first.get_or_insert(at);
        let so_far = ((at.seconds - first.seconds) * 1e6).round() / 1e6;
        if so_far > limits.clip_seconds {
            // The end is only a guess, so it goes in the message alone.
            limits.check_clip_seconds(
                so_far.max(end(self.cut.offset).unwrap_or(0.0) - first.seconds),
            )?;
        }
        if let Some(previous) = self.previous.replace(pixels.clone()) {
            self.changes.push(frame_change(previous.view(), pixels.view()));
        }
        limits.check_clip_frames(self.changes.len() + 1)?;
        if self.cut.apex.is_some_and(|apex| apex.is_reached_by(at)) {
            self.apex.get_or_insert(self.changes.len());
        }
        self.framer.push_shared(at, pixels)
    }

    /// `latest` is the last frame that was decoded, in the cut or not.
    fn finish(mut self, latest: Moment, rate: Option<f64>) -> Result<LoadedClip> {
        let is_over = self.cut.is_over(latest);
        let end = format!("the video ends at frame {}, {:.3}s", latest.frame, latest.seconds);
        if self.changes.is_empty() {
            let cause = if is_over { "the onset is not before the offset" } else { &end };
            return Err(Error::data(format!("a clip needs two frames or more, but {cause}")));
        }
        let mut findings = Vec::new();
        // The last frame lasts until the next one would have come.
        let lasting = rate.map_or(0.0, |rate| 1.5 / rate);
        let close = Moment { seconds: latest.seconds + lasting, ..latest };
        if let Some(offset) = self.cut.offset.filter(|offset| !offset.is_reached_by(close)) {
            findings.push(format!("the offset is {offset}, but {end}"));
        }
        let apex = self.apex.filter(|&apex| apex > 0);
        if let Some(mark) = self.cut.apex.filter(|_| apex.is_none()) {
            findings.push(format!("the apex, {mark}, is not within the clip, and is not used"));
        }
        self.changes.sort_unstable();
        let usual = self.changes[self.changes.len() * 7 / 8] as f64;
        let repeated_frames =
            self.changes.partition_point(|&change| change as f64 <= REPEAT * usual);
        let places: Vec<usize> = (0..=self.changes.len()).collect();
        let mut loaded = self.framer.finish(&places, apex)?;
        loaded.diagnostics.frame_rate = rate;
        loaded.diagnostics.findings = findings;
        loaded.diagnostics.repeated_frames = repeated_frames;
        Ok(loaded)
    }
}

/// Where a cut with this offset ends; roughly, if the rate varies.
fn end_in_seconds(offset: Option<Mark>, rate: Option<f64>, path: &Path) -> Option<f64> {
    match offset {
        Some(Mark::Frame(number)) => rate.map(|rate| number as f64 / rate),
        Some(Mark::Seconds(seconds)) => Some(seconds),
        None => video::length(path),
    }
}
