//! Any bytes, as a feature file, give an error or a sound set of features.
#![no_main]

use std::sync::LazyLock;

use cdmer::Context;
use cdmer_io::features;

static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let mut context = Context::new(Some(1)).unwrap();
    // With so low a limit, any large allocation is one that escaped it.
    context.limits.feature_gib = 0.001;
    context
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::with_suffix(".mat").unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(set) = features::read(file.path(), &Default::default(), &CONTEXT) {
        assert!(set.features.iter().all(|value| value.is_finite()));
        for column in [&set.labels, &set.subjects, &set.clips].into_iter().flatten() {
            assert_eq!(column.len(), set.len());
        }
    }
});
