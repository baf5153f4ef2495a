//! The tools that an org has added, as they are stored.

use std::collections::BTreeSet;

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Sealed, Tx, id, record};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::definition::Definition;

const MAX_SETS: i64 = 500;

id! {
    /// A set that is added again under the same name gets a new id.
    ToolSetId
}

/// What one `assent tool add` or `assent tool import` made: a tool, or an API's operations.
#[derive(Clone, Serialize, Deserialize)]
pub struct ToolSet {
    pub name: String,
    /// The file or the origin that its description was read from, if it is an import.
    pub imported_from: Option<String>,
    /// `None` too for an import that an earlier version stored.
    #[serde(default)]
    pub import_options: Option<ImportOptions>,
    pub definitions: Vec<Definition>,
}

/// What it takes to make an import again, beside the headers and the time-out that its tools hold.
#[derive(Clone, Serialize, Deserialize)]
pub struct ImportOptions {
    /// An absolute path, or an address. That may hold a secret.
    pub source: String,
    pub base_url: Option<Url>,
    pub only: Vec<String>,
    pub except: Vec<String>,
}

record! {
    /// A stored [`ToolSet`], which is not opened yet.
    pub struct StoredSet {
        pub id: ToolSetId,
        /// Its name, in lower case.
        pub name_key: String,
        pub is_import: bool,
    }
}

/// The gateway finds a stored credential by the name of its field.
#[derive(Serialize)]
struct StoredSecret<'a> {
    secret: &'a str,
}

impl ToolSet {
    pub fn of_one(definition: Definition) -> Self {
        Self {
            name: definition.name.clone(),
            imported_from: None,
            import_options: None,
            definitions: vec![definition],
        }
    }

    /// If so, only the operator may add, replace or remove it.
    pub fn runs_a_program(&self) -> bool {
        let mut definitions = self.definitions.iter();
        definitions.any(|definition| definition.programs().next().is_some())
    }

    pub fn tool_names(&self) -> Vec<String> {
        self.definitions.iter().map(|it| it.name.clone()).collect()
    }

    /// How many of its tools run with no YES.
    pub fn reads(&self) -> usize {
        self.definitions.iter().filter(|it| it.is_read_only).count()
    }

    pub fn writes(&self) -> usize {
        self.definitions.len() - self.reads()
    }

    /// The program or the origin that its tools call.
    pub fn target(&self) -> String {
        let summary = self.definitions.first().map(|it| it.target.summary());
        let summary = summary.unwrap_or_default();
        match summary.split_once(' ') {
            Some((_method, origin)) if self.imported_from.is_some() => origin.to_owned(),
            _ => summary,
        }
    }
}

impl StoredSet {
    pub async fn open(&self, db: &mut impl Reader, org: OrgId) -> Result<ToolSet> {
        let select = db.sql("SELECT definitions FROM tool_sets WHERE org_id = $1 AND id = $2");
        let sealed: Option<Sealed> = select.bind(org).bind(self.id).optional().await?;
        let sealed = sealed.ok_or_else(|| no_such_tool(&self.name_key))?;
        db.store().vault().open(&binding(self.id), &sealed)
    }

    /// `None` if it is damaged or has just been removed, which must cost the org no other set.
    pub async fn open_if_readable(
        &self,
        db: &mut impl Reader,
        org: OrgId,
    ) -> Result<Option<ToolSet>> {
        match self.open(db, org).await {
            Ok(set) => Ok(Some(set)),
            Err(error @ (Error::Unreadable(_) | Error::NotFound(_))) => {
                tracing::warn!(%org, name = self.name_key, %error, "a tool cannot be read");
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// Adds a set, in place of any of the same name. Returns whether it replaced one.
pub async fn add(tx: &mut Tx, org: OrgId, actor: Actor<'_>, set: &ToolSet) -> Result<bool> {
    orgs::lock(tx, org).await?;
    let name_key = set.name.to_lowercase();
    let delete = tx.sql("DELETE FROM tool_sets WHERE org_id = $1 AND name_key = $2");
    let has_replaced = delete.bind(org).bind(&name_key).run().await? > 0;
    let count = tx.sql("SELECT COUNT(*) FROM tool_sets WHERE org_id = $1");
    if count.bind(org).one::<i64>().await? >= MAX_SETS {
        return Err(Error::invalid(format!(
            "an org has at most {MAX_SETS} tools and imports of its own"
        )));
    }

    let id = ToolSetId::generate();
    let definitions = tx.store().vault().seal(&binding(id), set)?;
    let secrets = seal_secrets(tx, id, set)?;
    let insert = tx.sql(
        "INSERT INTO tool_sets (id, org_id, name_key, is_import, definitions, secrets)
         VALUES ($1, $2, $3, $4, $5, $6)",
    );
    insert
        .bind(id)
        .bind(org)
        .bind(&name_key)
        .bind(set.imported_from.is_some())
        .bind(definitions)
        .bind(secrets)
        .run()
        .await?;
    let detail = json!({
        "tool": set.name,
        "target": set.target(),
        "imported_from": set.imported_from,
        "reads": set.reads(),
        "writes": set.writes(),
        "replaced": has_replaced,
    });
    audit::record(tx, org, actor, "tool.added", detail).await?;
    tx.signal_credentials_of(org).await?;
    Ok(has_replaced)
}

pub async fn remove(tx: &mut Tx, org: OrgId, actor: Actor<'_>, set: &StoredSet) -> Result<()> {
    let delete = tx.sql("DELETE FROM tool_sets WHERE org_id = $1 AND id = $2");
    if delete.bind(org).bind(set.id).run().await? == 0 {
        return Err(Error::invalid(format!(
            "{} has just been replaced or removed",
            set.name_key
        )));
    }
    let detail = json!({ "tool": set.name_key });
    audit::record(tx, org, actor, "tool.removed", detail).await?;
    tx.signal_credentials_of(org).await
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<StoredSet>> {
    db.sql("SELECT id, name_key, is_import FROM tool_sets WHERE org_id = $1 ORDER BY name_key")
        .bind(org)
        .all()
        .await
}

/// All the org's sets but those that are damaged.
pub async fn open_all(db: &mut impl Reader, org: OrgId) -> Result<Vec<ToolSet>> {
    let mut sets = Vec::new();
    for stored in all(db, org).await? {
        sets.extend(stored.open_if_readable(db, org).await?);
    }
    Ok(sets)
}

/// The set of this name, in any letter case.
pub async fn find(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Option<StoredSet>> {
    let name_key = name.trim().trim_start_matches(['!', '/']).to_lowercase();
    let all = all(db, org).await?;
    Ok(all.into_iter().find(|set| set.name_key == name_key))
}

pub async fn named(db: &mut impl Reader, org: OrgId, name: &str) -> Result<StoredSet> {
    let found = find(db, org, name).await?;
    found.ok_or_else(|| no_such_tool(name))
}

/// One tool by its own name, be it added or imported.
pub async fn definition(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Definition> {
    let name = name.trim().trim_start_matches(['!', '/']);
    let set_name = name.split_once("__").map_or(name, |(import, _)| import);
    let stored = find(db, org, set_name).await?;
    let stored = stored.ok_or_else(|| no_such_tool(name))?;
    let mut definitions = stored.open(db, org).await?.definitions.into_iter();
    let found = definitions.find(|it| it.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        Error::not_found(format!(
            "there is no tool named {name}; `assent tool show {set_name}` lists those that were \
             imported"
        ))
    })
}

fn seal_secrets(tx: &Tx, id: ToolSetId, set: &ToolSet) -> Result<Sealed> {
    let found: Vec<_> = set
        .definitions
        .iter()
        .flat_map(Definition::secrets)
        .collect();
    let distinct: BTreeSet<&str> = found.iter().map(ExposeSecret::expose_secret).collect();
    let secrets: Vec<_> = distinct
        .into_iter()
        .map(|secret| StoredSecret { secret })
        .collect();
    tx.store()
        .vault()
        .seal(&format!("tool secrets:{id}"), &secrets)
}

fn binding(id: ToolSetId) -> String {
    format!("tool set:{id}")
}

fn no_such_tool(name: &str) -> Error {
    Error::not_found(format!(
        "there is no tool named {name} among the org's own; `assent tool list` shows them"
    ))
}
