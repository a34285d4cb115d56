use cdmer::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::console::Console;

/// Print the completion script for a shell
#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "cdmer", &mut script);
        let script = String::from_utf8_lossy(&script);
        console.show(&serde_json::json!({ "script": script }), || script.to_string())
    }
}
