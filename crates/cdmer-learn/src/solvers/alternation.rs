//! Minimising one block of variables at a time, until the objective settles.

use cdmer_core::Result;

/// The objective has settled once a round lowers it by less than this share.
const TOLERANCE: f64 = 1e-6;
/// The rise that rounding explains, as a share of the objective, or of 1 if that is larger.
const ROUNDING: f64 = 1e-9;

pub struct Rounds {
    /// Of the state that was kept.
    pub objective: f64,
    /// The objective after each round. A rise beyond rounding is its last entry.
    pub history: Vec<f64>,
    pub converged: bool,
}

/// Repeats `round` on a state that has had its first one, which reached `objective`.
/// Exact steps cannot raise the objective, so a round that does has failed: the state from before
/// it is kept, and has not converged.
pub fn alternate<S: Clone>(
    state: &mut S,
    objective: f64,
    most_rounds: usize,
    mut round: impl FnMut(&mut S) -> Result<f64>,
) -> Result<Rounds> {
    let states = std::slice::from_mut(state);
    let round = |_: &[usize], states: &mut [S]| Ok(vec![round(&mut states[0])?]);
    Ok(alternate_in_step(states, &[objective], most_rounds, round)?.remove(0))
}

/// [`alternate`] for several states at once, so that their rounds can share work. `round` gets
/// those that have not settled, with their indices, and returns their objectives.
pub fn alternate_in_step<S: Clone>(
    states: &mut [S],
    objectives: &[f64],
    most_rounds: usize,
    mut round: impl FnMut(&[usize], &mut [S]) -> Result<Vec<f64>>,
) -> Result<Vec<Rounds>> {
    let start = |&objective| Rounds { objective, history: vec![objective], converged: false };
    let mut all: Vec<Rounds> = objectives.iter().map(start).collect();
    let mut going: Vec<usize> = (0..states.len()).collect();
    while going.first().is_some_and(|&index| all[index].history.len() < most_rounds) {
        let mut next: Vec<S> = going.iter().map(|&index| states[index].clone()).collect();
        let reached = round(&going, &mut next)?;
        for ((index, next), reached) in
            std::mem::take(&mut going).into_iter().zip(next).zip(reached)
        {
            let Rounds { objective, history, converged } = &mut all[index];
            let fall = *objective - reached;
            if fall.is_nan() || fall < -ROUNDING * objective.max(1.0) {
                history.extend(reached.is_finite().then_some(reached));
                continue;
            }
            if fall >= 0.0 {
                history.push(reached);
                (states[index], *objective) = (next, reached);
            }
            *converged = fall <= TOLERANCE * reached;
            going.extend((!*converged).then_some(index));
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The state is the index of the last round that was kept.
    fn scripted(objectives: &[f64]) -> (usize, Vec<f64>, bool) {
        let mut state = 0;
        let rounds = alternate(&mut state, objectives[0], objectives.len(), |state| {
            *state += 1;
            Ok(objectives[*state])
        })
        .unwrap();
        assert_eq!(rounds.objective, objectives[state]);
        (state, rounds.history, rounds.converged)
    }

    #[test]
    fn only_a_settled_objective_has_converged() {
        assert_eq!(scripted(&[9.0, 5.0, 5.0, 1.0]), (2, vec![9.0, 5.0, 5.0], true));
        assert_eq!(scripted(&[9.0, 5.0, 5.0 + 1e-12]), (1, vec![9.0, 5.0], true));
        assert_eq!(scripted(&[9.0, 5.0, 4.0]), (2, vec![9.0, 5.0, 4.0], false));
        assert_eq!(scripted(&[9.0, 5.0, 5.001, 1.0]), (1, vec![9.0, 5.0, 5.001], false));
        assert_eq!(scripted(&[9.0, f64::NAN, 1.0]), (0, vec![9.0], false));
    }
}
