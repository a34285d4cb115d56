//! Cross-database micro-expression recognition, from frames to a paper's table.

pub use cdmer_core::*;
