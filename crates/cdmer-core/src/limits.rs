use crate::memory::machine_gib;
use crate::{Error, Remedy, Result};

/// The largest inputs that are accepted. Each is checked before anything is allocated for it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// Samples in a method that needs an n × n matrix.
    pub samples: usize,
    /// Features in memory, in GiB of 8-byte numbers.
    pub feature_gib: f64,
    /// The memory that a fit may need, in GiB. `None` is all that this process can have.
    pub memory_gib: Option<f64>,
    /// The size of one frame.
    pub frame_megapixels: f64,
    /// The frames in one clip.
    pub clip_frames: usize,
    /// The length of a clip whose frame rate is known.
    pub clip_seconds: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            samples: 20_000,
            feature_gib: 4.0,
            memory_gib: None,
            frame_megapixels: 100.0,
            clip_frames: 10_000,
            clip_seconds: 5.0,
        }
    }
}

impl Limits {
    /// Refuses too many samples for an n × n matrix.
    pub fn check_samples(&self, samples: usize) -> Result<()> {
        refuse_above(samples as f64, self.samples as f64, "max_samples", || {
            format!("this method needs an n × n matrix, and {samples} samples are")
        })
    }

    /// Refuses a matrix that would take too much memory.
    pub fn check_features(&self, rows: usize, columns: usize) -> Result<()> {
        let gib = rows as f64 * columns as f64 * 8.0 / f64::from(1 << 30);
        refuse_above(gib, self.feature_gib, "max_feature_gib", || {
            format!("{rows} × {columns} numbers take {gib:.1} GiB, which is")
        })
    }

    /// Refuses a fit that would hold more 8-byte numbers than there is memory for.
    pub fn check_memory(&self, numbers: f64) -> Result<()> {
        let gib = numbers * 8.0 / f64::from(1 << 30);
        // Asking the system takes longer than a small fit.
        let limit = self.memory_gib.or_else(|| (gib > 0.1).then(machine_gib).flatten());
        let Some(limit) = limit.filter(|&limit| gib > limit) else { return Ok(()) };
        Err(Error::limit(format!(
            "this fit needs about {gib:.2} GiB of memory, and may have {limit:.2}; use fewer \
             samples or features, or another method"
        ))
        .remedy(Remedy::option("to try anyway, raise the limit with", "max_memory_gib")))
    }

    /// Refuses too large a frame.
    pub fn check_frame(&self, width: usize, height: usize) -> Result<()> {
        let megapixels = width as f64 * height as f64 / 1e6;
        refuse_above(megapixels, self.frame_megapixels, "max_megapixels", || {
            format!("a frame of {width} × {height} has {megapixels:.1} megapixels, which is")
        })
    }

    /// Refuses a clip of too many frames.
    pub fn check_clip_frames(&self, frames: usize) -> Result<()> {
        refuse_above(frames as f64, self.clip_frames as f64, "max_frames", || {
            format!("a clip of {frames} frames is")
        })
    }

    /// Refuses too long a clip.
    pub fn check_clip_seconds(&self, seconds: f64) -> Result<()> {
        refuse_above(seconds, self.clip_seconds, "max_seconds", || {
            format!(
                "an uncut recording has no one label. Find its expressions with `spot`, or list \
                 its cuts in a CSV file with the columns path,onset,offset and give that file \
                 instead. A clip of {seconds:.1} seconds is"
            )
        })
    }
}

fn refuse_above(
    size: f64,
    limit: f64,
    option: &'static str,
    subject: impl Fn() -> String,
) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let cause = format!("{} past the limit of {limit}", subject());
    Err(Error::limit(cause).remedy(Remedy::option("raise it with", option)))
}
