//! Grey frames from a video, through the user's ffmpeg: upright, with square pixels, each once.

mod cut;
mod ffmpeg;
mod log;

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use cdmer_core::{Context, Error, Result};
use ndarray::Array2;

pub use self::cut::Position;
use self::ffmpeg::Ffmpeg;
use self::log::Event;
use crate::database::Cut;

/// More cuts than this would not fit a command line, so ffmpeg then hands over every frame.
const MOST_SELECTED_CUTS: usize = 500;

/// What a video says of itself.
#[derive(Debug, Clone, PartialEq)]
pub struct VideoInfo {
    pub codec: String,
    /// The mean rate.
    pub frame_rate: Option<f64>,
    /// The length of the whole file, sound included.
    pub seconds: Option<f64>,
    /// Whether its luma runs from 16 to 235.
    limited_range: bool,
}

pub struct Frame {
    pub position: Position,
    /// `None` outside the cuts.
    pub pixels: Option<Arc<Array2<u8>>>,
}

/// One decoding pass over a video. Errors leave it to the caller to name the file.
pub struct Video<'a> {
    ffmpeg: Ffmpeg,
    context: &'a Context,
    cuts: Vec<Cut>,
    info: VideoInfo,
    size: Option<(usize, usize)>,
    frames: u64,
    /// Frames that were handed out. Filling one again, once it is free, spares its page faults.
    buffers: Vec<Arc<Array2<u8>>>,
}

impl<'a> Video<'a> {
    /// Starts to decode, on `threads` threads.
    pub fn open(path: &Path, cuts: &[Cut], threads: usize, context: &'a Context) -> Result<Self> {
        // ffmpeg would wait for ever on a named pipe.
        if !path.is_file() {
            return Err(Error::Data("there is no such video file".into()));
        }
        let cuts = if cuts.len() > MOST_SELECTED_CUTS { &[Cut::default()] } else { cuts };
        let ffmpeg = Ffmpeg::start(path, &cut::selection(cuts), threads, context)?;
        let mut complaint = None;
        while let Some(event) = ffmpeg.next_event(context)? {
            match event {
                Event::Opened(info) => {
                    return Ok(Self {
                        ffmpeg,
                        context,
                        cuts: cuts.to_vec(),
                        info,
                        size: None,
                        frames: 0,
                        buffers: Vec::new(),
                    });
                }
                Event::Complaint(cause) => complaint = complaint.or(Some(cause)),
                Event::Damage(cause) => return Err(unreadable(&cause)),
                Event::Frame(_) => break,
            }
        }
        Err(unreadable(complaint.as_deref().unwrap_or("it gave no reason")))
    }

    pub fn info(&self) -> &VideoInfo {
        &self.info
    }

    /// The next frame, or `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        let position = match self.ffmpeg.next_event(self.context)? {
            Some(Event::Frame(position)) => position,
            Some(Event::Damage(cause)) => return Err(unreadable(&cause)),
            None if self.ffmpeg.succeeded() => return Ok(None),
            _ => return Err(self.stopped()),
        };
        self.frames += 1;
        // ffmpeg counts from the start again when it has to rebuild its filters.
        if position.number != self.frames {
            return Err(Error::Data(format!(
                "the picture's size or format changes at frame {}; split the video there",
                self.frames
            )));
        }
        let wanted = self.cuts.iter().any(|cut| cut.contains(position));
        Ok(Some(Frame { position, pixels: wanted.then(|| self.picture()).transpose()? }))
    }

    fn picture(&mut self) -> Result<Arc<Array2<u8>>> {
        let (rows, columns) = match self.size {
            Some(size) => size,
            None => self.read_size().ok_or_else(|| self.stopped())?,
        };
        self.size = Some((rows, columns));
        self.context.limits.check_frame(columns, rows)?;
        let free = self.buffers.iter().position(|buffer| Arc::strong_count(buffer) == 1);
        let new = || Arc::new(Array2::zeros((rows, columns)));
        let mut buffer = free.map_or_else(new, |index| self.buffers.swap_remove(index));
        let pixels = Arc::make_mut(&mut buffer).as_slice_mut().expect("the layout is standard");
        let pictures = &mut self.ffmpeg.pictures;
        if pictures.skip_until(b'\n').and_then(|_| pictures.read_exact(pixels)).is_err() {
            return Err(self.stopped());
        }
        if self.info.limited_range {
            pixels.iter_mut().for_each(|level| *level = to_full_range(*level));
        }
        self.buffers.push(buffer.clone());
        Ok(buffer)
    }

    /// From the header, `YUV4MPEG2 W960 H540 …`.
    fn read_size(&mut self) -> Option<(usize, usize)> {
        let mut header = String::new();
        self.ffmpeg.pictures.read_line(&mut header).ok()?;
        let field = |key| header.split(' ').find_map(|word| word.strip_prefix(key)?.parse().ok());
        field('H').zip(field('W'))
    }

    /// Why ffmpeg ended early.
    fn stopped(&self) -> Error {
        loop {
            match self.ffmpeg.next_event(self.context) {
                Ok(Some(Event::Damage(cause))) => return unreadable(&cause),
                Ok(Some(_)) => {}
                Ok(None) => return unreadable("it stopped early"),
                Err(cancelled) => return cancelled,
            }
        }
    }
}

/// (level − 16) × 255 / 219, rounded, in 16-bit steps that vectorise.
fn to_full_range(level: u8) -> u8 {
    let above_black = u16::from(level.clamp(16, 235) - 16);
    (above_black + (36 * above_black + 109) / 219) as u8
}

fn unreadable(cause: &str) -> Error {
    if cause.contains(log::TOO_MANY_PIXELS) {
        return Error::Limit("its frames are past the limit; --max-megapixels raises it".into());
    }
    let cause = if cause.contains("matches no streams") { "it has no picture" } else { cause };
    Error::Data(format!(
        "ffmpeg cannot decode it ({cause}); it is damaged or no video, so copy or export it again"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limited_range_is_stretched_to_the_nearest_level() {
        for level in 0..=255 {
            let exact = (f64::from(level) - 16.0) * 255.0 / 219.0;
            assert_eq!(to_full_range(level), exact.round() as u8);
        }
    }
}
