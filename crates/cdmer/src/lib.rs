//! Cross-database micro-expression recognition, from frames to a paper's table.

pub mod check;
pub mod extract;
pub mod input;

pub use cdmer_core::*;
pub use cdmer_io::output::Output;
pub use cdmer_learn as learn;
