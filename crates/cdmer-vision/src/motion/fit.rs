//! Weighted least squares in a few unknowns.

pub(super) const UNKNOWNS: usize = 6;

/// Falls to zero at `border` from the middle, where hair and background lie.
pub(super) fn window(at: f32, border: f32) -> f32 {
    let square = (at / border) * (at / border);
    (1.0 - square * square).max(0.0)
}

/// Normal equations, one a row, with the right side after the unknowns.
pub(super) type Equations = [[f32; UNKNOWNS + 1]; UNKNOWNS];

/// Adds the wish that `slopes` · unknowns = `target`.
pub(super) fn add_equation(
    equations: &mut Equations,
    weight: f32,
    slopes: [f32; UNKNOWNS],
    target: f32,
) {
    let [a, b, c, d, e, f] = slopes;
    for (equation, slope) in equations.iter_mut().zip(slopes) {
        for (sum, term) in equation.iter_mut().zip([a, b, c, d, e, f, target]) {
            *sum += weight * slope * term;
        }
    }
}

/// Gauss–Jordan elimination. The matrix is positive definite once damped, so it needs no pivoting,
/// and an unknown that the image says nothing about stays at zero.
pub(super) fn solve(equations: Equations) -> [f32; UNKNOWNS] {
    let mut equations = equations.map(|equation| equation.map(f64::from));
    for (i, equation) in equations.iter_mut().enumerate() {
        equation[i] = 1.0001 * equation[i] + 0.01;
    }
    for i in 0..UNKNOWNS {
        let pivot = equations[i].map(|term| term / equations[i][i]);
        for equation in &mut equations {
            let factor = equation[i];
            equation.iter_mut().zip(pivot).for_each(|(term, pivot)| *term -= factor * pivot);
        }
        equations[i] = pivot;
    }
    equations.map(|equation| equation[UNKNOWNS] as f32)
}
