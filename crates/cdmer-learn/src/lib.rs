//! Features to labels: cdmer's methods, solvers, selection and metrics. No files, no pixels.
//!
//! A [`Task`] holds the normalised source and target, and never the target's labels.
//! A [`Method`] from the registry [`METHODS`] labels its target once with [`fit`], or under many
//! settings with [`sweep`].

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
pub use projection::{Projection, Projections, project};
pub use selection::{Rule, circular_scores, first_best, label_free_scores, oracle_scores};
pub use settings::{Search, Settings};
pub use solution::Details;
pub use sweep::{Outcome, sweep};
pub use task::{Domains, Pool, Task};
pub use territory::Territory;
