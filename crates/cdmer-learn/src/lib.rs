//! Features to labels: cdmer's methods, solvers, selection and metrics. No files, no pixels.
//!
//! A [`Task`] holds the normalised source and target, and never the target's labels.
//! A [`Method`] from the registry [`METHODS`] labels its target once with [`fit()`], or under many
//! settings with [`sweep()`].
//!
//! ```
//! use cdmer_core::Context;
//! use cdmer_learn::{Domains, Rule, Search, Task, method, sweep};
//! use ndarray::array;
//!
//! let source = array![[1.0, 0.1, 0.3], [0.9, 0.2, 0.1], [0.1, 1.0, 0.2], [0.2, 0.8, 0.4]];
//! let target = array![[0.3, 1.1, 0.2], [1.2, 0.3, 0.3], [1.0, 0.2, 0.5]];
//! let domains = Domains { sources: vec![source.view()], target: target.view(), layout: None };
//! let task = Task::new(domains, &[], &Context::new(None)?)?;
//!
//! let gfk = method("gfk")?;
//! let grid = Search::new(gfk).settings(&task, Rule::LabelFree)?;
//! for outcome in sweep(&task, &[0, 0, 1, 1], gfk, &grid, &|_| ())? {
//!     assert_eq!(outcome?.labels, [1, 0, 0]);
//! }
//! # Ok::<(), cdmer_core::Error>(())
//! ```

#![deny(missing_docs)]

// The stages in order. Each uses only those before it.
mod numeric;

mod solvers;

mod network;

mod preprocess;

mod task;

mod model;

mod interface;

mod methods;

mod fit;

mod evaluate;

mod search;

#[cfg(test)]
mod suite;
#[cfg(test)]
mod testing;

pub use evaluate::bootstrap::{Bootstrap, ConfidenceInterval};
pub use evaluate::inspection::{Inspection, inspect};
pub use evaluate::jackknife::{Jackknife, holm};
pub use evaluate::metrics::{ClassScores, Metrics, UnitScores};
pub use evaluate::scatter::DomainScatter;
pub use evaluate::units::{mean_unit_f1, units_given};
pub use fit::representation::Representation;
pub use fit::units::fit_units;
pub use fit::{Fit, fit};
pub use interface::method::{Method, TargetUse};
pub use model::face_map::FaceMap;
pub use search::units::{label_free_unit_scores, sweep_units};

pub use interface::settings::Settings;
pub use interface::solution::{Details, GroupWeight};

pub use methods::{METHODS, method};
pub use model::outliers::OutlierDetector;
pub use model::{Model, ModelParts, Prediction};
pub use numeric::summary::{extremes, summed_roots};
pub use preprocess::normalize::Step;
pub use search::grid::Search;
pub use search::rule::Rule;
pub use search::selection::{circular_scores, first_best, label_free_scores, oracle_scores};
pub use search::sweep::{Labelling, sweep};
pub use task::matrices::MatrixCache;
pub use task::pool::FoldPool;
pub use task::simulation::{Simulation, Teacher};
pub use task::{Domains, Task};
