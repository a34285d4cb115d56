//! The flags that every command takes.

use cdmer::{Context, Limits, Result};
use clap::Args;
use clap::builder::RangedU64ValueParser;

#[derive(Args)]
#[command(next_help_heading = "Any command")]
pub struct GlobalArgs {
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads to use; results do not depend on it [default: one a core]
    #[arg(long, global = true, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Option<usize>,
    /// Most samples for a method that needs an n × n matrix
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    #[arg(default_value_t = Limits::default().samples)]
    max_samples: usize,
    /// Most GiB of features
    #[arg(long, global = true, hide_short_help = true, value_name = "GIB")]
    #[arg(default_value_t = Limits::default().feature_gib, value_parser = positive)]
    max_feature_gib: f64,
    /// Most GiB of memory that a fit may need [default: all there is]
    #[arg(long, global = true, hide_short_help = true, value_name = "GIB", value_parser = positive)]
    max_memory_gib: Option<f64>,
    /// Most megapixels a frame
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    #[arg(default_value_t = Limits::default().frame_megapixels, value_parser = positive)]
    max_megapixels: f64,
    /// Most frames a clip
    #[arg(long, global = true, hide_short_help = true, value_name = "N")]
    #[arg(default_value_t = Limits::default().clip_frames)]
    max_frames: usize,
    /// Most seconds a clip, where the frame rate is known
    #[arg(long, global = true, hide_short_help = true, value_name = "SECONDS")]
    #[arg(default_value_t = Limits::default().clip_seconds, value_parser = positive)]
    max_seconds: f64,
}

fn positive(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number > 0.0).ok_or("give a number above 0")
}

impl GlobalArgs {
    pub fn context(&self) -> Result<Context> {
        let mut context = Context::new(self.threads)?;
        context.limits = Limits {
            samples: self.max_samples,
            feature_gib: self.max_feature_gib,
            memory_gib: self.max_memory_gib,
            frame_megapixels: self.max_megapixels,
            clip_frames: self.max_frames,
            clip_seconds: self.max_seconds,
        };
        Ok(context)
    }
}
