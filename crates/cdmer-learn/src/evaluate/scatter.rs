//! Pictures of the two domains, by their principal components or by t-SNE.

use cdmer_core::{Context, Result};
use faer::{Mat, MatRef};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::numeric::factor::Spectrum;
use crate::numeric::matrix::{centred, gram, product, view};

/// More points a side would only hide one another.
const MOST_POINTS: usize = 300;
/// t-SNE's authors also reduce their data to this many components first.
const COMPONENTS: usize = 30;
const PERPLEXITY: usize = 30;

/// Evenly spaced samples of a source and a target, on the principal axes of both together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DomainScatter {
    /// Each point's row in the source, and then each one's in the target.
    pub rows: [Vec<usize>; 2],
    /// Within ±1, with two or more components each.
    points: Vec<Vec<f32>>,
}

impl DomainScatter {
    /// From a source and a target of one width, a sample a row.
    pub fn new(sides: [ArrayView2<f64>; 2], context: &Context) -> Result<Self> {
        let sides = sides.each_ref().map(|side| side.as_standard_layout());
        context.install(|| Self::of(sides.each_ref().map(|side| view(side))))
    }

    pub(crate) fn of(sides: [MatRef<f64>; 2]) -> Result<Self> {
        let rows = sides.map(|side| {
            Vec::from_iter((0..side.nrows()).step_by(side.nrows().div_ceil(MOST_POINTS).max(1)))
        });
        let chosen: Vec<_> = (0..2)
            .flat_map(|side| rows[side].iter().map(move |&row| sides[side].row(row)))
            .collect();
        let samples = Mat::from_fn(chosen.len(), sides[0].ncols(), |i, j| chosen[i][j]);
        let samples = centred(samples.as_ref());
        let points = if samples.ncols() > samples.nrows() {
            let Spectrum { values, vectors } = Spectrum::of(gram(samples.as_ref()), 0.0)?;
            Mat::from_fn(samples.nrows(), values.len().min(COMPONENTS), |i, j| {
                vectors[(i, j)] * values[j].sqrt()
            })
        } else {
            let axes = Spectrum::of_scatter(samples.as_ref(), 0.0)?;
            product(samples.as_ref(), axes.leading(axes.rank().min(COMPONENTS)))
        };
        let reach = points.norm_max().max(f64::MIN_POSITIVE);
        let point = |row: usize| {
            let own = points.row(row).iter().map(|value| (value / reach) as f32);
            own.chain([0.0; 2]).take(points.ncols().max(2)).collect()
        };
        Ok(Self { points: (0..points.nrows()).map(point).collect(), rows })
    }

    /// Whether a stored one can be of a source and a target of these sizes.
    pub fn fits(&self, sizes: [usize; 2]) -> bool {
        self.rows.iter().zip(sizes).all(|(rows, size)| rows.iter().all(|&row| row < size))
            && self.points.len() == self.rows[0].len() + self.rows[1].len()
            && self.points.iter().all(|point| point.len() >= 2)
    }

    /// The first two components of each point, the source's first.
    pub fn principal(&self) -> Vec<[f32; 2]> {
        self.points.iter().map(|point| [point[0], point[1]]).collect()
    }

    /// The same points by t-SNE, started from [`principal`](Self::principal) and so the same on
    /// each run. `None` for fewer than seven.
    pub fn tsne(&self) -> Option<Vec<[f32; 2]>> {
        let perplexity = PERPLEXITY.min(self.points.len().saturating_sub(1) / 3);
        if perplexity < 2 {
            return None;
        }
        let start: Vec<f32> = self.principal().as_flattened().iter().map(|x| 1e-3 * x).collect();
        let distance =
            |a: &Vec<f32>, b: &Vec<f32>| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
        // On several threads, the library's sums would depend on their number.
        let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().ok()?;
        let places = alone.install(|| {
            bhtsne::tSNE::<f32, _, 2>::new(&self.points)
                .perplexity(perplexity as f32)
                .learning_rate(50.0)
                .epochs(300)
                .stop_lying_epoch(75)
                .momentum_switch_epoch(75)
                .initial_embedding(start)
                .exact(distance)
                .embedding()
        });
        places.iter().all(|x| x.is_finite()).then(|| places.as_chunks().0.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn tsne_keeps_clusters_together_and_repeats() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut side = || {
            Array2::from_shape_fn((30, 8), |(row, column)| {
                random.f64() + 2.0 * f64::from(column == row % 6)
            })
        };
        let sides = [side(), side()];
        let context = Context::new(Some(2)).unwrap();
        let scatter = DomainScatter::new([sides[0].view(), sides[1].view()], &context).unwrap();
        let places = scatter.tsne().unwrap();
        for (index, [x, y]) in places.iter().enumerate() {
            let gap = |other: &usize| (places[*other][0] - x).hypot(places[*other][1] - y);
            let others = (0..60).filter(|&other| other != index);
            assert_eq!(others.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap() % 6, index % 6);
        }
        assert_eq!(scatter.tsne().unwrap(), places);
    }
}
