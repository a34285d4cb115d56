//! A clip that was read, and what was noticed on the way.

use cdmer_core::Clip;
use cdmer_face::Alignment;

pub(crate) struct Loaded {
    pub clip: Clip,
    pub seen: Seen,
}

pub(crate) struct Seen {
    /// The rows and columns of the frames as they were stored.
    pub size: (usize, usize),
    /// Where the clip and its row disagree, and which frames are missing.
    pub findings: Vec<String>,
    pub alignment: Option<Alignment>,
    /// Frames of a video that show the one before them again.
    pub repeated_frames: usize,
}

impl Seen {
    /// Whose face was followed where there was a choice, and whether it was lost.
    pub fn face_findings(&self) -> Vec<String> {
        let Some(Alignment { sightings, faces, followed, lost_frames, .. }) = &self.alignment
        else {
            return Vec::new();
        };
        let centre = sightings[0].face.centre();
        let choice = format!(
            "of {faces} faces, number {} from the left is followed, at x {:.0}, y {:.0}",
            followed + 1,
            centre.re,
            centre.im
        );
        let loss = format!("the face is lost for about {lost_frames} frames; the crop stays put");
        [(*faces > 1).then_some(choice), (*lost_frames > 0).then_some(loss)]
            .into_iter()
            .flatten()
            .collect()
    }
}
