//! Optimisation problems, each solved once for every method.

pub mod admm_warm_start;
pub mod alternation;
pub mod assignment;
mod cholesky;
pub mod lasso;
pub mod ridge;
pub mod svm;
pub mod working_set;
