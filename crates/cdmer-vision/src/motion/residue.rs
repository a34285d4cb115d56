//! The last of the head's motion, taken out of the flow itself.

use super::fit::{Equations, add_equation, solve, window};
use super::image::Image;

/// Subtracts the similarity that most of the face's area moves by.
///
/// Brows and lips hold much of a face's contrast, so they pull the tracker part of the way with
/// them. In the flow they hold only their share of the area.
pub(crate) fn remove_similarity([u, v]: &mut [Image; 2]) {
    const ROUNDS: usize = 20;
    let places = |image: &Image| {
        let ([centre_x, centre_y], [rows, columns]) = (image.centre(), image.size());
        (0..rows).flat_map(move |y| {
            (0..columns).map(move |x| (x as f32 - centre_x, y as f32 - centre_y))
        })
    };
    let motion = |[right, down, growth, turn]: [f32; 4], (x, y): (f32, f32)| {
        [right + growth * x - turn * y, down + growth * y + turn * x]
    };
    // The flow is smooth, so a coarse copy serves. Its places are in the flow's own pixels.
    let size = u.size().map(|side| side.min(16));
    let [coarse_u, coarse_v] = [&*u, &*v].map(|part| part.averaged(size));
    let [tall, wide] = [0, 1].map(|axis| u.size()[axis] as f32 / size[axis] as f32);
    let samples: Vec<_> = places(&coarse_u)
        .zip(coarse_u.values.iter().zip(&coarse_v.values))
        .map(|((x, y), (&u, &v))| ((x * wide, y * tall), [u, v]))
        .collect();

    let mut fit = [0.0; 4];
    for _ in 0..ROUNDS {
        let squared_error = |&(place, [u, v]): &(_, [f32; 2])| {
            let [right, down] = motion(fit, place);
            (u - right) * (u - right) + (v - down) * (v - down)
        };
        let mut errors: Vec<f32> = samples.iter().map(squared_error).collect();
        let typical = errors.select_nth_unstable_by(samples.len() / 2, f32::total_cmp).1.max(1e-6);
        let mut equations = Equations::default();
        for sample @ &((x, y), [right, down]) in &samples {
            let central = window(x, u.columns as f32 / 2.0) * window(y, u.rows as f32 / 2.0);
            let doubt = 1.0 + squared_error(sample) / typical;
            let weight = central / (doubt * doubt);
            add_equation(&mut equations, weight, [1.0, 0.0, x, -y, 0.0, 0.0], right);
            add_equation(&mut equations, weight, [0.0, 1.0, y, x, 0.0, 0.0], down);
        }
        fit.copy_from_slice(&solve(equations)[..4]);
    }
    for ((place, u), v) in places(u).zip(&mut u.values).zip(&mut v.values) {
        let [right, down] = motion(fit, place);
        (*u, *v) = (*u - right, *v - down);
    }
}
