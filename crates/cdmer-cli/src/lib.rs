//! The `cdmer` command: arguments in, results out. The work is in the `cdmer` crate.

mod commands;
mod console;
mod flags;
mod global;
mod scores;
mod units;
#[cfg(windows)]
mod wildcards;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use cdmer::{Context, Error, Output, Result};
use clap::Parser;

use crate::console::{Console, Stderr};

/// The system's allocator spends longer on page faults than a small fit spends on arithmetic.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds brief facial expressions in video, and labels them by a database or by simulated faces
#[derive(Parser)]
#[command(name = "cdmer", bin_name = "cdmer", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: global::GlobalArgs,
}

/// Runs a command line, program name first, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(windows)]
    let arguments = arguments.into_iter().flat_map(wildcards::expand);
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let stderr = Arc::new(Stderr::new(cli.command.spelling()));
    match execute(cli, stderr.clone()) {
        Ok(()) => 0,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            stderr.error(&error);
            match error.root() {
                Error::Usage { .. } | Error::UnknownName { .. } => 2,
                Error::Cancelled => 130,
                _ => 1,
            }
        }
    }
}

fn execute(cli: Cli, stderr: Arc<Stderr>) -> Result<()> {
    let context = cli.global.context()?.with_progress(stderr.clone());
    stop_on_signal(context.clone(), stderr);
    cli.command.run(&context, &Console { json: cli.global.json })
}

/// A signal gives the run a moment to clean up. It is then ended, since a matrix product or a
/// decomposition can take minutes, and cannot be asked to stop.
fn stop_on_signal(context: Context, stderr: Arc<Stderr>) {
    // Without a handler, a signal still ends the run.
    let _ = ctrlc::set_handler(move || {
        context.cancel();
        std::thread::sleep(Duration::from_millis(700));
        while Output::any_unfinished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        stderr.error(&Error::Cancelled);
        std::process::exit(130);
    });
}
