//! Each frame's time, from the container alone, so that frames can be counted without decoding.

use std::collections::VecDeque;
use std::io::BufRead;

use super::ffmpeg::{Ffmpeg, Input};
use super::{Position, VideoInfo};
use crate::database::{Cut, Mark};

/// More than the frames by which stored order can differ from shown order.
const REORDERING: usize = 32;

pub struct Index {
    /// In shown order: microseconds since the first frame, and whether decoding can start there.
    frames: Vec<(f64, bool)>,
    /// Whether it runs to the video's end, and not just past the last cut.
    whole: bool,
}

pub struct Jump {
    /// The number of the last frame to decode before it.
    pub from: u64,
    pub to: Position,
    /// The frames that are wanted until the next jump, by time.
    pub spans: Vec<Cut>,
}

impl Index {
    /// Whether each packet is known to be one frame, and to bear its time.
    pub fn is_exact_for(info: &VideoInfo) -> bool {
        ["mov,", "matroska,"].iter().any(|name| info.container.starts_with(name))
            && ["h264", "hevc", "prores", "mjpeg", "ffv1"].contains(&info.codec.as_str())
    }

    /// `origin` is the timestamp of the first frame that the decoder gave.
    pub fn read(input: Input, cuts: &[Cut], origin: f64) -> Option<Self> {
        let mut ffmpeg = Ffmpeg::start(input, &[], &["-c", "copy", "-f", "framecrc"]).ok()?;
        let (mut frames, mut tick, mut whole) = (Vec::new(), None, true);
        for line in (&mut ffmpeg.output).lines() {
            input.context.check_cancelled().ok()?;
            let line = line.ok()?;
            if let Some(ratio) = line.strip_prefix("#tb 0: ") {
                let (numerator, denominator) = ratio.split_once('/')?;
                tick = numerator.parse::<f64>().ok().zip(denominator.parse::<f64>().ok());
            } else if !line.starts_with('#')
                && let (pts, key, true) = packet(&line)?
            {
                let (numerator, denominator) = tick?;
                frames.push(((pts * numerator * 1e6 / denominator).round() - origin, key));
                let Some(number) = frames.len().checked_sub(3 * REORDERING) else { continue };
                let settled = Position { number: number as u64, microseconds: frames[number].0 };
                whole = !cuts.iter().all(|cut| cut.is_over(settled));
                if !whole {
                    break;
                }
            }
        }
        frames.sort_by(|a, b| a.0.total_cmp(&b.0));
        frames.truncate(frames.len() - if whole { 0 } else { REORDERING });
        let is_sound = frames.first()?.0 == 0.0 && frames.is_sorted_by(|a, b| a.0 < b.0);
        (is_sound && (!whole || ffmpeg.succeeded())).then_some(Self { frames, whole })
    }

    pub fn at(&self, microseconds: f64) -> Option<Position> {
        let before = self.frames.binary_search_by(|frame| frame.0.total_cmp(&microseconds)).ok()?;
        Some(Position { number: before as u64 + 1, microseconds })
    }

    pub fn ends_before(&self, number: u64) -> bool {
        self.whole && number > self.frames.len() as u64
    }

    /// The jumps from a frame outside the cuts onward, each of which spares at least `least` frames.
    pub fn jumps(&self, cuts: &[Cut], here: Position, least: u64) -> VecDeque<Jump> {
        let mut jumps = VecDeque::new();
        // The frame after the last one in a cut, and the latest key frame.
        let (mut from, mut key_frame) = (here.number, 0);
        for (&(microseconds, key), number) in self.frames.iter().zip(1..).skip(here.number as usize)
        {
            let position = Position { number, microseconds };
            key_frame = if key { number } else { key_frame };
            if !cuts.iter().any(|cut| cut.contains(position)) {
                continue;
            }
            if key_frame.saturating_sub(from) >= least {
                jumps.push_back(Jump { from, to: position, spans: Vec::new() });
            }
            if let Some(Jump { spans, .. }) = jumps.back_mut() {
                let time = Some(Mark::Seconds(position.seconds()));
                match spans.last_mut() {
                    Some(span) if number == from => span.offset = time,
                    _ => spans.push(Cut { onset: time, apex: None, offset: time }),
                }
            }
            from = number + 1;
        }
        jumps
    }
}

/// From `stream, dts, pts, duration, size, checksum[, F=flags]`: the pts, whether it is a key
/// frame, and whether it is shown.
fn packet(line: &str) -> Option<(f64, bool, bool)> {
    const KEY: u32 = 1;
    const DISCARD: u32 = 4;
    let mut fields = line.split(',').map(str::trim);
    let pts = fields.nth(2)?.parse().ok()?;
    let flags = fields.find_map(|field| field.strip_prefix("F=0x"));
    let flags = flags.map_or(Ok(KEY), |flags| u32::from_str_radix(flags, 16)).ok()?;
    Some((pts, flags & KEY != 0, flags & DISCARD == 0))
}
