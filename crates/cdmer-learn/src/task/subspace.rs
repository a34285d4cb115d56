//! Each domain's principal axes, in the coordinates of the samples' span.

use cdmer_core::Result;
use faer::{Mat, MatRef};

use super::covariance::{ROUNDING, principal_axes};
use crate::numeric::factor::{Root, Spectrum};
use crate::numeric::matrix::{centred, gram, stacked};

/// The spectrum of each domain's scatter, in the span's coordinates.
pub(crate) struct Subspaces {
    pub source: Spectrum,
    pub target: Spectrum,
}

impl Subspaces {
    pub fn of([source, target]: [MatRef<f64>; 2]) -> Result<Self> {
        let (source, target) = rayon::join(|| principal_axes(source), || principal_axes(target));
        Ok(Self { source: source?, target: target? })
    }
}

/// L, where L Lᵀ is the scatter of all samples in the span's coordinates.
pub(crate) fn joint_scatter([source, target]: [MatRef<f64>; 2]) -> Result<Mat<f64>> {
    let samples = stacked(source, target);
    let scatter = gram(centred(samples.as_ref()).transpose());
    let varies = scatter.norm_max() > ROUNDING * samples.squared_norm_l2();
    Ok(if varies { Root::of(scatter)?.rows } else { Mat::zeros(samples.ncols(), 0) })
}
