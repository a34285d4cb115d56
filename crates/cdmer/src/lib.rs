//! Cross-database micro-expression recognition, from frames to a paper's table.

mod adapt;
pub mod benchmark;
pub mod check;
pub mod demo;
pub mod extract;
pub mod input;
mod labelled;
pub mod report;
mod saved;

pub use adapt::{Adaptation, Recipe, Seconds, adapt, adapt_inputs};
pub use cdmer_core::*;
pub use cdmer_io::output::Output;
pub use cdmer_learn as learn;
pub use labelled::Labelled;
pub use saved::{About, SavedModel};
