//! `assent tool import`.

use std::time::Duration;

use anyhow::Result;
use assent_base::text::{count, one_line};
use assent_commands::openapi::{self, ImportRequest, Source};
use assent_gate::parse_timeout;
use assent_store::Store;
use serde_json::json;
use url::Url;

use super::{
    add::{headers, headline, org_or_first},
    show,
};
use crate::{
    admin::{self, Admin},
    cli::{OrgFlag, Report},
    removal::listed,
};

/// More tools than this are counted, and not listed.
const MAX_LISTED: usize = 30;

#[derive(clap::Args)]
pub struct Import {
    /// Its tools are named NAME__OPERATION. An import of the same name is replaced
    name: String,
    /// The API's description, in JSON or YAML
    #[arg(value_name = "FILE|URL")]
    source: String,
    #[command(flatten)]
    org: OrgFlag,
    /// Import only the operations that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the operations that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    except: Vec<String>,
    /// Sent with every call; 'NAME: @FILE' reads a secret from a file
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Where the API is, in place of what its description says
    #[arg(long, value_name = "URL")]
    base_url: Option<Url>,
    /// How long one call may take, such as 45m [default: 1h for a write, 2m for a read]
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
}

impl Import {
    pub async fn run(self, store: &Store) -> Result<Report> {
        let request = ImportRequest {
            name: self.name,
            source: Source::parse(&self.source),
            base_url: self.base_url,
            headers: headers(&self.header)?,
            only: self.only,
            except: self.except,
            timeout: self.timeout,
        };
        let read = openapi::import(&request, store.clock()).await?;
        let (org, first_use) = org_or_first(store, &self.org).await?;
        let added = admin::custom_tools::import(&Admin::operator(store, &org), read.set).await?;

        let set = &added.set;
        let Report { mut json, text, .. } = show::import(set);
        json["replaced"] = added.has_replaced.into();
        json["base_url"] = read.base_url.as_str().into();
        json["skipped"] = json!(read.skipped);
        let tools = if set.definitions.len() > MAX_LISTED {
            format!("`assent tool show {}` lists them.", set.name)
        } else {
            text
        };
        let line = |it: &openapi::Skipped| one_line(&format!("{}: {}", it.operation, it.cause));
        let skipped: Vec<_> = read.skipped.iter().map(line).collect();
        let text = format!(
            "{first_use}{} It has {} and {}, which are sent to {}\n\n{tools}\n{}",
            headline(&added, &org),
            count(set.reads(), "read"),
            count(set.writes(), "write"),
            read.base_url,
            listed("These could not be imported:", &skipped),
        );
        let warning = (!read.warnings.is_empty()).then(|| read.warnings.join("; "));
        Ok(Report::new(json, text.trim_end()).warning(warning))
    }
}
