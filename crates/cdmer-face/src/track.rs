//! Follows one person's face, and cuts it out of each frame.
//!
//! The first frame that shows the face fixes one transform. Landmarks jitter by more than a
//! micro-expression moves, so later ones shift that transform only by what exceeds a slack.

use std::sync::Arc;

use cdmer_core::{FaceFrame, FaceView, Moment};
use ndarray::Array2;

use crate::finder::FaceFinder;
use crate::geometry::{Point, Similarity};
use crate::mesh::FaceMesh;
use crate::thumbnail::Thumbnail;
use crate::warp::SamplingGrid;

/// The one framing, from above the brows to the chin, in eye distances from between the eyes.
const FRAMING: [Point; 2] = [Point::new(-1.0, -0.7), Point::new(1.0, 1.8)];
/// How far the head may seem to move, in eye distances, before the crop follows.
const SLACK: f32 = 0.08;

pub type TimedPicture = (Moment, Arc<Array2<u8>>);

pub struct Track<'a> {
    finder: &'a FaceFinder,
    size: (usize, usize),
    pub number: usize,
    /// The face as the last regular look that found it saw it, and that frame's time.
    pub face: FaceMesh,
    pub seen_at: f64,
    /// How the face looked when it was first found.
    pub portrait: Thumbnail,
    /// Whether the last frame that was cut showed the face.
    pub in_view: bool,
    /// Whether the last look found the face within the slack.
    pub is_still: bool,
    /// The number of the last frame that was cut.
    pub cut_up_to: u64,
    /// The frames since the last look.
    pub waiting: Vec<TimedPicture>,
    /// The transform and the thumbnail of the last frame that was cut.
    held: Similarity,
    thumbnail: Thumbnail,
}

impl<'a> Track<'a> {
    /// Begins with `face`, which was found in the last of `frames`, and cuts them all.
    pub fn begin(
        finder: &'a FaceFinder,
        size: (usize, usize),
        number: usize,
        face: FaceMesh,
        frames: Vec<TimedPicture>,
        out: &mut Vec<FaceFrame>,
    ) -> Self {
        let (at, picture) = frames.last().expect("the face was found in a frame");
        let portrait = Thumbnail::of(picture.view(), face.pose());
        let mut track = Self {
            finder,
            size,
            number,
            seen_at: at.seconds,
            held: face.pose(),
            face: face.clone(),
            thumbnail: portrait.clone(),
            portrait,
            in_view: false,
            is_still: false,
            cut_up_to: 0,
            waiting: frames,
        };
        track.cut_waiting(Some(face), &[], out);
        track
    }

    /// Looks for the face in the newest frame, and cuts the frames up to it. `others` are the
    /// squares of the other faces in view, which this one must not move on to.
    pub fn look(&mut self, others: &[Similarity], out: &mut Vec<FaceFrame>) {
        if let Some((_, newest)) = self.waiting.last() {
            let found = self.finder.follow(newest.view(), &self.face, others);
            self.cut_waiting(found, others, out);
        }
    }

    fn cut_waiting(
        &mut self,
        found: Option<FaceMesh>,
        others: &[Similarity],
        out: &mut Vec<FaceFrame>,
    ) {
        let from = self.held;
        let to = found.as_ref().map_or(from, |face| beyond_slack(from, face.pose()));
        let came_or_went = found.is_some() != self.in_view;
        let waiting = std::mem::take(&mut self.waiting);
        for (index, (at, picture)) in waiting.iter().enumerate() {
            let share = (index + 1) as f32 / waiting.len() as f32;
            let (held, is_newest) = (from.toward(to, share), index + 1 == waiting.len());
            let thumbnail = Thumbnail::of(picture.view(), held);
            // A frame that looks like the one before shows the face if that one does.
            let measured = is_newest || came_or_went || !thumbnail.continues(&self.thumbnail);
            let face = if is_newest {
                found.clone()
            } else if measured {
                self.finder.follow(picture.view(), &self.face, others)
            } else {
                self.in_view.then(|| self.face.toward(found.as_ref().unwrap_or(&self.face), share))
            };
            (self.in_view, self.thumbnail, self.cut_up_to) = (face.is_some(), thumbnail, at.frame);
            let view = face.map(|face| self.view(picture, held, &face, measured));
            out.push(FaceFrame { face: self.number, at: *at, view });
        }
        (self.held, self.is_still) = (to, found.is_some() && to == from);
        if let Some((face, (at, _))) = found.zip(waiting.last()) {
            (self.face, self.seen_at) = (face, at.seconds);
        }
    }

    fn view(
        &self,
        picture: &Array2<u8>,
        held: Similarity,
        face: &FaceMesh,
        measured: bool,
    ) -> FaceView {
        let grid = SamplingGrid::new(held, FRAMING, self.size);
        let levels = grid.sample_whole(picture.view());
        FaceView {
            crop: Array2::from_shape_vec(self.size, levels).expect("one level a pixel"),
            landmarks: grid.locate(&face.landmarks),
            measured,
            placement: grid.matrix(),
            pose: face.head_pose(),
        }
    }
}

/// Moves `held` toward `seen` until they are within the slack.
fn beyond_slack(held: Similarity, seen: Similarity) -> Similarity {
    let distance = held.distance(seen, 1.0);
    if distance > SLACK { held.toward(seen, 1.0 - SLACK / distance) } else { held }
}
