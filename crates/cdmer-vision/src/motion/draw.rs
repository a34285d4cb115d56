//! The flow as arrows over the face.

use ndarray::{Array3, ArrayView2, s};

use super::image::Image;

/// The picture's longer side, in pixels.
const SIDE: usize = 448;
/// The distance between arrows, and the length of the longest.
const SPACING: usize = 16;
const ARROW: [f32; 3] = [255.0, 225.0, 40.0];
const TINT: [f32; 3] = [230.0, 40.0, 30.0];

/// Rows × columns × RGB. The flow may have any size, and is at most 1 long. Red shows its length.
pub(crate) fn draw_flow(face: ArrayView2<u8>, flow: [&Image; 2]) -> Array3<u8> {
    let face = Image::of(face);
    let size = face.size().map(|side| (side * SIDE).div_ceil(face.rows.max(face.columns)));
    let [face, u, v] = [&face, flow[0], flow[1]].map(|image| image.resampled(size, 1.0));
    let mut picture = Array3::from_shape_fn([size[0], size[1], 3], |(y, x, channel)| {
        let share = 0.45 * u.row(y)[x].hypot(v.row(y)[x]);
        (0.85 * face.row(y)[x] * (1.0 - share) + share * TINT[channel]) as u8
    });
    for y in (SPACING / 2..size[0]).step_by(SPACING) {
        for x in (SPACING / 2..size[1]).step_by(SPACING) {
            let [right, down] = [&u, &v].map(|part| part.row(y)[x] * SPACING as f32);
            if right.hypot(down) < 2.0 {
                continue;
            }
            let tip = [x as f32 + right / 2.0, y as f32 + down / 2.0];
            draw_line(&mut picture, tip, [-right, -down]);
            for side in [-0.22, 0.22] {
                draw_line(
                    &mut picture,
                    tip,
                    [side * down - 0.33 * right, -side * right - 0.33 * down],
                );
            }
        }
    }
    picture
}

/// A smooth line from `start`, `by` further on. Both are x and y.
fn draw_line(picture: &mut Array3<u8>, start: [f32; 2], by: [f32; 2]) {
    let around = |axis: usize, end: usize| {
        let [low, high] = [by[axis].min(0.0) - 1.0, by[axis].max(0.0) + 2.0];
        (start[axis] + low) as usize..end.min((start[axis] + high) as usize)
    };
    for y in around(1, picture.dim().0) {
        for x in around(0, picture.dim().1) {
            let (right, down) = (x as f32 - start[0], y as f32 - start[1]);
            let along = (right * by[0] + down * by[1]) / (by[0] * by[0] + by[1] * by[1]);
            let along = along.clamp(0.0, 1.0);
            let ink = (1.1 - (right - along * by[0]).hypot(down - along * by[1])).clamp(0.0, 1.0);
            for (level, colour) in picture.slice_mut(s![y, x, ..]).iter_mut().zip(ARROW) {
                *level = (f32::from(*level) * (1.0 - ink) + ink * colour) as u8;
            }
        }
    }
}
