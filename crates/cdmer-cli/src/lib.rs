//! The `cdmer` command: arguments in, results out. The work is in the `cdmer` crate.

mod commands;
mod console;
mod extract_args;
mod global;
mod input_args;
mod scores;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::sync::Arc;

use cdmer::{Context, Error, Result};
use clap::Parser;

use crate::console::{Console, Stderr};

/// It reuses freed memory and asks for large pages, where the system's allocator spends longer on
/// page faults than a small fit spends on arithmetic.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Learns micro-expressions from one database, and labels clips filmed elsewhere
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
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let stderr = Arc::new(Stderr::default());
    match execute(cli, stderr.clone()) {
        Ok(()) => 0,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            stderr.error(&error);
            match error {
                Error::Usage(_) => 2,
                Error::Cancelled => 130,
                _ => 1,
            }
        }
    }
}

fn execute(cli: Cli, stderr: Arc<Stderr>) -> Result<()> {
    let context = cli.global.context()?.with_progress(stderr);
    stop_on_signal(context.clone());
    cli.command.run(&context, &Console { json: cli.global.json })
}

/// The first signal lets the run clean up; a second ends it at once.
fn stop_on_signal(context: Context) {
    // Without a handler, a signal still ends the run.
    let _ = ctrlc::set_handler(move || {
        if context.check_cancelled().is_err() {
            std::process::exit(130);
        }
        context.cancel();
    });
}
