//! Intradomain structure domain adaptation, the algorithm also known as EasyTL.
//!
//! The source is recoloured as in CORAL. With D[k, j] the distance from target j to the centre of
//! class k, it minimises Σ D[k, j] M[k, j] over M ≥ 0, where each target's entries sum to 1 and
//! each class's to 1 or more. That linear programme has a whole-number optimum: each target takes
//! its nearest centre, except that each class gets one target at the least extra distance.

use cdmer_core::Result;
use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::interface::method::{Method, MethodSolver, one_by_one};
use crate::interface::solution::best_classes;
use crate::methods::shared::classifier::Classifier;
use crate::numeric::lanes::{squared_distance, vectorized};
use crate::numeric::matrix::{first_largest, product};
use crate::preprocess::normalize::Step;
use crate::solvers::assignment;
use crate::task::Task;
use crate::task::covariance::Recolouring;

pub fn method() -> Method {
    Method {
        name: "idsda",
        title: "IDSDA",
        class: "IDSDA",
        summary: "Recolours the source, then gives each target the nearest class centre",
        paper: "Zhang, Liu and Wang, Cross-database micro-expression recognition exploiting intradomain structure, 2021",
        normalize: &[Step::Zscore],
        represents: true,
        ..Method::new(prepare)
    }
}

fn prepare<'t>(task: &'t Task, _: &()) -> Result<MethodSolver<'t>> {
    let (source, target) = (task.source(), task.target());
    let side = task.width().min(source.nrows().max(target.nrows()));
    task.check_room(side, 2.0)?;
    let recolouring = Recolouring::new([source, target]);
    one_by_one(move |request, _| {
        let classes = request.labels.classes();
        task.require_targets(classes, "idsda gives each class at least one target")?;
        let means = product(source.transpose(), request.labels.averaging().transpose());
        let centres = recolouring.columns(means.transpose());
        let classifier = Classifier::nearest(centres.transpose(), (0..classes).collect());
        // A score is the squared distance to the nearest centre less that to the class's own.
        let scores = classifier.scores(classes, target, classifier.weights.as_ref());
        let distances = distances(target, &centres, &scores);
        let mut solution = classifier.solution(
            request,
            scores,
            |weights| weights,
            || [recolouring.columns(source).transpose().to_owned(), target.to_owned()],
        );
        solution.labels = assign(&distances);
        Ok(solution)
    })
}

/// From each centre to each target, with a column for each target.
fn distances(target: MatRef<f64>, centres: &Mat<f64>, scores: &Mat<f64>) -> Mat<f64> {
    let to_nearest = |(row, &class): (usize, &usize)| {
        let sample = target.row(row).try_as_row_major().expect("a task's rows are contiguous");
        vectorized!(simd => squared_distance(simd, sample.as_slice(), centres.col_as_slice(class)))
    };
    let nearest = best_classes(scores.as_ref());
    let least: Vec<f64> = nearest.par_iter().enumerate().map(to_nearest).collect();
    Mat::from_fn(scores.ncols(), scores.nrows(), |class, row| {
        (least[row] - scores[(row, class)]).sqrt()
    })
}

/// The linear programme's optimum, for distances with a row a class and a column a target.
fn assign(distances: &Mat<f64>) -> Vec<usize> {
    let nearest = |target| first_largest(distances.col_as_slice(target).iter().map(|d| -d));
    let mut labels: Vec<usize> = (0..distances.ncols()).map(nearest).collect();
    let extra = |class, target| distances[(class, target)] - distances[(labels[target], target)];
    let chosen = assignment::cheapest(distances.nrows(), distances.ncols(), extra);
    chosen.into_iter().enumerate().for_each(|(class, target)| labels[target] = class);
    labels
}

#[cfg(test)]
mod tests {
    use microlp::{ComparisonOp, OptimizationDirection, Problem};

    use super::*;

    fn linear_programme(distances: &Mat<f64>) -> f64 {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let (classes, targets) = distances.shape();
        let mut share = |k, j| problem.add_var(distances[(k, j)], (0.0, 1.0));
        let m: Vec<Vec<_>> =
            (0..classes).map(|k| (0..targets).map(|j| share(k, j)).collect()).collect();
        for target in 0..targets {
            problem.add_constraint(m.iter().map(|row| (row[target], 1.0)), ComparisonOp::Eq, 1.0);
        }
        for row in &m {
            problem.add_constraint(row.iter().map(|&share| (share, 1.0)), ComparisonOp::Ge, 1.0);
        }
        problem.solve().unwrap().objective()
    }

    #[test]
    fn the_assignment_is_the_linear_programmes_optimum() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut with_forced_targets = 0;
        for _ in 0..300 {
            let classes = random.usize(2..7);
            let targets = classes + random.usize(0..10);
            let remoteness: Vec<f64> = (0..classes).map(|_| random.f64()).collect();
            let distances = Mat::from_fn(classes, targets, |k, _| remoteness[k] + random.f64());
            let labels = assign(&distances);
            let cost: f64 = (0..targets).map(|j| distances[(labels[j], j)]).sum();
            assert!((0..classes).all(|class| labels.contains(&class)));
            assert!((cost - linear_programme(&distances)).abs() < 1e-9);
            with_forced_targets +=
                usize::from(cost > distances.col_iter().map(|d| d.min().unwrap()).sum());
        }
        assert!(with_forced_targets > 100);
    }
}
