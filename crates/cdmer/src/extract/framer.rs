//! Brings a clip's frames to the descriptors' size as they are decoded.

use std::sync::Arc;

use cdmer_core::Result;
use cdmer_face::{Aligner, Alignment, FaceFinder};
use cdmer_vision::Resizer;
use ndarray::{Array2, Array3, ArrayView2};

pub(super) enum Framer<'a> {
    Align(Aligner<'a>),
    Resize { resizer: Resizer, size: [usize; 2], levels: Vec<u8> },
}

impl<'a> Framer<'a> {
    /// Without a finder, frames are resized whole.
    pub fn new(finder: Option<&'a FaceFinder>, size: [usize; 2]) -> Self {
        match finder {
            Some(finder) => Self::Align(Aligner::new(finder, size.into())),
            None => Self::Resize { resizer: Resizer::new(size), size, levels: Vec::new() },
        }
    }

    pub fn push(&mut self, frame: ArrayView2<u8>) -> Result<()> {
        match self {
            Self::Align(aligner) => aligner.push(Arc::new(frame.as_standard_layout().into_owned())),
            Self::Resize { resizer, size, levels } => {
                let start = levels.len();
                levels.resize(start + size[0] * size[1], 0);
                resizer.resize(frame, &mut levels[start..])
            }
        }
    }

    /// [`push`](Self::push) without a copy.
    pub fn push_shared(&mut self, frame: &Arc<Array2<u8>>) -> Result<()> {
        match self {
            Self::Align(aligner) => aligner.push(frame.clone()),
            Self::Resize { .. } => self.push(frame.view()),
        }
    }

    pub fn finish(self) -> Result<(Array3<u8>, Option<Alignment>)> {
        match self {
            Self::Align(aligner) => aligner.finish().map(|(frames, seen)| (frames, Some(seen))),
            Self::Resize { size: [rows, columns], levels, .. } => {
                let shape = (levels.len() / (rows * columns), rows, columns);
                Ok((Array3::from_shape_vec(shape, levels).expect("frames are whole"), None))
            }
        }
    }
}
