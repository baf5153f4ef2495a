//! An org's brands, and how each of them writes.

use std::{collections::BTreeMap, sync::Arc};

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, clean_name, name_key, orgs},
};
use assent_store::{Json, Reader, SettingsCache, Store, Tx, id, record};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_BRANDS: usize = 100;
/// The default brand's instructions are in every request that the agent makes.
const MAX_INSTRUCTION_CHARS: usize = 4_000;
const MAX_LANGUAGE_CHARS: usize = 64;

id!(BrandId);

record! {
    /// A name that an org writes under, with its voice.
    #[derive(Clone, Debug)]
    pub struct Brand {
        pub id: BrandId,
        pub org_id: OrgId,
        pub name: String,
        /// The name in lower case with `-` for spaces, which is unique in the org.
        pub slug: String,
        pub is_default: bool,
        pub enabled: bool,
        pub voice: Json<Voice>,
    }
}

/// What a model is told about how a brand writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Voice {
    pub instructions: Option<String>,
    pub language: Option<String>,
    /// Further instructions for single platforms, by the platform's name.
    pub platform_instructions: BTreeMap<String, String>,
}

/// What to change in a brand. A field that is not given stays as it is, and an empty text clears
/// one.
#[derive(Clone, Debug, Default)]
pub struct BrandEdit {
    pub voice: Voice,
    pub enabled: Option<bool>,
    pub make_default: bool,
}

/// A brand's name and voice, as a model is shown them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrandProfile {
    pub name: String,
    #[serde(flatten)]
    pub voice: Voice,
}

impl Brand {
    pub fn profile(&self) -> BrandProfile {
        BrandProfile {
            name: self.name.clone(),
            voice: self.voice.0.clone(),
        }
    }

    /// Describes it in full, for the audit log and the command line.
    pub fn to_json(&self) -> Value {
        let mut all = json!(self.profile());
        all["id"] = json!(self.id);
        all["slug"] = json!(self.slug);
        all["default"] = json!(self.is_default);
        all["enabled"] = json!(self.enabled);
        all
    }

    /// Fails if the brand is disabled.
    pub fn usable(self) -> Result<Self> {
        if self.enabled {
            Ok(self)
        } else {
            Err(Error::invalid(format!(
                "the brand {} is disabled",
                self.name
            )))
        }
    }
}

impl Voice {
    fn apply(&mut self, edit: Self) -> Result<()> {
        if let Some(text) = edit.instructions {
            self.instructions = clean_text("a brand's voice", &text, MAX_INSTRUCTION_CHARS)?;
        }
        if let Some(text) = edit.language {
            self.language = clean_text("a brand's language", &text, MAX_LANGUAGE_CHARS)?;
        }
        for (platform, text) in edit.platform_instructions {
            let text = clean_text(
                "a brand's voice on a platform",
                &text,
                MAX_INSTRUCTION_CHARS,
            )?;
            let platform = name_key(&platform);
            match text {
                Some(text) => self.platform_instructions.insert(platform, text),
                None => self.platform_instructions.remove(&platform),
            };
        }
        Ok(())
    }
}

fn clean_text(what: &str, typed: &str, limit: usize) -> Result<Option<String>> {
    let text = typed
        .trim_start_matches('\u{feff}')
        .trim()
        .replace("\r\n", "\n");
    if text.chars().count() > limit {
        return Err(Error::invalid(format!(
            "{what} has {limit} characters at most"
        )));
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn slug(name: &str) -> String {
    name_key(name).replace(' ', "-")
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Brand>> {
    db.sql("SELECT * FROM brands WHERE org_id = $1 ORDER BY slug")
        .bind(org)
        .all()
        .await
}

/// Finds a brand by its id, name or slug.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Brand> {
    let select = db.sql(
        "SELECT * FROM brands WHERE org_id = $1 AND (id = $2 OR slug = $2)
         ORDER BY id <> $2 LIMIT 1",
    );
    if let Some(brand) = select.bind(org).bind(slug(typed)).optional().await? {
        return Ok(brand);
    }
    let brands = all(db, org).await?;
    let names: Vec<_> = brands.iter().map(|brand| brand.name.as_str()).collect();
    let choices = if names.is_empty() {
        "there is no brand yet: `assent brand add NAME` makes one".to_owned()
    } else {
        format!("the brands are {}", names.join(", "))
    };
    Err(Error::not_found(format!(
        "brand {} not found; {choices}",
        clip(typed, 64)
    )))
}

/// The brand that is named, or else the org's default brand if that is enabled.
pub async fn choose(
    db: &mut impl Reader,
    org: OrgId,
    typed: Option<&str>,
) -> Result<Option<Brand>> {
    match typed.filter(|typed| !typed.trim().is_empty()) {
        Some(typed) => find(db, org, typed).await?.usable().map(Some),
        None => {
            db.sql("SELECT * FROM brands WHERE org_id = $1 AND is_default AND enabled")
                .bind(org)
                .optional()
                .await
        }
    }
}

/// Adds a brand. An org's first brand becomes its default.
pub async fn add(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    name: &str,
    edit: BrandEdit,
) -> Result<Brand> {
    orgs::lock(tx, org).await?;
    let name = clean_name(name)?;
    let others = all(tx, org).await?;
    if others.iter().any(|other| other.slug == slug(&name)) {
        return Err(Error::invalid(format!(
            "there is already a brand named {name}; `assent brand set` changes it"
        )));
    }
    if others.len() >= MAX_BRANDS {
        return Err(Error::invalid(format!(
            "an org has {MAX_BRANDS} brands at most"
        )));
    }
    let id = BrandId::generate();
    let slug = slug(&name);
    let voice = Json(Voice::default());
    let brand = Brand {
        id,
        org_id: org,
        name,
        slug,
        is_default: others.is_empty(),
        enabled: true,
        voice,
    };
    save(tx, actor, "brand.added", brand, edit).await
}

pub async fn change(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    typed: &str,
    edit: BrandEdit,
) -> Result<Brand> {
    orgs::lock(tx, org).await?;
    let brand = find(tx, org, typed).await?;
    save(tx, actor, "brand.changed", brand, edit).await
}

async fn save(
    tx: &mut Tx,
    actor: Actor<'_>,
    event: &str,
    mut brand: Brand,
    edit: BrandEdit,
) -> Result<Brand> {
    brand.voice.0.apply(edit.voice)?;
    brand.enabled = edit.enabled.unwrap_or(brand.enabled);
    if edit.make_default {
        tx.sql("UPDATE brands SET is_default = FALSE WHERE org_id = $1")
            .bind(brand.org_id)
            .run()
            .await?;
        brand.is_default = true;
    }
    let upsert = tx.sql(
        "INSERT INTO brands (id, org_id, name, slug, is_default, enabled, voice)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (id) DO UPDATE SET is_default = $5, enabled = $6, voice = $7",
    );
    upsert
        .bind(brand.id)
        .bind(brand.org_id)
        .bind(&brand.name)
        .bind(&brand.slug)
        .bind(brand.is_default)
        .bind(brand.enabled)
        .bind(&brand.voice)
        .run()
        .await?;
    record_change(tx, actor, event, brand).await
}

/// Removes a brand. Its posts stay, with no brand. If it was the default, the org then has none.
pub async fn remove(tx: &mut Tx, org: OrgId, actor: Actor<'_>, typed: &str) -> Result<Brand> {
    orgs::lock(tx, org).await?;
    let brand = find(tx, org, typed).await?;
    tx.sql("DELETE FROM brands WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(brand.id)
        .run()
        .await?;
    record_change(tx, actor, "brand.removed", brand).await
}

async fn record_change(tx: &mut Tx, actor: Actor<'_>, event: &str, brand: Brand) -> Result<Brand> {
    audit::record(tx, brand.org_id, actor, event, brand.to_json()).await?;
    tx.signal_settings_of(brand.org_id).await?;
    Ok(brand)
}

/// Each org's default brand, kept in memory so that a turn asks the database nothing for it.
pub struct DefaultBrands {
    store: Store,
    cache: SettingsCache<OrgId, Option<Brand>>,
}

impl DefaultBrands {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            cache: SettingsCache::new(store),
        }
    }

    pub async fn of(&self, org: OrgId) -> Result<Arc<Option<Brand>>> {
        let mut store = &self.store;
        self.cache
            .get(org, || async move { choose(&mut store, org, None).await })
            .await
    }
}
