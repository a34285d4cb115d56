//! Any bytes, as a video's container or as ffmpeg's report, are read to an end.
#![no_main]
#![allow(dead_code, reason = "the modules are private to cdmer-io, so they are compiled in whole")]

#[path = "../../crates/cdmer-io/src/video/container.rs"]
mod container;
#[path = "../../crates/cdmer-io/src/video/matroska.rs"]
mod matroska;
#[path = "../../crates/cdmer-io/src/video/report.rs"]
mod report;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut container = container::Container::open(file.path()).unwrap();
    assert!(container.lead().is_none_or(|lead| lead.frames > 0 && lead.times.is_sorted()));
    let _ = container.check_up_to(None);
    String::from_utf8_lossy(bytes).lines().for_each(|line| drop(report::ReportLine::parse(line)));
});
