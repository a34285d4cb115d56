use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(cdmer_cli::run(std::env::args_os()))
}
