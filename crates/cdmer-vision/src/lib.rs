//! Pixels to features and events. No files.
//!
//! An [`Extractor`] holds the chosen descriptors and their settings, and turns a clip into one row
//! of features. A [`spot::Spotter`] finds the clips in a stream of aligned frames.

#![deny(missing_docs)]

mod blocks;
mod change;
mod descriptors;
mod extractor;
mod lines;
mod mix;
mod motion;
mod patterns;
mod planes;
mod resize;
mod settings;
pub mod spot;
mod tally;
mod tim;
mod whole_diagonals;

pub use change::frame_change;
pub use descriptors::{DESCRIPTORS, DescriptorInfo};
pub use extractor::{Extractor, named_layout};
pub use motion::is_still;
pub use resize::Resizer;
pub use settings::{FrameSettings, PRESETS, Preset, Shape};
pub use tim::{fill_gaps, tim};
