//! What holds for every registered descriptor.

use cdmer_core::{Symmetry, Values};
use cdmer_vision::{DESCRIPTORS, DescriptorInfo, Extractor};
use fastrand::Rng;
use fearless_simd::Level;
use ndarray::{Array3, Axis, s};

use crate::plain::{describe, noise};

/// 54 pixels, less a margin of 3 or of none, divide by each of these grids.
fn extractor(entry: &DescriptorInfo) -> Extractor {
    let grids =
        (entry.settings)().iter().any(|s| s.name == "grids").then_some(("grids", "1,2,3x2"));
    let settings = [("descriptor", entry.name), ("size", "54")];
    Extractor::new("tkrm", settings.into_iter().chain(grids)).unwrap()
}

#[test]
fn every_instruction_set_gives_the_same_features() {
    let levels = [Level::baseline(), Level::fallback()].into_iter();
    #[cfg(target_arch = "x86_64")]
    let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
    let frames = noise(&mut Rng::with_seed(1), [23, 54, 54]);
    for entry in DESCRIPTORS {
        let best = describe(&extractor(entry), &frames);
        for level in levels.clone() {
            let other = describe(&extractor(entry).with_level(level), &frames);
            assert!(other == best, "{} with {level:?}", entry.name);
        }
    }
}

#[test]
fn the_symmetries_of_histograms_hold_exactly() {
    for (entry, seed) in DESCRIPTORS.iter().flat_map(|entry| (0..6).map(move |seed| (entry, seed)))
    {
        let extractor = extractor(entry);
        let layout = extractor.layout();
        if layout.maps.iter().any(|map| map.values != Values::Histogram) {
            continue;
        }
        let frames = noise(&mut Rng::with_seed(seed), [16, 71, 90]);
        let values = describe(&extractor, &frames);
        for (symmetry, axis) in [(Symmetry::Mirror, 2), (Symmetry::Reversal, 0)] {
            let Some(permutation) = layout.permutation(symmetry) else { continue };
            let (mut turned, mut expected) = (frames.clone(), values.clone());
            turned.invert_axis(Axis(axis));
            permutation.apply(&values, &mut expected);
            assert!(describe(&extractor, &turned) == expected, "{} {symmetry:?}", entry.name);
        }
    }
}

#[test]
fn the_layout_and_the_recorded_settings_fit_the_features() {
    let frames = noise(&mut Rng::with_seed(2), [2, 9, 200]);
    for entry in DESCRIPTORS {
        let first = extractor(entry);
        let values = describe(&first, &frames);
        first.layout().check(values.len()).unwrap();
        assert!(values.iter().all(|value| value.is_finite()));
        assert!(describe(&Extractor::new("idsda", first.settings()).unwrap(), &frames) == values);
        let one_frame =
            cdmer_core::Clip { frames: frames.slice(s![..1, .., ..]).to_owned(), apex: None };
        assert!(first.describe(&one_frame).is_err());
    }
}

#[test]
fn spellings_of_one_setting_are_recorded_alike() {
    let spelled = [("Size", "112X112"), ("radius", "2, 2, 2"), ("grids", "08x8")];
    let preset = Extractor::new("idsda", [("descriptor", "LBP_TOP")]).unwrap();
    assert_eq!(Extractor::new("tkrm", spelled).unwrap().settings(), preset.settings());
}

#[test]
fn settings_are_recorded_as_stored_files_have_them() {
    let given =
        [("descriptor", "flow+lbp-top"), ("size", "64×48"), ("head", "KEEP"), ("floor", "1.0")];
    let extractor = Extractor::new("idsda", given).unwrap();
    let recorded: Vec<_> = extractor.settings().iter().map(|(k, v)| format!("{k}={v}")).collect();
    let expected = "cells=28 descriptor=lbp-top,flow floor=1 frames=16 grids=8 head=keep \
                    iterations=30 lambda=0.15 neighbours=8 radius=2 size=64x48 warps=4";
    assert_eq!(recorded.join(" "), expected);
}

#[test]
fn blank_and_wild_clips_give_finite_features() {
    let mut rng = Rng::with_seed(3);
    let flash = Array3::from_shape_fn([3, 54, 54], |(t, _, _)| if t == 1 { 255 } else { 0 });
    let stripes = Array3::from_shape_fn([3, 54, 54], |(t, _, x)| ((t + x) % 2 * 255) as u8);
    let wild = (0..6).map(|_| noise(&mut rng, [9, 54, 54]));
    let all = DESCRIPTORS.iter().map(|entry| entry.name).collect::<Vec<_>>().join(",");
    let joined = Extractor::new("tkrm", [("descriptor", &*all), ("size", "54"), ("grids", "2")]);
    for frames in [Array3::zeros([2, 1, 1]), flash, stripes].into_iter().chain(wild) {
        let values = describe(joined.as_ref().unwrap(), &frames);
        assert!(values.iter().all(|value| value.abs() <= 1.0));
    }
}

#[test]
fn any_size_is_refused_or_described() {
    let mut rng = Rng::with_seed(4);
    for entry in DESCRIPTORS {
        let mut described = 0;
        for _ in 0..60 {
            let size = format!("{}x{}", rng.usize(1..70), rng.usize(1..70));
            let blocks = if entry.name == "flow" { "cells" } else { "grids" };
            let count = rng.usize(1..5).to_string();
            let settings = [("descriptor", entry.name), ("size", &size), (blocks, &count)];
            let Ok(extractor) = Extractor::new("tkrm", settings) else { continue };
            let shape = [rng.usize(2..20), rng.usize(1..90), rng.usize(1..90)];
            let clip = cdmer_core::Clip { frames: noise(&mut rng, shape), apex: Some(1) };
            let values = extractor.describe(&clip).unwrap();
            assert_eq!(values.len(), extractor.layout().width());
            assert!(values.iter().all(|value| value.is_finite()), "{} at {size}", entry.name);
            described += 1;
        }
        assert!(described > 10, "{}", entry.name);
    }
    assert!(Extractor::new("tkrm", [("size", "2048"), ("frames", "1024")]).is_err());
}
