//! Each domain's leading principal axes, for the methods that align them.

use cdmer_core::{Error, Result, parameters};
use faer::{Mat, MatRef};

use crate::interface::settings::Settings;
use crate::methods::shared::classifier::ClassifierParameters;
use crate::numeric::matrix::product;
use crate::task::Task;
use crate::task::subspace::Subspaces;

parameters! {
    pub(crate) struct AxisParameters {
        /// The number of principal axes of each domain
        dimension: usize = 30 => at_most("the smaller of the two domains' ranks"),
        classifier: ClassifierParameters,
    }
}

pub(crate) fn shared_rank(task: &Task, _: &Settings, _: usize) -> Result<usize> {
    let Subspaces { source, target } = task.subspaces()?;
    varies(source.rank(), "the source")?;
    varies(target.rank(), "the target")?;
    Ok(source.rank().min(target.rank()))
}

pub(crate) fn varies(rank: usize, role: &str) -> Result<usize> {
    if rank > 0 {
        return Ok(rank);
    }
    Err(Error::data(format!("all samples of {role} are equal, so it has no subspace to align")))
}

/// The leading axes S and T of the two domains, as the methods that align them need them.
pub(crate) struct AxisPair<'t> {
    pub source_axes: MatRef<'t, f64>,
    pub target_axes: MatRef<'t, f64>,
    /// SᵀT
    pub overlap: Mat<f64>,
}

impl<'t> AxisPair<'t> {
    pub fn new(task: &'t Task, dimension: usize) -> Result<Self> {
        let Subspaces { source, target } = task.subspaces()?;
        let (source_axes, target_axes) = (source.leading(dimension), target.leading(dimension));
        Ok(Self {
            source_axes,
            target_axes,
            overlap: product(source_axes.transpose(), target_axes),
        })
    }
}
