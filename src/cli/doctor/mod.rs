//! `assent doctor`: tries each thing that the gateway depends on, and says how to mend what fails.

#[cfg(feature = "media")]
mod media;
mod programs;

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use assent_adapter::{ErrorKind, Health, Platform, Transport};
use assent_ai::Ai;
use assent_base::{clock::spell_duration, config::Config, text::one_line};
use assent_core::{
    delivery::{Outbox, bots, bots::Bot},
    files::Files,
    jobs,
    jobs::Queue,
    tenancy::{Org, orgs},
};
use assent_gate::{ErrorCode, pack::Inventory};
use assent_knowledge::Knowledge;
use assent_mcp::{probe_stored, servers};
use assent_store::{Reader, Signal, Store};
use futures::future::join_all;
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::admin;

const BOT_TIMEOUT: Duration = Duration::from_secs(25);
const STUCK_AFTER: Duration = Duration::from_mins(15);

#[derive(Serialize)]
struct Finding {
    check: String,
    ok: bool,
    found: String,
    mend: Option<String>,
}

impl Finding {
    fn passed(check: impl ToString, found: impl ToString) -> Self {
        Self {
            check: check.to_string(),
            ok: true,
            found: found.to_string(),
            mend: None,
        }
    }

    fn failed(check: impl ToString, found: impl ToString, mend: impl ToString) -> Self {
        Self {
            ok: false,
            mend: Some(mend.to_string()),
            ..Self::passed(check, found)
        }
    }

    fn line(&self) -> String {
        let mend = self
            .mend
            .as_ref()
            .map(|mend| format!("\n      {mend}"))
            .unwrap_or_default();
        format!(
            "{}  {}: {}{mend}",
            if self.ok { "ok  " } else { "FAIL" },
            self.check,
            one_line(&self.found)
        )
    }
}

/// The report, and how many checks failed. A store that did not open is a finding like any other.
pub async fn examine(
    config: &Config,
    store: assent_base::error::Result<Store>,
    platforms: &[Arc<dyn Platform>],
    inventory: impl FnOnce(&Store) -> assent_base::error::Result<Arc<Inventory>>,
) -> Result<(Report, usize)> {
    let findings = match try_writing(store).await {
        Ok(store) => examine_with(&store, config, platforms, &*inventory(&store)?).await?,
        Err(error) => {
            let mend = match config.database_url {
                Some(_) => "Check that Postgres runs and has room, and ASSENT_DATABASE_URL and \
                            ASSENT_SECRET_KEY."
                    .into(),
                None => format!(
                    "Check that {} is yours, has room, and holds its own key.",
                    config.data_dir.display()
                ),
            };
            vec![Finding::failed("store", error, mend)]
        }
    };
    let text = findings
        .iter()
        .map(Finding::line)
        .collect::<Vec<_>>()
        .join("\n");
    Ok((
        Report::new(json!(findings), text),
        findings.iter().filter(|finding| !finding.ok).count(),
    ))
}

async fn try_writing(store: assent_base::error::Result<Store>) -> Result<Store> {
    let store = store?;
    let mut tx = store.begin().await?;
    tx.sql("UPDATE data_keys SET id = id").run().await?;
    tx.signal(Signal::Work).await?;
    tx.commit_durably().await?;
    Ok(store)
}

async fn examine_with(
    mut store: &Store,
    config: &Config,
    platforms: &[Arc<dyn Platform>],
    inventory: &Inventory,
) -> Result<Vec<Finding>> {
    let kind = if store.is_shared() {
        "Postgres".to_owned()
    } else {
        format!("SQLite in {}", config.data_dir.display())
    };
    let mut findings = vec![Finding::passed(
        "store",
        format!("{kind} can be read and written"),
    )];
    findings.push(redis(store).await);
    findings.push(queue(store).await?);
    findings.extend(bucket(&Files::new(store, config)).await);
    #[cfg(feature = "media")]
    findings.extend(media::signer(store, config));

    let bots = bots::all(&mut store).await?;
    let orgs = orgs::all(&mut store).await?;
    #[cfg(feature = "media")]
    findings.extend(media::ended_choices(store, &orgs).await);
    let ai = Ai::new(store, &Outbox::new(&Queue::new(store).0), config.budget);
    let knowledge_config = config.sections.get_or_default();
    let knowledge = Knowledge::new(store, &Queue::new(store).0, &ai, &knowledge_config);
    findings.push(vectors(&knowledge).await);
    // The terminal's bot has no platform to ask.
    let asked = bots.iter().filter_map(|bot| {
        let platform = platforms
            .iter()
            .find(|platform| platform.name() == bot.platform)?;
        Some(self::bot(store, config, &**platform, bot))
    });
    findings.extend(join_all(asked).await);
    for org in &orgs {
        let (providers, servers) = tokio::try_join!(
            providers(store, &ai, inventory, org),
            mcp_servers(store, org)
        )?;
        findings.extend(providers.into_iter().chain(servers));
        findings.extend(programs::findings(store, org).await?);
    }
    Ok(findings)
}

/// Checks the S3 bucket, if one is set.
async fn bucket(files: &Files) -> Option<Finding> {
    Some(match files.check_bucket().await? {
        Ok(()) => Finding::passed("s3", "the bucket can be listed"),
        Err(error) => Finding::failed(
            "s3",
            error,
            "Check that the bucket exists, and the ASSENT_S3__ settings.",
        ),
    })
}

async fn redis(store: &Store) -> Finding {
    let Some(redis) = store.redis() else {
        return Finding::passed("redis", "not set, so each node counts limits alone");
    };
    // A write, since a Redis that is full or a replica still answers PING.
    match redis
        .run::<()>(redis::cmd("SET").arg("doctor").arg("").arg("EX").arg(1))
        .await
    {
        Ok(()) => Finding::passed("redis", "can be written"),
        Err(error) => Finding::failed(
            "redis",
            error,
            "Start it, or correct ASSENT_REDIS_URL. No YES counts until then.",
        ),
    }
}

async fn vectors(knowledge: &Knowledge) -> Finding {
    match knowledge.check_vector_store().await {
        Ok(name) => Finding::passed("vectors", format!("searched in {name}")),
        Err(lack) if lack.code == ErrorCode::NotConfigured => Finding::passed("vectors", lack),
        Err(error) => Finding::failed(
            "vectors",
            error,
            "Start it, or correct ASSENT_KNOWLEDGE__QDRANT_URL and its key.",
        ),
    }
}

async fn queue(store: &Store) -> Result<Finding> {
    let nodes = jobs::live_nodes(store).await?;
    let backlog = jobs::backlog(store).await?;
    let found = format!(
        "nodes running: {nodes}; jobs due: {}",
        backlog.iter().map(|part| part.jobs).sum::<i64>()
    );
    let stuck = backlog
        .iter()
        .find(|part| part.since < store.clock().ago(STUCK_AFTER));
    let Some(stuck) = stuck else {
        return Ok(Finding::passed("queue", found));
    };
    let found = format!(
        "{found}; a `{}` job has waited over {}",
        stuck.kind,
        spell_duration(STUCK_AFTER)
    );
    let mend = match nodes {
        0 => "Run `assent serve`.",
        _ => {
            "A bot's jobs wait while it is down, and the terminal's until `assent chat`. The log \
             names other causes."
        }
    };
    Ok(Finding::failed("queue", found, mend))
}

async fn bot(store: &Store, config: &Config, platform: &dyn Platform, bot: &Bot) -> Finding {
    let check = format!("bot {}", bot.name);
    let again = format!(
        "Give it new settings: assent bot add {} --name {} --set …",
        bot.platform, bot.name
    );
    let network = format!(
        "Check this machine's way to {}, and the bot's api_url. It reconnects by itself.",
        bot.platform
    );
    let mut settings = match bot.settings(store) {
        Ok(settings) => settings,
        Err(error) => return Finding::failed(check, error, again),
    };
    match store
        .clock()
        .timeout(BOT_TIMEOUT, platform.check(&mut settings))
        .await
    {
        None => return Finding::failed(check, "the platform did not answer in time", network),
        Some(Err(error))
            if matches!(
                error.kind,
                ErrorKind::TryLater(_) | ErrorKind::ServerError | ErrorKind::Unknown
            ) =>
        {
            return Finding::failed(check, error, network);
        }
        Some(Err(error)) => return Finding::failed(check, error, again),
        Some(Ok(_)) => {}
    }
    let takes_webhooks = platform
        .transport(&settings)
        .is_ok_and(|transport| transport == Transport::Webhook);
    match bot.health() {
        health @ Health::BadCredentials(_) => Finding::failed(check, health, again),
        health @ Health::Reconnecting(_) => Finding::failed(check, health, network),
        health @ Health::QuotaSpent(_) => {
            Finding::failed(check, health, "Raise the account's plan, or wait it out.")
        }
        _ if takes_webhooks && config.public_url.is_none() => Finding::failed(
            check,
            "it takes webhooks, and the gateway has no public address",
            "Set ASSENT_PUBLIC_URL to where the platform can reach the gateway.",
        ),
        health => Finding::passed(
            check,
            format!(
                "{} is accepted by its platform, and {health}",
                bot.profile.0.handle
            ),
        ),
    }
}

async fn providers(
    store: &Store,
    ai: &Ai,
    inventory: &Inventory,
    org: &Org,
) -> Result<Vec<Finding>> {
    let settings = ai.settings(org.id).await?;
    let owner = &org.name;
    let checks = settings
        .providers
        .iter()
        .filter(|provider| provider.enabled)
        .map(|provider| async move {
            let name = &provider.name;
            let check = format!("provider {} of {owner}", provider.name);
            match admin::providers::check(store, ai, inventory, org, name).await {
                Ok(report) => Finding::passed(check, report.describe(&provider.model)),
                Err(error) => {
                    let again = format!(
                        "assent provider add {} --name {name} --org \"{owner}\"",
                        provider.vendor
                    );
                    Finding::failed(
                        check,
                        error,
                        format!("If its key, address or model is wrong: {again}"),
                    )
                }
            }
        });
    let mut findings = join_all(checks).await;
    if findings.is_empty() {
        findings.push(Finding::passed(
            format!("providers of {owner}"),
            "none is on, so only commands work",
        ));
    }
    Ok(findings)
}

async fn mcp_servers(mut store: &Store, org: &Org) -> Result<Vec<Finding>> {
    let all = servers::all(&mut store, org.id).await?;
    let owner = &org.name;
    let checks = all.iter().map(|server| async move {
        let check = format!("MCP server {} of {owner}", server.name);
        let mend = format!(
            "Start it, or give it a new address: assent mcp add {} --org \"{owner}\" …",
            server.name
        );
        Ok(match probe_stored(store, server).await {
            Ok(listed) => Finding::passed(check, format!("tools listed: {}", listed.tools.len())),
            Err(fault) => Finding::failed(check, fault, mend),
        })
    });
    join_all(checks).await.into_iter().collect()
}
