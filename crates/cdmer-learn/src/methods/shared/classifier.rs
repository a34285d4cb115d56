//! The classifiers in which most methods end. Both are linear maps followed by a [`Head`].

use cdmer_core::{Choice, Result, parameters};
use faer::{ColMut, Mat, MatRef};
use rayon::prelude::*;
use strum::{Display, VariantArray};

use crate::interface::solution::{Needs, Request, Solution};
use crate::model::head::{Head, class_pairs};
use crate::model::{Predictor, Scorer};
use crate::numeric::lanes::{dot, vectorized};
use crate::numeric::matrix::{gram, product, stacked};
use crate::numeric::sparse::{dense, times_sparse};
use crate::solvers::svm;
use crate::task::labels::SourceLabels;
use crate::task::{SVM_MATRICES, Task};

#[derive(Debug, Clone, Copy, PartialEq, Display, VariantArray)]
pub(crate) enum ClassifierName {
    #[strum(serialize = "svm")]
    Svm,
    #[strum(serialize = "1nn")]
    NearestNeighbour,
}

impl Choice for ClassifierName {}

parameters! {
    pub(crate) struct ClassifierParameters {
        /// The classifier after adaptation
        classifier: ClassifierName = ClassifierName::Svm,
        /// The SVM's cost of a sample inside the margin
        c: f64 = 1.0 => positive().only_if(|it: &Self| it.classifier == ClassifierName::Svm),
    }
}

/// With this many classes, a pair has so few of the samples that a sparse product is quicker.
const MANY_CLASSES: usize = 16;

/// Scores a sample x as `head(xᵀ weights + bias)`.
#[derive(Clone)]
pub(crate) struct Classifier {
    pub weights: Mat<f64>,
    bias: Vec<f64>,
    head: Head,
    converged: bool,
}

impl Classifier {
    /// Trains the one that the parameters choose.
    pub fn train(
        task: &Task,
        labels: &SourceLabels,
        parameters: &ClassifierParameters,
        samples: MatRef<f64>,
    ) -> Result<Self> {
        if parameters.classifier == ClassifierName::NearestNeighbour {
            return Ok(Self::nearest(samples, labels.of_sample.clone()));
        }
        task.check_room(samples.nrows(), SVM_MATRICES)?;
        Self::svm(task, labels, &vec![parameters.c; samples.nrows()], samples, &gram(samples))
    }

    /// The same on the source as it is, whose Gram matrix the task shares.
    pub fn train_on_source(
        task: &Task,
        labels: &SourceLabels,
        parameters: &ClassifierParameters,
    ) -> Result<Self> {
        if parameters.classifier == ClassifierName::NearestNeighbour {
            return Self::train(task, labels, parameters, task.source());
        }
        Self::svm_on_source(task, labels, parameters.c)
    }

    pub fn svm_on_source(task: &Task, labels: &SourceLabels, cost: f64) -> Result<Self> {
        Self::svm(
            task,
            labels,
            &vec![cost; task.source_count()],
            task.source(),
            task.source_gram()?,
        )
    }

    /// Picks the owner of the nearest point p, as the largest 2 xᵀp − ‖p‖².
    pub fn nearest(points: MatRef<f64>, owners: Vec<usize>) -> Self {
        let mut weights = Mat::zeros(points.ncols(), points.nrows());
        let columns: Vec<_> = weights.col_iter_mut().enumerate().collect();
        let fill = |(point, mut column): (usize, ColMut<f64>)| {
            column.copy_from(points.row(point).transpose());
            let values = column.try_as_col_major_mut().expect("it is contiguous").as_slice_mut();
            vectorized!(simd => {
                values.iter_mut().for_each(|value| *value *= 2.0);
                -dot(simd, values, values) / 4.0
            })
        };
        let at_once = 1 + 50_000 / points.ncols().max(1);
        let bias = columns.into_par_iter().with_min_len(at_once).map(fill).collect();
        Self { weights, bias, head: Head::Nearest { owners }, converged: true }
    }

    /// A linear C-SVC, one class against one, with a cost for each sample.
    pub fn svm(
        task: &Task,
        labels: &SourceLabels,
        costs: &[f64],
        samples: MatRef<f64>,
        gram: &Mat<f64>,
    ) -> Result<Self> {
        let members = &labels.members;
        let pairs: Vec<_> = class_pairs(labels.classes()).collect();
        task.context().limits.check_features(pairs.len(), samples.nrows().max(samples.ncols()))?;
        let margins = pairs
            .into_par_iter()
            .map(|(a, b)| svm::solve(gram, &members[a], &members[b], costs, task.context()))
            .collect::<Result<Vec<_>>>()?;
        let bias = margins.iter().map(|margin| margin.bias).collect();
        let converged = margins.iter().all(|margin| margin.converged);
        let coefficients: Vec<_> = margins.into_iter().map(|it| it.coefficients).collect();
        let weights = if labels.classes() < MANY_CLASSES {
            product(samples.transpose(), dense(samples.nrows(), &coefficients).as_ref())
        } else {
            times_sparse(samples.transpose().to_owned().as_ref(), &coefficients)
        };
        Ok(Self { weights, bias, head: Head::Votes, converged })
    }

    /// Labels `test`, whose rows are the targets in the space that the classifier was trained in.
    /// `pull_back` turns weights in that space into weights on the normalised features.
    pub fn label(
        self,
        request: Request,
        [train, test]: [MatRef<f64>; 2],
        pull_back: impl FnOnce(Mat<f64>) -> Mat<f64>,
    ) -> Solution {
        let scores = self.scores(request.labels.classes(), test, self.weights.as_ref());
        self.solution(request, scores, pull_back, || [train.to_owned(), test.to_owned()])
    }

    /// Class scores for the outputs `samples × weights`.
    pub fn scores(&self, classes: usize, samples: MatRef<f64>, weights: MatRef<f64>) -> Mat<f64> {
        self.head.score_rows(samples, weights, &self.bias, classes)
    }

    pub fn solution(
        self,
        request: Request,
        scores: Mat<f64>,
        pull_back: impl FnOnce(Mat<f64>) -> Mat<f64>,
        embedding: impl FnOnce() -> [Mat<f64>; 2],
    ) -> Solution {
        if request.needs == Needs::Map {
            return mapping(request, scores, pull_back, embedding());
        }
        let Self { weights, bias, head, converged } = self;
        let predictor = || Predictor::new(Scorer::Linear(pull_back(weights)), bias, head);
        let mut solution = Solution::new(request, scores, predictor, embedding);
        solution.details.converged = converged;
        solution
    }
}

/// A solution whose predictor gives a sample's coordinates in the classifier's space.
fn mapping(
    request: Request,
    scores: Mat<f64>,
    pull_back: impl FnOnce(Mat<f64>) -> Mat<f64>,
    sides: [Mat<f64>; 2],
) -> Solution {
    let all = stacked(sides[0].as_ref(), sides[1].as_ref());
    // A wider space is cut to the samples' span, which keeps their distances and all the weights.
    let axes = if all.ncols() > all.nrows() {
        all.transpose().qr().compute_thin_Q()
    } else {
        Mat::identity(all.ncols(), all.ncols())
    };
    let (sides, bias) = (sides.map(|side| side * &axes), vec![0.0; axes.ncols()]);
    let predictor = || Predictor::new(Scorer::Linear(pull_back(axes)), bias, Head::Largest);
    Solution::new(request, scores, predictor, || sides)
}

/// Trains the chosen classifier on `train` and labels `test`; see [`Classifier::label`].
pub(crate) fn classify(
    task: &Task,
    request: Request,
    parameters: &ClassifierParameters,
    [train, test]: [MatRef<f64>; 2],
    pull_back: impl FnOnce(Mat<f64>) -> Mat<f64>,
) -> Result<Solution> {
    let classifier = Classifier::train(task, request.labels, parameters, train)?;
    Ok(classifier.label(request, [train, test], pull_back))
}
