//! Brings a clip's frames to the descriptors' size as they are decoded, and leaves out those that
//! show no face.

use std::sync::Arc;

use cdmer_core::{Clip, Error, FaceFrame, Moment, Remedy, Result};
use cdmer_face::{FaceFinder, Following, LATEST_START, Tracker};
use cdmer_vision::{Resizer, fill_gaps};
use ndarray::{Array2, Array3, ArrayView2};

use super::loaded::{ClipDiagnostics, FollowedFace, LoadedClip};

/// A frame whose levels are all this close to one is blank. Compression leaves that much noise.
const BLANK_LEVELS: u8 = 4;

pub(super) struct Framer<'a> {
    framing: FrameSizer<'a>,
    size: [usize; 2],
    stored_size: (usize, usize),
    moments: Vec<Moment>,
    /// For each frame that is done, whether it shows anything to use.
    usable: Vec<bool>,
    /// Those that do, one after another.
    levels: Vec<u8>,
    alignment: Option<FollowedFace>,
    is_face_given: bool,
}

enum FrameSizer<'a> {
    Align(Box<Tracker<'a>>),
    Resize(Resizer),
}

impl<'a> Framer<'a> {
    /// Without a finder, frames are resized whole. `face` is the place of the one to follow.
    pub fn new(finder: Option<&'a FaceFinder>, size: [usize; 2], face: Option<[f32; 2]>) -> Self {
        let following = face.map_or(Following::Largest, Following::At);
        let tracker = finder.map(|finder| Tracker::new(finder, size.into(), following));
        Self {
            framing: match tracker {
                Some(tracker) => FrameSizer::Align(Box::new(tracker)),
                None => FrameSizer::Resize(Resizer::new(size)),
            },
            size,
            stored_size: (0, 0),
            moments: Vec::new(),
            usable: Vec::new(),
            levels: Vec::new(),
            alignment: None,
            is_face_given: face.is_some(),
        }
    }

    /// Makes room for this many frames, so that none is copied again as the clip grows.
    pub fn reserve(&mut self, frames: usize) {
        self.levels.reserve(frames * self.size[0] * self.size[1]);
    }

    pub fn push(&mut self, at: Moment, frame: ArrayView2<u8>) -> Result<()> {
        let FrameSizer::Resize(resizer) = &mut self.framing else {
            return self.push_shared(at, &Arc::new(frame.as_standard_layout().into_owned()));
        };
        self.stored_size = frame.dim();
        self.moments.push(at);
        let usable = !is_blank(frame);
        self.usable.push(usable);
        if usable {
            resizer.append(frame, &mut self.levels)?;
        }
        Ok(())
    }

    /// [`push`](Self::push) without a copy.
    pub fn push_shared(&mut self, at: Moment, frame: &Arc<Array2<u8>>) -> Result<()> {
        let FrameSizer::Align(tracker) = &mut self.framing else {
            return self.push(at, frame.view());
        };
        self.stored_size = frame.dim();
        self.moments.push(at);
        let ready = tracker.push(at, frame.clone());
        if tracker.choice().is_none() && self.moments.len() > LATEST_START {
            return Err(no_face(&format!("the first {LATEST_START} frames")));
        }
        self.keep(ready);
        Ok(())
    }

    fn keep(&mut self, ready: Vec<FaceFrame>) {
        for FaceFrame { view, .. } in ready {
            if let Some(view) = &view {
                self.levels.extend(view.crop.as_slice().expect("the layout is standard"));
                self.alignment
                    .get_or_insert_with(|| FollowedFace::new(view))
                    .add(self.usable.len(), view);
            }
            self.usable.push(view.is_some());
        }
    }

    /// `places` has each frame's place in time, from 0, and `apex` is such a place. Missing frames
    /// are interpolated, or dropped at the clip's ends.
    pub fn finish(mut self, places: &[usize], apex: Option<usize>) -> Result<LoadedClip> {
        let mut fault = "the picture is blank";
        if let FrameSizer::Align(tracker) = &mut self.framing {
            let (rest, choice) = (tracker.finish(), tracker.choice());
            self.keep(rest);
            self.alignment.as_mut().ok_or_else(|| no_face("the clip"))?.choice =
                choice.filter(|_| !self.is_face_given);
            fault = "the face is missing";
        }
        let kept = places.iter().zip(&self.usable).filter(|(_, usable)| **usable);
        let mut kept: Vec<usize> = kept.map(|(place, _)| *place).collect();
        let missing = places.len() - kept.len();
        if kept.len() < missing.max(2) {
            let (all, when) = (places.len(), self.when_missing());
            return Err(Error::data(format!(
                "{fault} in {missing} of {all} frames ({when}); cut the clip to where the face shows"
            )));
        }
        let gap = (missing > 0).then(|| {
            let fault = fault.replace("missing", "lost");
            format!(
                "{fault} in {missing} of its frames, which count as missing: {}",
                self.when_missing()
            )
        });
        let (first, last) = (kept[0], kept[kept.len() - 1]);
        kept.iter_mut().for_each(|place| *place -= first);
        let apex = apex.filter(|apex| (first + 1..=last).contains(apex)).map(|apex| apex - first);
        let frames = Array3::from_shape_vec((kept.len(), self.size[0], self.size[1]), self.levels);
        let frames = fill_gaps(frames.expect("frames are whole"), &kept);
        if let Some(alignment) = &mut self.alignment {
            alignment.landmarks.iter_mut().for_each(|(frame, _)| *frame = places[*frame]);
        }
        let (size, alignment) = (self.stored_size, self.alignment);
        let diagnostics = ClipDiagnostics { size, gap, alignment, ..ClipDiagnostics::default() };
        Ok(LoadedClip { clip: Clip { frames, apex }, diagnostics })
    }

    /// Such as `7 to 9 at 0.200s, 15 at 0.467s`.
    fn when_missing(&self) -> String {
        let frames: Vec<_> = self.moments.iter().zip(&self.usable).collect();
        let runs = frames.chunk_by(|a, b| a.1 == b.1).filter(|run| !run[0].1);
        let describe = |run: &[(&Moment, &bool)]| {
            let (from, to) = (run[0].0, run[run.len() - 1].0);
            let end = if run.len() > 1 { format!(" to {}", to.frame) } else { String::new() };
            let time = from.seconds.is_finite().then(|| format!(" at {:.3}s", from.seconds));
            format!("{}{end}{}", from.frame, time.unwrap_or_default())
        };
        runs.map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// Face trackers write such a frame, mostly black, where they fail.
fn is_blank(frame: ArrayView2<u8>) -> bool {
    let middle = frame[(frame.nrows() / 2, frame.ncols() / 2)];
    frame.iter().all(|level| level.abs_diff(middle) <= BLANK_LEVELS)
}

fn no_face(place: &str) -> Error {
    Error::data(format!("no face was found in {place}; it must be upright and face the camera"))
        .remedy(Remedy::set("if the frames are already cropped to the face, give", "face", "none"))
}
