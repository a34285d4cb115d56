//! Resizing in space.

use cdmer_core::{Error, Result};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions};
use ndarray::{Array3, ArrayView2, ArrayView3};

/// Brings frames to one size, with a bicubic filter that widens to average when it shrinks.
pub struct Resizer {
    size: [usize; 2],
    resizer: fast_image_resize::Resizer,
}

impl Resizer {
    /// `size` is the rows and columns of the result.
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, resizer: fast_image_resize::Resizer::new() }
    }

    /// Writes the resized frame to `output`, row by row.
    pub fn resize(&mut self, frame: ArrayView2<u8>, output: &mut [u8]) -> Result<()> {
        let (rows, columns) = frame.dim();
        let refused = |cause: &dyn std::fmt::Display| {
            Error::Data(format!("cannot resize a frame of {columns} × {rows}: {cause}"))
        };
        if frame.is_empty() {
            return Err(refused(&"it has no pixels"));
        }
        let frame = frame.as_standard_layout();
        let levels = frame.as_slice().expect("the layout is standard");
        let from = TypedImageRef::<U8>::from_buffer(columns as u32, rows as u32, levels)
            .map_err(|cause| refused(&cause))?;
        let mut to = TypedImage::from_buffer(self.size[1] as u32, self.size[0] as u32, output)
            .map_err(|cause| refused(&cause))?;
        let bicubic =
            ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
        self.resizer.resize_typed(&from, &mut to, &bicubic).map_err(|cause| refused(&cause))
    }

    pub fn resize_all(&mut self, frames: ArrayView3<u8>) -> Result<Array3<u8>> {
        let mut resized = Array3::zeros((frames.dim().0, self.size[0], self.size[1]));
        for (frame, output) in frames.outer_iter().zip(resized.outer_iter_mut()) {
            self.resize(frame, output.into_slice().expect("the layout is standard"))?;
        }
        Ok(resized)
    }
}
