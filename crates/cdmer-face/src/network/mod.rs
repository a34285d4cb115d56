//! Runs a small convolutional network on a grey picture.
//!
//! The face networks are mostly thin depthwise layers, on which a general inference library spends
//! several times as long as these few kernels, and it would need the files converted first.

mod flatbuffer;
mod kernels;
mod tflite;

use cdmer_core::{Error, Result};
use fearless_simd::{Level, dispatch};

/// A pixel's channels are padded with zeros to a multiple of the widest SIMD vector.
const LANES: usize = 16;

/// A picture of rows × columns × channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct TensorShape {
    rows: usize,
    columns: usize,
    channels: usize,
}

impl TensorShape {
    /// The numbers stored for a pixel.
    fn pitch(self) -> usize {
        self.channels.next_multiple_of(LANES)
    }

    fn len(self) -> usize {
        self.rows * self.columns * self.pitch()
    }
}

/// A square window that slides over a picture, starting `before` rows and columns outside it.
#[derive(Debug, Clone, Copy)]
struct Window {
    side: usize,
    stride: usize,
    before: [usize; 2],
}

/// A convolution, with the steps after it that it takes over while its sums are in registers.
struct Convolution {
    window: Window,
    /// By tap, then input channel, then padded output channel.
    weights: Vec<f32>,
    bias: Vec<f32>,
    /// As in [`Operator::Add`].
    other: Option<usize>,
    /// As in [`Operator::Rectify`], which comes last.
    slopes: Option<Vec<f32>>,
}

enum Operator {
    Convolve(Convolution),
    Depthwise {
        window: Window,
        weights: Vec<f32>,
        bias: Vec<f32>,
    },
    /// The largest of each 2 × 2 pixels.
    Pool,
    PadChannels,
    Add {
        other: usize,
    },
    /// Scales what is negative by its channel's slope.
    Rectify {
        slopes: Vec<f32>,
    },
}

/// Operation `i` makes value `i + 1`; value 0 is the picture.
struct Operation {
    operator: Operator,
    input: usize,
}

/// A network of the kind that BlazeFace and Face Mesh are.
pub struct FaceNetwork {
    steps: Vec<Operation>,
    shapes: Vec<TensorShape>,
    /// For each output, the values that are joined to make it.
    outputs: Vec<Vec<usize>>,
    /// The last step that reads each value.
    last_use: Vec<usize>,
}

/// Buffers that runs hand on to one another, which spares the page faults of new ones.
#[derive(Default)]
pub(crate) struct Scratch {
    free: Vec<Vec<f32>>,
    bordered: Vec<f32>,
}

impl FaceNetwork {
    /// Reads a TensorFlow Lite file. Any bytes give a network that runs, or an error.
    pub fn from_tflite(bytes: &[u8]) -> Result<Self> {
        tflite::read(bytes)
            .ok_or_else(|| Error::data("this is not a face network in TensorFlow Lite's format"))
    }

    fn new(steps: Vec<Operation>, shapes: Vec<TensorShape>, outputs: Vec<Vec<usize>>) -> Self {
        let mut last_use = vec![0; shapes.len()];
        for (index, step) in steps.iter().enumerate() {
            last_use[step.input] = index;
            if let Operator::Add { other }
            | Operator::Convolve(Convolution { other: Some(other), .. }) = step.operator
            {
                last_use[other] = index;
            }
        }
        outputs.iter().flatten().for_each(|&value| last_use[value] = usize::MAX);
        Self { steps, shapes, outputs, last_use }
    }

    /// The side of the square picture that the network takes.
    pub fn side(&self) -> usize {
        self.shapes[0].rows
    }

    /// How many numbers each of its outputs has.
    pub fn output_lengths(&self) -> Vec<usize> {
        let length = |&value: &usize| {
            let TensorShape { rows, columns, channels } = self.shapes[value];
            rows * columns * channels
        };
        self.outputs.iter().map(|parts| parts.iter().map(length).sum()).collect()
    }

    /// The outputs for a grey picture, given row by row.
    ///
    /// # Panics
    /// If the picture is not a square of [`side`](Self::side).
    pub fn run(&self, picture: &[f32]) -> Vec<Vec<f32>> {
        self.run_in(picture, &mut Scratch::default())
    }

    pub(crate) fn run_in(&self, picture: &[f32], scratch: &mut Scratch) -> Vec<Vec<f32>> {
        assert_eq!(picture.len(), self.side() * self.side());
        let level = Level::new();
        let mut values = vec![picture.to_vec()];
        for (index, Operation { operator, input }) in self.steps.iter().enumerate() {
            let shapes = [self.shapes[*input], self.shapes[index + 1]];
            let mut buffer = scratch.free.pop().unwrap_or_default();
            buffer.resize(buffer.len().max(shapes[1].len()), 0.0);
            let (output, bordered) = (&mut buffer[..shapes[1].len()], &mut scratch.bordered);
            dispatch!(level, simd => {
                kernels::apply(simd, operator, &values, *input, shapes, bordered, output)
            });
            values.push(buffer);
            for (value, _) in
                values.iter_mut().zip(&self.last_use).skip(1).filter(|v| *v.1 == index)
            {
                scratch.free.push(std::mem::take(value));
            }
        }
        let unpadded = |&value: &usize| {
            let shape = self.shapes[value];
            let pixels = values[value][..shape.len()].chunks(shape.pitch());
            pixels.flat_map(move |pixel| &pixel[..shape.channels]).copied()
        };
        self.outputs.iter().map(|parts| parts.iter().flat_map(unpadded).collect()).collect()
    }
}

#[cfg(test)]
mod tests;
