//! Named texts of two kinds: templates that instruct the agent, and saved prompts that people send
//! with `/prompt`. An org's own text overrides a default of the same name that the operator has set
//! for every org.

use std::{collections::HashMap, sync::Arc};

use assent_base::{
    error::{Error, Result},
    text::with_unix_line_ends,
};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Signal, Store, Tx, record, stored_as_text};
use serde_json::json;

const MAX_NAME_CHARS: usize = 64;
const MAX_TEXT_BYTES: usize = 32 << 10;

/// Templates by name.
pub(crate) type Templates = HashMap<String, Arc<str>>;

/// What a named text is for.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum PromptKind {
    /// It replaces one of the agent's built-in instructions.
    Template,
    /// A person sends it to the agent by name.
    Saved,
}

stored_as_text!(PromptKind);

record! {
    /// A named text.
    #[derive(Clone, Debug)]
    pub struct Prompt {
        /// `None` for every org's default.
        pub org_id: Option<OrgId>,
        pub name: String,
        pub text: String,
    }
}

/// The prompts that apply to an org, sorted by name. With no org, lists only the defaults.
pub async fn list(store: &Store, org: Option<OrgId>, kind: PromptKind) -> Result<Vec<Prompt>> {
    let select = store.read(
        "SELECT * FROM ai_prompts
         WHERE (org_id = $1 OR org_id IS NULL) AND kind = $2
         ORDER BY name, org_id IS NULL",
    );
    let mut prompts: Vec<Prompt> = select.bind(org).bind(kind).all().await?;
    prompts.dedup_by(|later, earlier| later.name == earlier.name);
    Ok(prompts)
}

/// The org's own prompts, without the defaults.
pub async fn own(db: &mut impl Reader, org: OrgId, kind: PromptKind) -> Result<Vec<Prompt>> {
    let select = db.sql("SELECT * FROM ai_prompts WHERE org_id = $1 AND kind = $2 ORDER BY name");
    select.bind(org).bind(kind).all().await
}

/// The org's own prompt of this name, or else the default.
pub async fn get(
    store: &Store,
    org: Option<OrgId>,
    kind: PromptKind,
    name: &str,
) -> Result<Option<Prompt>> {
    let name = name.trim().to_lowercase();
    let prompts = list(store, org, kind).await?;
    Ok(prompts.into_iter().find(|prompt| prompt.name == name))
}

pub(crate) async fn templates(store: &Store, org: OrgId) -> Result<Templates> {
    let prompts = list(store, Some(org), PromptKind::Template).await?;
    let by_name = prompts
        .into_iter()
        .map(|prompt| (prompt.name, prompt.text.into()));
    Ok(by_name.collect())
}

/// Creates or replaces a prompt. With no org it sets the default, which only the operator may do.
pub async fn save(
    store: &Store,
    org: Option<OrgId>,
    actor: Actor<'_>,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> Result<()> {
    let mut tx = store.begin().await?;
    save_in(&mut tx, org, actor, kind, name, text).await?;
    tx.commit().await
}

/// A prompt's text as it is stored.
pub fn clean_text(typed: &str) -> String {
    let text = typed.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
    with_unix_line_ends(text.trim_end())
}

/// Like [`save`], in the caller's transaction.
pub async fn save_in(
    tx: &mut Tx,
    org: Option<OrgId>,
    actor: Actor<'_>,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> Result<()> {
    let name = name.trim().to_lowercase();
    let text = clean_text(text);
    let is_one_word = name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_".contains(c));
    if !is_one_word || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        return Err(Error::invalid(format!(
            "a prompt's name is one word of 1 to {MAX_NAME_CHARS} letters, digits, - and _"
        )));
    }
    if text.is_empty() || text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!(
            "a prompt needs a text, of {} KiB at most",
            MAX_TEXT_BYTES >> 10
        )));
    }
    record_change(tx, org, actor, "prompt.saved", kind, &name).await?;
    delete(tx, org, kind, &name).await?;
    let insert =
        tx.sql("INSERT INTO ai_prompts (org_id, kind, name, text) VALUES ($1, $2, $3, $4)");
    insert
        .bind(org)
        .bind(kind)
        .bind(name)
        .bind(text)
        .run()
        .await?;
    Ok(())
}

/// Removes the org's own prompt, or with no org the default.
pub async fn remove(
    store: &Store,
    org: Option<OrgId>,
    actor: Actor<'_>,
    kind: PromptKind,
    name: &str,
) -> Result<()> {
    let mut tx = store.begin().await?;
    remove_in(&mut tx, org, actor, kind, name).await?;
    tx.commit().await
}

/// Like [`remove`], in the caller's transaction.
pub async fn remove_in(
    tx: &mut Tx,
    org: Option<OrgId>,
    actor: Actor<'_>,
    kind: PromptKind,
    name: &str,
) -> Result<()> {
    let name = name.trim().to_lowercase();
    record_change(tx, org, actor, "prompt.removed", kind, &name).await?;
    if !delete(tx, org, kind, &name).await? {
        let whose = if org.is_some() {
            "of this org's own"
        } else {
            "for every org"
        };
        return Err(Error::not_found(format!(
            "there is no prompt named {name} {whose}"
        )));
    }
    Ok(())
}

/// Records a change in the audit log, and signals it. A default affects every org, so its change is
/// recorded in each org's log.
async fn record_change(
    tx: &mut Tx,
    org: Option<OrgId>,
    actor: Actor<'_>,
    event: &str,
    kind: PromptKind,
    name: &str,
) -> Result<()> {
    let affected = match org {
        Some(org) => vec![org],
        None => orgs::all(tx).await?.iter().map(|org| org.id).collect(),
    };
    let detail = json!({"kind": kind.to_string(), "name": name, "global": org.is_none()});
    for org in affected {
        audit::record(tx, org, actor, event, detail.clone()).await?;
    }
    match org {
        Some(org) => tx.signal_settings_of(org).await,
        None => tx.signal(Signal::Settings).await,
    }
}

/// Returns whether there was such a prompt.
async fn delete(tx: &mut Tx, org: Option<OrgId>, kind: PromptKind, name: &str) -> Result<bool> {
    let delete = tx.sql(
        "DELETE FROM ai_prompts
         WHERE COALESCE(org_id, '') = COALESCE($1, '') AND kind = $2 AND name = $3",
    );
    Ok(delete.bind(org).bind(kind).bind(name).run().await? > 0)
}
