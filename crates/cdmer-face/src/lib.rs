//! Finds a face in grey frames, follows it, and cuts it out in one framing.
//!
//! The two networks are Google's BlazeFace and Face Mesh. The caller supplies their bytes.

mod align;
mod detect;
mod finder;
mod geometry;
mod mesh;
mod network;
mod warp;

pub use align::{Aligner, Alignment, Sighting};
pub use finder::FaceFinder;
pub use geometry::Point;
pub use mesh::{Face, LANDMARKS};
pub use network::Network;
