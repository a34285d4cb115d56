//! Motion between two frames: the head's as a whole, and the dense flow that remains.

mod draw;
mod fit;
mod head;
mod image;
mod residue;
mod sampler;
mod tvl1;

pub(crate) use draw::draw_flow;
pub(crate) use head::{Pose, Tracker};
pub(crate) use image::Image;
pub(crate) use residue::remove_similarity;
pub(crate) use tvl1::TvL1;
