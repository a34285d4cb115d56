//! One clip as a sheet, a list or a folder names it.

use std::fmt;
use std::path::PathBuf;

use crate::table::{Row, number};

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Unique within its database, such as `sub01/EP02_01f`.
    pub id: String,
    /// A folder of frames or a video. It may not exist.
    pub path: PathBuf,
    pub label: Option<String>,
    pub subject: Option<String>,
    pub cut: Cut,
}

/// The part of a folder or video that is the clip. Both ends belong to it, and an end that is not
/// given is that of the whole. The apex is as written, and may lie anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Cut {
    pub onset: Option<Mark>,
    pub apex: Option<Mark>,
    pub offset: Option<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    /// In a folder, the number in the frame's name.
    Frame(u64),
    Seconds(f64),
}

impl Mark {
    /// `46` is a frame; `1.5s` and `0:01.5` are times.
    fn parse(text: &str) -> Option<Self> {
        let amount = |text: &str| number(text.trim()).filter(|n| (0.0..1e15).contains(n));
        if let Some(seconds) = text.strip_suffix(['s', 'S']) {
            return amount(seconds).map(Self::Seconds);
        }
        if text.contains(':') {
            let add = |total, part| Some(60.0 * total + amount(part)?);
            let seconds = text.split(':').try_fold(0.0, add);
            return seconds.filter(|_| text.matches(':').count() <= 2).map(Self::Seconds);
        }
        amount(text).filter(|frame| frame.fract() == 0.0).map(|frame| Self::Frame(frame as u64))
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
    const NAMES: [&str; 3] = ["onset", "apex", "offset"];

    pub fn of(header: &Row) -> Self {
        Self(Self::NAMES.map(|name| {
            let [frame, short] = ["frame", "f"].map(|ending| format!("{name}{ending}"));
            header.column(&[name, &frame, &short])
        }))
    }

    /// The error is the cause alone, for the caller to place.
    pub fn read(&self, row: &Row) -> Result<Cut, String> {
        let mark = |index: usize| {
            let text = self.0[index].map_or("", |column| row.cell(column));
            let blank = ["", "/", "\\", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"];
            if blank.iter().any(|blank| text.eq_ignore_ascii_case(blank)) {
                return Ok(None);
            }
            Mark::parse(text).map(Some).ok_or_else(|| {
                format!(
                    "the {} is `{text}`; write a frame's number, such as 46, or a time in a \
                     video, such as 1.5s or 0:01.5",
                    Self::NAMES[index]
                )
            })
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
        for unclear in ["1.5", "-3", "inf", "0:00:01:12", "ten"] {
            assert_eq!(Mark::parse(unclear), None, "{unclear}");
        }
    }
}
