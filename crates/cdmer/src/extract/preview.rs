//! Pictures of what the descriptors saw, in one folder for each input.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use cdmer_core::{Clip, Error, Result};
use cdmer_io::database::Entry;
use cdmer_io::frames::write_png;
use cdmer_io::output::Output;
use cdmer_vision::Extractor;

use super::{ExtractOptions, Source};

pub(super) struct Previews {
    folder: PathBuf,
    /// The start of each clip's file names, by its id.
    stems: HashMap<String, String>,
}

impl Previews {
    /// Makes the folders before the work starts. Each is `None` if no preview is asked for.
    pub fn for_each(sources: &[Source], options: &ExtractOptions) -> Result<Vec<Option<Self>>> {
        let Some(top) = &options.preview else { return Ok(sources.iter().map(|_| None).collect()) };
        let names = file_names(sources.iter().map(|source| &source.database.name));
        let previews = |(source, name): (&Source, String)| {
            let folder = top.join(name);
            refuse_among_clips(&folder, sources)?;
            fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
            let ids = source.database.clips.iter().map(|entry| &entry.id);
            let stems = ids.clone().cloned().zip(file_names(ids)).collect();
            Ok(Some(Self { folder, stems }))
        };
        sources.iter().zip(names).map(previews).collect()
    }

    /// Writes `CLIP.DESCRIPTOR.png` for each descriptor that draws.
    pub fn draw(&self, entry: &Entry, clip: &Clip, extractor: &Extractor) -> Result<()> {
        for (descriptor, picture) in extractor.previews(clip)? {
            let path = self.folder.join(format!("{}.{descriptor}.png", self.stems[&entry.id]));
            Output::check(path, [&entry.path])?.write(|file| write_png(file, picture.view()))?;
        }
        Ok(())
    }
}

/// Pictures written among the clips would be read as frames the next time.
fn refuse_among_clips(folder: &Path, sources: &[Source]) -> Result<()> {
    let absolute = std::path::absolute(folder).map_err(Error::io(folder))?;
    let existing = absolute.ancestors().find_map(|above| above.canonicalize().ok());
    let holds_it = |input: &Path| {
        input
            .canonicalize()
            .is_ok_and(|input| existing.as_ref().is_some_and(|e| e.starts_with(input)))
    };
    match sources.iter().flat_map(|source| source.database.files()).find(|input| holds_it(input)) {
        Some(input) => Err(Error::Usage(format!(
            "the previews would lie among the clips in {}; give --preview a folder outside it",
            input.display()
        ))),
        None => Ok(()),
    }
}

/// A distinct name for each text, which any file system takes.
fn file_names<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |text: &String| {
        let plain = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
        let plain: String = text.chars().map(plain).collect();
        let plain = &plain[plain.ceil_char_boundary(plain.len().saturating_sub(200))..];
        let mut names = [plain.to_owned()].into_iter().chain((2..).map(|n| format!("{plain}-{n}")));
        names.find(|name| taken.insert(name.to_lowercase())).expect("the numbers never end")
    };
    texts.map(name).collect()
}
