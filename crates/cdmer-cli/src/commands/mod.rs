//! One file a command.

mod completions;

use cdmer::{Context, Result};
use clap::Subcommand;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, _context: &Context, console: &Console) -> Result<()> {
        match self {
            Self::Completions(command) => command.run(console),
        }
    }
}
