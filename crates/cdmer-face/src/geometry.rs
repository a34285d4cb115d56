//! Points as complex numbers, which makes a similarity a product and a sum.

/// `re` runs right and `im` down. Pixel (0, 0) covers the square from (0, 0) to (1, 1).
pub type Point = num_complex::Complex32;

/// p ↦ axis × p + origin: a turn, a scale and a shift.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Similarity {
    pub axis: Point,
    pub origin: Point,
}

impl Similarity {
    /// Takes the square of side 1 about zero to the upright one of `side` about `centre`.
    pub fn square(centre: Point, side: f32) -> Self {
        Self { axis: side.into(), origin: centre }
    }

    /// The least-squares map of each pair's first point to its second.
    pub fn fit(pairs: &[(Point, Point)]) -> Self {
        let count = pairs.len() as f32;
        let from = pairs.iter().map(|pair| pair.0).sum::<Point>() / count;
        let to = pairs.iter().map(|pair| pair.1).sum::<Point>() / count;
        let spread: f32 = pairs.iter().map(|(p, _)| (p - from).norm_sqr()).sum();
        let axis = pairs.iter().map(|(p, q)| (p - from).conj() * (q - to)).sum::<Point>() / spread;
        Self { axis, origin: to - axis * from }
    }

    pub fn apply(self, point: Point) -> Point {
        self.axis * point + self.origin
    }

    pub fn scale(self) -> f32 {
        self.axis.norm()
    }

    /// The map that lies `share` of the way to `other`.
    pub fn toward(self, other: Self, share: f32) -> Self {
        Self {
            axis: self.axis + (other.axis - self.axis) * share,
            origin: self.origin + (other.origin - self.origin) * share,
        }
    }

    /// How far `other` puts the points within `radius` of zero, at most, in this map's units.
    pub fn distance(self, other: Self, radius: f32) -> f32 {
        ((other.origin - self.origin).norm() + radius * (other.axis - self.axis).norm())
            / self.scale()
    }
}

/// The top left and bottom right corners of the upright box around the points.
pub fn bounds(points: impl IntoIterator<Item = Point>) -> [Point; 2] {
    let far = Point::new(f32::INFINITY, f32::INFINITY);
    points.into_iter().fold([far, -far], |[low, high], p| {
        [
            Point::new(low.re.min(p.re), low.im.min(p.im)),
            Point::new(high.re.max(p.re), high.im.max(p.im)),
        ]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitting_recovers_a_similarity() {
        let truth =
            Similarity { axis: Point::from_polar(80.0, 0.4), origin: Point::new(9.0, 70.0) };
        let points = [(0.0, 0.0), (1.0, 0.2), (-0.5, 0.7)].map(|(x, y)| Point::new(x, y));
        let fitted = Similarity::fit(&points.map(|point| (point, truth.apply(point))));
        assert!(truth.distance(fitted, 1.0) < 1e-5);
    }
}
