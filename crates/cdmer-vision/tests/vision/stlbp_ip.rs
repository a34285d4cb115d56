use cdmer_vision::Extractor;
use fastrand::Rng;
use ndarray::{Array2, Axis, s};

use crate::plain::{Case, block_of, code, describe, shares, uniform_codes};

/// `sums` are frames × positions.
fn along_line(sums: &Array2<f64>) -> Vec<f64> {
    let mut counts = [0.0; 256];
    for window in sums.windows([1, 9]) {
        let is_set = |&(_, at): &(usize, usize)| window[[0, at]] >= window[[0, 4]];
        let set = [0, 1, 2, 3, 5, 6, 7, 8].into_iter().enumerate().filter(is_set);
        counts[set.map(|(bit, _)| 1 << bit).sum::<usize>()] += 1.0;
    }
    shares(&counts)
}

fn in_time(sums: &Array2<f64>, along: usize, time: usize) -> Vec<f64> {
    let (uniform, mut counts) = (uniform_codes(8), [0.0; 59]);
    for window in sums.windows([2 * time + 1, 2 * along + 1]) {
        let level =
            |[a, t]: [f64; 2]| window[[(time as f64 + t) as usize, (along as f64 + a) as usize]];
        counts[uniform.binary_search(&code(8, [along, time], level)).unwrap_or(58)] += 1.0;
    }
    shares(&counts)
}

fn plain(case: &Case) -> Vec<f64> {
    let frames = case.frames.mapv(f64::from);
    let changes = &frames.slice(s![1.., .., ..]) - &frames.slice(s![0, .., ..]);
    let block = |axis: usize, block: usize, blocks: usize| -> Vec<usize> {
        let length = changes.shape()[axis];
        (0..length).filter(|&index| block_of(index, length, blocks) == block).collect()
    };
    let [t, y, x] = case.radius;
    let mut values = Vec::new();
    for &[rows, columns] in &case.grids {
        let mut channels = [(); 4].map(|()| Vec::new());
        for (column, row) in ndarray::indices([columns, rows]) {
            let inside = changes.select(Axis(1), &block(1, row, rows));
            let inside = inside.select(Axis(2), &block(2, column, columns));
            let (of_rows, of_columns) = (inside.sum_axis(Axis(2)), inside.sum_axis(Axis(1)));
            channels[0].extend(along_line(&of_rows));
            channels[1].extend(along_line(&of_columns));
            channels[2].extend(in_time(&of_rows, y, t));
            channels[3].extend(in_time(&of_columns, x, t));
        }
        values.extend(channels.concat());
    }
    values
}

#[test]
fn it_equals_the_plain_version() {
    for seed in 0..16 {
        let case = Case::random(&mut Rng::with_seed(seed));
        let extractor = case.extractor(&[("descriptor", "stlbp-ip")]);
        assert!(describe(&extractor, &case.frames) == plain(&case), "seed {seed}");
    }
}

#[test]
fn blocks_and_clips_too_small_for_a_pattern_are_refused() {
    for setting in [("grids", "14"), ("radius", "7,1,1"), ("frames", "7")] {
        assert!(Extractor::new("tkrm", [("descriptor", "stlbp-ip"), setting]).is_err());
    }
}
