//! A source and a target, normalised, with the matrices that methods and settings share.

pub mod covariance;
pub mod labels;
pub mod matrices;
pub mod pool;
pub mod simulation;
mod span;
pub mod subspace;

use std::borrow::Cow;
use std::sync::Arc;

use cdmer_core::{Context, Error, Layout, Result, check_finite};
use faer::{Mat, MatRef};
use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::numeric::lanes::vectorized;
use crate::numeric::matrix::{copy_transposed, gram, gram_into, product, product_into};
use crate::numeric::sparse::{Sparse, combine};
use crate::preprocess::normalize::{self, FittedStep, Step};
use crate::task::matrices::Matrices;
use crate::task::simulation::Simulation;

/// Past this, the squares of kernel values overflow.
const LARGEST_FEATURE: f64 = 1e60;

/// A fit holds the features as they were given, and one normalised copy.
const FEATURE_COPIES: f64 = 2.0;
/// The n × n matrices of an SVM: the kernel, and the columns of it that its solver keeps.
pub(crate) const SVM_MATRICES: f64 = 2.0;
/// The most n × n matrices that a method on the kernel of all samples holds at once.
const KERNEL_MATRICES: f64 = 4.0;
/// The same for an eigendecomposition, with its input and its workspace.
pub(crate) const EIGEN_MATRICES: f64 = 6.0;

/// The features of a task, a sample a row. There is no place here for the target's labels.
#[derive(Clone)]
pub struct Domains<'a> {
    /// One or more labelled databases. Their labels are given to `fit` one after another.
    pub sources: Vec<ArrayView2<'a, f64>>,
    /// The samples to label.
    pub target: ArrayView2<'a, f64>,
    /// What the columns mean, where that is known.
    pub layout: Option<&'a Layout>,
}

/// Normalised domains, with the matrices that methods share, each made on first use.
pub struct Task<'a> {
    source: Cow<'a, [f64]>,
    target: Cow<'a, [f64]>,
    source_sizes: Vec<usize>,
    width: usize,
    layout: Option<&'a Layout>,
    /// What was done to the target, and will be to new samples.
    target_steps: Vec<FittedStep>,
    is_fold: bool,
    simulation: Option<Simulation>,
    seed: u64,
    context: Context,
    matrices: Arc<Matrices>,
}

impl<'a> Task<'a> {
    /// Checks the features, and normalises them.
    pub fn new(domains: Domains<'a>, steps: &[Step], context: &Context) -> Result<Self> {
        let (width, layout) = (domains.target.ncols(), domains.layout);
        if let Some(source) = domains.sources.iter().find(|source| source.ncols() != width) {
            return Err(Error::data(format!(
                "the source has {} features a sample and the target {width}; both must come from \
                 the same descriptor and settings",
                source.ncols()
            )));
        }
        if domains.sources.is_empty() {
            return Err(Error::usage("give at least one source"));
        }
        layout.map(|layout| layout.check(width)).transpose()?;
        let samples = domains.sources.iter().fold(domains.target.nrows(), |n, it| n + it.nrows());
        context.limits.check_memory(FEATURE_COPIES * (samples * width) as f64)?;
        let (mut sources, target_steps) = context.install(|| {
            let roles = domains.sources.iter().map(|&source| (source, "the source"));
            let mut rows = (roles.chain([(domains.target, "the target")]))
                .map(|(features, role)| checked_rows(features).map_err(|error| error.at(role)))
                .collect::<Result<Vec<_>>>()?;
            normalize::fit_domains(steps, &mut rows, domains.sources.len(), width, layout)
                .map(|fitted| (rows, fitted))
        })?;
        let target = sources.remove(domains.sources.len());
        let source = if sources.len() == 1 { sources.remove(0) } else { sources.concat().into() };
        let task = Self {
            source_sizes: domains.sources.iter().map(|source| source.nrows()).collect(),
            target_steps,
            ..Self::of_rows(source, target, width, layout, context)
        };
        if let Some(step) =
            steps.iter().find(|step| step.uses_statistics() && **step != Step::Scale)
        {
            task.require_targets(2, &format!("`{}` uses the target's statistics", step.name()))?;
        }
        Ok(task)
    }

    fn of_rows(
        source: Cow<'a, [f64]>,
        target: Cow<'a, [f64]>,
        width: usize,
        layout: Option<&'a Layout>,
        context: &Context,
    ) -> Self {
        Self {
            source_sizes: vec![source.len() / width],
            source,
            target,
            width,
            layout,
            target_steps: Vec::new(),
            is_fold: false,
            simulation: None,
            seed: 0,
            context: context.clone(),
            matrices: Arc::default(),
        }
    }

    /// Says what part simulated faces play in it.
    pub fn with_simulation(self, simulation: Option<Simulation>) -> Self {
        Self { simulation, ..self }
    }

    pub(crate) fn simulation(&self) -> Option<&Simulation> {
        self.simulation.as_ref()
    }

    /// The same normalised samples, with the target as the source.
    pub fn reversed(&self) -> Task<'_> {
        let (source, target) = (Cow::from(&*self.target), Cow::from(&*self.source));
        let reversed = Task::of_rows(source, target, self.width, self.layout, &self.context);
        let simulation = self.simulation.clone().filter(|it| it.teacher.is_some());
        Task { is_fold: self.is_fold, seed: self.seed, simulation, ..reversed }
    }

    /// Sets the seed from which a method draws any random numbers. It is 0 otherwise.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The seed, which with the data and the parameters decides a fit.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The number of samples in all sources.
    pub fn source_count(&self) -> usize {
        self.source.len() / self.width
    }

    /// The number of samples in the target.
    pub fn target_count(&self) -> usize {
        self.target.len() / self.width
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The threads, limits and cancel flag of its fits.
    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn layout(&self) -> Option<&'a Layout> {
        self.layout
    }

    /// Whether the target is held out of the source's own database.
    pub(crate) fn is_fold(&self) -> bool {
        self.is_fold
    }

    pub(crate) fn source_sizes(&self) -> &[usize] {
        &self.source_sizes
    }

    pub(crate) fn target_steps(&self) -> &[FittedStep] {
        &self.target_steps
    }

    /// Each source and the target, as they were normalised.
    pub fn domains(&self) -> Domains<'_> {
        let rows = |values| {
            let values: &[f64] = values;
            ArrayView2::from_shape((values.len() / self.width, self.width), values)
                .expect("whole rows")
        };
        let mut rest = &self.source[..];
        let source = |size: &usize| rest.split_off(..size * self.width).map(rows);
        let sources = self.source_sizes.iter().filter_map(source).collect();
        Domains { sources, target: rows(&self.target), layout: self.layout }
    }

    /// The source's rows and the target's, each one after another.
    pub(crate) fn values(&self) -> [&[f64]; 2] {
        [&self.source, &self.target]
    }

    pub(crate) fn source(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.source, self.source_count(), self.width)
    }

    pub(crate) fn target(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.target, self.target_count(), self.width)
    }

    pub(crate) fn require_targets(&self, least: usize, reason: &str) -> Result<()> {
        if self.target_count() >= least {
            return Ok(());
        }
        Err(Error::data(format!(
            "{reason}, so it needs at least {least} target clips, and the target has {}; give \
             more clips, or use the method `auto`, which works on any number",
            self.target_count()
        )))
    }

    /// Refuses a fit that is to hold `count` matrices of `side` × `side`, if they are too large.
    pub(crate) fn check_room(&self, side: usize, count: f64) -> Result<()> {
        let features = FEATURE_COPIES * (self.source.len() + self.target.len()) as f64;
        self.context.limits.check_samples(side)?;
        self.context.limits.check_memory(features + count * (side * side) as f64)
    }

    pub(crate) fn sample_count(&self) -> usize {
        self.source_count() + self.target_count()
    }

    /// Whether there are more features than samples, so that inner products are the smaller form.
    pub(crate) fn is_wide(&self) -> bool {
        self.width > self.sample_count()
    }

    pub(crate) fn source_gram(&self) -> Result<&Mat<f64>> {
        let sources = self.source_count();
        self.matrices.source_gram.get(|| {
            self.check_room(sources, SVM_MATRICES)?;
            let corner = |all: &Mat<f64>| all.get(..sources, ..sources).to_owned();
            Ok(self.matrices.gram.if_made().map_or_else(|| gram(self.source()), corner))
        })
    }

    /// The inner products of all samples: the source's, then the target's.
    pub(crate) fn gram(&self) -> Result<&Mat<f64>> {
        self.matrices.gram.get(|| self.new_gram())
    }

    /// [`Self::gram`], for a caller that overwrites it. The task keeps no copy for that.
    pub(crate) fn gram_to_own(&self) -> Result<Mat<f64>> {
        self.matrices.gram.if_made().map_or_else(|| self.new_gram(), |made| Ok(made.clone()))
    }

    fn new_gram(&self) -> Result<Mat<f64>> {
        let (sources, all) = (self.source_count(), self.sample_count());
        self.check_room(all, KERNEL_MATRICES)?;
        let mut whole = Mat::zeros(all, all);
        let (mut ss, st, mut ts, tt) = whole.as_mut().split_at_mut(sources, sources);
        let within_source = || match self.matrices.source_gram.if_made() {
            Some(made) => ss.copy_from(made),
            None => gram_into(ss, self.source()),
        };
        let across = || product_into(ts.as_mut(), self.target(), self.source().transpose());
        rayon::join(within_source, || rayon::join(across, || gram_into(tt, self.target())));
        copy_transposed(st, ts.as_ref());
        Ok(whole)
    }

    /// δ: each sample's mean product with the source, less that with the target.
    pub(crate) fn mean_gap(&self) -> Result<Mat<f64>> {
        Ok(product(self.gram()?.as_ref(), self.gap_weights().as_ref()))
    }

    /// The combination of all samples that gives the source's mean less the target's.
    pub(crate) fn gap_weights(&self) -> Mat<f64> {
        let (sources, targets) = (self.source_count(), self.target_count());
        Mat::from_fn(sources + targets, 1, |sample, _| {
            if sample < sources { 1.0 / sources as f64 } else { -1.0 / targets as f64 }
        })
    }

    /// Weights on the features, from coefficients on all samples: Xᵀ `coefficients`.
    pub(crate) fn combine_samples(&self, coefficients: MatRef<f64>) -> Mat<f64> {
        let (on_source, on_target) = coefficients.split_at_row(self.source_count());
        let (mut sum, rest) = rayon::join(
            || product(self.source().transpose(), on_source),
            || product(self.target().transpose(), on_target),
        );
        sum += rest;
        sum
    }

    /// [`Self::combine_samples`] for sparse columns, which reads only the samples in them.
    pub(crate) fn combine_sparse(&self, coefficients: &[Sparse]) -> Mat<f64> {
        let samples: Vec<_> = self.values().iter().flat_map(|it| it.chunks(self.width)).collect();
        let mut weights = Mat::zeros(self.width, coefficients.len());
        for (column, entries) in coefficients.iter().enumerate() {
            combine(weights.col_as_slice_mut(column), &samples, entries);
        }
        weights
    }
}

/// The rows one after another, borrowed where they already lie so.
pub(crate) fn checked_rows(features: ArrayView2<'_, f64>) -> Result<Cow<'_, [f64]>> {
    if features.is_empty() {
        let (rows, columns) = features.dim();
        return Err(Error::data(format!("it is empty: {rows} samples of {columns} features")));
    }
    let rows = features.to_slice().map_or_else(|| features.iter().copied().collect(), Cow::from);
    let usable = |values: &[f64]| vectorized!(_ => values.iter().fold(true, |all, x| all & (x.abs() <= LARGEST_FEATURE)));
    if rows.par_chunks(1 << 16).all(usable) {
        return Ok(rows);
    }
    check_finite(features)?;
    Err(Error::data(format!("it has values above {LARGEST_FEATURE:e}; scale the features down")))
}
