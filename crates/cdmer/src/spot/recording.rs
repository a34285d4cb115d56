//! Searches one recording: decode, track the faces, and spot in each face's stream.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

use cdmer_core::{
    Context, Error, Event, FaceFrame, Limits, Moment, Result, Unmeasured, UnmeasuredReason,
};
use cdmer_face::{FaceFinder, Following, Tracker};
use cdmer_io::database::{Cut, Entry, Sequence};
use cdmer_io::events::{EventRow, UnmeasuredRow, thousandths};
use cdmer_io::output::Output;
use cdmer_io::video::Video;
use cdmer_vision::spot::{CROP, SpotSettings, Spotted, Spotter};
use ndarray::Array2;
use serde::Serialize;

use super::inputs::Footage;
use super::labels::{EventFeatures, Labeller};
use super::motion_table::MotionTable;
use super::report::{EventLoop, LoopStore, Sights};
use crate::extract::read_frames;

/// A face's place is kept for this many seconds, by when its events have been reported.
const REMEMBERED: f64 = 120.0;

/// One recording that was searched.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RecordingEvents {
    /// Its name.
    pub video: String,
    /// The frames that it has.
    pub frames: u64,
    /// From its first frame to its last.
    pub seconds: f64,
    /// The faces that were followed in it.
    pub faces: usize,
}

/// What came of one recording.
pub(super) struct Harvest {
    pub searched: RecordingEvents,
    pub events: Vec<EventRow>,
    /// For each event, what it can be labelled from.
    pub features: Vec<Option<EventFeatures>>,
    pub unmeasured: Vec<UnmeasuredRow>,
    pub motion: Option<MotionTable>,
    /// Empty unless a report is wanted.
    pub sights: Sights,
}

/// What all of a run's recordings are searched with.
pub(super) struct RecordingSearch<'a> {
    pub finder: &'a FaceFinder,
    pub labeller: &'a Labeller,
    pub settings: SpotSettings,
    /// Where the table of motion goes, if one is wanted.
    pub motion: Option<&'a Output>,
    /// Where the events' loops go, if a report is wanted.
    pub loops: Option<&'a LoopStore>,
    /// For each video's decoder.
    pub threads: usize,
    pub context: &'a Context,
}

impl RecordingSearch<'_> {
    /// Calls `each_second` as the recording's seconds pass.
    pub fn run(&self, footage: &Footage, each_second: impl Fn(u64)) -> Result<Harvest> {
        let mut tracker = Tracker::new(self.finder, CROP, Following::Everyone);
        let motion = self.motion.map(|out| MotionTable::new(&footage.name, out)).transpose()?;
        let mut faces = FaceSpotters::new(self.labeller, self.settings, motion, self.loops);
        let (mut ends, mut before_any, mut frames) = (None::<[Moment; 2]>, None, 0);
        self.read(footage, |mut at, picture| {
            let [first, last] = ends.unwrap_or([at; 2]);
            // A frame with no time, or too early a one, is taken to come with the one before.
            at.seconds = at.seconds.max(last.seconds).max(0.0);
            each_second(at.seconds as u64 - last.seconds as u64);
            (ends, frames) = (Some([first, at]), frames + 1);
            faces.take(tracker.push(at, picture))?;
            if faces.each.is_empty() {
                before_any = Some([first, at]);
            }
            Ok(())
        })?;
        faces.take(tracker.finish())?;
        let [_, last] = ends.ok_or_else(|| Error::data("it has no frames"))?;
        faces.harvest(&footage.name, &footage.path, frames, last, before_any)
    }

    fn read(
        &self,
        Footage { path, folder_rate, .. }: &Footage,
        mut take: impl FnMut(Moment, Arc<Array2<u8>>) -> Result<()>,
    ) -> Result<()> {
        if folder_rate.is_some() {
            let entry = Entry { path: path.clone(), frame_rate: *folder_rate, ..Entry::default() };
            let any_length =
                Limits { clip_frames: usize::MAX, clip_seconds: f64::MAX, ..self.context.limits };
            let sequence = Sequence::of(&entry, &any_length)?;
            return read_frames(&sequence, *folder_rate, self.context, |at, frame| {
                take(at, Arc::new(frame.as_standard_layout().into_owned()))
            });
        }
        let whole = [Cut::default()];
        Video::open(path, &whole, self.threads, self.context)?.read_ahead(|video| {
            while let Some(frame) = video.next_frame()? {
                take(frame.at, frame.pixels.expect("every frame is in the cut"))?;
            }
            Ok(())
        })
    }
}

/// A spotter for each face, and what they have reported.
pub(super) struct FaceSpotters<'a> {
    labeller: &'a Labeller,
    settings: SpotSettings,
    loops: Option<&'a LoopStore>,
    each: BTreeMap<usize, Followed>,
    events: Vec<KeptEvent>,
    unmeasured: Vec<Unmeasured>,
    sights: Sights,
    motion: Option<MotionTable>,
}

struct KeptEvent {
    event: Event,
    /// Where its face was at the onset.
    place: [f32; 2],
    features: Option<EventFeatures>,
    shown: Option<EventLoop>,
}

struct Followed {
    spotter: Spotter,
    /// Recent times, and where the face was then.
    places: VecDeque<(f64, [f32; 2])>,
}

impl<'a> FaceSpotters<'a> {
    pub fn new(
        labeller: &'a Labeller,
        settings: SpotSettings,
        motion: Option<MotionTable>,
        loops: Option<&'a LoopStore>,
    ) -> Self {
        let (each, events, unmeasured, sights) = Default::default();
        Self { labeller, settings, loops, each, events, unmeasured, sights, motion }
    }

    pub fn take(&mut self, frames: Vec<FaceFrame>) -> Result<()> {
        for frame in frames {
            let new = || Followed { spotter: Spotter::new(self.settings), places: VecDeque::new() };
            let Followed { spotter, places } = self.each.entry(frame.face).or_insert_with(new);
            if let Some(view) = frame.view.as_ref().filter(|view| view.measured) {
                places.pop_front_if(|(seconds, _)| *seconds < frame.at.seconds - REMEMBERED);
                places.push_back((frame.at.seconds, [view.pose.x, view.pose.y]));
            }
            if self.loops.is_some() {
                self.sights.timelines.entry(frame.face).or_default();
            }
            self.motion.iter_mut().for_each(|table| table.expect(&frame));
            let spotted = spotter.push(&frame);
            self.keep(frame.face, spotted)?;
        }
        Ok(())
    }

    /// Ends the search. `before_any` is the stretch before the first face was found.
    pub fn harvest(
        mut self,
        name: &str,
        path: &Path,
        frames: u64,
        last: Moment,
        before_any: Option<[Moment; 2]>,
    ) -> Result<Harvest> {
        self.finish()?;
        let Self { each, mut events, unmeasured, motion, mut sights, .. } = self;
        let row = |face, [from, to]: [Moment; 2], reason| UnmeasuredRow {
            video: name.into(),
            face,
            onset: from.frame,
            offset: to.frame,
            onset_seconds: thousandths(from.seconds),
            offset_seconds: thousandths(to.seconds),
            reason,
        };
        let first_face = each.keys().next().copied();
        let lead_in = before_any.map(|ends| row(first_face, ends, UnmeasuredReason::NoFace));
        let gaps = unmeasured.iter().map(|gap| row(Some(gap.face), [gap.from, gap.to], gap.reason));
        let mut unmeasured: Vec<_> = lead_in.into_iter().chain(gaps).collect();
        unmeasured.sort_by_key(|gap| (gap.onset, gap.face));
        events.sort_by_key(|KeptEvent { event, .. }| (event.onset.frame, event.face));
        let described = |KeptEvent { event, place, features, shown }| {
            sights.loops.extend(shown);
            (EventRow::new(name, path, event, place), features)
        };
        let (events, features) = events.into_iter().map(described).unzip();
        let seconds = thousandths(last.seconds);
        let searched = RecordingEvents { video: name.into(), frames, seconds, faces: each.len() };
        Ok(Harvest { searched, events, features, unmeasured, motion, sights })
    }

    fn finish(&mut self) -> Result<()> {
        let rests = self.each.iter_mut().map(|(&face, followed)| (face, followed.spotter.finish()));
        rests.collect::<Vec<_>>().into_iter().try_for_each(|(face, rest)| self.keep(face, rest))?;
        self.motion.iter_mut().try_for_each(MotionTable::finish)
    }

    fn keep(&mut self, face: usize, spotted: Vec<Spotted>) -> Result<()> {
        for spotted in spotted {
            match spotted {
                Spotted::Event { event, clip } => {
                    let features = self.labeller.describe(&event, &clip)?;
                    let shown = self.loops.map(|loops| loops.add(&clip)).transpose()?;
                    let places = &self.each[&face].places;
                    let after = places.partition_point(|(time, _)| *time <= event.onset.seconds);
                    let place = places[after.saturating_sub(1)].1;
                    self.events.push(KeptEvent { event, place, features, shown });
                }
                Spotted::Unmeasured(gap) => self.unmeasured.push(gap),
                Spotted::Motion { at, regions } => {
                    if let Some(timeline) = self.sights.timelines.get_mut(&face) {
                        timeline.add(at.seconds, regions);
                    }
                    self.motion.iter_mut().try_for_each(|table| table.add(face, at, &regions))?;
                }
            }
        }
        Ok(())
    }
}
