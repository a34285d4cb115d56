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

mod bootstrap;
mod classifier;
mod fit;
mod groups;
mod head;
mod invariance;
mod kernel;
mod labels;
mod method;
mod methods;
mod metrics;
mod model;
mod normalize;
mod numeric;
mod parameter;
mod projection;
mod regeneration;
mod selection;
mod settings;
mod solution;
mod subspace;
#[cfg(test)]
mod suite;
mod sweep;
mod task;
mod territory;
#[cfg(test)]
mod testing;

pub use bootstrap::{Bootstrap, Interval};
pub use fit::{Fit, fit};
pub use groups::GroupWeight;
pub use method::{Method, TargetUse};
pub use methods::{METHODS, method};
pub use metrics::{ClassScores, Metrics};
pub use model::{Model, ModelParts, Prediction};
pub use normalize::Step;
pub use parameter::{Kind, Parameter, Value};
pub use projection::Projection;
pub use selection::{Rule, circular_scores, first_best, label_free_scores, oracle_scores};
pub use settings::{Search, Settings};
pub use solution::Details;
pub use sweep::{Outcome, sweep};
pub use task::{Domains, Pool, Task};
pub use territory::Territory;
