//! The flags that apply to all the inputs of a run.

use cdmer::input::InputOptions;
use cdmer::{Relabel, Result};
use clap::Args;

use crate::extract_args::ExtractArgs;

#[derive(Args)]
#[command(next_help_heading = "Reading inputs")]
pub struct InputArgs {
    /// Rename classes, and drop those renamed to nothing: 1=negative,2=positive,others=
    #[arg(long, value_name = "OLD=NEW,...", allow_hyphen_values = true)]
    relabel: Option<Relabel>,
    /// Columns of a table that are not features, by name (or by number, with no header)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    ignore_columns: Vec<String>,
    /// The layout of features from elsewhere: tkrm, idsda or none [default: recognise tkrm]
    #[arg(long, value_name = "NAME")]
    layout: Option<String>,
    #[command(flatten)]
    extract: ExtractArgs,
}

impl InputArgs {
    pub fn options(&self) -> Result<InputOptions> {
        Ok(InputOptions {
            ignore_columns: self.ignore_columns.clone(),
            relabel: self.relabel.clone().unwrap_or_default(),
            layout: self.layout.clone(),
            extract: self.extract.options(),
        })
    }
}
