//! Coordinates with the samples' own inner products and at most one column a sample.

use cdmer_core::Result;
use faer::{Mat, MatRef};

use super::subspace::{Subspaces, joint_scatter};
use super::{EIGEN_MATRICES, Task};
use crate::numeric::factor::Root;

#[derive(Clone, Copy)]
pub(crate) struct SampleSpan<'t> {
    task: &'t Task<'t>,
    /// `None` where there are fewer features than samples, so that the features serve.
    root: Option<&'t Root>,
}

impl<'t> SampleSpan<'t> {
    /// The source, then the target.
    pub fn domains(self) -> [MatRef<'t, f64>; 2] {
        match self.root {
            Some(root) => root.rows.split_at_row(self.task.source_count()).into(),
            None => [self.task.source(), self.task.target()],
        }
    }

    /// Turns weights on these coordinates into weights on the features.
    pub fn pull_back(self, weights: Mat<f64>) -> Mat<f64> {
        match self.root {
            Some(root) => self.task.combine_samples(root.combinations(weights.as_ref()).as_ref()),
            None => weights,
        }
    }
}

impl Task<'_> {
    pub(crate) fn span(&self) -> Result<SampleSpan<'_>> {
        if self.is_wide() {
            let root = self.matrices.root.get(|| Root::of(self.gram_to_own()?))?;
            return Ok(SampleSpan { task: self, root: Some(root) });
        }
        self.check_room(self.width, 2.0 * EIGEN_MATRICES)?;
        Ok(SampleSpan { task: self, root: None })
    }

    pub(crate) fn subspaces(&self) -> Result<&Subspaces> {
        self.matrices.subspaces.get(|| Subspaces::of(self.span()?.domains()))
    }

    pub(crate) fn joint_scatter(&self) -> Result<&Mat<f64>> {
        self.matrices.joint_scatter.get(|| joint_scatter(self.span()?.domains()))
    }

    /// The rank of all samples about their mean, or `enough` if it is at least that.
    pub(crate) fn joint_rank(&self, enough: usize) -> Result<usize> {
        let (all, few) = (self.sample_count(), enough.saturating_add(8));
        // A few samples usually have that rank by themselves.
        if self.is_wide() && few <= all / 2 && self.matrices.joint_scatter.if_made().is_none() {
            let (gram, step) = (self.gram()?, all / few);
            let root = Root::of(Mat::from_fn(few, few, |i, j| gram[(i * step, j * step)]))?;
            if joint_scatter(root.rows.split_at_row(1).into())?.ncols() >= enough {
                return Ok(enough);
            }
        }
        Ok(self.joint_scatter()?.ncols().min(enough))
    }
}
