//! Fills the cells of a plan, and scores them.

mod build_id;
mod builtin;
mod cells;
mod eta;
mod finished;
mod folds;
mod hashes;
mod outside;
mod predictions;
mod published;
mod score;
mod significance;
mod store;
mod transfer;
mod units;

use cdmer_core::{Classes, Context, Error, Result};
use cdmer_learn::{MatrixCache, Step};

use self::builtin::{Builtin, check_searched};
use self::cells::{CellRunner, Runnable};
use self::eta::Eta;
use self::hashes::Hashes;
use self::predictions::Predictions;
pub(super) use self::store::Store;
use super::plan::{Dataset, Features, Plan, Row};
use super::results::{DatabaseInfo, FORMAT_VERSION, Results, RowInfo, Select, TaskInfo};

/// One row on one set of features.
pub(super) struct ReadyRow {
    pub info: RowInfo,
    set: usize,
    origin: Origin,
}

/// Where a row's predictions come from.
enum Origin {
    Runs(Runnable),
    Reads(Predictions),
}

impl ReadyRow {
    /// Checks the row as far as it can be without the data. `features` is its set's index and name.
    pub fn new(row: &Row, (set, features): (usize, Option<&str>), plan: &Plan) -> Result<Self> {
        let (origin, method) = match row {
            Row::Method(row) => (
                Origin::Runs(Runnable::Builtin(Builtin::new(row, plan)?)),
                Some(row.method.name.into()),
            ),
            Row::Estimator { name, estimator } => {
                if estimator.grid().len() > 1 {
                    check_searched(&format!("`{name}` has a grid"), plan)?;
                }
                let steps = plan.normalize.as_deref().map(Step::parse_list).transpose()?;
                (
                    Origin::Runs(Runnable::Outside(estimator.clone(), steps.unwrap_or_default())),
                    None,
                )
            }
            Row::Predictions { path, .. } => (Origin::Reads(Predictions::read(path)?), None),
        };
        let qualified =
            |name: &str| features.map_or(name.into(), |features| format!("{name} ({features})"));
        let title = row.paper_title();
        let info = RowInfo {
            name: qualified(row.name()),
            is_latex: plan.latex_names && title.is_none(),
            title: qualified(title.as_ref().unwrap_or(row.name())),
            method,
            features: features.map(String::from),
        };
        Ok(Self { info, set, origin })
    }

    /// Refuses values for a parameter that has no effect in any of the rows.
    pub fn check_none_idle(rows: &[Self]) -> Result<()> {
        let ours = || {
            rows.iter().filter_map(|row| match &row.origin {
                Origin::Runs(Runnable::Builtin(row)) => Some(row),
                _ => None,
            })
        };
        let mut idle = ours().flat_map(|row| &row.idle);
        idle.find(|name| !ours().any(|row| row.searched.contains(name))).map_or(Ok(()), |name| {
            Err(Error::usage(format!(
                "`{name}` has no effect with the other parameters as they are, so its values would not be searched"
            )))
        })
    }
}

/// Runs each of `rows`, which are the plan's, on each task under each rule.
pub(super) fn fill(
    plan: Plan,
    rows: &[ReadyRow],
    tasks: Vec<TaskInfo>,
    sets: &[Features<Vec<Dataset>>],
    store: Option<&Store>,
    context: &Context,
) -> Result<Results> {
    let databases = &sets[0].databases;
    let join = |row: &ReadyRow| match &row.origin {
        Origin::Reads(file) => file.join(plan.protocol, &tasks, databases, context),
        Origin::Runs(_) => Ok(Vec::new()),
    };
    let outside: Vec<_> = rows.iter().map(join).collect::<Result<_>>()?;
    let hash =
        |set: &Features<Vec<Dataset>>| set.databases.iter().map(|it| Hashes::of(&it.set)).collect();
    let hashes: Vec<Vec<_>> = context.install(|| sets.iter().map(hash).collect());

    let runs = rows.iter().map(|row| match &row.origin {
        Origin::Runs(row) => row.seeds(plan.seeds).len(),
        Origin::Reads(_) => 0,
    });
    let mut eta = Eta::new(tasks.len(), runs.sum::<usize>() * plan.rules.len(), context);
    let mut cells = Vec::new();
    for (index, task) in tasks.iter().enumerate() {
        let first = cells.len();
        let mut matrices = (0, MatrixCache::default());
        for (&ReadyRow { info: RowInfo { ref name, .. }, set, ref origin }, outside) in
            rows.iter().zip(&outside)
        {
            let (databases, hashes) = (&sets[set].databases, &hashes[set]);
            if matrices.0 != set {
                matrices = (set, MatrixCache::default());
            }
            let matrices = &matrices.1;
            let runner =
                CellRunner { task, index, set, databases, hashes, store, matrices, context };
            let Origin::Runs(row) = origin else {
                cells.push(runner.cell(name, Select::External, outside[index].clone()));
                continue;
            };
            for &rule in &plan.rules {
                cells.push(runner.fill(name, row, rule, &row.seeds(plan.seeds), &mut eta)?);
            }
        }
        context.install(|| {
            score::score(&mut cells[first..], task, databases, plan.against.as_deref())
        });
    }
    let before = |set: &Features<Vec<Dataset>>| {
        let picture = |task: &TaskInfo| {
            store
                .filter(|_| task.folds.is_none() && task.units.is_empty())
                .and_then(|_| transfer::before(task, &set.databases, context))
        };
        tasks.iter().map(picture).collect()
    };
    let before = sets.iter().map(before).collect();
    context.check_cancelled()?;
    if let reused @ 1.. = cells.iter().filter(|cell| cell.reused).count() {
        context.note(format!("{reused} of the {} cells are from an earlier run", cells.len()));
    }

    let rows: Vec<RowInfo> = rows.iter().map(|row| row.info.clone()).collect();
    let published =
        if plan.published { published::scores(&rows, &tasks, databases) } else { Vec::new() };
    if plan.published && published.is_empty() {
        context.note(
            "no published scores are shown: cdmer has those of the TKRM paper's methods, between its \
             130 clips of CASME II and SMIC's cameras",
        );
    }
    let described = sets.iter().zip(hashes).flat_map(|(set, hashes)| {
        set.databases
            .iter()
            .zip(hashes)
            .map(|(database, hashes)| describe_database(database, hashes, set.name.clone()))
    });
    let mut results = Results {
        format_version: FORMAT_VERSION,
        cdmer_version: env!("CARGO_PKG_VERSION").into(),
        command: plan.command,
        protocol: plan.protocol,
        against: plan.against,
        caveats: Vec::new(),
        databases: described.collect(),
        tasks,
        results: cells,
        means: Vec::new(),
        rows,
        published,
        before,
    };
    results.check_any_done()?;
    results.means = score::means(&results);
    context.install(|| significance::test(&mut results));
    Ok(results)
}

fn describe_database(database: &Dataset, hashes: Hashes, features: Option<String>) -> DatabaseInfo {
    let Dataset { name, set, path } = database;
    let labels = || set.labels.iter().flatten();
    let count =
        |class: &String| (class.clone(), labels().filter(|&label| label == class).count().into());
    DatabaseInfo {
        name: name.clone(),
        path: path.as_ref().map(|path| path.display().to_string()),
        clips: set.len(),
        width: set.width(),
        classes: Classes::of(labels()).names().iter().map(count).collect(),
        subjects: set.subjects.as_ref().map(|subjects| Classes::of(subjects).len()),
        sha256: hashes.contents,
        public: database
            .public()
            .map(|it| it.name)
            .or(database.benchmark_database())
            .map(String::from),
        features,
        extraction: set.provenance.extraction.clone(),
    }
}
