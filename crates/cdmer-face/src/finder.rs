//! Finds faces with both networks: the detector proposes, and the mesh confirms.

use std::sync::Mutex;

use cdmer_core::{Error, Result};
use ndarray::ArrayView2;

use crate::detect;
use crate::geometry::Similarity;
use crate::mesh::{self, Face};
use crate::network::{Network, Scratch};

/// The mesh looks again while its answer moves its square by more than this share.
const SETTLED: f32 = 0.04;
const MOST_LOOKS: usize = 4;
/// Squares whose centres are closer than this share of their side show the same face.
const SAME_FACE: f32 = 0.3;

/// The two networks. Frames must be in standard layout.
pub struct FaceFinder {
    detector: Network,
    mesh: Network,
    scratches: Mutex<Vec<Scratch>>,
}

impl FaceFinder {
    /// From the bytes of `face_detection_short_range.tflite` and `face_landmark.tflite`.
    pub fn new(detector: &[u8], mesh: &[u8]) -> Result<Self> {
        let (detector, mesh) = (Network::from_tflite(detector)?, Network::from_tflite(mesh)?);
        if detector.output_lengths() != detect::OUTPUT_LENGTHS
            || mesh.output_lengths() != mesh::OUTPUT_LENGTHS
        {
            return Err(Error::Data("these networks are not BlazeFace and Face Mesh".into()));
        }
        Ok(Self { detector, mesh, scratches: Mutex::default() })
    }

    /// The faces in a frame, from left to right. Once some are found, much smaller ones are not
    /// looked for.
    pub fn find(&self, frame: ArrayView2<u8>) -> Vec<Face> {
        if frame.is_empty() {
            return Vec::new();
        }
        let mut rounds = detect::rounds(frame.dim()).into_iter();
        let found =
            rounds.find_map(|round| Some(self.search(frame, &round)).filter(|f| !f.is_empty()));
        let mut faces = found.unwrap_or_default();
        faces.sort_by(|a, b| a.centre().re.total_cmp(&b.centre().re));
        faces
    }

    /// The same face in a later frame. One that is far from where it was is someone else's.
    pub fn follow(&self, frame: ArrayView2<u8>, earlier: &Face) -> Option<Face> {
        let square = earlier.square();
        let is_near = |face: &Face| square.distance(face.square(), 0.5) < 0.5;
        self.settle(frame, square).filter(is_near).or_else(|| {
            let around = Similarity { axis: 2.0 * square.axis, ..square };
            self.search(frame, &[around]).into_iter().find(is_near)
        })
    }

    fn search(&self, frame: ArrayView2<u8>, windows: &[Similarity]) -> Vec<Face> {
        let same =
            |a: Similarity, b: Similarity| (a.origin - b.origin).norm() < SAME_FACE * a.scale();
        let mut faces: Vec<Face> = Vec::new();
        for &window in windows {
            let mut tried: Vec<Similarity> = faces.iter().map(Face::square).collect();
            for square in
                self.with_scratch(|s| detect::candidates(&self.detector, frame, window, s))
            {
                if tried.iter().any(|&known| same(known, square)) {
                    continue;
                }
                tried.push(square);
                let is_new = |new: &Face| !faces.iter().any(|old| same(old.square(), new.square()));
                faces.extend(self.settle(frame, square).filter(is_new));
            }
        }
        faces
    }

    /// Measures until the face sits in its square as the mesh expects, so that the landmarks
    /// hardly depend on where the search began.
    fn settle(&self, frame: ArrayView2<u8>, mut square: Similarity) -> Option<Face> {
        let mut looks = 0;
        loop {
            let face = self.with_scratch(|s| Face::measure(&self.mesh, frame, square, s))?;
            looks += 1;
            if looks == MOST_LOOKS || square.distance(face.square(), 0.5) < SETTLED {
                return Some(face);
            }
            square = face.square();
        }
    }

    fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let scratches = || self.scratches.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut scratch = scratches().pop().unwrap_or_default();
        let result = work(&mut scratch);
        scratches().push(scratch);
        result
    }
}
