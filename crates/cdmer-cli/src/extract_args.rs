//! The flags of every command that may read clips.

use std::path::PathBuf;

use cdmer::extract::{DESCRIPTORS, DatabaseOptions, ExtractOptions, Face, Folders, LabelSet};
use clap::Args;

/// Which clips an input holds, their labels, and whether their faces are aligned.
#[derive(Args)]
#[command(next_help_heading = "Reading clips")]
pub struct DatabaseArgs {
    /// Classes for CASME II, SMIC and SAMM: tkrm, idsda, megc, five or original [default: tkrm]
    #[arg(long, value_name = "NAME")]
    label_set: Option<LabelSet>,
    /// The coding sheet of CASME II or SAMM [default: the one in or beside its folder]
    #[arg(long, value_name = "FILE")]
    sheet: Option<PathBuf>,
    /// What the folders that hold your own clips stand for
    #[arg(long, value_name = "class|subject", default_value = "class")]
    folders: Folders,
    /// Whether to align faces; auto aligns those that are not known to be cropped
    #[arg(long, value_name = "auto|align|none", default_value = "auto")]
    face: Face,
    /// The folder of the two face networks [default: $CDMER_MODELS, or else downloaded once]
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
}

impl DatabaseArgs {
    pub fn options(&self) -> ExtractOptions {
        let Self { label_set, sheet, folders, face, models } = self;
        ExtractOptions {
            database: DatabaseOptions {
                label_set: *label_set,
                sheet: sheet.clone(),
                folders: *folders,
            },
            face: *face,
            models: models.clone(),
            ..ExtractOptions::default()
        }
    }
}

/// How clips become features.
#[derive(Args)]
#[command(next_help_heading = "Features from clips")]
pub struct ExtractArgs {
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help = descriptor_help())]
    descriptor: Vec<String>,
    /// The paper whose descriptor settings to use: tkrm or idsda [default: tkrm]
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Change one of the descriptor's settings; `cdmer extract --help` lists them
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    extract_set: Vec<(String, String)>,
    /// Leave out the clips that cannot be read, and record which
    #[arg(long)]
    skip_bad: bool,
    /// Write a contact sheet of what was seen in each clip to this folder
    #[arg(long, value_name = "DIR")]
    preview: Option<PathBuf>,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl ExtractArgs {
    pub fn options(&self) -> ExtractOptions {
        ExtractOptions {
            descriptor: (!self.descriptor.is_empty()).then(|| self.descriptor.join(",")),
            preset: self.preset.clone(),
            settings: self.extract_set.clone(),
            skip_bad: self.skip_bad,
            preview: self.preview.clone(),
            ..self.database.options()
        }
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, such as radius=2")?;
    Ok((key.into(), value.into()))
}

fn descriptor_help() -> String {
    let names: Vec<&str> = DESCRIPTORS.iter().map(|entry| entry.name).collect();
    format!("One descriptor, or several to join: {} [default: {}]", names.join(", "), names[0])
}
