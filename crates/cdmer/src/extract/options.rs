use std::path::PathBuf;
use std::str::FromStr;

use cdmer_core::{Error, Extraction, Result};
use cdmer_io::database::DatabaseOptions;
use cdmer_vision::{Extractor, PRESETS};

/// How clips are read and described. The default is LBP-TOP under the `tkrm` preset.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ExtractOptions {
    /// One name, or several with commas between.
    pub descriptor: Option<String>,
    pub preset: Option<String>,
    /// Keys and values that change the preset.
    pub settings: Vec<(String, String)>,
    pub database: DatabaseOptions,
    pub face: Face,
    /// The folder of the face networks. `None` takes `CDMER_MODELS`, or else downloads them once.
    pub models: Option<PathBuf>,
    /// Leave out the clips that cannot be read, and record them.
    pub skip_bad: bool,
    /// A folder for pictures of what the descriptors saw.
    pub preview: Option<PathBuf>,
}

/// Whether faces are found and aligned.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Face {
    /// Align what is not known to be cropped.
    #[default]
    Auto,
    Align,
    /// Take the frames as they are.
    None,
}

impl ExtractOptions {
    /// The options that make features like the stored ones.
    pub fn from_extraction(extraction: &Extraction) -> Self {
        Self {
            settings: extraction.settings.clone().into_iter().collect(),
            face: match extraction {
                Extraction { aligned: true, .. } => Face::Align,
                Extraction { whole_frames: true, .. } => Face::None,
                _ => Face::Auto,
            },
            ..Self::default()
        }
    }

    /// The first flag given that would change the features or their labels.
    pub(crate) fn flag_for_clips(&self) -> Option<&'static str> {
        let flags = [
            ("--descriptor", self.descriptor.is_some()),
            ("--preset", self.preset.is_some()),
            ("--extract-set", !self.settings.is_empty()),
            ("--label-set", self.database.label_set.is_some()),
            ("--sheet", self.database.sheet.is_some()),
            ("--face align", self.face == Face::Align),
        ];
        flags.into_iter().find_map(|(flag, given)| given.then_some(flag))
    }

    /// Checks the descriptors and their settings.
    pub fn extractor(&self) -> Result<Extractor> {
        let descriptor = self.descriptor.iter().map(|names| ("descriptor", names));
        let settings = self.settings.iter().map(|(key, value)| (key.as_str(), value));
        Extractor::new(self.preset.as_deref().unwrap_or(PRESETS[0]), descriptor.chain(settings))
    }
}

impl FromStr for Face {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "align" => Ok(Self::Align),
            "none" => Ok(Self::None),
            _ => Err(Error::unknown("face mode", name, ["auto", "align", "none"])),
        }
    }
}
