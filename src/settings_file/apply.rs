//! Makes an org match a file.

use std::{collections::HashMap, path::Path, sync::Arc};

use assent_adapter::Platform;
use assent_ai::prompts::PromptKind;
use assent_base::{error::Error, text::count};
use assent_core::{
    audit::{self, Actor},
    tenancy::orgs,
};
use assent_gate::pack::Inventory;
use jiff::tz::TimeZone;
use serde_json::json;
use url::Url;

use super::{
    changes::{Change, Log},
    export,
    fault::{At, Key, Result},
    format::Settings,
    secrets::{OwnSettings, References},
    sections::{
        Context, Preparation, Roster, ToolList, budgets, firewall, guardrails, imports, org,
        people, policies, prompts, rooms, routines, server_plan, servers, tools, watches,
    },
    source::Source,
};
use crate::{
    admin::{self, Admin},
    removal::Removals,
};

/// The transaction holds up the org's other work, so its size is bounded.
const MAX_ENTRIES: usize = 20_000;

/// The parts of the gateway that applying a file uses.
pub struct Services<'a> {
    pub inventory: &'a Inventory,
    pub removals: &'a Removals,
    pub platforms: &'a [Arc<dyn Platform>],
    /// Where people reach the gateway.
    pub base_url: Url,
    pub own: OwnSettings,
    /// What `env:NAME` reads.
    pub variables: HashMap<String, String>,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The org that the file must be for.
    pub org: Option<&'a str>,
    pub is_dry_run: bool,
    /// What the file lacks is removed.
    pub prunes: bool,
}

/// What changed, or in a dry run what would.
pub struct Applied {
    pub org: String,
    pub changes: Vec<Change>,
    /// Each starts with its line and its key.
    pub warnings: Vec<String>,
    /// The sections in which the org has entries that the file lacks.
    pub unpruned: Vec<&'static str>,
}

/// Applies all of the file, or fails and changes nothing.
pub async fn apply(
    services: &Services<'_>,
    file: &Path,
    options: Options<'_>,
) -> assent_base::error::Result<Applied> {
    let source = Source::read(file)?;
    let settings = source.parse()?;
    let path = std::path::absolute(file)?;
    let references = References {
        folder: path.parent().unwrap_or(&path).to_owned(),
        variables: &services.variables,
        own: &services.own,
    };
    match Box::pin(run(services, &settings, &references, options)).await {
        Ok(log) => Ok(Applied {
            org: log.org,
            unpruned: log.unpruned,
            changes: log.changes,
            warnings: source.describe(&log.warnings),
        }),
        Err(fault) => Err(Error::invalid(source.describe(&[fault]).concat())),
    }
}

async fn run(
    services: &Services<'_>,
    settings: &Settings,
    references: &References<'_>,
    options: Options<'_>,
) -> Result<Log> {
    require_within_limit(settings)?;
    let store = &services.removals.store;
    let found = org::find(store, &settings.org, options.org).await?;
    let tool_names = tools::names(settings)?;
    let preparation = Preparation {
        store,
        org: found.as_ref().map(|org| org.id),
        references,
        is_dry_run: options.is_dry_run,
    };
    let import_plans = imports::prepare(&preparation, settings).await?;
    let server_plans = server_plan::prepare(&preparation, settings).await?;
    let overheard = watches::prepare(&preparation, settings, services.platforms).await?;

    let mut context = begin(services, settings, &preparation, options).await?;
    let org = context.org();
    let prunes = options.prunes;
    org::apply(&mut context, settings).await?;
    people::apply(&mut context, settings).await?;

    // An import and a server cannot share a name, so one that is replaced by the other goes first.
    let has_server = |name: &str| {
        let mut names = settings.servers.keys();
        names.any(|typed| typed.trim().eq_ignore_ascii_case(name))
    };
    let keeps_server = |name: &str| !prunes || has_server(name);
    let keeps_set = |name: &str| !prunes || tool_names.contains(name);
    if prunes {
        servers::prune(&mut context, |name| !keeps_server(name) && keeps_set(name)).await?;
        imports::prune(&mut context, |name| !keeps_set(name) && keeps_server(name)).await?;
    }
    tools::apply(&mut context, settings).await?;
    imports::apply(&mut context, import_plans).await?;
    let unstarted = servers::apply(&mut context, server_plans).await?;
    let inventory = services.inventory;
    let mut tools =
        ToolList::read(&mut context.tx, inventory, org, keeps_set, keeps_server).await?;
    tools.unstarted = unstarted;

    rooms::apply(&mut context, settings, &tools).await?;
    let all = Roster::read(&mut context.tx, org).await?;
    let left = all.remaining(settings, prunes);
    policies::apply(&mut context, settings, &all, &left, &tools).await?;
    firewall::apply(&mut context, settings, &tools).await?;
    budgets::apply(&mut context, settings).await?;
    guardrails::apply(&mut context, settings).await?;
    prompts::apply(&mut context, PromptKind::Saved, &settings.prompts).await?;
    prompts::apply(&mut context, PromptKind::Template, &settings.templates).await?;
    let around = routines::Surroundings {
        all: &all,
        left: &left,
        tools: &tools,
        overheard: &overheard,
        base_url: (!options.is_dry_run).then_some(&services.base_url),
    };
    routines::apply(&mut context, settings, &around).await?;

    // These go last, so that they end only the work that the file gives no other place or owner.
    let mut private_files = Vec::new();
    if prunes {
        tools::prune(&mut context, &tool_names).await?;
        imports::prune(&mut context, |name| !keeps_set(name)).await?;
        servers::prune(&mut context, |name| !keeps_server(name)).await?;
        rooms::prune(&mut context, &all, &left).await?;
        private_files = people::prune(&mut context, &all, &left).await?;
    } else {
        context.log.unpruned = sections_with_more(&mut context, settings).await?;
    }

    let Context {
        mut tx, mut log, ..
    } = context;
    if options.is_dry_run || log.changes.is_empty() {
        return Ok(log);
    }
    let detail = json!({ "changes": log.changes.len(), "prune": prunes });
    audit::record(&mut tx, org, Actor::Operator, "settings.applied", detail).await?;
    tx.commit_durably().await?;
    if let Err(error) = services.removals.files.erase(&private_files).await {
        let files = count(private_files.len(), "file");
        let warning = format!("the removed members' {files} could not all be erased: {error}");
        log.warn(&Key::default(), [warning]);
    }
    Ok(log)
}

/// Takes the org's lock. On a new installation it creates the org.
async fn begin<'a>(
    services: &'a Services<'a>,
    settings: &Settings,
    preparation: &Preparation<'a>,
    options: Options<'_>,
) -> Result<Context<'a>> {
    let mut tx = preparation.store.begin().await?;
    let mut log = Log::default();
    let org = if let Some(id) = preparation.org {
        orgs::lock(&mut tx, id).await?;
        orgs::get(&mut tx, id).await?
    } else {
        let created = admin::orgs::create_in(&mut tx, &settings.org, TimeZone::UTC).await;
        let org = created.at(&Key::of("org"))?;
        log.record("org", "", None, Some(&org.name));
        org
    };
    log.org.clone_from(&org.name);
    Ok(Context {
        tx,
        admin: Admin::operator(preparation.store, &org),
        inventory: services.inventory,
        removals: services.removals,
        references: preparation.references,
        prunes: options.prunes,
        log,
    })
}

fn require_within_limit(settings: &Settings) -> Result<()> {
    let entries: usize = settings.sizes().iter().map(|(_, size)| size).sum();
    if entries > MAX_ENTRIES {
        return Err(Key::default().fault(format!("a file has at most {MAX_ENTRIES} entries")));
    }
    Ok(())
}

/// Whoever deletes a member's line must not be left to think that the member has gone.
async fn sections_with_more(
    context: &mut Context<'_>,
    file: &Settings,
) -> Result<Vec<&'static str>> {
    let org = context.org();
    let stored = export::read(&mut context.tx, context.inventory, org).await?;
    let pairs = stored.sizes().into_iter().zip(file.sizes());
    let with_more = pairs.filter(|((_, in_store), (_, in_file))| in_store > in_file);
    Ok(with_more.map(|((section, _), _)| section).collect())
}
