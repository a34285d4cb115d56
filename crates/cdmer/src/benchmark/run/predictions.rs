//! Predictions made elsewhere: a table of task, clip, label and perhaps seed.

use std::collections::HashMap;
use std::path::Path;

use cdmer_core::{Context, Error, Result, canonical_label};
use cdmer_io::table::{Record as Row, Table};

use crate::benchmark::plan::{Dataset, find};
use crate::benchmark::protocol::Protocol;
use crate::benchmark::results::{Runs, TaskInfo, distinct};

const CLIP: [&str; 2] = ["clip", "clip id"];
/// A file may have the true `label` beside its `prediction`.
const LABEL: [&str; 4] = ["prediction", "predicted", "pred", "label"];

pub(super) struct Predictions {
    table: Table,
    first: usize,
    task: Option<usize>,
    clip: usize,
    label: usize,
    seed: Option<usize>,
}

impl Predictions {
    pub fn read(path: &Path) -> Result<Self> {
        let table = Table::read(path)?;
        let columns =
            |(index, row): (usize, &Row)| Some((index, row.column(&CLIP)?, row.column(&LABEL)?));
        let Some((header, clip, label)) = table.rows.iter().enumerate().find_map(columns) else {
            let cause = "it needs a header with `task`, `clip` and `label`, and may have `seed`";
            return Err(Error::data(cause).at(path.display()));
        };
        let [task, seed] = ["task", "seed"].map(|name| table.rows[header].column(&[name]));
        Ok(Self { table, first: header + 1, task, clip, label, seed })
    }

    /// The predictions for each task. Every clip must have one for every seed of its task.
    pub fn join(
        &self,
        protocol: Protocol,
        tasks: &[TaskInfo],
        databases: &[Dataset],
        context: &Context,
    ) -> Result<Vec<Runs>> {
        if self.task.is_none() && tasks.len() > 1 {
            return Err(self.error(format!("it needs a `task` column, such as `{}`", tasks[0].id)));
        }
        let mut rows_of = vec![Vec::new(); tasks.len()];
        let (mut places, mut others) = (HashMap::new(), Vec::new());
        for row in &self.table.rows[self.first..] {
            let name = self.task.map_or(&tasks[0].id[..], |column| row.cell(column));
            match *places.entry(name).or_insert_with(|| locate(name, protocol, tasks, databases)) {
                Some((task, part)) => rows_of[task].push((row, part)),
                None => others.push(name),
            }
        }
        if !others.is_empty() {
            others.dedup();
            others.truncate(20);
            let (path, others) = (self.table.path.display(), distinct(others).join(", "));
            context.note(format!("{path}: passing over tasks that are not in this run: {others}"));
        }
        tasks.iter().zip(rows_of).map(|(task, rows)| self.runs(task, &rows, databases)).collect()
    }

    fn runs(
        &self,
        task: &TaskInfo,
        rows: &[(&Row, Option<usize>)],
        databases: &[Dataset],
    ) -> Result<Runs> {
        if rows.is_empty() {
            return Err(self.error(format!(
                "it lacks the task `{}`; add it, or leave it out of the run",
                task.id
            )));
        }
        let positions = clip_positions(task, databases);
        let mut runs: Vec<(String, Vec<Option<usize>>)> = Vec::new();
        for &(row, part) in rows {
            let (clip, label) = (row.cell(self.clip), canonical_label(row.cell(self.label)));
            let id =
                part.map_or(clip.to_owned(), |part| format!("{}/{clip}", databases[part].name));
            // Ids that were joined as paths on Windows have backslashes.
            let position = positions.get(&id).or_else(|| positions.get(&id.replace('\\', "/")));
            let Some(&position) = position else {
                let cause = format!(
                    "`{}` has no clip `{clip}`; its ids are like `{}`",
                    task.id, task.clips[0]
                );
                return Err(self.table.error_at(row, cause));
            };
            let Some(class) = task.classes.names().iter().position(|name| *name == label) else {
                let cause = format!("`{label}` is none of the classes {}", task.classes);
                return Err(self.table.error_at(row, cause));
            };
            let seed = self.seed.map_or(String::new(), |column| canonical_label(row.cell(column)));
            let run = runs.iter().rposition(|(known, _)| *known == seed).unwrap_or_else(|| {
                runs.push((seed, vec![None; task.clips.len()]));
                runs.len() - 1
            });
            if runs[run].1[position].replace(class).is_some() {
                let cause = format!(
                    "clip `{clip}` comes twice; keep one method, and give each run its own `seed`"
                );
                return Err(self.table.error_at(row, cause));
            }
        }
        let complete = |(seed, classes): (String, Vec<Option<usize>>)| match classes
            .iter()
            .position(Option::is_none)
        {
            None => Ok((seed, classes.into_iter().flatten().collect())),
            Some(missing) => {
                let run = if seed.is_empty() { seed } else { format!(" for seed {seed}") };
                Err(self.error(format!(
                    "it lacks clip `{}` of `{}`{run}; every clip counts",
                    task.clips[missing], task.id
                )))
            }
        };
        runs.into_iter().map(complete).collect()
    }

    fn error(&self, cause: String) -> Error {
        Error::data(cause).at(self.table.path.display())
    }
}

/// The task that `name` stands for, and the database if it names one part of a composite.
fn locate(
    name: &str,
    protocol: Protocol,
    tasks: &[TaskInfo],
    databases: &[Dataset],
) -> Option<(usize, Option<usize>)> {
    if let Some(task) = tasks.iter().position(|task| {
        task.id == name || name.eq_ignore_ascii_case("composite") && protocol == Protocol::Composite
    }) {
        return Some((task, None));
    }
    let database = |name: &str| find(name, databases).ok();
    let task = match (protocol, [":", "→", "->"].iter().find_map(|arrow| name.split_once(arrow)))
    {
        (Protocol::Composite, _) => {
            return Some((0, Some(database(name)?).filter(|_| databases.len() > 1)));
        }
        (Protocol::Loso | Protocol::Holdout, None) => {
            let target = database(name)?;
            tasks.iter().position(|task| task.targets == [target])
        }
        (_, sides) => {
            let (source, target) = (database(sides?.0)?, database(sides?.1)?);
            tasks.iter().position(|task| task.sources == [source] && task.targets == [target])
        }
    };
    Some((task?, None))
}

/// A clip answers to its id, and also to `subject/clip`.
fn clip_positions(task: &TaskInfo, databases: &[Dataset]) -> HashMap<String, usize> {
    let parts = task.targets.iter().map(|&index| &databases[index]);
    let by_subject = parts.flat_map(|Dataset { name, set, .. }| {
        (0..set.len()).map(move |row| {
            let id = format!("{}/{}", set.subjects.as_ref()?[row], set.clips.as_ref()?[row]);
            Some(if task.targets.len() > 1 { format!("{name}/{id}") } else { id })
        })
    });
    let aliases = by_subject.zip(0..).filter_map(|(id, position)| Some((id?, position)));
    aliases.chain(task.clips.iter().cloned().zip(0..)).collect()
}
