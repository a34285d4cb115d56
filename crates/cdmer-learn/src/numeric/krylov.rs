//! A few leading eigenvectors of F Fᵀ, by block Lanczos with full reorthogonalisation. It takes
//! O(n²) a step, where a full decomposition takes O(n³).

use cdmer_core::{Context, Result};
use faer::{Mat, MatRef};

use super::factor::Spectrum;
use super::matrix::{product, sum_over_panels, whole_product};

/// Vectors a step. A step is bound by reading F, so a few cost little more than one.
const BLOCK: usize = 4;
/// The most that an eigenvector's residual may be, as a share of its eigenvalue.
const TOLERANCE: f64 = 1e-10;
/// Eigenvalues that differ by less than this share count as one repeated value.
const REPEATED: f64 = 1e-7;

/// At least the `count` leading eigenpairs of `factor factorᵀ`, or all that are above rounding.
pub fn leading_spectrum(factor: MatRef<f64>, count: usize, context: &Context) -> Result<Spectrum> {
    lanczos(factor, count, context)?
        .map_or_else(|| Spectrum::of_scatter(factor.transpose(), 0.0), Ok)
}

/// `None` where a full decomposition is quicker, or the only safe way.
fn lanczos(factor: MatRef<f64>, count: usize, context: &Context) -> Result<Option<Spectrum>> {
    let (size, rank) = (factor.nrows(), factor.nrows().min(factor.ncols()));
    if rank / 6 < count {
        return Ok(None);
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut block = Mat::from_fn(size, BLOCK, |_, _| random.f64() - 0.5);
    orthonormalise(&mut block);
    let (mut basis, mut columns) = (Mat::zeros(size, 0), Vec::new());
    let mut next_check = 3 * count;
    while 3 * basis.ncols() < 2 * rank {
        context.check_cancelled()?;
        block.col_iter().for_each(|column| basis.push_col(column));
        let known = basis.ncols();
        let image = sum_over_panels(factor, &|panel| {
            whole_product(panel, whole_product(panel.transpose(), block.as_ref()).as_ref())
        });
        let along = product(basis.transpose(), image.as_ref());
        block = &image - product(basis.as_ref(), along.as_ref());
        columns.push(along);
        if known >= next_check {
            let entry = |i: usize, j: usize| columns[j / BLOCK][(i, j % BLOCK)];
            let projected = Mat::from_fn(known, known, |i, j| entry(i.min(j), i.max(j)));
            let ritz = Spectrum::of(projected, 0.0)?;
            if ritz.rank() < count {
                return Ok(None);
            }
            if has_converged(&ritz, &block, count) {
                // A block finds no more copies of a repeated eigenvalue than it has vectors.
                let is_repeated = |run: &[f64]| run[0] - run[BLOCK - 1] < REPEATED * run[0];
                let values = ritz.values[..count].to_vec();
                let is_whole = !values.windows(BLOCK).any(is_repeated);
                let vectors = product(basis.as_ref(), ritz.leading(count));
                return Ok(is_whole.then_some(Spectrum { values, vectors }));
            }
            next_check = known + known / 4;
        }
        // If next to nothing is left, the basis holds all that this start can reach.
        if orthonormalise(&mut block) <= 1e-13 * image.norm_l2() {
            return Ok(None);
        }
        block -= product(basis.as_ref(), product(basis.transpose(), block.as_ref()).as_ref());
        orthonormalise(&mut block);
    }
    Ok(None)
}

/// `remainder` is the part of the last block's image that lies outside the basis.
fn has_converged(ritz: &Spectrum, remainder: &Mat<f64>, count: usize) -> bool {
    let residuals = remainder * ritz.leading(count).get(ritz.vectors.nrows() - BLOCK.., ..);
    let allowed = |value: f64| TOLERANCE * value + f64::EPSILON * ritz.values[0];
    residuals.col_iter().zip(&ritz.values).all(|(it, &value)| it.norm_l2() <= allowed(value))
}

/// Gram-Schmidt. Returns the least length that a column had left.
fn orthonormalise(block: &mut Mat<f64>) -> f64 {
    let step = |index: usize| {
        let (done, rest) = block.split_at_col_mut(index);
        let mut column = rest.col_mut(0);
        column -= &done * (done.as_ref().transpose() * &column);
        let length = column.norm_l2();
        column /= length.max(f64::MIN_POSITIVE);
        length
    };
    (0..BLOCK).map(step).fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::matrix::scaled_columns;
    use crate::testing::{context, random_matrix};

    fn with_singular_values(value: impl Fn(usize) -> f64) -> (Mat<f64>, Mat<f64>) {
        let axes = random_matrix(1, 400, 300).qr().compute_thin_Q();
        (scaled_columns(axes.as_ref(), value), axes)
    }

    #[test]
    fn it_finds_planted_axes_in_steep_and_flat_spectra() {
        for decay in [0.7f64, 0.97, 0.995] {
            let (factor, axes) = with_singular_values(|axis| decay.powi(axis as i32));
            let found = lanczos(factor.as_ref(), 10, &context()).unwrap().expect("it converges");
            for axis in 0..10 {
                let overlap = found.vectors.col(axis).transpose() * axes.col(axis);
                assert!((overlap.abs() - 1.0).abs() < 1e-12, "{decay} {axis}");
                assert!((found.values[axis] / decay.powi(2 * axis as i32) - 1.0).abs() < 1e-10);
            }
        }
    }

    #[test]
    fn repeated_values_and_low_ranks_are_not_miscounted() {
        let spectra: [fn(usize) -> f64; 4] = [
            |axis| if axis < 9 { 2.0 } else { 0.9f64.powi(axis as i32) },
            |axis| if axis < 3 { 2.0 } else { 0.9f64.powi(axis as i32) },
            |axis| f64::from(axis < 7) / (1.0 + axis as f64),
            |_| 0.0,
        ];
        for value in spectra {
            let found = leading_spectrum(with_singular_values(value).0.as_ref(), 10, &context());
            let found = found.unwrap().values;
            for axis in 0..10 {
                assert!((found.get(axis).unwrap_or(&0.0) - value(axis).powi(2)).abs() < 1e-10);
            }
        }
    }
}
