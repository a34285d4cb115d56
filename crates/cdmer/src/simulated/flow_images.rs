//! A simulated motion as the flow image that another program would have made of it.

use cdmer_core::Layout;
use cdmer_learn::extremes;
use ndarray::{Array2, Array3, ArrayView2, Axis};

use crate::validate::flow_images::side_of;

const TOP: f64 = 255.0;

/// Writes a motion, which is rows × columns × (u, v), as an image of this layout.
pub(super) fn draw(motion: Array3<f32>, layout: &Layout, out: &mut [f64]) {
    let (motion, last) = (motion.mapv(f64::from), motion.dim().0 - 1);
    let strain = Array2::from_shape_fn((last + 1, last + 1), |(row, column)| {
        let ([up, down], [left, right]) =
            [row, column].map(|at| [at.saturating_sub(1), last.min(at + 1)]).into();
        let [u_x, v_x] = [0, 1].map(|i| motion[(row, right, i)] - motion[(row, left, i)]);
        let [u_y, v_y] = [0, 1].map(|i| motion[(down, column, i)] - motion[(up, column, i)]);
        (u_x * u_x + v_y * v_y + 0.5 * (u_y + v_x).powi(2)).sqrt()
    });
    for (map, span) in layout.spans() {
        for (bin, name) in map.channel.split('-').enumerate() {
            let channel = match name {
                "u" => motion.index_axis(Axis(2), 0),
                "v" => motion.index_axis(Axis(2), 1),
                _ => strain.view(),
            };
            let (least, most) = extremes(channel);
            for ((row, column), value) in channel.indexed_iter() {
                out[span.start + map.block(row, column).start + bin] =
                    TOP * (value - least) / (most - least);
            }
        }
    }
}

/// What simulated features must be multiplied by to have the unit of the user's `features`.
pub(super) fn unit(features: ArrayView2<f64>, layout: Option<&Layout>) -> f64 {
    let largest = layout.and_then(side_of).map(|_| extremes(features).1 / TOP);
    largest.filter(|&largest| largest > 0.0).unwrap_or(1.0)
}
