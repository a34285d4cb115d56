//! One run of the decoder, from a video's start or from a key frame.

use std::collections::VecDeque;
use std::io::{BufRead, Read};
use std::sync::Arc;

use cdmer_core::{Error, Moment, Result};
use fearless_simd::{Level, dispatch};
use ndarray::Array2;

use super::container::Lead;
use super::ffmpeg::{Ffmpeg, VideoInput};
use super::report::{self, ReportLine};
use super::{Frame, cut, probe};
use crate::database::Cut;

/// More cuts than this would not fit a command line, so ffmpeg then hands over every frame.
const MOST_SELECTED_CUTS: usize = 500;
/// A picture is read in pieces of this many bytes, and each is stretched while it is in the cache.
const PIECE: usize = 1 << 18;
/// Since ffmpeg 8, a known colour space makes `scale` convert the luma to BT.601's.
const OWN_LUMA: &str = "setparams=colorspace=unknown";

/// Where a pass begins.
#[derive(Clone, Copy)]
pub enum Start {
    /// At the first frame.
    Beginning(Option<Lead>),
    /// At a key frame no later than `microseconds` after the first frame, whose stamp is `origin`.
    Jump { origin: f64, microseconds: f64 },
}

/// What ffmpeg has reported of the stream so far.
#[derive(Default)]
pub struct Stream {
    pub codec: Option<String>,
    /// In one frame.
    pub pixels: Option<f64>,
    /// ffmpeg's guess at the frame rate, which can be far off where the rate varies.
    pub nominal_rate: Option<f64>,
    /// Whether its luma runs from 16 to 235.
    limited_range: Option<bool>,
}

pub struct Pass<'a> {
    pub stream: Stream,
    /// The timestamp of the video's first frame, in microseconds.
    pub origin: Option<f64>,
    /// Whether ffmpeg logged an error while it decoded.
    pub complained: bool,
    ffmpeg: Ffmpeg,
    input: VideoInput<'a>,
    cuts: Vec<Cut>,
    /// The first error that ffmpeg logged while it opened the file, which may be about the sound.
    remark: Option<String>,
    /// The timestamps of frames that were reported and not yet handed out.
    stamps: VecDeque<f64>,
    size: Option<(usize, usize)>,
    frames: u64,
    /// Frames that were handed out. Filling one again, once it is free, spares its page faults.
    buffers: Vec<Arc<Array2<u8>>>,
}

impl<'a> Pass<'a> {
    /// ffmpeg reports every frame, and writes those in the cuts. They count from the pass's first.
    /// This does not wait for ffmpeg.
    pub fn open(
        input: VideoInput<'a>,
        cuts: &[Cut],
        start: Start,
        decoding: &[&str],
    ) -> Result<Self> {
        let cuts = if cuts.len() > MOST_SELECTED_CUTS { &[Cut::default()] } else { cuts };
        let (mut reading, mut retiming, mut origin) = (decoding.to_vec(), "PTS".into(), None);
        let time;
        match start {
            Start::Beginning(None) => {}
            Start::Beginning(Some(Lead { frames, times: [first, last] })) => {
                let step = (last - first) / (frames - 1).max(1) as f64;
                retiming = format!("if(lt(N,{frames}),N*{step},PTS-({first}))");
                reading.push("-copyts");
            }
            Start::Jump { origin: stamp, microseconds } => {
                (origin, time) = (Some(stamp), format!("{}us", stamp + microseconds));
                reading.extend(["-copyts", "-start_at_zero", "-noaccurate_seek", "-ss", &time]);
            }
        }
        let pictures = [
            &format!("settb=AVTB,setpts='{retiming}'"),
            &report::frame_filters(),
            &origin.map_or("setpts=PTS-STARTPTS".into(), |origin| format!("setpts=PTS-({origin})")),
            &format!("select='{}'", cut::selection(cuts)),
            OWN_LUMA,
            // Square pixels. Claiming full range makes the luma a plain copy.
            "scale=w='round(iw*sar)':h=ih:in_range=full:out_range=full,format=gray",
            // At one frame a tick, ffmpeg has no cause to drop or repeat one.
            "settb=1,setpts=N",
        ];
        // A level of 8 turns to 0 at full range, and so has the checksum 0, only if black is at 16.
        let range_test = format!(
            "crop=2:2:0:0,{OWN_LUMA},limiter=min=8:max=8,scale=out_range=full,format=gray16"
        );
        let outputs: [&[&str]; 3] = [
            &["-c", "copy", "-frames:v", "0", "-f", "framecrc", "pipe:2"],
            &["-vf", &range_test, "-frames:v", "1", "-threads", "1", "-f", "framecrc", "pipe:2"],
            &["-vf", &pictures.join(","), "-r", "1", "-f", "yuv4mpegpipe", "pipe:1"],
        ];
        Ok(Self {
            stream: Stream::default(),
            origin,
            complained: false,
            ffmpeg: Ffmpeg::start(input, &reading, &outputs)?,
            input,
            cuts: cuts.to_vec(),
            remark: None,
            stamps: VecDeque::new(),
            size: None,
            frames: 0,
            buffers: Vec::new(),
        })
    }

    /// The next frame, or `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        // In ffmpeg 7 and later the outputs run side by side, so frames may be reported first.
        while self.stamps.is_empty() || self.stream.limited_range.is_none() {
            if !self.read_line()? {
                let is_done = self.stamps.is_empty() && self.ffmpeg.succeeded();
                return if is_done { Ok(None) } else { Err(self.stopped()) };
            }
        }
        let stamp = self.stamps.pop_front().expect("one was reported");
        let origin = if stamp.is_nan() { stamp } else { *self.origin.get_or_insert(stamp) };
        self.frames += 1;
        let at = Moment { frame: self.frames, seconds: (stamp - origin) / 1e6 };
        let wanted = self.cuts.iter().any(|cut| cut.contains(at));
        Ok(Some(Frame { at, pixels: wanted.then(|| self.picture()).transpose()? }))
    }

    /// Takes in one line of the report, and says whether there was one.
    fn read_line(&mut self) -> Result<bool> {
        let Some(line) = self.ffmpeg.next_line(self.input.context)? else { return Ok(false) };
        let stream = &mut self.stream;
        // The first table is of the stream as it is stored, and the second is of the range test.
        match line {
            ReportLine::Ticks(rate) => stream.nominal_rate = stream.codec.as_ref().map(|_| rate),
            ReportLine::Codec(codec) => _ = stream.codec.get_or_insert(codec),
            ReportLine::Size(width, height) => {
                stream.pixels.get_or_insert(width as f64 * height as f64);
                self.input.context.limits.check_frame(width, height)?;
            }
            ReportLine::Checksum(checksum) => stream.limited_range = Some(checksum == 0),
            ReportLine::Frame(number, stamp) => {
                // ffmpeg counts from the start again when it has to rebuild its filters.
                let before = self.frames + self.stamps.len() as u64;
                if number != before {
                    return Err(Error::data(format!(
                        "the picture's size or format changes at frame {}; split the video there",
                        before + 1
                    )));
                }
                self.stamps.push_back(stamp);
            }
            ReportLine::Complaint(words) if stream.codec.is_none() => {
                _ = self.remark.get_or_insert(words)
            }
            ReportLine::Complaint(words) => {
                self.complained = true;
                return Err(self.unreadable(&words));
            }
        }
        Ok(true)
    }

    fn picture(&mut self) -> Result<Arc<Array2<u8>>> {
        let (rows, columns) = match self.size {
            Some(size) => size,
            None => self.read_size().ok_or_else(|| self.stopped())?,
        };
        self.size = Some((rows, columns));
        self.input.context.limits.check_frame(columns, rows)?;
        let free = self.buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let new = || Arc::new(Array2::zeros((rows, columns)));
        let mut buffer = free.map_or_else(new, |index| self.buffers.swap_remove(index));
        let pixels = Arc::make_mut(&mut buffer).as_slice_mut().expect("the layout is standard");
        let pictures = &mut self.ffmpeg.output;
        let is_limited = self.stream.limited_range == Some(true);
        let read = pictures.skip_until(b'\n').and_then(|_| {
            pixels.chunks_mut(PIECE).try_for_each(|piece| {
                pictures.read_exact(piece).inspect(|()| {
                    if is_limited {
                        stretch(piece)
                    }
                })
            })
        });
        read.map_err(|_| self.stopped())?;
        self.buffers.push(buffer.clone());
        Ok(buffer)
    }

    /// From the header, `YUV4MPEG2 W960 H540 …`.
    fn read_size(&mut self) -> Option<(usize, usize)> {
        let mut header = String::new();
        self.ffmpeg.output.read_line(&mut header).ok()?;
        let field = |key| header.split(' ').find_map(|word| word.strip_prefix(key)?.parse().ok());
        field('H').zip(field('W'))
    }

    /// Why ffmpeg ended early.
    fn stopped(&mut self) -> Error {
        loop {
            match self.read_line() {
                Ok(true) => {}
                Ok(false) if self.frames > 0 => return self.unreadable("it stopped early"),
                Ok(false) => return self.unreadable(self.remark.as_deref().unwrap_or("no frames")),
                Err(error) => return error,
            }
        }
    }

    fn unreadable(&self, words: &str) -> Error {
        if self.stream.pixels.is_none()
            && let Err(cause) = probe::explain(self.input)
        {
            return cause;
        }
        // Without the tags in brackets, which hold addresses that differ from run to run.
        let words = words.rsplit_once("] ").map_or(words, |(_, words)| words);
        Error::data(format!(
            "ffmpeg cannot decode it ({words}); it is damaged or no video, so copy or export it \
             again"
        ))
    }
}

fn stretch(levels: &mut [u8]) {
    dispatch!(Level::new(), _ => for level in levels {
        *level = to_full_range(*level);
    });
}

/// (level − 16) × 255 / 219, rounded, in 16-bit steps that vectorise.
#[inline(always)]
fn to_full_range(level: u8) -> u8 {
    let above_black = u16::from(level.clamp(16, 235) - 16);
    (above_black + (36 * above_black + 109) / 219) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limited_range_is_stretched_to_the_nearest_level() {
        let mut stretched: Vec<u8> = (0..=255).collect();
        stretch(&mut stretched);
        for (level, stretched) in (0..=255).zip(stretched) {
            let exact = (f64::from(level) - 16.0) * 255.0 / 219.0;
            assert_eq!(stretched, exact.round() as u8);
        }
    }
}
