//! A method from outside cdmer as a row, under the same rules as our own.

use cdmer_core::{Error, Result};
use cdmer_learn::{DomainScatter, Domains, Labelling, Rule, Step, circular_scores};
use ndarray::Array2;

use crate::benchmark::plan::{Estimator, Problem};
use crate::benchmark::results::Parameters;
use crate::workflow::Split;
use crate::workflow::search::{Labellings, Learner, OnDone};

pub(super) struct Outside<'a> {
    pub estimator: &'a dyn Estimator,
    pub classes: &'a [String],
    pub steps: &'a [Step],
    pub seed: Option<u64>,
    /// Whether its scores for each clip are wanted.
    pub is_scored: bool,
}

impl<'a> Outside<'a> {
    fn problem<'p>(
        &self,
        domains: &'p Domains<'p>,
        labels: &'p [usize],
        held_out: bool,
    ) -> Problem<'p>
    where
        'a: 'p,
    {
        let (Self { classes, seed, .. }, Domains { sources, target, layout }) = (self, domains);
        Problem {
            sources,
            labels,
            classes,
            target: target.view(),
            held_out,
            layout: *layout,
            seed: *seed,
        }
    }

    fn fit_each<'t>(
        &self,
        split: &Split,
        domains: &Domains,
        trials: impl Iterator<Item = (&'t [usize], &'t Parameters)>,
        is_scored: bool,
        done: OnDone,
    ) -> Result<Labellings> {
        let (clips, classes) = (domains.target.nrows(), self.classes.len());
        let fit = |(labels, changes)| {
            split.task.context().check_cancelled()?;
            let domains = reborrowed(domains);
            let problem = self.problem(&domains, labels, split.is_fold());
            let predicted = match is_scored {
                true => self.estimator.fit_score(&problem, changes),
                false => self.estimator.fit_predict(&problem, changes).map(|labels| (labels, None)),
            };
            done(1);
            match predicted {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                Ok((labels, _))
                    if labels.len() != clips || labels.iter().any(|&label| label >= classes) =>
                {
                    let cause =
                        "the estimator did not return one of the source's classes for each clip";
                    Ok(Err(Error::data(cause)))
                }
                other => Ok(other.map(|(labels, scores)| {
                    let scores = scores
                        .filter(|scores| scores.nrows() == clips && scores.ncols() <= classes);
                    let scores = scores
                        .map_or(Array2::zeros((clips, 0)), |it| it.mapv(|score| score as f32));
                    Labelling { labels, scores, converged: true, ..Labelling::default() }
                })),
            }
        };
        trials.map(fit).collect()
    }

    /// The domains as the estimator transforms them. A failure costs only the picture, and is noted.
    pub fn scatter(&self, split: &Split, setting: &Parameters) -> Result<Option<DomainScatter>> {
        let (task, domains) = (&split.task, split.task.domains());
        let picture = |[source, target]: [Array2<f64>; 2]| {
            let shape = (source.nrows(), target.nrows(), source.ncols());
            if shape != (task.source_count(), task.target_count(), target.ncols())
                || source.is_empty()
            {
                return Err(Error::data("it did not give a row of one width for each clip"));
            }
            [&source, &target]
                .into_iter()
                .try_for_each(|side| cdmer_core::check_finite(side.view()))?;
            DomainScatter::new([source.view(), target.view()], task.context())
        };
        let sides =
            self.estimator.fit_transform(&self.problem(&domains, &split.labels, false), setting);
        match sides.and_then(|sides| sides.map(picture).transpose()) {
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(error) => {
                task.context()
                    .note(error.at("an estimator's transform gives no picture").into_note());
                Ok(None)
            }
            scatter => scatter,
        }
    }
}

/// Views are invariant in their lifetime, so they do not shorten by themselves.
fn reborrowed<'s>(domains: &'s Domains) -> Domains<'s> {
    let sources = domains.sources.iter().map(|source| source.view()).collect();
    Domains { sources, target: domains.target.view(), layout: domains.layout }
}

impl Learner for Outside<'_> {
    type Setting = Parameters;
    const PARALLEL: bool = false;

    fn steps(&self) -> &[Step] {
        self.steps
    }

    fn grid(&self, _: &Split, rule: Rule) -> Result<Vec<Parameters>> {
        let grid = self.estimator.grid();
        let applies = grid.len() == 1 || (rule != Rule::Default && !grid.is_empty());
        Ok(if applies { grid } else { vec![Parameters::new()] })
    }

    fn parameters(&self, _: &Split, setting: &Parameters) -> Parameters {
        setting.clone()
    }

    fn sweep(&self, split: &Split, grid: &[Parameters], done: OnDone) -> Result<Labellings> {
        let trials = grid.iter().map(|changes| (&split.labels[..], changes));
        self.fit_each(split, &split.task.domains(), trials, self.is_scored, done)
    }

    fn circular_scores(
        &self,
        split: &Split,
        grid: &[Parameters],
        forward: &[Result<Labelling>],
        done: OnDone,
    ) -> Result<Vec<Option<f64>>> {
        circular_scores(forward, &split.labels, |learnable| {
            let trials = learnable.iter().map(|&(index, labels)| (labels, &grid[index]));
            self.fit_each(split, &split.task.reversed().domains(), trials, false, done)
        })
    }
}
