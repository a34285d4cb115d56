use cdmer::Result;
use cdmer::learn::{METHODS, Method, Step, method};
use clap::Args;
use serde_json::json;

use crate::console::{Console, table};

/// List the methods and normalisation steps, or one method's parameters
#[derive(Args)]
pub struct Methods {
    /// The method to describe
    name: Option<String>,
}

impl Methods {
    pub fn run(self, console: &Console) -> Result<()> {
        let chosen = self.name.as_deref().map(method).transpose()?;
        let listed = chosen.map_or_else(|| METHODS.to_vec(), |method| vec![method]);
        let steps = Step::ALL.map(|(_, name, help)| json!({ "name": name, "help": help }));
        let json = json!({ "methods": listed, "normalize_steps": steps });
        console.show(&json, || chosen.map_or_else(overview, described))
    }
}

fn overview() -> String {
    let methods = METHODS.iter().map(|method| {
        let parameters: Vec<_> = method.parameters.iter().map(|it| it.name).collect();
        vec![method.name.to_owned(), method.summary.to_owned(), parameters.join(" ")]
    });
    let steps = Step::ALL.map(|(_, name, help)| vec![name.to_owned(), help.to_owned()]);
    format!(
        "{}\n\n{}\n\n`cdmer methods NAME` gives a method's defaults, grid and paper.",
        table(["--method", "", "--set"], methods, 3),
        table(["--normalize", ""], steps, 2)
    )
}

fn described(method: &Method) -> String {
    let Method { title, summary, paper, parameters, .. } = method;
    let rows = parameters.iter().map(|parameter| {
        let cells =
            [parameter.name, &parameter.default.to_string(), &parameter.values(), parameter.help];
        cells.map(String::from).to_vec()
    });
    let parameters = match parameters {
        [] => "It has no parameters.".to_owned(),
        _ => table(["parameter", "default", "grid or choices", ""], rows, 4),
    };
    let steps = Step::list(method.normalize);
    format!("{title}: {summary}\nSource: {paper}\nDefault normalisation: {steps}\n\n{parameters}")
}
