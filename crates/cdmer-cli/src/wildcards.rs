//! Expands `*.mp4`, which the shells of Windows leave to each program.

use std::ffi::OsString;

use glob::{MatchOptions, Pattern, glob_with};

/// The paths that the argument matches, or else the argument itself. No name on Windows has a `*`
/// or a `?`, so a file is never mistaken for a pattern.
pub fn expand(argument: OsString) -> Vec<OsString> {
    let options = MatchOptions {
        case_sensitive: false,
        // macOS leaves a hidden `._a.mp4` beside each file on a shared drive.
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let pattern = argument.to_str().filter(|text| text.contains(['*', '?']));
    // Brackets are common in names, and no wildcards on Windows.
    let pattern = pattern.map(|text| text.replace('[', &Pattern::escape("[")));
    let paths = pattern.and_then(|pattern| glob_with(&pattern, options).ok());
    let paths: Vec<OsString> = paths.into_iter().flatten().flatten().map(Into::into).collect();
    if paths.is_empty() { vec![argument] } else { paths }
}

#[test]
fn a_pattern_gives_its_files_and_anything_else_stays() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join("day [1]").join(name).into_os_string();
    std::fs::create_dir(path("")).unwrap();
    for name in ["b.MP4", "a.mp4", "._a.mp4", "notes.txt"] {
        std::fs::write(path(name), "").unwrap();
    }
    assert_eq!(expand(path("*.mp4")), [path("a.mp4"), path("b.MP4")]);
    for other in [path("*.avi"), path("absent"), "--json".into()] {
        assert_eq!(expand(other.clone()), [other]);
    }
}
