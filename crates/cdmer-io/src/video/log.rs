//! Reads ffmpeg's log, which tells of the stream, of each frame and of damage. Asking ffprobe
//! instead would start a second program, which takes as long as decoding a short clip.

use super::{Position, VideoInfo};

pub const TOO_MANY_PIXELS: &str = "exceeds specified max pixel count";

#[derive(Debug, PartialEq)]
pub enum Event {
    /// The input is open, and frames follow.
    Opened(VideoInfo),
    /// With its timestamp as the file has it.
    Frame(Position),
    Damage(String),
    /// An error that matters only if the video does not open, as it may be about the sound.
    Complaint(String),
}

#[derive(Default)]
pub struct Log {
    duration: Option<f64>,
    container: String,
    info: Option<VideoInfo>,
    complaints: Vec<(String, String)>,
    opened: bool,
}

impl Log {
    pub fn read(&mut self, line: &str) -> Option<Event> {
        if self.opened
            && let Some(position) = frame(line)
        {
            return Some(Event::Frame(position));
        }
        let (source, level, text) = split(line)?;
        if level != "info" {
            let text = text.trim().to_owned();
            if self.opened || text.contains(TOO_MANY_PIXELS) {
                return Some(Event::Damage(text));
            }
            self.complaints.push((source.to_owned(), text.clone()));
            return Some(Event::Complaint(text));
        }
        if let Some(rest) = text.strip_prefix("Input #0, ") {
            rest.split(", from").next()?.clone_into(&mut self.container);
        } else if let Some(rest) = text.strip_prefix("  Duration: ") {
            let mut parts = rest.split(',').next()?.split(':');
            self.duration =
                parts.try_fold(0.0, |sum, part| Some(60.0 * sum + part.parse::<f64>().ok()?));
        } else if text.starts_with("  ") && text.trim_start().starts_with("Stream #0:") {
            self.info = self.info.take().or_else(|| stream(text, &self.container, self.duration));
        } else if text == "Stream mapping:" && !self.opened {
            self.opened = true;
            // ffmpeg reads a short file to its end while it opens it.
            let broken = self.complaints.iter().find(|(source, _)| *source == self.container);
            return match broken {
                Some((_, text)) => Some(Event::Damage(text.clone())),
                None => self.info.take().map(Event::Opened),
            };
        }
        None
    }
}

/// `[source @ address] [level] text`, where the source is optional and warnings are left out.
fn split(line: &str) -> Option<(&str, &str, &str)> {
    let (mut source, mut rest) = ("", line);
    loop {
        let (tag, after) = rest.strip_prefix('[')?.split_once("] ")?;
        if matches!(tag, "info" | "error" | "fatal" | "panic") {
            return Some((source, tag, after));
        }
        (source, rest) = (tag.split_once(" @ ")?.0, after);
    }
}

/// `n:  12 pts: 400000 pts_time:0.4 …`, wherever another thread's words have left it in the line.
fn frame(line: &str) -> Option<Position> {
    let (number, pts) = line.split_once(" pts_time:")?.0.rsplit_once("n:")?.1.split_once("pts:")?;
    Some(Position {
        number: number.trim().parse::<u64>().ok()?.checked_add(1)?,
        microseconds: pts.trim().parse().unwrap_or(f64::NAN),
    })
}

/// `Stream #0:1(und): Video: hevc (Main), yuv420p(tv, bt709), 960x540, 26.40 fps, 30 tbr, …`
fn stream(text: &str, container: &str, seconds: Option<f64>) -> Option<VideoInfo> {
    let description = text.split_once(": Video: ").filter(|_| !text.contains("(attached pic)"))?.1;
    let rate = |unit: &str| {
        let number = description.split(", ").find_map(|field| field.strip_suffix(unit))?;
        number.replace('k', "e3").parse().ok().filter(|&rate: &f64| rate > 0.0)
    };
    let area = |word: &str| {
        let (width, height) = word.split_once('x')?;
        Some(width.parse::<f64>().ok()? * height.parse::<f64>().ok()?)
    };
    let format = description.split(", ").nth(1).unwrap_or("");
    let is_yuv = ["yuv", "yuy", "yvy", "uyv", "nv", "p0"].iter().any(|s| format.starts_with(s));
    let full_range = format.starts_with("yuvj") || format.contains("pc");
    Some(VideoInfo {
        codec: description.split([' ', ',']).next()?.to_owned(),
        frame_rate: rate(" fps").or_else(|| rate(" tbr")),
        seconds,
        container: container.to_owned(),
        pixels: description
            .split([' ', ','])
            .filter_map(area)
            .find(|&area| area > 0.0)
            .unwrap_or(0.0),
        limited_range: is_yuv && !full_range,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_the_stream_its_frames_and_damage() {
        let lines = [
            "[aac @ 0x1] [error] bad sound",
            "[info] Input #0, matroska,webm, from 'file:n: 7 pts: 7 pts_time:7':",
            "[info]   Duration: 01:02:03.50, start: 0.000000, bitrate: 1655 kb/s",
            "[info]   Stream #0:0: Video: png, rgb24(pc), 64x64, 90k tbr, 90k tbn (attached pic)",
            "[info]   Stream #0:1(und): Video: hevc (Main), yuv420p(tv, bt709), 96x54, 1k fps, 1k tbn",
            "[info] Stream mapping:",
            "[Parsed_showinfo_2 @ 0x2] [info] n:   0 pts:      0 pts_time:0       duration: 1",
            "[info] Output #0n:10000 pts:10000000 pts_time:10",
            "[hevc @ 0x3] [warning] never mind",
            "[vist#0:1 @ 0x4] [hevc @ 0x3] [error] bad slice",
        ];
        let mut log = Log::default();
        let info = VideoInfo {
            codec: "hevc".into(),
            frame_rate: Some(1000.0),
            seconds: Some(3723.5),
            container: "matroska,webm".into(),
            pixels: 96.0 * 54.0,
            limited_range: true,
        };
        assert_eq!(
            lines.iter().filter_map(|line| log.read(line)).collect::<Vec<_>>(),
            [
                Event::Complaint("bad sound".into()),
                Event::Opened(info),
                Event::Frame(Position { number: 1, microseconds: 0.0 }),
                Event::Frame(Position { number: 10_001, microseconds: 1e7 }),
                Event::Damage("bad slice".into()),
            ]
        );
    }
}
