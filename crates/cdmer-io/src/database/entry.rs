//! One clip as a sheet, a list or a folder names it.

use std::fmt;
use std::path::PathBuf;

use cdmer_core::{Limits, Units};

use crate::table::{Record, may_have_thousands, number};

/// One clip of a database, before any frame is read.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Entry {
    /// Unique within its database, such as `sub01/EP02_01f`.
    pub id: String,
    /// A folder of frames or a video. It may not exist.
    pub path: PathBuf,
    /// Its class.
    pub label: Option<String>,
    /// Who is in it.
    pub subject: Option<String>,
    /// Its action units, where they were coded.
    pub units: Option<Units>,
    /// The part of `path` that is the clip.
    pub cut: Cut,
    /// Frames a second, where its database fixes that.
    pub frame_rate: Option<f64>,
    /// What is wrong with its row in a coding sheet, if that keeps it from being read.
    pub fault: Option<String>,
    /// The pixel between the eyes of the face that is meant, where a list gives it.
    pub face: Option<[f32; 2]>,
    /// Whether a list calls it a macro-expression, which may last longer than other clips.
    pub is_macro: bool,
    /// Its row in a list, as each column's name and cell.
    pub cells: Vec<(String, String)>,
}

impl Entry {
    /// The limits that hold for this clip. The one on seconds guards against uncut recordings.
    pub fn limits(&self, limits: Limits) -> Limits {
        if self.is_macro { Limits { clip_seconds: f64::INFINITY, ..limits } } else { limits }
    }
}

/// The part of a folder or video that is the clip. Both ends belong to it, and an end that is not
/// given is that of the whole. The apex is as written, and may lie anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Cut {
    /// Where the movement begins.
    pub onset: Option<Mark>,
    /// Where it is greatest.
    pub apex: Option<Mark>,
    /// Where it ends.
    pub offset: Option<Mark>,
}

/// A moment in a folder of frames or a video.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    /// In a folder, the number in the frame's name.
    Frame(u64),
    /// The time from a video's start.
    Seconds(f64),
}

impl Mark {
    /// `46` is a frame; `1.5s` and `0:01.5` are times.
    pub fn parse(text: &str) -> Option<Self> {
        let amount = |text: &str| number(text.trim()).filter(|n| (0.0..1e15).contains(n));
        if let Some(seconds) = text.strip_suffix(['s', 'S']) {
            return amount(seconds).map(Self::Seconds);
        }
        if text.contains(':') {
            let add = |total, part| Some(60.0 * total + amount(part)?);
            let seconds = text.split(':').try_fold(0.0, add);
            return seconds.filter(|_| text.matches(':').count() <= 2).map(Self::Seconds);
        }
        let is_whole = |frame: &f64| frame.fract() == 0.0 && !may_have_thousands(text);
        amount(text).filter(is_whole).map(|frame| Self::Frame(frame as u64))
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Frame(frame) => write!(f, "{frame}"),
            Self::Seconds(seconds) => write!(f, "{seconds}s"),
        }
    }
}

/// Where a table has its onset, apex and offset.
pub(super) struct CutColumns(pub [Option<usize>; 3]);

impl CutColumns {
    pub const NAMES: [&str; 3] = ["onset", "apex", "offset"];

    /// The longer names come first, since CASME's `Onset` beside its `OnsetF` is a duration.
    pub fn of(header: &Record) -> Self {
        Self(Self::NAMES.map(|name| {
            let [frame, short, first] =
                ["frame", "f", "f1"].map(|ending| format!("{name}{ending}"));
            header.column(&[&frame, &short, &first, name])
        }))
    }

    /// The three cells. One that only marks a gap is empty.
    pub fn cells<'a>(&self, row: &'a Record) -> [&'a str; 3] {
        let blank = ["/", "\\", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"];
        let is_filled = |text: &&str| !blank.iter().any(|blank| text.eq_ignore_ascii_case(blank));
        self.0.map(|column| column.map(|column| row.cell(column)).filter(is_filled).unwrap_or(""))
    }

    /// The error is the cause alone, for the caller to place.
    pub fn read(&self, row: &Record) -> Result<Cut, String> {
        let cells = self.cells(row);
        let mark = |index: usize| match cells[index] {
            "" => Ok(None),
            text => Mark::parse(text).map(Some).ok_or_else(|| {
                format!(
                    "the {} is `{text}`; write a frame's number, such as 46, or a time in a \
                     video, such as 1.5s or 0:01.5",
                    Self::NAMES[index]
                )
            }),
        };
        Ok(Cut { onset: mark(0)?, apex: mark(1)?, offset: mark(2)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_a_frame_unless_it_says_that_it_is_a_time() {
        assert_eq!(Mark::parse("046.0"), Some(Mark::Frame(46)));
        assert_eq!(Mark::parse("1,5 s"), Some(Mark::Seconds(1.5)));
        assert_eq!(Mark::parse("1:01:01.5"), Some(Mark::Seconds(3661.5)));
        for unclear in ["1.5", "2,000", "-3", "inf", "0:00:01:12", "ten"] {
            assert_eq!(Mark::parse(unclear), None, "{unclear}");
        }
    }
}
