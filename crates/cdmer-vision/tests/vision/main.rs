//! Each step against a slow, plain version of its definition, on seeded random clips.

mod lbp_top;
mod plain;
mod registry;
mod resampling;
