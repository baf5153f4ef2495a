//! `assent tool test`.

use anyhow::{Context, Result, bail};
use assent_commands::{Argument, Target, tool_sets};
use assent_store::Store;
use serde_json::{Map, Value, json};

use super::show::{labelled, place};
use crate::cli::{OrgFlag, Report};

#[derive(clap::Args)]
pub struct Test {
    name: String,
    /// As in chat: values in the order of its arguments, or KEY=VALUE
    #[arg(value_name = "VALUE", allow_negative_numbers = true)]
    values: Vec<String>,
    #[command(flatten)]
    org: OrgFlag,
}

impl Test {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let definition = tool_sets::definition(&mut store, org.id, &self.name).await?;
        let arguments = &definition.arguments;
        let values = definition.read_values(name_values(arguments, &self.values)?)?;
        let describe = |target: &Target| target.describe(arguments, &values);
        let call = describe(&definition.target)?;
        let preview = definition.preview.as_ref().map(describe).transpose()?;
        let text = labelled(&[
            ("Call", Some(call.clone())),
            ("Preview", preview.clone()),
            ("Runs", place(store, &definition)),
        ]);
        let mut programs = definition.programs();
        let lack = programs.find_map(|program| program.require_on_this_node().err());
        let json = json!({ "values": values, "call": call, "preview": preview });
        let report = Report::new(json, format!("{text}\n\nNothing was run."));
        Ok(report.warning(lack.map(|lack| lack.message)))
    }
}

/// The shell has split the words already. Those with no name fill the arguments that are left.
fn name_values(arguments: &[Argument], words: &[String]) -> Result<Map<String, Value>> {
    let mut values = Map::new();
    let mut unnamed = Vec::new();
    for word in words {
        let named = word.split_once('=').and_then(|(key, value)| {
            let argument = arguments
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(key));
            Some((&argument?.name, value))
        });
        match named {
            Some((name, _)) if values.contains_key(name) => bail!("{name} is given twice"),
            Some((name, value)) => _ = values.insert(name.clone(), value.into()),
            None => unnamed.push(word),
        }
    }
    for word in unnamed {
        let free = arguments.iter().find(|it| !values.contains_key(&it.name));
        let free = free.with_context(|| format!("no argument is left for the value {word}"))?;
        values.insert(free.name.clone(), word.as_str().into());
    }
    Ok(values)
}
