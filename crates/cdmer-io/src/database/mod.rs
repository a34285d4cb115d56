//! Which clips a folder or a list holds, and their labels. No frame is decoded here.

mod coded;
mod entry;
mod find_sheets;
mod folders;
mod label_set;
mod list;
mod listing;
mod public;
mod recognise;
mod recording;
mod sequence;
mod sheet;
mod tree;

use std::path::{Path, PathBuf};

use cdmer_core::{Error, Remedy, Result};
use serde::{Serialize, Serializer};

pub use entry::{Cut, Entry, Mark};
pub use folders::Folders;
pub use label_set::LabelSet;
pub use list::is_clip_list;
pub use listing::is_video;
pub use public::PublicDatabase;
pub use recognise::databases_in;
pub use recording::{Recording, TrueInterval};
pub use sequence::Sequence;

use self::public::LabelSource;
use crate::table::Table;

/// How to read a database. Each option is ignored by the kinds that it does not concern.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct DatabaseOptions {
    /// Classes for a public database: tkrm (the default), idsda, megc, five, original or kinds
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    #[serde(deserialize_with = "cdmer_core::from_text::<_, LabelSet, _>")]
    pub label_set: Option<LabelSet>,
    /// A public database's coding sheet, if it is not the one in or beside its folder
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE"))]
    pub sheet: Option<PathBuf>,
    /// The tab to read, in a workbook where several hold clips, features or labels
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub tab: Option<String>,
    /// What the folders that hold your own clips stand for
    #[cfg_attr(feature = "clap", arg(long, value_name = "class|subject", default_value = "class"))]
    #[serde(deserialize_with = "cdmer_core::from_text::<_, Folders, _>")]
    pub folders: Folders,
}

/// What sort of input a [`Database`] was read from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The folders of a public database.
    Public(&'static PublicDatabase),
    /// A user's own clips: one, a folder of them, or a folder of folders of them.
    Folders,
    /// A list of clips.
    List,
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Public(database) => database.kind,
            Self::Folders => "folders",
            Self::List => "list",
        })
    }
}

/// Something that a user should know about a clip, and that does not stop a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The clip's id, or the name of a file or folder.
    pub clip: String,
    /// What was found.
    pub finding: String,
}

/// The clips of one input.
#[derive(Debug, Clone)]
pub struct Database {
    /// What sort of input it is.
    pub kind: Kind,
    /// Such as `CASME2` or `SMIC-HS`; for a user's own clips, the name of their folder or list.
    pub name: String,
    /// The folder that holds the clips, or the list, or the one clip.
    pub root: PathBuf,
    /// Its coding sheet.
    pub sheet: Option<PathBuf>,
    /// Its further sheets, such as those of its other splits.
    pub other_sheets: Vec<PathBuf>,
    /// Whether all frames are known to show the face alone.
    pub cropped: bool,
    /// Frames a second, where the database fixes it.
    pub frame_rate: Option<f64>,
    /// `None` for a user's own clips, whose labels are kept, and where there are no labels.
    pub label_set: Option<LabelSet>,
    /// Either all of them have a label or none has. The same holds for subjects and units.
    pub clips: Vec<Entry>,
    /// The clips that the label set has no class for, with their original labels.
    pub left_out: Vec<Entry>,
    /// The whole recordings, if it is an uncut database.
    pub recordings: Vec<Recording>,
    /// Why some rows of its sheet are missing from those recordings' intervals, for a note.
    pub unread_intervals: Option<String>,
    /// What a user should know about it.
    pub findings: Vec<Finding>,
}

impl Database {
    /// Reads a known database, a folder that wraps one, a folder of clips, a list or one clip.
    pub fn open(path: &Path, options: &DatabaseOptions) -> Result<Self> {
        let mut database = if path.metadata().map_err(Error::io(path))?.is_dir() {
            Self::in_folder(path, options)?
        } else if is_video(path) {
            folders::one_clip(path)
        } else if crate::table::is_table(path) {
            list::read(path, options.tab.as_deref())?
        } else {
            let cause = "it holds no clips; give a folder, a video, or a CSV or xlsx list of clips";
            return Err(Error::data(cause).at(path.display()));
        };
        database.cropped = listing::all_registered(&database.clips);
        if let Kind::Public(public) = database.kind {
            options.label_set.unwrap_or_default().apply(public, &mut database);
            database.cropped |= recognise::is_named_cropped(&database.root);
        }
        Ok(database)
    }

    fn in_folder(path: &Path, options: &DatabaseOptions) -> Result<Self> {
        let Some(found) = recognise::the_database_in(path)? else {
            return folders::read(path, options.folders);
        };
        let public = found.database;
        let mut database = Self::new(Kind::Public(public), public.name.into(), &found.root);
        database.frame_rate = public.frame_rate;
        let coded = match public.labels {
            LabelSource::Folders(read) => return read(&mut database).map(|()| database),
            LabelSource::Sheet(coded) => coded,
        };
        let by_subject = options.folders == Folders::Subject;
        let Some(lack) = coded.read(&mut database, &found.parts, path, options)? else {
            return Ok(database);
        };
        // As a user's own folders, its splits would be taken for classes.
        let needs_sheet = coded.needs_sheet || found.parts.len() > 1 || options.sheet.is_some();
        if needs_sheet && !by_subject {
            let error = Error::data(lack)
                .remedy(Remedy::option("name the right sheet with", "sheet"))
                .remedy(Remedy::set("read the clips without labels with", "folders", "subject"));
            return Err(error.at(found.root.display()));
        }
        let mut own = folders::read(&found.root, options.folders)?;
        if !by_subject {
            own.find(own.name.clone(), format!("{lack}; so its folders are read as your own"));
        }
        Ok(own)
    }

    /// A database with no clips yet.
    fn new(kind: Kind, name: String, root: &Path) -> Self {
        Self {
            kind,
            name,
            root: root.to_owned(),
            sheet: None,
            other_sheets: Vec::new(),
            cropped: false,
            frame_rate: None,
            label_set: None,
            clips: Vec::new(),
            left_out: Vec::new(),
            recordings: Vec::new(),
            unread_intervals: None,
            findings: Vec::new(),
        }
    }

    fn find(&mut self, clip: impl Into<String>, finding: impl Into<String>) {
        self.findings.push(Finding { clip: clip.into(), finding: finding.into() });
    }

    /// The sheet, the list and the videos: the files that an output must not replace.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let clips = self.clips.iter().chain(&self.left_out).map(|clip| &clip.path);
        let recordings = self.recordings.iter().map(|recording| &recording.path);
        let sheets = self.sheet.iter().chain(&self.other_sheets);
        sheets.chain([&self.root]).chain(clips).chain(recordings).map(PathBuf::as_path)
    }
}

/// The uncut database whose coding sheet this is, with only its recordings and their intervals.
/// They need not be on disk. `None` for any other table.
pub fn uncut_from_sheet(path: &Path) -> Result<Option<Database>> {
    let tabs = Table::read_tabs(path)?;
    let read = |public: &'static PublicDatabase| {
        let LabelSource::Sheet(coded) = public.labels else { return None };
        let (recordings, unread_intervals) = coded.recordings_in(&tabs);
        let empty = Database::new(Kind::Public(public), public.name.into(), path);
        Some(Database { recordings, unread_intervals, frame_rate: public.frame_rate, ..empty })
    };
    Ok(PublicDatabase::all().filter_map(read).find(|it| !it.recordings.is_empty()))
}
