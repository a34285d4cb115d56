//! The settings that a rule tries.

use cdmer_core::{Error, Parameter, ParameterValue, Result};

use crate::interface::method::Method;
use crate::interface::settings::Settings;
use crate::search::rule::Rule;
use crate::task::Task;

const MOST_SETTINGS: usize = 1_000_000;

/// A method's grid, with the user's own values in place of some of its axes.
#[derive(Debug, Clone)]
pub struct Search {
    method: &'static Method,
    /// For each parameter, the user's values; none keeps the method's own.
    axes: Vec<Vec<ParameterValue>>,
}

impl Search {
    /// The method's own grid.
    pub fn new(method: &'static Method) -> Self {
        Self { method, axes: vec![Vec::new(); method.parameters.len()] }
    }

    /// Replaces one axis. A single value fixes the parameter under every rule.
    pub fn set<V: AsRef<str>>(&mut self, name: &str, values: &[V]) -> Result<()> {
        let index = self.method.parameter_index(name)?;
        let parse = |text: &V| self.method.parameters[index].parse(text.as_ref());
        self.axes[index] = values.iter().map(parse).collect::<Result<_>>()?;
        Ok(())
    }

    /// The method whose grid this is.
    pub fn method(&self) -> &'static Method {
        self.method
    }

    /// The one setting of the `default` rule: the defaults, and the parameters that are fixed.
    pub fn fixed(&self) -> Settings {
        let mut settings = Settings::defaults(self.method);
        for (entry, axis) in settings.0.iter_mut().zip(&self.axes) {
            if let [value] = &axis[..] {
                entry.1 = value.clone();
            }
        }
        settings
    }

    /// The settings that a rule tries, with the last parameter changing fastest. `label-free`
    /// thins the method's own axes to evenly spaced values, and keeps the user's whole.
    pub fn settings(&self, task: &Task, rule: Rule) -> Result<Vec<Settings>> {
        let mut grid = vec![self.fixed()];
        if rule == Rule::Default {
            return Ok(grid);
        }
        self.method.check(task)?;
        for (index, parameter) in self.method.parameters.iter().enumerate() {
            let mut axis = self.axes[index].clone();
            if axis.is_empty() {
                axis = task.context().install(|| self.own_axis(parameter, task))?;
                if rule == Rule::LabelFree {
                    axis = evenly_spaced(axis, self.method.label_free_values);
                }
            }
            if grid.len() * axis.len() > MOST_SETTINGS {
                return Err(Error::usage(format!(
                    "the grid of {} has over {MOST_SETTINGS} settings; give fewer values",
                    self.method.name
                )));
            }
            let vary = |settings: Settings| {
                let values = if settings.uses(parameter) { &axis[..] } else { &axis[..1] };
                values.iter().map(move |value| {
                    let mut varied = settings.clone();
                    varied.0[index].1 = value.clone();
                    varied
                })
            };
            grid = grid.into_iter().flat_map(vary).collect();
        }
        Ok(grid)
    }

    fn own_axis(&self, parameter: &Parameter, task: &Task) -> Result<Vec<ParameterValue>> {
        let grid = (parameter.grid)();
        Ok(if parameter.bound.is_some() {
            let most = (self.method.bound)(task, &self.fixed(), usize::MAX)?;
            let listed = |count: &usize| grid.is_empty() || grid.contains(&(*count as f64));
            (1..most).filter(listed).chain([most]).map(ParameterValue::Count).collect()
        } else if grid.is_empty() {
            vec![parameter.default.clone()]
        } else {
            grid.iter().map(|value| parameter.parse(&value.to_string())).collect::<Result<_>>()?
        })
    }
}

fn evenly_spaced(axis: Vec<ParameterValue>, most: usize) -> Vec<ParameterValue> {
    if axis.len() <= most {
        return axis;
    }
    (0..most)
        .map(|step| axis[(step * (axis.len() - 1) + (most - 1) / 2) / (most - 1)].clone())
        .collect()
}
