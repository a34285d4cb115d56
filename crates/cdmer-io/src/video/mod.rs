//! Grey frames from a video, through the user's ffmpeg: upright, with square pixels, each once.
//!
//! A long stretch between cuts is jumped over where the file allows it. Every frame after a jump
//! is checked against the file's index, and at any doubt the video is decoded from its start.

mod container;
mod cut;
mod ffmpeg;
mod index;
mod matroska;
mod pass;
mod probe;
mod read_ahead;
mod report;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use cdmer_core::{Context, Error, Moment, Result};
use ndarray::Array2;

use self::container::Container;
use self::ffmpeg::VideoInput;
use self::index::{Index, Jump};
use self::pass::{Pass, Start};
pub use self::probe::length;
pub use self::read_ahead::ReadAhead;
use crate::database::Cut;

/// Decoding about this many pixels takes as long as starting ffmpeg again.
const JUMP_PIXELS: f64 = 1e8;
/// The codecs in which each packet is one frame.
const INDEXED_CODECS: [&str; 5] = ["h264", "hevc", "prores", "mjpeg", "ffv1"];
/// Decoders that also log errors about sound frames, as after a cut in an open group of pictures
/// or at a webcam's private data. With these options they fail on damaged frames alone. Before
/// ffmpeg 6.1, H.264's threads can lose a frame's mark of damage.
const SECOND_OPINIONS: [(&str, [&str; 4]); 2] = [
    ("h264", ["-loglevel", "quiet", "-threads", "1"]),
    ("mjpeg", ["-loglevel", "quiet", "-err_detect", "explode"]),
];

/// What was learnt of a video by decoding it.
#[derive(Debug, Clone, PartialEq)]
pub struct VideoInfo {
    /// As ffmpeg names it.
    pub codec: String,
    /// The mean rate, up to the latest frame.
    pub frame_rate: Option<f64>,
}

/// One decoded frame.
pub struct Frame {
    /// Its number, and the time since the first frame by its own timestamp.
    pub at: Moment,
    /// It may be `None` outside the cuts.
    pub pixels: Option<Arc<Array2<u8>>>,
}

/// The frames of a video's cuts, in order. Errors leave it to the caller to name the file.
pub struct Video<'a> {
    input: VideoInput<'a>,
    cuts: &'a [Cut],
    container: Container,
    /// The decoder's options: none, or those of a second opinion.
    decoding: &'static [&'static str],
    pass: Pass<'a>,
    latest: Option<Moment>,
    /// Frames since the last one in a cut.
    idle: u64,
    /// Whether the index may yet be read.
    may_plan: bool,
    index: Option<Index>,
    jumps: VecDeque<Jump>,
    /// The pass after the next jump, started early so that it is ready by then.
    upcoming: Option<Pass<'a>>,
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
            return Err(Error::data("there is no such video file"));
        }
        let (input, container) = (VideoInput { path, threads, context }, Container::open(path)?);
        Ok(Self {
            input,
            cuts,
            decoding: &[],
            pass: Pass::open(input, cuts, Start::Beginning(container.lead()), &[])?,
            may_plan: container.has_exact_times(),
            container,
            latest: None,
            idle: 0,
            index: None,
            jumps: VecDeque::new(),
            upcoming: None,
            expected: None,
        })
    }

    fn info(&self) -> Option<VideoInfo> {
        Some(VideoInfo { codec: self.pass.stream.codec.clone()?, frame_rate: self.frame_rate() })
    }

    /// The mean rate so far, to two decimals.
    fn frame_rate(&self) -> Option<f64> {
        let Moment { frame, seconds } = self.latest?;
        let gaps = (frame - 1) as f64;
        // Matroska's times are whole milliseconds, which would put a short clip's rate off.
        let nominal = self.pass.stream.nominal_rate.filter(|r| (gaps / r - seconds).abs() <= 1e-3);
        let rate = nominal.unwrap_or(gaps / seconds);
        (rate.is_finite() && rate > 0.0).then(|| (rate * 100.0).round() / 100.0)
    }

    fn next_frame(&mut self) -> Result<Option<Frame>> {
        if self.may_plan && self.idle == 1 {
            self.plan();
        }
        // A decoder that has strayed from the index stays where it is.
        let indexed = |latest: &Moment| {
            self.index.as_ref().and_then(|index| index.at(latest.seconds)) == Some(*latest)
        };
        let here = self.latest.filter(indexed).map(|latest| latest.frame);
        if let Some(jump) = self.jumps.pop_front_if(|jump| Some(jump.from) == here) {
            self.pass = self.upcoming.take().map_or_else(|| self.pass_after(&jump), Ok)?;
            self.expected = Some([1, jump.to.frame]);
            let next = self.jumps.front().filter(|_| self.input.threads > 1);
            self.upcoming = next.map(|next| self.pass_after(next)).transpose()?;
        }
        loop {
            let frame = self.next_of_pass()?;
            self.container.check_up_to(frame.as_ref().map(|frame| frame.at.frame))?;
            let Some(frame) = frame else { return Ok(None) };
            if self.latest.is_none_or(|latest| frame.at.frame > latest.frame) {
                let wanted = self.cuts.iter().any(|cut| cut.contains(frame.at));
                (self.latest, self.idle) = (Some(frame.at), if wanted { 0 } else { self.idle + 1 });
                return Ok(Some(frame));
            }
        }
    }

    fn next_of_pass(&mut self) -> Result<Option<Frame>> {
        let next = self.pass.next_frame();
        self.input.context.check_cancelled()?;
        if let (Some([least, most]), Some(index)) = (self.expected, &self.index) {
            match next {
                Ok(Some(frame)) => {
                    let at = index.at(frame.at.seconds);
                    if let Some(at) = at.filter(|at| (least..=most).contains(&at.frame)) {
                        self.expected = Some([at.frame + 1; 2]);
                        return Ok(Some(Frame { at, ..frame }));
                    }
                }
                Ok(None) if least == most && index.ends_before(least) => return Ok(None),
                _ => {}
            }
        } else if let Some(options) = self.second_opinion() {
            self.decoding = options;
        } else {
            return next;
        }
        (self.jumps, self.upcoming, self.expected) = (VecDeque::new(), None, None);
        let start = Start::Beginning(self.container.lead());
        self.pass = Pass::open(self.input, self.cuts, start, self.decoding)?;
        self.next_of_pass()
    }

    /// The options to decode again with, if ffmpeg complained and may have had no cause.
    fn second_opinion(&self) -> Option<&'static [&'static str]> {
        let codec = self.pass.stream.codec.as_deref()?;
        let (_, options) = SECOND_OPINIONS.iter().find(|(name, _)| *name == codec)?;
        (self.pass.complained && self.decoding.is_empty()).then_some(options)
    }

    /// Reads the index and plans all jumps, if the next cut is far enough to be worth that.
    fn plan(&mut self) -> Option<()> {
        let (here, stream) = (self.latest?, &self.pass.stream);
        stream.codec.as_deref().filter(|codec| INDEXED_CODECS.contains(codec))?;
        let worthwhile = (JUMP_PIXELS / stream.pixels?).ceil();
        // Reading the index starts ffmpeg too, so the first jump must save twice as much.
        let ahead = Moment {
            frame: here.frame.checked_add((2.0 * worthwhile) as u64)?,
            seconds: here.seconds + 2.0 * worthwhile / self.frame_rate()?,
        };
        let mut to_come = self.cuts.iter().filter(|cut| !cut.is_over(here));
        if to_come.any(|cut| cut.onset.is_none_or(|onset| onset.is_reached_by(ahead))) {
            return None;
        }
        self.may_plan = false;
        let index = Index::read(self.input, self.cuts, self.pass.origin?);
        self.index = index.filter(|index| index.at(here.seconds) == Some(here));
        self.jumps = self.index.as_ref()?.jumps(self.cuts, here, worthwhile as u64);
        Some(())
    }

    fn pass_after(&self, jump: &Jump) -> Result<Pass<'a>> {
        let origin = self.pass.origin.expect("an index was read");
        let start = Start::Jump { origin, microseconds: (jump.to.seconds * 1e6).round() };
        Pass::open(self.input, &jump.spans, start, self.decoding)
    }
}
