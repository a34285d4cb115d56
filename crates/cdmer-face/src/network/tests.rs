use super::*;

fn noise(seed: u64, rows: usize, shape: TensorShape) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..rows * shape.pitch())
        .map(|at| if at % shape.pitch() < shape.channels { random.f32() - 0.5 } else { 0.0 })
        .collect()
}

/// A convolution by its definition, on unpadded values.
fn plain(input: &[f32], [from, to]: [TensorShape; 2], operator: &Operator) -> Vec<f32> {
    let (window, weights, bias, depthwise) = match operator {
        Operator::Convolve(Convolution { window, weights, bias, .. }) => {
            (window, weights, bias, false)
        }
        Operator::Depthwise { window, weights, bias } => (window, weights, bias, true),
        _ => unreachable!(),
    };
    let output = ndarray::indices((to.rows, to.columns, to.channels)).into_iter();
    output
        .map(|(row, column, filter)| {
            let mut sum = bias[filter];
            for (i, j, channel) in ndarray::indices((window.side, window.side, from.channels)) {
                let y = (row * window.stride + i).wrapping_sub(window.before[0]);
                let x = (column * window.stride + j).wrapping_sub(window.before[1]);
                if y < from.rows && x < from.columns && (!depthwise || channel == filter) {
                    let tap = i * window.side + j;
                    let k = if depthwise { tap } else { tap * from.channels + channel };
                    sum += weights[k * to.pitch() + filter]
                        * input[(y * from.columns + x) * from.channels + channel];
                }
            }
            sum
        })
        .collect()
}

#[test]
fn convolutions_agree_with_their_definition() {
    let square = |side, channels| TensorShape { rows: side, columns: side, channels };
    let shapes = vec![square(21, 1), square(11, 20), square(11, 20), square(11, 7), square(3, 33)];
    let windows = [(5, 2, 2), (3, 1, 1), (1, 1, 0), (3, 3, 0)];
    let steps = windows.into_iter().enumerate().map(|(input, (side, stride, before))| {
        let (window, to) = (Window { side, stride, before: [before; 2] }, shapes[input + 1]);
        let bias = noise(1, 1, to);
        let operator = if input == 1 {
            Operator::Depthwise { window, weights: noise(2, 9, to), bias }
        } else {
            let weights = noise(3, side * side * shapes[input].channels, to);
            Operator::Convolve(Convolution { window, weights, bias, other: None, slopes: None })
        };
        Operation { operator, input }
    });
    let network =
        FaceNetwork::new(steps.collect(), shapes.clone(), (1..=4).map(|v| vec![v]).collect());
    let mut expected: Vec<f32> = (0..21 * 21).map(|at| (at as f32).sin()).collect();
    for (step, output) in network.steps.iter().zip(network.run(&expected.clone())) {
        expected = plain(&expected, [shapes[step.input], shapes[step.input + 1]], &step.operator);
        assert_eq!(output.len(), expected.len());
        assert!(output.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

#[test]
fn a_convolution_that_adds_and_rectifies_equals_the_three_steps() {
    let shape = |channels| TensorShape { rows: 7, columns: 7, channels };
    let convolve = |input: usize, other, slopes| {
        let window = Window { side: 1, stride: 1, before: [0; 2] };
        let (weights, bias) = (noise(4, [1, 20][input], shape(20)), noise(5, 1, shape(20)));
        let operator = Operator::Convolve(Convolution { window, weights, bias, other, slopes });
        Operation { operator, input }
    };
    let slopes = noise(6, 1, shape(20));
    let steps = vec![
        convolve(0, None, None),
        convolve(1, None, None),
        Operation { operator: Operator::Add { other: 1 }, input: 2 },
        Operation { operator: Operator::Rectify { slopes: slopes.clone() }, input: 3 },
        convolve(1, Some(1), Some(slopes)),
    ];
    let shapes = [1, 20, 20, 20, 20, 20].map(shape).into();
    let network = FaceNetwork::new(steps, shapes, vec![vec![3], vec![4], vec![5]]);
    let outputs = network.run(&noise(7, 49, shape(16))[..49]);
    assert!(outputs[0] != outputs[1] && outputs[1] == outputs[2]);
}

#[test]
fn foreign_bytes_are_refused() {
    let mut random = fastrand::Rng::with_seed(7);
    for length in 0..2000 {
        let mut bytes = b"\x08\0\0\0TFL3".to_vec();
        bytes.extend((0..length).map(|_| if random.bool() { 0 } else { random.u8(..24) }));
        assert!(FaceNetwork::from_tflite(&bytes[..length]).is_err());
    }
}
