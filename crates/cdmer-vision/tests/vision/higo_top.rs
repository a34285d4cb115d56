use fastrand::Rng;

use crate::plain::{Case, describe};

#[test]
fn it_equals_the_plain_version() {
    for seed in 0..16 {
        let case = Case::random(&mut Rng::with_seed(seed));
        let plain = case.histograms(8, |voxel, plane| {
            let level = |steps| case.level(voxel, plane, steps);
            let first = level([1.0, 0.0]) - level([-1.0, 0.0]);
            let second = level([0.0, 1.0]) - level([0.0, -1.0]);
            let eighths = (-second).atan2(first).to_degrees() / 45.0;
            (first != 0.0 || second != 0.0).then(|| eighths.round().rem_euclid(8.0) as usize)
        });
        let extractor = case.extractor(&[("descriptor", "higo-top")]);
        assert!(describe(&extractor, &case.frames) == plain, "seed {seed}");
    }
}
