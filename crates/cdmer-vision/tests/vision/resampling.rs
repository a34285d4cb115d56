use std::f64::consts::PI;

use cdmer_vision::{Resizer, fill_gaps, tim};
use fastrand::Rng;
use ndarray::{Array3, array};

use crate::plain::noise;

#[test]
fn tim_is_the_sum_of_cosines() {
    let mut rng = Rng::with_seed(0);
    for (count, length) in [(2, 16), (5, 9), (16, 16), (141, 16), (31, 2)] {
        let frames = noise(&mut rng, [count, 7, 11]);
        let n = count as f64;
        for ((i, y, x), &level) in tim(frames.view(), length).unwrap().indexed_iter() {
            let u = 1.0 + i as f64 * (n - 1.0) / (length - 1) as f64;
            let wave = |k: usize, at: f64| (PI * k as f64 * (at - 0.5) / n).cos();
            let waves =
                |j: usize| (1..count).map(|k| wave(k, u) * wave(k, j as f64 + 1.0)).sum::<f64>();
            let term = |j: usize| (1.0 + 2.0 * waves(j)) / n * f64::from(frames[[j, y, x]]);
            let exact = (0..count).map(term).sum::<f64>().clamp(0.0, 255.0);
            assert!((f64::from(level) - exact).abs() < 0.501, "{count} to {length}");
        }
    }
}

#[test]
fn resizing_keeps_a_ramp_in_place() {
    let ramp = |shape: [usize; 2], y: usize, x: usize| {
        150.0 * (y as f64 + 0.5) / shape[0] as f64 + 100.0 * (x as f64 + 0.5) / shape[1] as f64
    };
    for (from, to) in [([340, 280], [112, 112]), ([50, 700], [81, 15]), ([1088, 65], [30, 130])] {
        let frame = Array3::from_shape_fn([1, from[0], from[1]], |(_, y, x)| {
            ramp(from, y, x).round() as u8
        });
        let resized = Resizer::new(to).resize_all(frame.view()).unwrap();
        for ((_, y, x), &level) in resized.indexed_iter() {
            assert!((f64::from(level) - ramp(to, y, x)).abs() < 1.5, "{from:?} to {to:?}");
        }
    }
}

#[test]
fn shrinking_averages_fine_detail_away() {
    let board = Array3::from_shape_fn([1, 301, 299], |(_, y, x)| ((x + y) % 2 * 200) as u8);
    let resized = Resizer::new([70, 64]).resize_all(board.view()).unwrap();
    assert!(resized.iter().all(|level| level.abs_diff(100) <= 1));
}

#[test]
fn gaps_are_filled_on_a_straight_line() {
    let filled = fill_gaps(array![[[0]], [[90]], [[10]]], &[0, 3, 4]);
    assert_eq!(filled, array![[[0]], [[30]], [[60]], [[90]], [[10]]]);
}
