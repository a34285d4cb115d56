//! Linear algebra and solvers. Nothing here knows of domains or methods.

pub mod assignment;
mod cholesky;
pub mod factor;
pub mod head_start;
pub mod lanes;
pub mod lasso;
pub mod margin;
pub mod matrix;
