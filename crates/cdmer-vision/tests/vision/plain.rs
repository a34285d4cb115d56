//! Random clips and settings, and the blocks and planes as the manual defines them.

use cdmer_core::Clip;
use cdmer_vision::Extractor;
use fastrand::Rng;
use ndarray::Array3;

/// Few grey levels make many ties.
pub fn noise(rng: &mut Rng, shape: [usize; 3]) -> Array3<u8> {
    let span = [2, 6, 255][rng.usize(..3)];
    let least = rng.u8(..=255 - span);
    Array3::from_shape_fn(shape, |_| least + rng.u8(..=span))
}

pub fn describe(extractor: &Extractor, frames: &Array3<u8>) -> Vec<f64> {
    extractor.describe(&Clip { frames: frames.clone(), apex: None }).unwrap()
}

/// A clip that needs no resampling, with settings for it.
pub struct Case {
    pub frames: Array3<u8>,
    /// Along time, y and x, as the clip's axes are.
    pub radius: [usize; 3],
    pub grids: Vec<[usize; 2]>,
}

impl Case {
    pub fn random(rng: &mut Rng) -> Self {
        let shape = [rng.usize(10..14), rng.usize(50..80), rng.usize(50..80)];
        Self {
            frames: noise(rng, shape),
            radius: [0; 3].map(|_| rng.usize(1..=4)),
            grids: (0..rng.usize(1..=3)).map(|_| [0; 2].map(|_| rng.usize(1..=4))).collect(),
        }
    }

    pub fn extractor(&self, more: &[(&str, &str)]) -> Extractor {
        let ((frames, rows, columns), [t, y, x]) = (self.frames.dim(), self.radius);
        let grids: Vec<_> = self.grids.iter().map(|[r, c]| format!("{r}x{c}")).collect();
        let settings = [
            ("size", format!("{rows}x{columns}")),
            ("frames", frames.to_string()),
            ("radius", format!("{x},{y},{t}")),
            ("grids", grids.join(",")),
        ];
        let more = more.iter().map(|&(key, value)| (key, value.to_owned()));
        Extractor::new("tkrm", settings.into_iter().chain(more)).unwrap()
    }

    /// The level at `voxel`, moved by `steps` along the axes of `plane`.
    pub fn level(&self, mut voxel: [usize; 3], plane: [usize; 2], steps: [f64; 2]) -> f64 {
        for (axis, steps) in plane.into_iter().zip(steps) {
            voxel[axis] = (voxel[axis] as f64 + steps) as usize;
        }
        f64::from(self.frames[voxel])
    }

    /// `vote` gives the bin of a voxel in a plane.
    pub fn histograms(
        &self,
        bins: usize,
        vote: impl Fn([usize; 3], [usize; 2]) -> Option<usize>,
    ) -> Vec<f64> {
        let centres = [0, 1, 2].map(|axis| self.frames.shape()[axis] - 2 * self.radius[axis]);
        let mut values = Vec::new();
        for &[rows, columns] in &self.grids {
            for plane in [[2, 1], [2, 0], [1, 0]] {
                let mut counts = vec![vec![0.0; bins]; rows * columns];
                for (t, y, x) in ndarray::indices(centres) {
                    let block =
                        block_of(x, centres[2], columns) * rows + block_of(y, centres[1], rows);
                    let voxel = [t + self.radius[0], y + self.radius[1], x + self.radius[2]];
                    if let Some(bin) = vote(voxel, plane) {
                        counts[block][bin] += 1.0;
                    }
                }
                values.extend(counts.iter().flat_map(|counts| shares(counts)));
            }
        }
        values
    }
}

pub fn block_of(index: usize, length: usize, blocks: usize) -> usize {
    (index / (length as f64 / blocks as f64).round() as usize).min(blocks - 1)
}

pub fn shares(counts: &[f64]) -> Vec<f64> {
    let total = counts.iter().sum::<f64>().max(1.0);
    counts.iter().map(|count| count / total).collect()
}

/// The codes whose set bits lie together on the ring, ascending.
pub fn uniform_codes(neighbours: usize) -> Vec<usize> {
    let arc =
        |first: usize, length: usize| (first..first + length).map(|p| 1 << (p % neighbours)).sum();
    let mut codes: Vec<usize> =
        (0..neighbours).flat_map(|first| (0..=neighbours).map(move |n| arc(first, n))).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}

/// The code of a centre, where `level` gives the level at whole steps from it along two axes.
pub fn code(neighbours: usize, radius: [usize; 2], level: impl Fn([f64; 2]) -> f64) -> usize {
    let is_set = |p: usize| {
        let angle = std::f64::consts::TAU * p as f64 / neighbours as f64;
        let [a, b] = [radius[0] as f64 * angle.cos(), -(radius[1] as f64) * angle.sin()]
            .map(|distance| (distance * 1e9).round() / 1e9);
        let (u, v) = (a - a.floor(), b - b.floor());
        let along = |b: f64| (1.0 - u) * level([a.floor(), b]) + u * level([a.ceil(), b]);
        (1.0 - v) * along(b.floor()) + v * along(b.ceil()) >= level([0.0; 2]) - 5e-5
    };
    (0..neighbours).filter(|&p| is_set(p)).map(|p| 1 << p).sum()
}
