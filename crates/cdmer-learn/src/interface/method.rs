//! What a method is: its description for the registry, and the solver that it prepares.

use std::fmt;

use cdmer_core::{Error, Layout, Parameter, ParameterSet, ParameterValue, Result};

use crate::interface::settings::Settings;
use crate::interface::solution::{Needs, Request, Solution};
use crate::preprocess::normalize::Step;
use crate::task::Task;
use crate::task::labels::UnitLabels;

/// One entry of the registry.
#[derive(serde::Serialize)]
pub struct Method {
    /// The name by which users choose it.
    pub name: &'static str,
    /// The name in papers' tables.
    pub title: &'static str,
    /// The name of its Python class.
    pub class: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Where it was published.
    pub paper: &'static str,
    /// What users can set.
    pub parameters: &'static [Parameter],
    /// The normalisation when the user names none.
    pub normalize: &'static [Step],
    /// What it takes from the target.
    pub target_use: TargetUse,
    /// Whether knowing the features' layout can change its result.
    pub uses_layout: bool,
    /// Whether it classifies in a space of its own making, which users can have.
    pub represents: bool,
    /// Whether its scores are probabilities.
    pub probabilities: bool,
    /// Whether it draws random numbers, from the [seed](Task::with_seed).
    pub seeded: bool,
    /// Whether a fit takes seconds or more, so that a benchmark runs it only when it is named.
    pub slow: bool,
    /// The version of a recipe that is ours, and may change between releases.
    pub recipe: Option<u32>,
    /// How many values of each parameter the `label-free` rule tries.
    pub label_free_values: usize,
    /// The most that the data allow its parameter marked `at_most`. It may stop counting at the
    /// given number.
    #[serde(skip)]
    pub(crate) bound: fn(&Task, &Settings, usize) -> Result<usize>,
    /// Whether these settings leave it its `target_use`.
    #[serde(skip)]
    pub(crate) adapts: fn(&Settings) -> bool,
    /// Refuses, in the method's name, a kind of features that it cannot take.
    #[serde(skip)]
    pub(crate) accepts: fn(&str, Option<&Layout>) -> Result<()>,
    /// Learns all units at once. Without it, each is learnt against the rest by `prepare`.
    #[serde(skip)]
    pub(crate) all_units: Option<UnitSolver>,
    /// Does the work that depends on neither the labels nor the parameters that share it.
    #[serde(skip)]
    pub(crate) prepare: Prepare,
}

/// What a method takes from the unlabelled target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetUse {
    /// Nothing: it learns from the source alone.
    Nothing,
    /// Whatever clips there are, however few.
    Samples,
    /// Its mean, covariance or subspace. A held-out subject is no domain, and has none.
    Statistics,
}

/// Solves a run of settings that differ only in a parameter marked `Shares::Run`.
pub(crate) type MethodSolver<'t, P = ()> =
    Box<dyn Fn(Request, &[P]) -> Result<Vec<Solution>> + Sync + 't>;

/// Like a [`MethodSolver`], for units.
type UnitSolver = fn(&Task, &UnitLabels, &[Settings], Needs) -> Result<Vec<Solution>>;

/// A method's `prepare`, with its parameters' type erased.
type Prepare =
    Box<dyn for<'t> Fn(&'t Task, &Settings) -> Result<MethodSolver<'t, Settings>> + Send + Sync>;

/// A solver for a method whose settings share nothing beyond their preparation.
pub(crate) fn one_by_one<'t, P>(
    solve: impl Fn(Request, &P) -> Result<Solution> + Sync + 't,
) -> Result<MethodSolver<'t, P>> {
    Ok(Box::new(move |request, run| run.iter().map(|one| solve(request, one)).collect()))
}

impl Method {
    /// The fields that most methods leave alone. The parameters are those that `prepare` takes.
    pub(crate) fn new<P: ParameterSet>(
        prepare: for<'t> fn(&'t Task, &P) -> Result<MethodSolver<'t, P>>,
    ) -> Self {
        Self {
            name: "",
            title: "",
            class: "",
            summary: "",
            paper: "",
            parameters: P::describe().leak(),
            normalize: &[Step::Rescale],
            target_use: TargetUse::Statistics,
            uses_layout: false,
            represents: false,
            probabilities: false,
            seeded: false,
            slow: false,
            recipe: None,
            label_free_values: 50,
            bound: |_, _, _| Ok(usize::MAX),
            adapts: |_| true,
            accepts: |_, _| Ok(()),
            all_units: None,
            prepare: Box::new(move |task, settings| {
                let solver = prepare(task, &settings.typed()?)?;
                Ok(Box::new(move |request, run| {
                    solver(request, &run.iter().map(Settings::typed).collect::<Result<Vec<_>>>()?)
                }))
            }),
        }
    }

    /// Whether it can label a held-out subject of the source's own database.
    pub fn runs_on_folds(&self) -> bool {
        self.target_use != TargetUse::Statistics
    }

    /// Whether what it learns with these settings depends on the target.
    pub fn reads_target(&self, settings: &Settings) -> bool {
        self.target_use != TargetUse::Nothing && (self.adapts)(settings)
    }

    /// An error that says why, if it is not applicable to features of this layout.
    pub fn applies_to(&self, layout: Option<&Layout>) -> Result<()> {
        (self.accepts)(self.name, layout)
    }

    pub(crate) fn parameter_index(&self, name: &str) -> Result<usize> {
        Parameter::position(self.parameters, self.name, name)
    }

    /// Refuses features that it cannot take, and a target that has no statistics to adapt to.
    pub(crate) fn check(&self, task: &Task) -> Result<()> {
        self.applies_to(task.layout())?;
        if self.runs_on_folds() {
            return Ok(());
        }
        let reason = format!("{} adapts to the target's statistics", self.name);
        if task.is_fold() {
            return Err(Error::data(format!("{reason}, and a held-out subject is no new domain")));
        }
        task.require_targets(2, &reason)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Settings {
    /// The method's defaults, changed by pairs of name and value.
    pub fn new<K: AsRef<str>, V: AsRef<str>>(
        method: &Method,
        changes: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Self> {
        let mut settings = Self::defaults(method);
        for (name, text) in changes {
            let index = method.parameter_index(name.as_ref())?;
            settings.0[index].1 = method.parameters[index].parse(text.as_ref())?;
        }
        Ok(settings)
    }

    /// The method's defaults.
    pub fn defaults(method: &Method) -> Self {
        Self(method.parameters.iter().map(|it| (it.name, it.unset())).collect())
    }

    /// Settles the defaults that depend on the data, and refuses values that it cannot support.
    pub fn resolved(&self, method: &Method, task: &Task) -> Result<Self> {
        if !self.0.iter().map(|it| it.0).eq(method.parameters.iter().map(|it| it.name)) {
            return Err(Error::usage(format!("`{self}` is no setting of {}", method.name)));
        }
        let mut resolved = self.clone();
        for (parameter, (name, value)) in method.parameters.iter().zip(&mut resolved.0) {
            let Some(bound) = parameter.bound else { continue };
            let wanted = match (&*value, &parameter.default) {
                (ParameterValue::Count(count), _) | (_, ParameterValue::Count(count)) => *count,
                _ => usize::MAX,
            };
            let most = (method.bound)(task, self, wanted)?;
            match (&*value, &parameter.default) {
                (ParameterValue::Count(count), _) if *count > most => {
                    return Err(Error::data(format!(
                        "{name} = {count} is above {bound}, which is {most} here; choose at most \
                         that, or leave it unset"
                    )));
                }
                (ParameterValue::FromData, ParameterValue::Count(default)) => {
                    *value = ParameterValue::Count(most.min(*default));
                }
                _ => {}
            }
        }
        Ok(resolved)
    }
}
