//! A domain's covariance, through whichever Gram matrix is smaller, and CORAL's map between two.

use cdmer_core::Result;
use faer::{Mat, MatRef};

use crate::numeric::factor::Spectrum;
use crate::numeric::matrix::{centred, copy_transposed, gram, mean_row, product, trace};
use crate::numeric::resolvents::{Fraction, Tridiagonal, inverse_root};

/// The share of the rows' energy that centring can leave of rows that are equal.
pub(super) const ROUNDING: f64 = 1e-24;
/// Taking the mean out of a Gram matrix loses digits. It may lose two.
const LARGEST_ENERGY_OVER_SCATTER: f64 = 100.0;

/// Beside a covariance, an identity below this share of its trace would be lost in rounding.
const LEAST_RIDGE: f64 = 1e-13;

/// The scatter of a domain's rows about their mean.
struct Scatter {
    /// Of the rows with each other if they are wide, and otherwise of the columns.
    square: Mat<f64>,
    /// The largest eigenvalue that rounding could explain.
    floor: f64,
    /// The rows less their mean, only where that is too large to take out of `square`.
    centred: Option<Mat<f64>>,
}

impl Scatter {
    fn of(rows: MatRef<f64>) -> Self {
        let (mut square, mut energy) = centred_square(rows);
        let floor = ROUNDING * energy;
        let is_far = energy > LARGEST_ENERGY_OVER_SCATTER * trace(square.as_ref());
        let centred = is_far.then(|| centred(rows));
        if let Some(centred) = &centred {
            (square, energy) = centred_square(centred.as_ref());
        }
        Self { square, floor: floor.max(16.0 * f64::EPSILON * energy), centred }
    }
}

/// The spectrum of the rows' scatter.
pub(super) fn principal_axes(rows: MatRef<f64>) -> Result<Spectrum> {
    let Scatter { square, floor, centred } = Scatter::of(rows);
    let spectrum = Spectrum::of(square, floor)?;
    // An eigenvector's weights on the rows add up to 0, so the rows need not be centred.
    let centred = centred.as_ref().map_or(rows, Mat::as_ref);
    Ok(if is_wide(rows) { spectrum.onto_columns(centred) } else { spectrum })
}

/// The map (covariance + I)^(1/2), or its inverse.
struct Colouring<'r> {
    rows: MatRef<'r, f64>,
    centred: Option<Mat<f64>>,
    /// S: the scatter, in units of the ridge I.
    scatter: Tridiagonal,
    unit: f64,
    /// The map is `gain` (1 + Σ fractions(S) − Σ fractions(0)).
    fractions: Vec<Fraction>,
    gain: f64,
}

impl<'r> Colouring<'r> {
    fn new(rows: MatRef<'r, f64>, is_inverse: bool) -> Self {
        let Scatter { mut square, centred, .. } = Scatter::of(rows);
        let freedom = (rows.nrows() - 1).max(1) as f64;
        let ridge = (LEAST_RIDGE * trace(square.as_ref()) / freedom).max(1.0);
        let unit = ridge * freedom;
        square *= unit.recip();
        // √x is x / √x, and x / (x + s) is 1 − s / (x + s).
        let fraction = |Fraction { weight, shift }| Fraction {
            weight: if is_inverse { weight } else { -weight * shift },
            shift: shift + 1.0,
        };
        let fractions = inverse_root(1.0 + square.norm_l2()).into_iter().map(fraction).collect();
        let gain = ridge.powf(if is_inverse { -0.5 } else { 0.5 });
        Self { rows, centred, scatter: Tridiagonal::of(square), unit, fractions, gain }
    }

    fn times(&self, mut columns: Mat<f64>) -> Mat<f64> {
        if is_wide(self.rows) {
            // With X centred, (XᵀX + s)⁻¹ − 1 / s = −Xᵀ (X Xᵀ + s)⁻¹ X / s.
            let on_rows = |&Fraction { weight, shift }| Fraction {
                weight: -weight / (shift * self.unit),
                shift,
            };
            let rows = self.centred.as_ref().map_or(self.rows, Mat::as_ref);
            let mut weights = centred(product(rows, columns.as_ref()).as_ref());
            self.scatter.multiply(
                0.0,
                &Vec::from_iter(self.fractions.iter().map(on_rows)),
                &mut weights,
            );
            columns += product(rows.transpose(), centred(weights.as_ref()).as_ref());
        } else {
            let at_zero: f64 = self.fractions.iter().map(|it| it.weight / it.shift).sum();
            self.scatter.multiply(1.0 - at_zero, &self.fractions, &mut columns);
        }
        columns *= self.gain;
        columns
    }
}

fn is_wide(rows: MatRef<f64>) -> bool {
    rows.ncols() > rows.nrows()
}

/// The smaller Gram matrix of the rows less their mean, and the sum of the rows' own squares.
fn centred_square(rows: MatRef<f64>) -> (Mat<f64>, f64) {
    let mut square = gram(if is_wide(rows) { rows } else { rows.transpose() });
    let (energy, count) = (trace(square.as_ref()), rows.nrows() as f64);
    let mean = mean_row(if is_wide(rows) { square.as_ref() } else { rows });
    let mean: Vec<f64> = mean.row(0).iter().copied().collect();
    let grand = mean.iter().sum::<f64>() / count;
    for (column, &own) in mean.iter().enumerate() {
        let (offset, slope) = if is_wide(rows) { (own - grand, 1.0) } else { (0.0, count * own) };
        let entries = square.col_as_slice_mut(column).iter_mut().zip(&mean);
        entries.for_each(|(entry, other)| *entry -= offset + slope * other);
    }
    (square, energy)
}

/// The map (cov Xs + I)^(−1/2) (cov Xt + I)^(1/2).
pub(crate) struct Recolouring<'r> {
    source: Colouring<'r>,
    target: Colouring<'r>,
}

impl<'r> Recolouring<'r> {
    pub fn new([source, target]: [MatRef<'r, f64>; 2]) -> Self {
        let (source, target) =
            rayon::join(|| Colouring::new(source, true), || Colouring::new(target, false));
        Self { source, target }
    }

    /// Source rows times the map, as columns.
    pub fn columns(&self, rows: MatRef<f64>) -> Mat<f64> {
        let mut columns = Mat::zeros(rows.ncols(), rows.nrows());
        copy_transposed(columns.as_mut(), rows);
        self.target.times(self.source.times(columns))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::matrix::scaled_columns;
    use crate::testing::random_matrix;

    fn plain_power(rows: &Mat<f64>, power: f64) -> Mat<f64> {
        let deviations = centred(rows.as_ref());
        let covariance = deviations.transpose() * &deviations / (rows.nrows() - 1) as f64;
        let eigen = covariance.self_adjoint_eigen(faer::Side::Lower).unwrap();
        scaled_columns(eigen.U(), |axis| (eigen.S()[axis] + 1.0).powf(power))
            * eigen.U().transpose()
    }

    #[test]
    fn recolouring_equals_the_plain_formula_at_any_shape_and_offset() {
        for (sources, targets) in [(2, 3), (10, 15), (60, 15), (10, 70), (60, 70)] {
            for offset in [0.0, 5.0, 1e6] {
                let domain = |seed, count| {
                    random_matrix(seed, count, 30) * 5.0 + Mat::full(count, 30, offset)
                };
                let (source, target) = (domain(1, sources), domain(2, targets));
                let rows = random_matrix(3, 109, 30);
                let map = Recolouring::new([source.as_ref(), target.as_ref()]);
                let plain = &rows * plain_power(&source, -0.5) * plain_power(&target, 0.5);
                let error = (map.columns(rows.as_ref()).transpose() - plain).norm_max();
                assert!(error < 1e-9, "{sources} {targets} {offset}: {error}");
            }
        }
    }
}
