//! The one SVM solver, for two classes. With βᵢ = yᵢαᵢ it maximises yᵀβ − ½βᵀKβ, where Σβ = 0
//! and each yᵢβᵢ lies in [0, C]. It stops by LIBSVM's rule.
//!
//! Pairwise steps come first. On overlapping classes with large features they would zigzag for
//! millions of steps, so an active set finishes what they leave.

mod active_set;
mod smo;

use std::ops::RangeInclusive;

use cdmer_core::{Context, Result};
use faer::Mat;

const TOLERANCE: f64 = 1e-7;
/// Pairwise steps a sample before the active set takes over.
const PATIENCE: usize = 30;
/// The most that rounding a kernel entry may move a margin, whose width is 1.
const HARMLESS_ROUNDING: f64 = 0.02;

pub struct Margin {
    /// Each sample's index in the kernel, and its β.
    pub coefficients: Vec<(usize, f64)>,
    pub bias: f64,
    pub converged: bool,
}

#[derive(Clone, Copy)]
struct KernelView<'a> {
    matrix: &'a Mat<f64>,
    /// LIBSVM keeps its kernel in 32 bits, which decides clips that lie on the boundary. We round
    /// likewise, so that results agree with it, unless that would spoil the solution.
    rounded: bool,
}

impl<'a> KernelView<'a> {
    #[inline(always)]
    fn column(self, sample: usize) -> impl Fn(usize) -> f64 + 'a {
        let column = self.matrix.col_as_slice(sample);
        move |row| if self.rounded { f64::from(column[row] as f32) } else { column[row] }
    }
}

#[derive(Clone, Copy)]
struct DualVariable {
    sample: usize,
    value: f64,
    low: f64,
    high: f64,
    /// yᵢ − Σⱼ Kᵢⱼβⱼ
    slope: f64,
}

impl DualVariable {
    fn can_rise(&self) -> bool {
        self.value < self.high
    }

    fn can_fall(&self) -> bool {
        self.value > self.low
    }
}

/// The largest slope that can rise and the smallest that can fall. They cross at the optimum.
fn extremes(variables: &[DualVariable]) -> (f64, f64) {
    let slopes = |open: fn(&DualVariable) -> bool| {
        variables.iter().filter(move |v| open(v)).map(|v| v.slope)
    };
    (
        slopes(DualVariable::can_rise).fold(f64::NEG_INFINITY, f64::max),
        slopes(DualVariable::can_fall).fold(f64::INFINITY, f64::min),
    )
}

/// Separates the samples `positive` from the samples `negative` of a kernel matrix.
/// `costs` has each sample's C.
pub fn solve(
    kernel: &Mat<f64>,
    positive: &[usize],
    negative: &[usize],
    costs: &[f64],
    context: &Context,
) -> Result<Margin> {
    let side = |sign: f64| {
        move |&sample: &usize| {
            let bound = sign * costs[sample];
            DualVariable {
                sample,
                value: 0.0,
                low: bound.min(0.0),
                high: bound.max(0.0),
                slope: sign,
            }
        }
    };
    let mut variables: Vec<_> =
        positive.iter().map(side(1.0)).chain(negative.iter().map(side(-1.0))).collect();
    let reach = |v: &DualVariable| costs[v.sample].max(1.0) * kernel[(v.sample, v.sample)];
    let rounded = variables.iter().all(|v| reach(v) * f64::from(f32::EPSILON) < HARMLESS_ROUNDING);
    let kernel = KernelView { matrix: kernel, rounded };
    let converged = optimise(kernel, &mut variables, context)?;
    let free: Vec<f64> =
        variables.iter().filter(|v| v.can_rise() && v.can_fall()).map(|v| v.slope).collect();
    let (top, bottom) = extremes(&variables);
    Ok(Margin {
        coefficients: variables.iter().map(|v| (v.sample, v.value)).collect(),
        bias: if free.is_empty() {
            (top + bottom) / 2.0
        } else {
            free.iter().sum::<f64>() / free.len() as f64
        },
        converged,
    })
}

/// Moves `x`, which meets the constraints, to the minimum of ½xᵀQx − `linear`ᵀx with each entry in
/// [0, `most`] and their total in `sum`. Returns whether it converged.
pub fn minimise_in_box(
    quadratic: &Mat<f64>,
    linear: &[f64],
    most: f64,
    sum: RangeInclusive<f64>,
    x: &mut [f64],
    context: &Context,
) -> Result<bool> {
    let (count, gradient) = (x.len(), quadratic * faer::ColRef::from_slice(x));
    let variable = |sample: usize| {
        let slope = linear[sample] - gradient[sample];
        DualVariable { sample, value: x[sample], low: 0.0, high: most, slope }
    };
    // One more variable, which costs nothing, takes up the changes in the total.
    let (low, high) = (-sum.end(), -sum.start());
    let value = (-x.iter().sum::<f64>()).clamp(low, high);
    let slack = DualVariable { sample: count, value, low, high, slope: 0.0 };
    let mut variables: Vec<_> = (0..count).map(variable).chain([slack]).collect();
    let mut matrix = Mat::zeros(count + 1, count + 1);
    matrix.get_mut(..count, ..count).copy_from(quadratic);
    let converged =
        optimise(KernelView { matrix: &matrix, rounded: false }, &mut variables, context)?;
    variables.iter().filter(|v| v.sample < count).for_each(|v| x[v.sample] = v.value);
    Ok(converged)
}

/// Returns whether it converged. The variables end in another order.
fn optimise(
    kernel: KernelView,
    variables: &mut Vec<DualVariable>,
    context: &Context,
) -> Result<bool> {
    let mut steps = 0;
    Ok(loop {
        context.check_cancelled()?;
        let (top, bottom) = extremes(variables);
        if top - bottom < TOLERANCE {
            break true;
        }
        if steps >= PATIENCE * variables.len() {
            break active_set::finish(kernel, variables, context)?;
        }
        // Variables pressed against a bound sit the round out, which keeps its vectors short.
        let in_play = |v: &DualVariable| {
            (v.can_rise() && v.slope >= bottom) || (v.can_fall() && v.slope <= top)
        };
        let (mut playing, mut resting): (Vec<_>, Vec<_>) =
            variables.iter().partition(|v| in_play(v));
        let before = playing.clone();
        steps += 1 + smo::improve(kernel, &mut playing, (3 * variables.len()).max(steps));
        for (now, before) in playing.iter().zip(before).filter(|(a, b)| a.value != b.value) {
            let (column, change) = (kernel.column(now.sample), now.value - before.value);
            resting
                .iter_mut()
                .for_each(|v: &mut DualVariable| v.slope -= change * column(v.sample));
        }
        playing.append(&mut resting);
        *variables = playing;
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{context, random_matrix, seeded};

    #[test]
    fn a_box_and_a_total_both_bind() {
        // The point nearest to (5, 3, 1, −2) with entries in [0, 2] and a total of at most 3.5.
        let (mut x, identity) = ([0.5; 4], Mat::identity(4, 4));
        let point = [5.0, 3.0, 1.0, -2.0];
        assert!(minimise_in_box(&identity, &point, 2.0, 1.0..=3.5, &mut x, &context()).unwrap());
        assert!(x.iter().zip([2.0, 1.5, 0.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-7), "{x:?}");
    }

    proptest! {
        #![proptest_config(seeded(150))]

        /// The primal objective of the returned plane meets the dual's, so both are optimal.
        #[test]
        fn there_is_no_duality_gap(
            seed: u64,
            count in 4usize..80,
            width in 1usize..100,
            scale in prop::sample::select(vec![0.01, 1.0, 255.0]),
            cost in prop::sample::select(vec![0.1, 1.0, 100.0]),
        ) {
            let mut samples = random_matrix(seed, count, width) * scale;
            let copy = samples.row(0).to_owned();
            samples.row_mut(count - 1).copy_from(copy);
            let kernel = &samples * samples.transpose();
            let rows: Vec<usize> = (0..count).collect();
            let (positive, negative) = rows.split_at(count / 3);
            let margin = solve(&kernel, positive, negative, &vec![cost; count], &context()).unwrap();
            prop_assert!(margin.converged);

            let beta = crate::numeric::sparse::dense(count, &[margin.coefficients]);
            prop_assert!(beta.sum().abs() < 1e-9 * cost && beta.norm_max() <= cost);
            let plane = samples.transpose() * &beta;
            let outputs = &samples * &plane;
            let sign = |row: usize| if row < count / 3 { 1.0 } else { -1.0 };
            let hinge = |row: usize| (1.0 - sign(row) * (outputs[(row, 0)] + margin.bias)).max(0.0);
            let primal = plane.squared_norm_l2() / 2.0 + cost * (0..count).map(hinge).sum::<f64>();
            let dual = beta.norm_l1() - plane.squared_norm_l2() / 2.0;
            let rounding = (cost * kernel.norm_max() * f64::from(f32::EPSILON)).min(HARMLESS_ROUNDING);
            prop_assert!(primal - dual < (1e-5 + 10.0 * rounding) * primal, "{primal} {dual}");
        }
    }
}
