//! The recipe for maps of the face: the sum of a regression on the source and, where there is one,
//! the teacher's.

use cdmer_core::{Layout, Result};
use faer::{Mat, MatRef};

use super::domain::{Domain, Faces, REAL_PENALTY};
use super::framing::{self, reference_of};
use super::shift::Directions;
use super::whitening::{BinCovariance, read, whiten};
use super::{Fitted, calibration, choice, sources};
use crate::model::embedding::Embedding;
use crate::model::embedding::face::{FaceReader, Reframing};
use crate::numeric::matrix::mean_row;
use crate::solvers::ridge::{self, Regression, Targets};
use crate::task::Task;
use crate::task::labels::SourceLabels;
use crate::task::simulation::Simulation;

/// How far apart the domains are when what simulated faces teach gets half of the usual shift: where
/// they are the source, and where a real source has already bridged the gap to real faces.
const HALF_SHIFT_AT: [f64; 2] = [1.0, 2.0];
const FEWEST_TO_RELEARN: usize = 10;

pub fn fit(
    task: &Task,
    layout: &Layout,
    labels: &SourceLabels,
    is_raw: bool,
    simulation: Option<&Simulation>,
) -> Result<Fitted> {
    task.check_room(task.source_count(), ridge::MATRICES)?;
    let teacher = simulation.and_then(|it| it.teacher.as_deref()).filter(|it| it.layout == *layout);
    let faces = match simulation {
        Some(Simulation { teacher: None, .. }) => Faces::Simulated,
        _ => Faces::Real,
    };
    let searches = simulation.is_some_and(|it| !it.aligned);
    let reader = |reframing| FaceReader::new(layout, is_raw, reframing);
    let standard = reader(Reframing::NONE);
    let [source, target] =
        task.values().map(|rows| rows.chunks_exact(task.width()).collect::<Vec<_>>());

    // Each source database is read in its own framing. A lone one's is also the target's by default.
    let reference = teacher.filter(|_| searches).map(|teacher| &teacher.reference);
    let (mut rows, mut reframing, mut rest) = (Vec::new(), Reframing::NONE, &source[..]);
    for &size in task.source_sizes() {
        let samples = rest.split_off(..size).expect("the sizes add up to the source's");
        if let Some(reference) = reference {
            reframing = framing::find(reference, layout, samples, Reframing::NONE)?;
        }
        rows.extend(read(&reader(reframing), samples));
    }
    if task.source_sizes().len() > 1 {
        reframing = Reframing::NONE;
    }
    if task.source_sizes().len() > 1 && !standard.has_fields() {
        let target_mean = mean_row(matrix(&read(&standard, &target), &standard));
        sources::merge(&mut rows, standard.width, task.source_sizes(), labels, &target_mean)?;
    }
    task.context().check_cancelled()?;
    let targets = labels.balanced_targets();
    let Domain { rows, origin, covariance, mut whitening, regression } =
        Domain::fit(&standard, rows, &targets, faces)?;
    let source_rows = matrix(&rows, &standard);
    let taught = teacher.map(|it| it.for_classes(source_rows, &targets)).transpose()?.flatten();

    // A held-out subject is no new domain, and is embedded as the source was.
    let own_reference = (searches && faces == Faces::Simulated).then(|| reference_of(source_rows));
    if let Some(reference) = reference.or(own_reference.as_ref()).filter(|_| !task.is_fold()) {
        reframing = framing::find(reference, layout, &target, reframing)?;
    }
    let mut target = read(&reader(reframing), &target);
    if !task.is_fold() {
        whitening =
            BinCovariance::of(&standard, &target, Some(&covariance)).whitening(&standard)?;
    }
    whiten(&standard, &whitening, &origin, &mut target);
    let target_rows = matrix(&target, &standard);

    let mut parts = vec![(regression, faces)];
    parts.extend(taught.map(|taught| (taught, Faces::Simulated)));
    let shift =
        if task.is_fold() { 0.0 } else { unshift(&mut parts, [source_rows, target_rows], labels)? };
    let account = account(faces, teacher.is_some(), parts.len() > 1, reframing, shift);
    let sum = parts.into_iter().map(|part| part.0).reduce(Regression::plus);
    let (mut regression, _) = choice::choose(sum.into_iter().collect(), labels);
    if !task.is_fold() && !standard.has_fields() && task.target_count() >= FEWEST_TO_RELEARN {
        task.check_room(task.target_count().min(standard.width), ridge::MATRICES)?;
        regression = relearn(regression, [source_rows, target_rows], labels)?;
    }
    Ok(Fitted {
        embedding: Embedding::Face { takes_roots: is_raw, reframing, origin, whitening },
        regression,
        rows: [rows, target],
        account,
    })
}

fn matrix<'r>(rows: &'r [f64], reader: &FaceReader) -> MatRef<'r, f64> {
    MatRef::from_row_major_slice(rows, rows.len() / reader.width, reader.width)
}

/// Takes a share of the target's mean score out of each regression. Returns the first one's share.
///
/// What is learnt from many simulated cameras hardly shifts from one real camera to another. So its
/// share is smaller, until the domains lie far apart.
fn unshift(
    parts: &mut [(Regression, Faces)],
    [source, target]: [MatRef<f64>; 2],
    labels: &SourceLabels,
) -> Result<f64> {
    let directions = Directions::new(source, labels)?;
    let apart = directions.apart(&(mean_row(target) - &directions.centre));
    let (mut shares, half_at) = (Vec::new(), HALF_SHIFT_AT[usize::from(parts.len() > 1)]);
    for (regression, faces) in parts {
        let mean_score: Mat<f64> = mean_row(regression.outputs(target).as_ref());
        let mut share = directions.trust(&regression.held_out, &mean_score, apart, target.nrows());
        if *faces == Faces::Simulated {
            share *= apart * apart / (half_at * half_at + apart * apart);
        }
        regression.offsets -= mean_score * share;
        shares.push(share);
    }
    Ok(shares[0])
}

/// Adds a regression of the target's clips on the probabilities that they have been given. It finds
/// what goes with each class in the target's own histograms, and leaves their mean score as it is.
fn relearn(
    regression: Regression,
    [source, target]: [MatRef<f64>; 2],
    labels: &SourceLabels,
) -> Result<Regression> {
    let sharpness = calibration::sharpness(&regression.held_out, labels);
    let probabilities = calibration::probabilities(&(regression.outputs(target) * sharpness));
    let targets = Targets::new(probabilities, vec![1.0; target.nrows()]);
    let own = ridge::linear(target, &targets, &[REAL_PENALTY])?.remove(0);
    // It has seen no label of the source's, so all of those clips are held out.
    let held_out = Targets::new(own.outputs(source), labels.balanced_targets().weights).values;
    Ok(regression.plus(Regression { held_out, ..own }))
}

fn account(
    faces: Faces,
    has_teacher: bool,
    is_taught: bool,
    reframing: Reframing,
    shift: f64,
) -> String {
    let learnt = match (faces, has_teacher, is_taught) {
        (Faces::Simulated, ..) => "Learnt how the face moves from simulated faces alone.",
        (_, true, true) => "Learnt how the face moves from the source and from simulated faces.",
        (_, true, false) => {
            "Learnt from the source alone, since simulated expressions do not match its classes."
        }
        (_, false, _) => "Learnt how the face moves from the source alone.",
    };
    let Reframing { down, size } = reframing;
    let framing = if reframing == Reframing::NONE {
        String::new()
    } else {
        format!(
            " Allowed for the target's crop, in which faces are {:.0}% of the usual size and lie {:.0}% {}.",
            100.0 * size,
            100.0 * down.abs(),
            if down < 0.0 { "higher" } else { "lower" }
        )
    };
    format!("{learnt}{framing} {}", super::describe_shift(shift))
}
