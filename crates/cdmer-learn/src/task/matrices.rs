//! The matrices that methods and settings share, each made on first use.

use std::sync::{Arc, Mutex};

use faer::Mat;

use super::Task;
use super::subspace::Subspaces;
use crate::numeric::factor::Root;
use crate::numeric::shared::Shared;
use crate::preprocess::normalize::FittedStep;

/// With fewer samples the matrices take no time, so a fit's time is left independent of other fits.
const FEWEST_SAMPLES: usize = 1000;
/// Most methods normalise in one of two ways.
const MOST_KEPT: usize = 2;

#[derive(Default)]
pub(super) struct Matrices {
    pub source_gram: Shared<Mat<f64>>,
    pub gram: Shared<Mat<f64>>,
    pub root: Shared<Root>,
    pub subspaces: Shared<Subspaces>,
    pub joint_scatter: Shared<Mat<f64>>,
}

/// Lets several methods on one large source and target make their common matrices once.
#[derive(Default)]
pub struct MatrixCache(Mutex<Vec<(Vec<FittedStep>, Arc<Matrices>)>>);

impl Task<'_> {
    /// Shares its matrices with the tasks that were normalised alike. All tasks that are given one
    /// `cache` must be of the same domains.
    pub fn sharing(mut self, cache: &MatrixCache) -> Self {
        if self.sample_count() >= FEWEST_SAMPLES {
            let mut kept = cache.0.lock().expect("nothing panics under the lock");
            if let Some(place) = kept.iter().position(|(steps, _)| *steps == self.target_steps) {
                self.matrices = kept.remove(place).1;
            }
            kept.insert(0, (self.target_steps.clone(), self.matrices.clone()));
            kept.truncate(MOST_KEPT);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Synthetic, context};
    use crate::{Settings, fit, method};

    #[test]
    fn a_shared_task_gives_what_its_own_would() {
        let (data, cache) = (Synthetic::new(1, 600, 400, 20), MatrixCache::default());
        let mut found_made = 0;
        for name in ["svm", "sa", "coral", "drls", "gfk", "idsda", "tca", "svm"] {
            let method = method(name).unwrap();
            let task = || Task::new(data.domains(), method.normalize, &context()).unwrap();
            let shared = task().sharing(&cache);
            found_made += usize::from(shared.matrices.subspaces.if_made().is_some());
            let [own, shared] = [task(), shared]
                .map(|task| fit(&task, &data.labels, method, &Settings::defaults(method)).unwrap());
            assert_eq!(own.prediction, shared.prediction, "{name}");
        }
        assert_eq!(found_made, 2);
    }
}
