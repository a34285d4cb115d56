//! Any text, as a table of features, gives an error or the same samples in UTF-8 as in UTF-16.
//! Only UTF-8 can take the parser of tidy tables, so this compares that with `csv`.
#![no_main]

use std::sync::LazyLock;

use cdmer::{Context, FeatureSet};
use cdmer_io::features;

static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::new(Some(1)).unwrap());

fn read(bytes: &[u8]) -> Option<FeatureSet> {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(&file, bytes).unwrap();
    features::read(file.path(), &Default::default(), &CONTEXT).ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = text.trim_start_matches('\u{feff}');
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let samples = |set: FeatureSet| (set.features, set.labels, set.subjects, set.clips);
    assert_eq!(read(text.as_bytes()).map(samples), read(&wide).map(samples));
});
