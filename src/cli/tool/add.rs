//! `assent tool add`.

use std::time::Duration;

use anyhow::Result;
use assent_commands::{Draft, TypedTarget, TypedValue};
use assent_core::tenancy::{Org, orgs};
use assent_gate::{pack::Inventory, parse_timeout};
use assent_store::Store;

use super::show;
use crate::{
    admin::{self, Admin, custom_tools::Added},
    cli::{
        OrgFlag, Report,
        chat::create_local_org,
        flags::{named_values, value_or_file},
    },
    comms::reserved_names,
};

pub const EXAMPLES: &str = r#"Examples:
  assent tool add deploy --arg service:'api|web' --arg version=latest -- ./deploy.sh {service} {version}
  assent tool add flag --arg name --arg on:bool --http 'PUT https://flags.example.org/flags/{name}' \
      --header 'Authorization: @token.txt' --body '{"enabled": {on}}'"#;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true))]
pub struct Add {
    /// In chat it is /NAME or !NAME. A tool of the same name is replaced
    name: String,
    #[command(flatten)]
    org: OrgFlag,
    /// What it does, in a line. This heads its prompt, and a model reads it
    #[arg(long, value_name = "TEXT")]
    about: Option<String>,
    /// An argument, whose value goes wherever {NAME} stands. TYPE is text, int, number, bool,
    /// choices between |, or /REGEX/
    #[arg(long = "arg", value_name = "NAME[:TYPE][=DEFAULT]")]
    arguments: Vec<String>,
    /// It changes nothing, so it runs with no YES
    #[arg(long)]
    read_only: bool,
    /// A command line or 'GET URL', whose output the prompt shows. If that differs after the YES,
    /// nothing runs
    #[arg(long, value_name = "COMMAND")]
    preview: Option<String>,
    /// How long one call may take, such as 45m [default: 1h for a write, 2m for a read]
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// For the program, which otherwise gets only PATH, HOME and ASSENT_MEMBER; KEY=@FILE reads a
    /// secret from a file
    #[arg(long, value_name = "KEY=VALUE")]
    env: Vec<String>,
    /// An HTTP call, in place of a program
    #[arg(long, value_name = "METHOD URL", group = "target")]
    http: Option<String>,
    /// Sent with the call; 'NAME: @FILE' reads a secret from a file
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The call's JSON, such as '{"enabled": {on}}', or @FILE
    #[arg(long, value_name = "JSON")]
    body: Option<String>,
    /// The program and its arguments. There is no shell
    #[arg(last = true, group = "target")]
    command: Vec<String>,
}

impl Add {
    pub async fn run(self, store: &Store, inventory: &Inventory) -> Result<Report> {
        let draft = self.draft()?;
        let (org, first_use) = org_or_first(store, &self.org).await?;
        let admin = Admin::operator(store, &org);
        let added = admin::custom_tools::add(&admin, &reserved_names(inventory), &draft).await?;
        let warning = (!added.warnings.is_empty()).then(|| added.warnings.join("; "));
        let added = added.result.into_made()?;
        let definition = &added.set.definitions[0];
        let mut report = show::definition(store, definition);
        report.json["replaced"] = added.has_replaced.into();
        let required = definition.arguments.iter().filter(|it| it.is_required);
        let values: String = required
            .map(|it| format!(" {}", it.name.to_uppercase()))
            .collect();
        report.text = format!(
            "{first_use}{}\n\n{}\n\nTry it: run `assent chat`, and say /{}{values}",
            headline(&added, &org),
            report.text,
            definition.name,
        );
        Ok(report.warning(warning))
    }

    fn draft(&self) -> Result<Draft> {
        let body = self.body.as_deref().map(|it| value_or_file("the body", it));
        Ok(Draft {
            name: self.name.clone(),
            about: self.about.clone(),
            is_read_only: self.read_only,
            timeout: self.timeout,
            arguments: self.arguments.clone(),
            target: match &self.http {
                Some(call) => TypedTarget::Http(call.clone()),
                None => TypedTarget::Program(self.command.clone()),
            },
            preview: self.preview.clone(),
            headers: headers(&self.header)?,
            body: body.transpose()?,
            env: named_values(&self.env, &['='], "--env takes KEY=VALUE")?,
            folder: std::env::current_dir()?,
        })
    }
}

pub fn headers(typed: &[String]) -> Result<Vec<TypedValue>> {
    named_values(typed, &[':', '='], "--header takes 'NAME: VALUE'")
}

/// The org that the flag names. With none yet, it sets up the one that `assent chat` would, and
/// also returns a line that says so.
pub async fn org_or_first(mut store: &Store, flag: &OrgFlag) -> Result<(Org, String)> {
    if flag.org.is_some() || !orgs::all(&mut store).await?.is_empty() {
        return Ok((flag.resolve(store).await?, String::new()));
    }
    create_local_org(store).await?;
    let org = flag.resolve(store).await?;
    let news = format!("There was no org yet, so this set up {}.\n", org.name);
    Ok((org, news))
}

pub fn headline(added: &Added, org: &Org) -> String {
    let name = &added.set.name;
    if added.has_replaced {
        format!("Replaced {name} in {}.", org.name)
    } else {
        format!("Added {name} to {}.", org.name)
    }
}
