//! Finds and aligns a face for cdmer.
