//! An org's own saved prompts and templates. The operator's defaults for every org are no part of a
//! file.

use std::collections::BTreeMap;

use assent_ai::prompts::{self, PromptKind};
use assent_base::error::Error;
use assent_core::tenancy::OrgId;
use assent_store::Tx;

use super::context::{Context, by_name};
use crate::{
    admin,
    settings_file::{
        fault::{At, Result},
        format::Text,
    },
};

pub async fn export(tx: &mut Tx, org: OrgId, kind: PromptKind) -> Result<BTreeMap<String, Text>> {
    let mut all = BTreeMap::new();
    for prompt in prompts::own(tx, org, kind).await? {
        let text = prompts::clean_text(&prompt.text);
        all.insert(prompt.name, Text::literal(&text));
    }
    Ok(all)
}

pub async fn apply(
    context: &mut Context<'_>,
    kind: PromptKind,
    entries: &BTreeMap<String, Text>,
) -> Result<()> {
    let section = match kind {
        PromptKind::Saved => "prompts",
        PromptKind::Template => "templates",
    };
    let org = context.org();
    let mut unseen = export(&mut context.tx, org, kind).await?;
    let clean = |name: &str| Ok::<_, Error>(name.trim().to_lowercase());
    for (name, named) in by_name(section, entries, clean)? {
        let text = context.references.text(named.entry).at(&named.key)?;
        let old = unseen.remove(&name);
        let new = Text::literal(&prompts::clean_text(&text));
        if old.as_ref() == Some(&new) {
            continue;
        }
        let Context {
            admin,
            tx,
            inventory,
            log,
            ..
        } = context;
        let saved = admin::prompts::save_in(admin, tx, inventory, kind, &name, &text).await;
        saved.at(&named.key)?;
        log.record(section, &name, old.as_ref(), Some(&new));
    }
    if !context.prunes {
        return Ok(());
    }
    for (name, old) in unseen {
        admin::prompts::remove_in(&context.admin, &mut context.tx, kind, &name).await?;
        context.log.record(section, &name, Some(&old), None);
    }
    Ok(())
}
