//! The types that cdmer's stages share: clips, feature sets, labels and layouts,
//! and the context and errors of a run.

#![deny(missing_docs)]

mod clip;
mod columns;
mod context;
mod error;
mod event;
mod face_frame;
mod features;
mod labels;
mod layout;
mod limits;
mod memory;
mod names;
mod parameters;
mod provenance;
mod relabel;
mod remedy;
mod units;

pub use clip::Clip;
pub use columns::counts_up;
pub use context::{Context, Progress, Silent};
pub use error::{Error, Result, nearest_name};
pub use event::{Event, EventFlag, EventKind, Unmeasured, UnmeasuredReason};
pub use face_frame::{FaceFrame, FaceView, HeadPose, Moment};
pub use features::{FeatureSet, FeatureView, check_finite};
pub use labels::{Classes, canonical_label, natural_order};
pub use layout::{
    BlockMap, BlockOrder, Layout, Region, Shows, SignedPermutation, Symmetry, Values,
};
pub use limits::Limits;
pub use names::{from_text, variant_named};
pub use parameters::{
    Choice, NamedValues, Parameter, ParameterSet, ParameterType, ParameterValue, Shares,
};
pub use provenance::{Extraction, Provenance, Skipped};
pub use relabel::Relabel;
pub use remedy::{Note, Remedy, RemedyValue, Spelling};
pub use units::{ActionUnit, Side, Units};
