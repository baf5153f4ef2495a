//! `assent mcp import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use assent_base::text::{one_line, read_file};
use assent_mcp::{McpFailure, probe, servers};
use assent_store::Store;
use serde_json::{Value, json};

use super::{
    config_file::{self, ServerEntry},
    variables::Variables,
};
use crate::{
    admin::{self, Admin, servers::Proposal},
    cli::{OrgFlag, Report, explain, flags::named_values},
    removal::listed,
};

const MAX_FILE_MB: u64 = 16;

#[derive(clap::Args)]
pub struct Import {
    /// Such as .mcp.json, .vscode/mcp.json or claude_desktop_config.json. Its programs are run
    file: PathBuf,
    #[command(flatten)]
    org: OrgFlag,
    /// The value of ${input:ID}; ID=@FILE reads it from a file
    #[arg(long, value_name = "ID=VALUE")]
    input: Vec<String>,
}

/// Adds one file's servers, one at a time.
struct Importer<'a> {
    store: &'a Store,
    admin: Admin<'a>,
    variables: Variables,
    folder: PathBuf,
    /// The names that this file has used so far.
    names: Vec<String>,
    warnings: Vec<String>,
}

impl Import {
    pub async fn run(self, store: &Store) -> Result<Report> {
        let shown = self.file.display();
        let file = read(&self.file).with_context(|| format!("cannot read {shown}"))?;
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let entries = config_file::servers(&file, &stem);
        ensure!(
            !entries.is_empty(),
            "{shown} has no MCP server under mcpServers, servers, mcp.servers or context_servers"
        );
        let inputs = named_values(&self.input, &['='], "--input takes ID=VALUE")?;
        let folder = std::env::current_dir()?;
        let mut importer = Importer {
            store,
            admin: self.org.admin(store).await?,
            variables: Variables::new(&file, inputs, &folder),
            folder,
            names: Vec::new(),
            warnings: Vec::new(),
        };

        let mut added = Vec::new();
        let mut skipped = Vec::new();
        let mut lines = Vec::new();
        for (name, entry) in entries {
            match importer.add(name, entry).await {
                Ok(row) => added.push(row),
                Err(cause) => {
                    let cause = explain(&cause);
                    lines.push(one_line(&format!("{name}: {cause}")));
                    skipped.push(json!({ "name": name, "cause": cause }));
                }
            }
        }
        if added.is_empty() {
            bail!(
                listed("no server could be imported:", &lines)
                    .trim()
                    .to_owned()
            );
        }
        let columns = ["name", "address", "unasked", "ask", "replaced"];
        let table = Report::table(added, &columns, "");
        let text = format!(
            "Imported into {}. `assent mcp list NAME` shows a server's tools.\n\n{}\n{}",
            importer.admin.org().name,
            table.text,
            listed("These were not imported:", &lines),
        );
        let json = json!({ "added": table.json, "skipped": skipped });
        let warning = (!importer.warnings.is_empty()).then(|| importer.warnings.join("; "));
        Ok(Report::new(json, text.trim_end()).warning(warning))
    }
}

impl Importer<'_> {
    /// Returns the server's row in the report.
    async fn add(&mut self, typed_name: &str, entry: &Value) -> Result<Value> {
        let entry = ServerEntry::read(entry)?;
        ensure!(!entry.is_disabled(), "it is disabled");
        let name = servers::clean_name(&respell(typed_name))?;
        ensure!(
            !self.names.contains(&name),
            "another server in the file is named {name} too"
        );
        self.names.push(name.clone());
        let address = entry.address(&mut self.variables, &self.folder);
        let secrets = self.variables.take_secrets();
        let address = address?;
        let shown = address.to_string();
        let catalog = match probe(&address, self.store.clock()).await {
            Err(McpFailure::Unauthorized) => bail!(
                "{shown} wants credentials. If it has OAuth: assent mcp login {name} --url URL"
            ),
            listed => listed.with_context(|| format!("cannot list the tools of {shown}"))?,
        };
        let mut proposal = Proposal {
            name,
            address,
            catalog,
            rules: entry.rules(),
            secrets,
        };
        let has_replaced = proposal.keep_choices(&self.admin).await?;
        let added = admin::servers::add_as_operator(&self.admin, proposal, &[], None).await?;
        self.warnings.extend(added.warnings);
        let counts = added.result.counts();
        Ok(json!({
            "name": added.result.name,
            "address": shown,
            "unasked": counts.unasked,
            "ask": counts.ask,
            "replaced": has_replaced,
        }))
    }
}

fn read(path: &Path) -> Result<Value> {
    ensure!(
        path.metadata()?.len() <= MAX_FILE_MB << 20,
        "it is over {MAX_FILE_MB} MB"
    );
    config_file::parse(&read_file(path)?)
}

/// Editors allow any name, such as `Brave Search` or `io.github.acme/notes`.
fn respell(typed: &str) -> String {
    if servers::clean_name(typed).is_ok() {
        return typed.to_owned();
    }
    let own = typed.rsplit('/').next().unwrap_or_default();
    let words = own.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let name: String = words
        .join("-")
        .chars()
        .take(servers::MAX_NAME_CHARS)
        .collect();
    name.trim_end_matches('-').to_owned()
}
