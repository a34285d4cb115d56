//! Reads a `.tflite` file into steps whose shapes agree, so that running them cannot fail.
//! The numbers given to [`FlatTable`] are the fields' slots in TensorFlow Lite's schema.

use std::collections::HashMap;

use half::f16;

use super::flatbuffer::FlatTable;
use super::{Convolution, FaceNetwork, Operation, Operator, TensorShape, Window};

const ADD: usize = 0;
const CONCATENATION: usize = 2;
const CONV_2D: usize = 3;
const DEPTHWISE_CONV_2D: usize = 4;
const DEQUANTIZE: usize = 6;
const MAX_POOL_2D: usize = 17;
const RELU: usize = 19;
const RESHAPE: usize = 22;
const PAD: usize = 34;
const PRELU: usize = 54;

const FLOAT16: u8 = 1;
const SAME_PADDING: u8 = 0;

/// Bounds on a file's claims, several times what either face network needs.
const MOST_OPERATORS: usize = 1024;
const MOST_NUMBERS: usize = 1 << 25;
const MOST_PRODUCTS: usize = 1 << 28;

struct Reader<'a> {
    tensors: Vec<FlatTable<'a>>,
    buffers: Vec<FlatTable<'a>>,
    /// The float16 tensor behind each dequantised one.
    halves: HashMap<usize, usize>,
    /// The value that holds each picture tensor.
    values: HashMap<usize, usize>,
    /// The values that each reshaped or concatenated tensor is made of.
    joined: HashMap<usize, Vec<usize>>,
    steps: Vec<Operation>,
    shapes: Vec<TensorShape>,
    numbers: usize,
    products: usize,
}

pub fn read(bytes: &[u8]) -> Option<FaceNetwork> {
    require(bytes.get(4..8)? == b"TFL3")?;
    let model = FlatTable::root(bytes)?;
    let codes = model.tables(1)?;
    let graph = *model.tables(2)?.first()?;
    let operators = graph.tables(3).filter(|operators| operators.len() <= MOST_OPERATORS)?;
    let mut reader = Reader {
        tensors: graph.tables(0)?,
        buffers: model.tables(4)?,
        halves: HashMap::new(),
        values: HashMap::new(),
        joined: HashMap::new(),
        steps: Vec::new(),
        shapes: Vec::new(),
        numbers: 0,
        products: 0,
    };
    let [picture] = graph.numbers(1)?[..] else { return None };
    let shape = reader.shape(picture).filter(|shape| shape.rows == shape.columns)?;
    reader.shapes.push(TensorShape { channels: 1, ..shape });
    reader.values.insert(picture, 0);
    for operator in operators {
        let code = codes.get(operator.number(0).unwrap_or(0))?;
        // Older files have the code in a byte, newer ones in both fields.
        let code = code.number(3).unwrap_or(0).max(code.byte(0).unwrap_or(0).into());
        reader.add(code, operator)?;
    }
    let outputs =
        graph.numbers(2)?.iter().map(|&tensor| reader.parts(tensor)).collect::<Option<_>>()?;
    Some(FaceNetwork::new(reader.steps, reader.shapes, outputs))
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

impl<'a> Reader<'a> {
    fn dimensions(&self, tensor: usize) -> Option<Vec<usize>> {
        let sizes = self.tensors.get(tensor)?.numbers(0)?;
        let count = sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size))?;
        (1..=MOST_NUMBERS / 32).contains(&count).then_some(sizes)
    }

    fn shape(&self, tensor: usize) -> Option<TensorShape> {
        let [1, rows, columns, channels] = self.dimensions(tensor)?[..] else { return None };
        Some(TensorShape { rows, columns, channels })
    }

    fn data(&self, tensor: usize) -> Option<&'a [u8]> {
        self.buffers.get(self.tensors.get(tensor)?.number(2)?)?.bytes(0)
    }

    /// The weights in a dequantised tensor, which must number `count`.
    fn weights(&self, tensor: usize, count: usize) -> Option<Vec<f32>> {
        let (halves, _) = self.data(*self.halves.get(&tensor)?)?.as_chunks();
        require(halves.len() == count)?;
        Some(halves.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32_const()).collect())
    }

    /// `rows` rows of one weight a channel, padded as pixels are.
    fn per_channel(&self, tensor: usize, rows: usize, shape: TensorShape) -> Option<Vec<f32>> {
        let weights = self.weights(tensor, rows * shape.channels)?;
        let mut padded = vec![0.0; rows * shape.pitch()];
        for (padded, row) in padded.chunks_mut(shape.pitch()).zip(weights.chunks(shape.channels)) {
            padded[..row.len()].copy_from_slice(row);
        }
        Some(padded)
    }

    fn parts(&self, tensor: usize) -> Option<Vec<usize>> {
        let value = || self.values.get(&tensor).filter(|&&value| value > 0).map(|&v| vec![v]);
        self.joined.get(&tensor).cloned().or_else(value)
    }

    fn add(&mut self, code: usize, operator: FlatTable) -> Option<()> {
        let inputs = operator.numbers(1)?;
        let [output] = operator.numbers(2)?[..] else { return None };
        match (code, &inputs[..]) {
            (DEQUANTIZE, &[half]) => {
                require(self.tensors.get(half)?.byte(1)? == FLOAT16)?;
                self.halves.insert(output, half);
            }
            (RESHAPE, &[input, ..]) => drop(self.joined.insert(output, self.parts(input)?)),
            (CONCATENATION, &[first, second]) => {
                // Along the first axis after the batch, joining is appending.
                require(operator.table(4)?.number(0)? == 1)?;
                let parts = [self.parts(first)?, self.parts(second)?].concat();
                require(parts.len() <= 4)?;
                self.joined.insert(output, parts);
            }
            (_, &[input, ref rest @ ..]) => {
                let (input, to) = (*self.values.get(&input)?, self.shape(output)?);
                require(input > 0 || code == CONV_2D)?;
                self.numbers = Some(self.numbers + to.len()).filter(|&n| n <= MOST_NUMBERS)?;
                let operator = self.operator(code, operator.table(4), input, rest, to)?;
                let step = Operation { operator, input };
                if self.fold_into_convolution(&step).is_none() {
                    self.steps.push(step);
                    self.shapes.push(to);
                }
                self.values.insert(output, self.steps.len());
            }
            _ => return None,
        }
        Some(())
    }

    /// Lets the latest step take over this one, if that is a convolution whose result this one
    /// adds to or rectifies. Its own result is then gone, and a file that reads it is refused.
    fn fold_into_convolution(&mut self, Operation { operator, input }: &Operation) -> Option<()> {
        let latest = self.steps.len();
        let Operator::Convolve(convolution) = &mut self.steps.last_mut()?.operator else {
            return None;
        };
        require(convolution.slopes.is_none())?;
        require(!self.joined.values().flatten().any(|&value| value == latest))?;
        match *operator {
            Operator::Add { other } if convolution.other.is_none() => {
                require((*input == latest) != (other == latest))?;
                convolution.other = Some(other.min(*input));
            }
            Operator::Rectify { ref slopes } if *input == latest => {
                convolution.slopes = Some(slopes.clone());
            }
            _ => return None,
        }
        self.values.retain(|_, value| *value != latest);
        Some(())
    }

    fn operator(
        &mut self,
        code: usize,
        options: Option<FlatTable>,
        input: usize,
        rest: &[usize],
        to: TensorShape,
    ) -> Option<Operator> {
        let from = self.shapes[input];
        let no_activation = |slot| options.and_then(|options| options.byte(slot)).unwrap_or(0) == 0;
        let is_one = |slot| options.and_then(|options| options.number(slot)).unwrap_or(1) == 1;
        match (code, rest) {
            (CONV_2D, &[weights, bias]) if no_activation(3) && is_one(4) && is_one(5) => {
                self.convolution(options?, input, weights, bias, to)
            }
            (DEPTHWISE_CONV_2D, &[weights, bias]) if no_activation(4) && is_one(5) && is_one(6) => {
                require(from.channels == to.channels)?;
                Some(Operator::Depthwise {
                    window: window(options?, 3, from, to)?,
                    weights: self.per_channel(weights, 9, to)?,
                    bias: self.per_channel(bias, 1, to)?,
                })
            }
            (MAX_POOL_2D, []) if no_activation(5) => {
                require((1..=4).all(|slot| options.and_then(|o| o.number(slot)) == Some(2)))?;
                let doubled = TensorShape { rows: 2 * to.rows, columns: 2 * to.columns, ..to };
                (from == doubled).then_some(Operator::Pool)
            }
            (PAD, &[amounts]) => {
                let (others, last) = self.data(amounts)?.split_last_chunk()?;
                let channels = from.channels.checked_add(u32::from_le_bytes(*last) as usize)?;
                (others == [0; 28] && to == TensorShape { channels, ..from })
                    .then_some(Operator::PadChannels)
            }
            (ADD, &[other]) if no_activation(0) && from == to => {
                let other = *self.values.get(&other)?;
                (other > 0 && self.shapes[other] == to).then_some(Operator::Add { other })
            }
            (RELU, []) if from == to => Some(Operator::Rectify { slopes: vec![0.0; to.pitch()] }),
            (PRELU, &[slopes]) if from == to => {
                Some(Operator::Rectify { slopes: self.per_channel(slopes, 1, to)? })
            }
            _ => None,
        }
    }

    fn convolution(
        &mut self,
        options: FlatTable,
        input: usize,
        weights: usize,
        bias: usize,
        to: TensorShape,
    ) -> Option<Operator> {
        let from = self.shapes[input];
        let [filters, side, width, channels] = self.dimensions(weights)?[..] else { return None };
        require(filters == to.channels && side == width)?;
        require(channels == from.channels || input == 0)?;
        let depth = side * side * from.channels;
        self.products = self.products.checked_add(to.len().checked_mul(depth)?)?;
        self.numbers += depth * (to.pitch() + to.columns);
        require(self.products <= MOST_PRODUCTS && self.numbers <= MOST_NUMBERS)?;
        let stored = self.weights(weights, filters * side * side * channels)?;
        // A grey picture is the same in each colour, so the colours' weights add up.
        let colours = channels / from.channels;
        let mut weights = vec![0.0; depth * to.pitch()];
        for (filter, stored) in stored.chunks(depth * colours).enumerate() {
            for (row, stored) in weights.chunks_mut(to.pitch()).zip(stored.chunks(colours)) {
                row[filter] = stored.iter().sum();
            }
        }
        let window = window(options, side, from, to)?;
        let bias = self.per_channel(bias, 1, to)?;
        Some(Operator::Convolve(Convolution { window, weights, bias, other: None, slopes: None }))
    }
}

fn window(options: FlatTable, side: usize, from: TensorShape, to: TensorShape) -> Option<Window> {
    let stride = options.number(1).filter(|stride| (1..=8).contains(stride))?;
    require(options.number(2)? == stride)?;
    let padded = options.byte(0).unwrap_or(SAME_PADDING) == SAME_PADDING;
    let before = |from: usize, to: usize| {
        let places = if padded { from } else { from.checked_sub(side - 1)? };
        require(to == places.div_ceil(stride))?;
        Some(((to - 1) * stride + side).saturating_sub(from) / 2)
    };
    let before = [before(from.rows, to.rows)?, before(from.columns, to.columns)?];
    Some(Window { side, stride, before })
}
