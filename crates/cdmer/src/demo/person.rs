//! Draws a made-up person at rest: a lit relief of a head, with its features painted on.
//! Lengths are in eye distances, from between the eyes, with y running down.

use fastrand::Rng;

/// A number within `spread` of `middle`.
pub fn about(random: &mut Rng, middle: f32, spread: f32) -> f32 {
    middle + spread * (2.0 * random.f32() - 1.0)
}

/// 1 at the centre, falling smoothly to 0 outside an ellipse of about these radii.
pub fn bump(x: f32, y: f32, [x_radius, y_radius]: [f32; 2]) -> f32 {
    (-(x / x_radius).powi(2) - (y / y_radius).powi(2)).exp()
}

/// 1 where `distance` is negative and 0 where it is positive, with a soft edge.
fn inside(distance: f32, softness: f32) -> f32 {
    let share = (0.5 - distance / softness).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn paint(under: &mut f32, colour: f32, cover: f32) {
    *under += (colour - *under) * cover;
}

pub struct Person {
    pub brow_y: f32,
    pub mouth_y: f32,
    pub mouth_width: f32,
    nose_y: f32,
    nose_width: f32,
    face_width: f32,
    chin_y: f32,
    eye_height: f32,
    brow_thickness: f32,
    lip_thickness: f32,
    skin: f32,
    hair: f32,
    iris: f32,
    stubble: f32,
    grain_seed: u64,
}

impl Person {
    pub fn new(random: &mut Rng) -> Self {
        Self {
            brow_y: about(random, -0.34, 0.04),
            mouth_y: about(random, 1.12, 0.05),
            mouth_width: about(random, 0.41, 0.05),
            nose_y: about(random, 0.68, 0.05),
            nose_width: about(random, 0.19, 0.03),
            face_width: about(random, 1.06, 0.06),
            chin_y: about(random, 1.8, 0.08),
            eye_height: about(random, 0.085, 0.015),
            brow_thickness: about(random, 0.055, 0.02),
            lip_thickness: about(random, 0.11, 0.03),
            skin: about(random, 0.66, 0.2),
            hair: about(random, 0.13, 0.08),
            iris: about(random, 0.22, 0.1),
            stubble: about(random, 0.0, 0.3).max(0.0),
            grain_seed: random.u64(..),
        }
    }

    /// The grey level at a point, from 0 to 1, with the lamp `light` to the right of the camera.
    pub fn level(&self, x: f32, y: f32, light: f32) -> f32 {
        const STEP: f32 = 0.01;
        let height = self.height(x.abs(), y);
        let x_slope = (self.height((x + STEP).abs(), y) - height) / STEP;
        let y_slope = (self.height(x.abs(), y + STEP) - height) / STEP;
        let facing = (1.0 - light * x_slope + 0.45 * y_slope)
            / ((1.0 + x_slope.powi(2) + y_slope.powi(2)) * (1.2 + light * light)).sqrt();
        let mut face = self.colour(x, y) * (0.38 + 0.68 * facing.max(0.0));
        let hairline = -1.0 + 0.62 * x.powi(6) + 0.1 * x * x;
        let hair = self.hair * (1.0 + 0.5 * self.grain(70.0 * x, 5.0 * y));
        paint(&mut face, hair, inside(y - hairline.min(0.25), 0.14));

        let mut level = 0.3;
        let neck = self.skin * (0.3 + 0.5 * (y - self.chin_y + 0.3).max(0.0));
        paint(&mut level, neck, inside(x.abs() - 0.72, 0.05));
        paint(&mut level, hair, inside(y - 0.3, 0.2));
        paint(&mut level, face, inside(self.outline(x.abs(), y) - 1.0, 0.06));
        level
    }

    /// 0 at the face's middle and 1 on its edge.
    fn outline(&self, x: f32, y: f32) -> f32 {
        let reach = if y > 0.2 { self.chin_y - 0.2 } else { 1.9 };
        (x / self.face_width).powi(2) + ((y - 0.2).abs() / reach).powf(2.6)
    }

    fn height(&self, x: f32, y: f32) -> f32 {
        let ridge =
            bump(x, y - self.nose_y + 0.25, [0.12, 0.33]) * inside(y - self.nose_y - 0.04, 0.2);
        0.7 * (1.03 - self.outline(x, y)).max(0.0).sqrt()
            + 0.11 * ridge
            + 0.09 * bump(x, y - self.nose_y + 0.06, [0.13, 0.11])
            + 0.055 * bump(x - self.nose_width, y - self.nose_y + 0.02, [0.075, 0.085])
            - 0.07 * bump(x - 0.44, y + 0.03, [0.3, 0.18])
            + 0.035 * bump(x - 0.5, y, [0.19, 0.12])
            + 0.045 * bump(x - 0.58, y - 0.55, [0.28, 0.3])
            + 0.045 * bump(x, y - self.mouth_y - 0.04, [0.36, 0.15])
            + 0.04 * bump(x, y - self.chin_y + 0.28, [0.3, 0.16])
    }

    fn colour(&self, signed_x: f32, y: f32) -> f32 {
        let x = signed_x.abs();
        let pores = self.grain(28.0 * signed_x, 28.0 * y);
        let mut colour =
            self.skin * (1.0 + 0.04 * pores + 0.03 * self.grain(7.0 * signed_x, 7.0 * y));
        let beard = inside(self.nose_y + 0.15 - y + 0.35 * bump(x - 0.55, 0.0, [0.25, 1.0]), 0.25);
        paint(&mut colour, self.hair, beard * self.stubble * (1.0 + 0.6 * pores));

        let along = (x - 0.53) / 0.34;
        let arch = self.brow_y + 0.08 * (along - 0.1).powi(2);
        let thickness = self.brow_thickness * (1.0 - 0.3 * along);
        let brow = inside((y - arch).abs() - thickness, 0.07) * inside(along.abs() - 1.0, 0.35);
        paint(&mut colour, self.hair, brow * (0.82 + 0.18 * self.grain(45.0 * (x + y), 14.0 * y)));

        let nostril = bump(x - 0.62 * self.nose_width, y - self.nose_y - 0.05, [0.055, 0.028]);
        paint(&mut colour, 0.06, 0.9 * nostril);
        self.paint_eye(&mut colour, x - 0.5, y);
        self.paint_mouth(&mut colour, x / self.mouth_width, y - self.mouth_y);
        colour
    }

    fn paint_eye(&self, colour: &mut f32, x: f32, y: f32) {
        let opening = 1.0 - (x / 0.22).powi(2);
        let (upper, lower) = (-self.eye_height * opening, 0.7 * self.eye_height * opening);
        let radius = x.hypot(y + 0.015);
        let mut eye = 0.55 + 0.33 * opening;
        paint(&mut eye, self.iris, inside(radius - 0.092, 0.02));
        paint(&mut eye, 0.03, inside(radius - 0.04, 0.02));
        paint(&mut eye, 1.0, bump(x, y + 0.035, [0.016, 0.016]));
        paint(colour, eye, inside((upper - y).max(y - lower), 0.02));
        let within = inside(-opening - 0.1, 0.3);
        paint(colour, 0.06, 0.9 * within * bump(0.0, y - upper, [1.0, 0.02]));
        paint(colour, 0.2, 0.35 * within * bump(0.0, y - upper + 0.065, [1.0, 0.016]));
        paint(colour, 0.2, 0.35 * within * bump(0.0, y - lower, [1.0, 0.014]));
    }

    /// `along` is 0 at the mouth's middle and 1 at its corner.
    fn paint_mouth(&self, colour: &mut f32, along: f32, y: f32) {
        let fullness = self.lip_thickness * (1.0 - along * along);
        let bow = 0.025 * bump(along, 0.0, [0.14, 1.0]);
        let lips = inside((bow - 0.8 * fullness - y).max(y - 1.15 * fullness), 0.04);
        paint(colour, self.skin * if y < 0.0 { 0.6 } else { 0.74 }, lips);
        let parting = bump(0.0, y - 0.5 * bow, [1.0, 0.016]) * inside(along - 1.03, 0.15);
        paint(colour, 0.08, 0.85 * parting);
    }

    /// Smooth noise from −1 to 1, with features about 1 apart.
    fn grain(&self, x: f32, y: f32) -> f32 {
        let corner = |right: i64, down: i64| {
            let cell = (x.floor() as i64 + right) * 7919 + (y.floor() as i64 + down) * 104_729;
            about(&mut Rng::with_seed(self.grain_seed.wrapping_add_signed(cell)), 0.0, 1.0)
        };
        let [mut top, bottom] = [0, 1].map(|down| {
            let mut left = corner(0, down);
            paint(&mut left, corner(1, down), x - x.floor());
            left
        });
        paint(&mut top, bottom, y - y.floor());
        top
    }
}
