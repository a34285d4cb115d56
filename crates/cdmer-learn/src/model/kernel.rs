//! Kernels, from inner products.

use cdmer_core::{Error, Remedy, Result};
use faer::Mat;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kernel {
    Linear,
    Power { offset: f64, degree: f64 },
    Gaussian { variance: f64 },
}

impl Kernel {
    /// The kernel's value from two samples' inner product and the sum of their squared norms.
    pub fn value(self, product: f64, squared_norms: f64) -> Result<f64> {
        let value = match self {
            Self::Linear => product,
            Self::Gaussian { variance } => {
                (-(squared_norms - 2.0 * product).max(0.0) / (2.0 * variance)).exp()
            }
            Self::Power { offset, degree } if product + offset < 0.0 && degree.fract() != 0.0 => {
                return Err(Error::data(format!(
                    "two samples have a negative inner product, which the kernel cannot raise to \
                     the power {degree}; use a whole degree or another kernel, or do not centre"
                )));
            }
            Self::Power { offset, degree } => (product + offset).powf(degree),
        };
        if value.abs() < 1e140 {
            return Ok(value);
        }
        Err(Error::data("the kernel overflows at this degree and size of features")
            .remedy(Remedy::set("lower the degree, or shrink them with", "normalize", "rescale")))
    }

    /// Turns a Gram matrix into the kernel's.
    pub fn matrix(self, mut matrix: Mat<f64>) -> Result<Mat<f64>> {
        if self != Self::Linear {
            let squares: Vec<f64> = matrix.diagonal().column_vector().iter().copied().collect();
            for j in 0..matrix.ncols() {
                for i in 0..=j {
                    let value = self.value(matrix[(i, j)], squares[i] + squares[j])?;
                    (matrix[(i, j)], matrix[(j, i)]) = (value, value);
                }
            }
        }
        Ok(matrix)
    }
}
