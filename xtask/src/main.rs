//! `cargo xtask test` runs every check and test; `cargo xtask bench [SUITE]...` the benchmarks.
//! `cargo xtask fetch` gets the public data that both read into `data/`.
//! `cargo xtask stubs` writes the Python classifiers' type stubs from the registry.
//!
//! The video tests run again for each folder with an ffmpeg in `OTHER_FFMPEGS`, a list like `PATH`.

use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xshell::{Result, Shell, cmd};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((task, [])) if task == "test" => test(),
        Some((task, suites)) if task == "bench" => bench(suites),
        Some((task, [])) if task == "fetch" => fetch(),
        Some((task, [])) if task == "stubs" => stubs(),
        _ => {
            eprintln!("usage: cargo xtask test | bench [SUITE]... | fetch | stubs");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn test() -> Result<()> {
    let sh = workspace_shell()?;
    let python = python_environment(&sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    // rustfmt does not follow modules that a macro declares.
    let mut registered = sh.read_dir("crates/cdmer-learn/src/methods")?;
    registered.extend(sh.read_dir("crates/cdmer-vision/src/descriptors")?);
    registered.extend(sh.read_dir("crates/cdmer-io/src/database/public")?);
    registered.retain(|path| path.is_file());
    cmd!(sh, "rustfmt --edition 2024 --check {registered...}").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m mypy").run()?;
    cmd!(sh, "cargo clippy --release --workspace --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo test --release --workspace").run()?;
    build_and_install(&sh, &python)?;
    cmd!(sh, "{python} -m pytest").run()?;
    let [others, path] = ["OTHER_FFMPEGS", "PATH"].map(|name| sh.var_os(name).unwrap_or_default());
    for folder in split_paths(&others).filter(|folder| !folder.as_os_str().is_empty()) {
        let path = join_paths([folder].into_iter().chain(split_paths(&path)));
        let path = path.expect("they were split at the same separator");
        cmd!(sh, "{python} -m pytest tests/test_video.py").env("PATH", path).run()?;
    }
    Ok(())
}

fn bench(suites: &[String]) -> Result<()> {
    let sh = workspace_shell()?;
    let python = python_environment(&sh)?;
    build_and_install(&sh, &python)?;
    cmd!(sh, "{python} -m bench {suites...}").run()
}

fn fetch() -> Result<()> {
    let sh = workspace_shell()?;
    let python = python_environment(&sh)?;
    cmd!(sh, "{python} -m bench.fetch").run()
}

fn stubs() -> Result<()> {
    let sh = workspace_shell()?;
    let python = python_environment(&sh)?;
    build_and_install(&sh, &python)?;
    cmd!(sh, "{python} tests/stubs.py").run()
}

/// Builds the command, and the wheel, which it installs for `python`.
fn build_and_install(sh: &Shell, python: &Path) -> Result<()> {
    // The whole workspace's features are the wheel's, so the two share their dependencies.
    cmd!(sh, "cargo build --release --workspace --bin cdmer").run()?;
    sh.remove_path("target/wheels")?;
    cmd!(sh, "{python} -m maturin build --release --interpreter {python}").run()?;
    let wheels = sh.read_dir("target/wheels")?;
    cmd!(sh, "{python} -m pip install --quiet --no-deps --force-reinstall {wheels...}").run()
}

fn workspace_shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    Ok(sh)
}

/// Keeps the tests' Python packages in `target/venv`, and returns that interpreter.
fn python_environment(sh: &Shell) -> Result<PathBuf> {
    let python = sh.current_dir().join("target/venv/bin/python");
    if !python.exists() {
        cmd!(sh, "python3 -m venv target/venv").run()?;
    }
    cmd!(sh, "{python} -m pip install --quiet --requirement tests/requirements.txt").run()?;
    Ok(python)
}
