//! Each step against a slow, plain version of its definition, on seeded random clips.

mod higo_top;
mod lbp_top;
mod plain;
mod registry;
mod resampling;
mod stlbp_ip;
