//! One file a command.

mod check;
mod completions;
mod extract;

use cdmer::{Context, Result};
use clap::Subcommand;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    Extract(extract::Extract),
    Check(check::Check),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, context: &Context, console: &Console) -> Result<()> {
        match self {
            Self::Extract(command) => command.run(context, console),
            Self::Check(command) => command.run(context, console),
            Self::Completions(command) => command.run(console),
        }
    }
}
