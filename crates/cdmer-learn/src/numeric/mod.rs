//! Linear algebra. Nothing here knows of domains or methods.

pub mod factor;
pub mod grouping;
pub mod krylov;
pub mod lanes;
pub mod matrix;
pub mod probability;
pub mod resolvents;
pub mod shared;
mod skinny;
pub mod sparse;
pub mod summary;
