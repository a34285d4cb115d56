//! What to train on and what to label. There is no place here for the latter's labels.

use cdmer_core::{Context, FeatureView, Provenance, Result};
use cdmer_learn::{Domains, FoldPool, MatrixCache, Simulation, Step, Task};
use ndarray::{ArrayView2, Axis, CowArray, Ix2, concatenate};

pub(crate) struct Split<'a> {
    /// The normalised features.
    pub task: Task<'a>,
    /// The class index of each training row.
    pub labels: Vec<usize>,
    is_fold: bool,
}

type Rows<'a> = CowArray<'a, f64, Ix2>;

impl<'a> Split<'a> {
    /// From some databases to another, each normalised with its own statistics.
    pub fn across(
        sources: &[FeatureView<'a>],
        labels: Vec<usize>,
        target: &FeatureView<'a>,
        steps: &[Step],
        context: &Context,
    ) -> Result<Self> {
        let sources: Vec<_> = sources.iter().map(|source| source.features).collect();
        let (target, layout) = (target.features, target.provenance.layout.as_ref());
        let task = Task::new(Domains { sources, target, layout }, steps, context)?;
        Ok(Self { task, labels, is_fold: false })
    }

    /// Says what part simulated faces play in it.
    pub fn with_simulation(self, simulation: Option<Simulation>) -> Self {
        Self { task: self.task.with_simulation(simulation), ..self }
    }

    /// See [`Task::sharing`].
    pub fn sharing(self, cache: &MatrixCache) -> Self {
        Self { task: self.task.sharing(cache), ..self }
    }

    /// Whether the target is held out of the source's own database.
    pub fn is_fold(&self) -> bool {
        self.is_fold
    }

    /// Sets the seed of a method that draws random numbers.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { task: self.task.with_seed(seed), ..self }
    }
}

/// One domain's rows, of which some are held out at a time.
pub(crate) struct Folds<'a> {
    labels: &'a [usize],
    pool: FoldPool<'a>,
    simulation: Option<Simulation>,
}

impl<'a> Folds<'a> {
    /// `labels` must reach as far as the last row that is trained on.
    pub fn new(
        all: ArrayView2<'a, f64>,
        labels: &'a [usize],
        provenance: &'a Provenance,
        steps: &[Step],
        context: &Context,
    ) -> Result<Self> {
        Ok(Self {
            labels,
            pool: FoldPool::new(all, provenance.layout.as_ref(), steps, context)?,
            simulation: None,
        })
    }

    /// Says what part simulated faces play in each fold.
    pub fn with_simulation(self, simulation: Option<Simulation>) -> Self {
        Self { simulation, ..self }
    }

    /// Sets each fold's seed.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { pool: self.pool.with_seed(seed), ..self }
    }

    pub fn labels(&self, rows: &[usize]) -> Vec<usize> {
        rows.iter().map(|&row| self.labels[row]).collect()
    }

    /// The rows `test` are normalised with the statistics of the rows `train`.
    pub fn split(&self, train: &[usize], test: &[usize]) -> Result<Split<'a>> {
        let task = self.pool.fold(train, test)?.with_simulation(self.simulation.clone());
        Ok(Split { task, labels: self.labels(train), is_fold: true })
    }
}

/// One below another. They must have one width.
pub(crate) fn stacked<'a>(parts: impl IntoIterator<Item = ArrayView2<'a, f64>>) -> Rows<'a> {
    match parts.into_iter().collect::<Vec<_>>()[..] {
        [only] => only.into(),
        ref parts => concatenate(Axis(0), parts).expect("checked inputs have one width").into(),
    }
}
