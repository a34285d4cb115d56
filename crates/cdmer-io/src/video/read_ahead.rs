//! Takes frames from ffmpeg on a thread of its own. A pipe holds less than one large frame, so the
//! decoder would otherwise wait whenever a face is searched for or a clip described.

use std::sync::mpsc::{self, Receiver};

use cdmer_core::Result;

use super::{Frame, Video, VideoInfo};

/// The frames that may wait, where a video has several cores to itself.
const AHEAD: usize = 12;

/// A video's frames, up to the first that comes after all its cuts.
pub struct ReadAhead {
    decoded: Receiver<(Result<Option<Frame>>, Progress)>,
    progress: Progress,
}

/// What was known of the video at one frame.
#[derive(Default)]
struct Progress {
    info: Option<VideoInfo>,
    frame_rate: Option<f64>,
}

impl Video<'_> {
    /// Decodes while `work` takes the frames. ffmpeg has ended when this returns.
    pub fn read_ahead<T>(mut self, work: impl FnOnce(&mut ReadAhead) -> T) -> T {
        let (sender, decoded) = mpsc::sync_channel(if self.input.threads > 1 { AHEAD } else { 1 });
        let decode = move || {
            loop {
                let next = self.next_frame();
                let has_more = |at| !self.cuts.iter().all(|cut| cut.is_over(at));
                let goes_on = matches!(&next, Ok(Some(frame)) if has_more(frame.at));
                let progress = Progress { info: self.info(), frame_rate: self.frame_rate() };
                if sender.send((next, progress)).is_err() || !goes_on {
                    break;
                }
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(decode);
            let mut frames = ReadAhead { decoded, progress: Progress::default() };
            work(&mut frames)
        })
    }
}

impl ReadAhead {
    /// Each frame of a cut, the one after it, and any number of others. `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        let Ok((next, progress)) = self.decoded.recv() else { return Ok(None) };
        self.progress = progress;
        next
    }

    /// `None` until ffmpeg has opened the file.
    pub fn info(&self) -> Option<VideoInfo> {
        self.progress.info.clone()
    }

    /// The mean rate up to the latest frame that was taken, to two decimals.
    pub fn frame_rate(&self) -> Option<f64> {
        self.progress.frame_rate
    }
}
