//! What tells this build of cdmer from any other, which a version number does not.

use serde_json::{Value, json};

/// The linker's id of the program or Python extension that holds this code.
#[cfg(not(any(windows, target_os = "macos")))]
pub(super) fn build_id() -> Option<Value> {
    Some(json!(buildid::build_id()?))
}

/// The size and date of the file that holds this code. On these systems `buildid` reads the main
/// program's id, which for an extension is Python's.
#[cfg(any(windows, target_os = "macos"))]
pub(super) fn build_id() -> Option<Value> {
    static ID: std::sync::LazyLock<Option<Value>> = std::sync::LazyLock::new(|| {
        let file = process_path::get_dylib_path()?.metadata().ok()?;
        let written = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
        Some(json!([file.len(), written]))
    });
    ID.clone()
}

#[test]
fn this_build_has_an_id_so_its_runs_can_resume() {
    assert!(build_id().is_some());
}
