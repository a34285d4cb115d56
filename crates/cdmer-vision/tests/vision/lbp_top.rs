use cdmer_vision::named_layout;
use fastrand::Rng;
use fearless_simd::Level;
use ndarray::Array3;

use crate::plain::{Case, code, describe, uniform_codes};

#[test]
fn it_equals_the_plain_version() {
    for seed in 0..12 {
        let case = Case::random(&mut Rng::with_seed(seed));
        let neighbours = if seed % 3 == 0 { 4 } else { 8 };
        let uniform = uniform_codes(neighbours);
        let plain = case.histograms(uniform.len() + 1, |voxel, plane| {
            let radius = plane.map(|axis| case.radius[axis]);
            let code = code(neighbours, radius, |steps| case.level(voxel, plane, steps));
            Some(uniform.binary_search(&code).unwrap_or(uniform.len()))
        });
        let extractor = case.extractor(&[("neighbours", &neighbours.to_string())]);
        assert!(describe(&extractor, &case.frames) == plain, "seed {seed}");
    }
}

#[test]
fn on_narrow_vectors_it_equals_the_plain_version_at_any_contrast() {
    let mut rng = Rng::with_seed(1);
    for radius in 1..=5 {
        // The calm top takes whole numbers, and the black and white below falls back on floats.
        let frames = Array3::from_shape_fn([14, 130, 61], |(_, row, _)| match row {
            ..100 => rng.u8(90..96),
            _ => 255 * rng.u8(..2),
        });
        let case = Case { frames, radius: [radius; 3], grids: vec![[1, 1], [3, 2]] };
        let narrow = describe(&case.extractor(&[]).with_level(Level::baseline()), &case.frames);
        let uniform = uniform_codes(8);
        let plain = case.histograms(uniform.len() + 1, |voxel, plane| {
            let code = code(8, [radius; 2], |steps| case.level(voxel, plane, steps));
            Some(uniform.binary_search(&code).unwrap_or(uniform.len()))
        });
        assert!(narrow == plain, "radius {radius}");
    }
}

#[test]
fn a_flat_clip_has_one_code_at_every_grey_level() {
    for (t, y, x) in ndarray::indices([4, 4, 4]) {
        let radius = [t + 1, y + 1, x + 1];
        let case = Case { frames: Array3::zeros([9, 12, 12]), radius, grids: vec![[1, 1]] };
        let extractor = case.extractor(&[]);
        for level in 0..=255 {
            // Of another shape, so that it is resized and interpolated first.
            let values = describe(&extractor, &Array3::from_elem([5, 31, 7], level));
            assert!(values.chunks(59).all(|bins| bins[57] == 1.0), "{level} at {radius:?}");
        }
    }
}

#[test]
fn the_presets_have_the_papers_widths() {
    assert_eq!(named_layout("tkrm").unwrap().width(), 15_045);
    assert_eq!(named_layout("idsda").unwrap().width(), 11_328);
    assert!(named_layout("other").is_err());
}
