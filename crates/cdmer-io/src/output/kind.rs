//! The kinds of file that cdmer writes: what each may be called, and how an earlier one is known.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::table::{self, Record, has_extension};

/// A kind of output. An output replaces only an earlier file of its own kind.
#[derive(Debug, Clone, Copy)]
pub struct OutputKind {
    /// What messages call it, such as "table of predictions".
    pub name: &'static str,
    /// How its name may end, without the dot. `""` allows a name with no extension, and `"*"`
    /// any extension that is not another format's.
    pub extensions: &'static [&'static str],
    /// Whether the file at this path is one that cdmer, of this or an earlier release, wrote.
    pub recognises: fn(&Path) -> bool,
}

/// Extensions that promise a format, beside those of tables, pictures and video.
const FORMATS: [&str; 26] = [
    "docx", "eaf", "gz", "h5", "hdf5", "html", "joblib", "json", "keras", "mat", "md", "npy",
    "npz", "onnx", "pdf", "pickle", "pkl", "pt", "pth", "py", "srt", "svg", "tex", "tflite", "xml",
    "zip",
];

impl OutputKind {
    /// The extensions of delimited text.
    pub const TABLE_EXTENSIONS: &[&str] = &["csv", "tsv", "txt", ""];

    /// A saved model.
    pub const MODEL: Self = Self {
        name: "model",
        extensions: &["model", "", "*"],
        recognises: |path| {
            // A safetensors file begins with the length of its JSON header, which is at most 100 MB.
            let length = head(path, 8).try_into().map_or(0, u64::from_le_bytes);
            length <= 100_000_000 && contains(&head(path, 8 + length), r#""format":"cdmer-model""#)
        },
    };

    /// Each clip's label and scores. `skipped` closes a list's own columns.
    pub const PREDICTIONS: Self = Self {
        name: "table of predictions",
        extensions: Self::TABLE_EXTENSIONS,
        recognises: |path| {
            let is_score =
                |name: &str| ["probability_", "score_"].iter().any(|p| name.starts_with(p));
            let is_other = |name: &str| {
                ["clip", "label", "units", "likely_units", "distance", "far"].contains(&name)
            };
            header(path).is_some_and(|header| {
                header.cell(0) == "clip"
                    && header.cells().any(is_score)
                    && (header.cells().last() == Some("skipped")
                        || header.cells().all(|name| is_score(name) || is_other(name)))
            })
        },
    };

    /// The clips of an input, as `check` lists them.
    pub const CLIP_LIST: Self = Self {
        name: "list of clips",
        extensions: Self::TABLE_EXTENSIONS,
        recognises: |path| has_listed_columns(path, "clip,label,subject,path,onset,apex,offset"),
    };

    /// The rows of a feature file, as `check` lists them.
    pub const ROW_LIST: Self = Self {
        name: "list of a feature file's rows",
        extensions: Self::TABLE_EXTENSIONS,
        recognises: |path| has_listed_columns(path, "clip,label,subject"),
    };

    /// A face's landmarks in each frame.
    pub const LANDMARKS: Self = Self {
        name: "table of landmarks",
        extensions: Self::TABLE_EXTENSIONS,
        recognises: |path| Self::header_begins(path, "clip,frame,x0,y0,x1,y1"),
    };

    /// Any file in a folder that holds only what cdmer put there, such as a claimed one.
    pub const IN_OWN_FOLDER: Self =
        Self { name: "file", extensions: &["csv", "html", "json", "png"], recognises: |_| true };

    /// For `recognises`: whether the file begins with `text`.
    pub fn begins(path: &Path, text: &str) -> bool {
        head(path, text.len() as u64) == text.as_bytes()
    }

    /// For `recognises`: whether `text` is in the file's first 4 KiB.
    pub fn mentions(path: &Path, text: &str) -> bool {
        contains(&head(path, 4096), text)
    }

    /// For `recognises`: whether a table's first columns have these names, given with commas.
    pub fn header_begins(path: &Path, names: &str) -> bool {
        let is_at =
            |header: Record| names.split(',').zip(0..).all(|(name, i)| header.cell(i) == name);
        header(path).is_some_and(is_at)
    }

    /// For `recognises`: whether a table has just these columns, given with commas.
    pub fn has_header(path: &Path, names: &str) -> bool {
        header(path).is_some_and(|header| header.cells().eq(names.split(',')))
    }

    pub(super) fn allows_name(&self, path: &Path) -> bool {
        let promises_a_format = || {
            has_extension(path, &FORMATS)
                || table::is_table(path)
                || crate::frames::is_image(path)
                || crate::database::is_video(path)
        };
        has_extension(path, self.extensions)
            || (self.extensions.contains(&"") && path.extension().is_none())
            || (self.extensions.contains(&"*") && !promises_a_format())
    }

    /// Such as `.csv, .tsv or .txt`.
    pub(super) fn endings(&self) -> String {
        let named = self.extensions.iter().filter(|extension| !["", "*"].contains(extension));
        let named: Vec<String> = named.map(|extension| format!(".{extension}")).collect();
        match named.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => named.concat(),
        }
    }
}

/// A file that cannot be read has no head, and so is of no kind.
fn head(path: &Path, length: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    read.map_or(Vec::new(), |_| bytes)
}

fn contains(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn header(path: &Path) -> Option<Record> {
    table::text_rows(path).ok()?.1.next()?.ok()
}

/// Exactly these columns, and perhaps the optional ones. A column that a user added makes the table theirs.
fn has_listed_columns(path: &Path, names: &str) -> bool {
    let is_required = |name: &&str| !["units", "kind", "face_x", "face_y"].contains(name);
    header(path).is_some_and(|row| row.cells().filter(is_required).eq(names.split(',')))
}
