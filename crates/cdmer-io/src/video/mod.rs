//! Grey frames from a video, through the user's ffmpeg: upright, with square pixels, each once.
//!
//! A long stretch between cuts is jumped over where the file allows it. Every frame after a jump
//! is checked against the file's index, and at any doubt the video is decoded from its start.

mod cut;
mod ffmpeg;
mod index;
mod log;
mod pass;

use std::path::Path;
use std::sync::Arc;

use cdmer_core::{Context, Error, Result};
use ndarray::Array2;

pub use self::cut::Position;
use self::ffmpeg::Input;
use self::index::Index;
use self::pass::{Landing, Pass};
use crate::database::Cut;

/// Decoding about this many pixels takes as long as starting ffmpeg again.
const JUMP_PIXELS: f64 = 1e8;

/// What a video says of itself.
#[derive(Debug, Clone, PartialEq)]
pub struct VideoInfo {
    pub codec: String,
    /// The mean rate.
    pub frame_rate: Option<f64>,
    /// The length of the whole file, sound included.
    pub seconds: Option<f64>,
    container: String,
    /// In one frame; 0 if unknown.
    pixels: f64,
    /// Whether its luma runs from 16 to 235.
    limited_range: bool,
}

pub struct Frame {
    pub position: Position,
    /// It may be `None` outside the cuts.
    pub pixels: Option<Arc<Array2<u8>>>,
}

/// The frames of a video's cuts, in order. Errors leave it to the caller to name the file.
pub struct Video<'a> {
    input: Input<'a>,
    cuts: &'a [Cut],
    pass: Pass<'a>,
    latest: Option<Position>,
    /// Frames since the last one in a cut.
    idle: u64,
    may_jump: bool,
    index: Option<Index>,
    /// After a jump, the numbers that the pass's next frame may have.
    expected: Option<[u64; 2]>,
}

impl<'a> Video<'a> {
    /// Starts to decode, on `threads` threads.
    pub fn open(
        path: &'a Path,
        cuts: &'a [Cut],
        threads: usize,
        context: &'a Context,
    ) -> Result<Self> {
        // ffmpeg would wait for ever on a named pipe.
        if !path.is_file() {
            return Err(Error::Data("there is no such video file".into()));
        }
        let input = Input { path, threads, context };
        let pass = Pass::open(input, cuts, None)?;
        let may_jump = Index::is_exact_for(&pass.info);
        Ok(Self { input, cuts, pass, latest: None, idle: 0, may_jump, index: None, expected: None })
    }

    pub fn info(&self) -> &VideoInfo {
        &self.pass.info
    }

    /// Each frame of a cut, the one after it, and any number of others. `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        if self.may_jump && self.idle == 1 {
            self.jump();
        }
        loop {
            let Some(frame) = self.next_of_pass()? else { return Ok(None) };
            if self.latest.is_none_or(|latest| frame.position.number > latest.number) {
                let wanted = self.cuts.iter().any(|cut| cut.contains(frame.position));
                (self.latest, self.idle) =
                    (Some(frame.position), if wanted { 0 } else { self.idle + 1 });
                return Ok(Some(frame));
            }
        }
    }

    fn next_of_pass(&mut self) -> Result<Option<Frame>> {
        let next = self.pass.next_frame();
        let (Some([least, most]), Some(index)) = (self.expected, &self.index) else { return next };
        match next {
            Ok(Some(frame)) => {
                let position = index.at(frame.position.microseconds);
                if let Some(position) = position.filter(|p| (least..=most).contains(&p.number)) {
                    self.expected = Some([position.number + 1; 2]);
                    return Ok(Some(Frame { position, ..frame }));
                }
            }
            Ok(None) if least == most && index.ends_before(least) => return Ok(None),
            _ => self.input.context.check_cancelled()?,
        }
        (self.may_jump, self.expected) = (false, None);
        self.pass = Pass::open(self.input, self.cuts, None)?;
        self.pass.next_frame()
    }

    /// Starts again near the next cut, if that is possible and saves time.
    fn jump(&mut self) -> Option<()> {
        let (here, info, origin) = (self.latest?, &self.pass.info, self.pass.origin?);
        let worthwhile = (JUMP_PIXELS / info.pixels).ceil();
        if self.index.is_none() {
            // Reading the index starts ffmpeg too, so it must be likely to save more.
            let ahead = Position {
                number: here.number.checked_add((2.0 * worthwhile) as u64)?,
                microseconds: here.microseconds + 2e6 * worthwhile / info.frame_rate?,
            };
            let mut to_come = self.cuts.iter().filter(|cut| !cut.is_over(here));
            if to_come.any(|cut| cut.onset.is_none_or(|onset| onset.is_reached_by(ahead))) {
                return None;
            }
            self.index = Index::read(self.input, self.cuts, origin);
            self.may_jump = self.index.is_some();
        }
        let index =
            self.index.as_ref().filter(|index| index.at(here.microseconds) == Some(here))?;
        let onset =
            index.after(here).find(|&next| self.cuts.iter().any(|cut| cut.contains(next)))?;
        if index.key_frame_for(onset)? as f64 - (here.number as f64) < worthwhile {
            return None;
        }
        let cuts: Vec<Cut> = self.cuts.iter().filter_map(|&cut| index.by_time(cut, here)).collect();
        let landing = Landing { origin, microseconds: onset.microseconds };
        self.pass = Pass::open(self.input, &cuts, Some(landing)).ok()?;
        self.expected = Some([1, onset.number]);
        Some(())
    }
}
