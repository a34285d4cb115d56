//! Times a descriptor on one core, for the benchmarks, and prints its best time in seconds.
//!
//!     time_descriptor FRAMES ROWS COLUMNS [KEY=VALUE]... [--find-apex] < grey-levels
//!
//! The input holds any number of clips of that shape, whose apex is their last frame unless it is
//! to be found. The time is for all of them. `simd=avx2` holds the descriptor to those instructions.

use std::error::Error;
use std::hint::black_box;
use std::io::{Read, stdin};
use std::time::Instant;

use cdmer_core::Clip;
use cdmer_vision::Extractor;
use fearless_simd::Level;
use ndarray::Array3;

const AVX2: (&str, &str) = ("simd", "avx2");

fn avx2() -> Option<Level> {
    #[cfg(target_arch = "x86_64")]
    return Level::new().as_avx2().map(Level::Avx2);
    #[cfg(not(target_arch = "x86_64"))]
    None
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [frames, rows, columns, settings @ ..] = &arguments[..] else {
        return Err("give the frames, rows and columns of a clip".into());
    };
    let shape: [usize; 3] = [frames.parse()?, rows.parse()?, columns.parse()?];
    let pairs = settings.iter().filter_map(|s| s.split_once('=')).filter(|&pair| pair != AVX2);
    let mut extractor = Extractor::new("tkrm", pairs)?;
    if settings.iter().any(|s| s.split_once('=') == Some(AVX2)) {
        extractor = extractor.with_level(avx2().ok_or("this processor has no AVX2")?);
    }
    let mut levels = Vec::new();
    stdin().read_to_end(&mut levels)?;
    let apex = (!settings.iter().any(|s| s == "--find-apex")).then_some(shape[0] - 1);
    let mut clips = Vec::new();
    for levels in levels.chunks(shape.iter().product()) {
        let frames = Array3::from_shape_vec(shape, levels.to_vec())?;
        clips.push(Clip { frames, apex });
    }

    // After freeing one large block, glibc reuses memory. The peer is timed in the same state.
    drop(black_box(vec![1u8; 30_000_000]));
    let mut best = f64::INFINITY;
    let began = Instant::now();
    while began.elapsed().as_secs_f64() < 0.3 {
        let start = Instant::now();
        for clip in &clips {
            black_box(extractor.describe(clip)?);
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{best}");
    Ok(())
}
