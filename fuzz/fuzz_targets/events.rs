//! Any bytes, as an ELAN file or a table of events, give an error, or cuts and a sound score.
#![no_main]

use std::sync::LazyLock;

use cdmer::Context;
use cdmer::spot::score_files;
use cdmer_io::database::Database;

static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context::new(Some(1)).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let suffix = if bytes.starts_with(b"<") { ".eaf" } else { ".csv" };
    let file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    std::fs::write(&file, bytes).unwrap();
    let _ = Database::open(file.path(), &Default::default());
    if let Ok(score) = score_files(file.path(), file.path(), Some(30.0), &CONTEXT) {
        assert!((0.0..=1.0).contains(&score.overall.f1));
    }
});
