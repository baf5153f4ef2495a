//! `/providers`, `/provider-kinds` and `/ai`. Credentials go in, and never come out.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use assent_adapter::Settings;
use assent_ai::{
    AiSettings, Model, ModelCategory, ModelChoice, ModelFacts, Provider, ProviderChange,
    ProviderUse, Vendor,
};
use assent_base::error::Error;
use assent_core::tenancy::{Member, OrgId, Role::Admin};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin::{self, providers::ProviderRequest};

pub fn operations() -> Vec<Operation> {
    const ONE: &str = "/providers/{name}";
    const DUTY: &str = "/ai/{duty}";
    vec![
        Operation::new(
            (Method::GET, "/provider-kinds"),
            Admin,
            "listKinds",
            "The providers that can be added",
            kinds,
        ),
        Operation::new(
            (Method::GET, "/providers"),
            Admin,
            "listProviders",
            "The org's model providers",
            list,
        ),
        Operation::new(
            (Method::POST, "/providers"),
            Admin,
            "addProvider",
            "Add one, or replace its credentials",
            add,
        ),
        Operation::new(
            (Method::PATCH, ONE),
            Admin,
            "editProvider",
            "Change a provider's models, or switch it",
            edit,
        ),
        Operation::new(
            (Method::DELETE, ONE),
            Admin,
            "removeProvider",
            "Remove a provider",
            remove,
        ),
        Operation::new(
            (Method::GET, "/providers/{name}/models"),
            Admin,
            "listModels",
            "A provider's models",
            models,
        ),
        Operation::new(
            (Method::POST, "/providers/{name}/check"),
            Admin,
            "checkProvider",
            "Try a turn with the org's tools",
            check,
        ),
        Operation::new(
            (Method::GET, "/ai"),
            Admin,
            "getDuties",
            "Which provider answers what",
            duties,
        ),
        Operation::new(
            (Method::PUT, DUTY),
            Admin,
            "assignDuty",
            "Give a provider a duty",
            assign,
        ),
        Operation::new(
            (Method::DELETE, DUTY),
            Admin,
            "clearDuty",
            "Leave a duty to the active provider",
            clear,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ProviderKind")]
struct Kind {
    kind: &'static str,
    name: &'static str,
    /// The keys that `credentials` may have.
    takes: Vec<&'static str>,
    /// Those that it must have.
    needs: &'static [String],
    default_model: Option<&'static str>,
    privacy: &'static str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Provider")]
pub struct ProviderView {
    name: String,
    kind: String,
    model: String,
    reasoning_model: String,
    embedding_model: Option<String>,
    /// Of `model`.
    facts: ModelFacts,
    used_as: Vec<String>,
    /// `on`, `off`, or `failing since …` with the cause.
    state: String,
}

#[derive(Serialize, JsonSchema)]
struct AddedProvider {
    #[serde(flatten)]
    provider: ProviderView,
    /// A provider had this name already, and now has these credentials.
    replaced: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewProvider {
    #[schemars(example = &"openai")]
    kind: String,
    /// The kind, if it is left out.
    name: Option<String>,
    /// Such as `api_key` and `base_url`. An address must be a public one.
    credentials: BTreeMap<String, String>,
    #[serde(default)]
    settings: ProviderEdit,
    /// False stores it without asking the provider anything.
    check: Option<bool>,
}

/// What is left out stays as it is.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ProviderEdit {
    model: Option<String>,
    reasoning_model: Option<String>,
    embedding_model: Option<String>,
    /// How long the provider may stay silent.
    timeout_seconds: Option<NonZeroU32>,
    enabled: Option<bool>,
    facts: Option<ModelFacts>,
    /// The model that `facts` are about, if not `model`.
    facts_of: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Duties {
    active: Option<String>,
    fallback: Option<String>,
    /// By category of work. The rest go to the active provider.
    defaults: BTreeMap<String, ModelChoice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Assignment {
    provider: String,
    /// For a category of work: the model, if not the provider's own.
    model: Option<String>,
}

impl From<ProviderEdit> for ProviderChange {
    fn from(edit: ProviderEdit) -> Self {
        let ProviderEdit {
            model,
            reasoning_model,
            embedding_model,
            timeout_seconds,
            enabled,
            facts,
            facts_of,
        } = edit;
        let timeout = timeout_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        Self {
            model,
            reasoning_model,
            embedding_model,
            timeout,
            enabled,
            facts: facts.unwrap_or_default(),
            facts_of,
        }
    }
}

impl From<AiSettings> for Duties {
    fn from(
        AiSettings {
            active,
            fallback,
            defaults,
            ..
        }: AiSettings,
    ) -> Self {
        let defaults = defaults
            .into_iter()
            .map(|(category, choice)| (category.to_string(), choice))
            .collect();
        Self {
            active,
            fallback,
            defaults,
        }
    }
}

async fn all(api: &Api, org: OrgId) -> ApiResult<Vec<ProviderView>> {
    let settings = api.ai.settings(org).await?;
    let outages = assent_ai::outages(&api.store, org).await?;
    let show = |provider: &Provider| {
        let Provider {
            name,
            vendor,
            model,
            reasoning_model,
            embedding_model,
            ..
        } = provider.clone();
        let facts = provider.facts(Vendor::named(&vendor)?, &model);
        let used_as = settings.uses_of(provider);
        let state = provider.state(&outages);
        Ok(ProviderView {
            name,
            kind: vendor,
            model,
            reasoning_model,
            embedding_model,
            facts,
            used_as,
            state,
        })
    };
    settings.providers.iter().map(show).collect()
}

pub async fn page(api: &Api, org: OrgId, paging: &Paging) -> ApiResult<Json<Page<ProviderView>>> {
    paging.of_all(all(api, org).await?, |provider| provider.name.clone())
}

async fn one(api: &Api, org: OrgId, provider: &Provider) -> ApiResult<Json<ProviderView>> {
    let shown = all(api, org)
        .await?
        .into_iter()
        .find(|shown| shown.name == provider.name);
    Ok(Json(shown.ok_or_else(|| {
        Error::not_found(format!("{} was removed meanwhile", provider.name))
    })?))
}

async fn kinds(_: Api, _: Member, paging: Paging) -> ApiResult<Json<Page<Kind>>> {
    let show = |vendor: &'static Vendor| Kind {
        kind: &vendor.id,
        name: &vendor.name,
        takes: vendor.fields().map(|field| field.key).collect(),
        needs: &vendor.needs,
        default_model: vendor.model.as_deref(),
        privacy: &vendor.privacy,
    };
    paging.of_all(Vendor::all().iter().map(show).collect(), |kind| {
        kind.kind.to_owned()
    })
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<ProviderView>>> {
    page(&api, member.org.id, &paging).await
}

async fn add(
    api: Api,
    member: Member,
    Body(new): Body<NewProvider>,
) -> ApiResult<Json<AddedProvider>> {
    let mut credentials = Settings::default();
    for (key, value) in &new.credentials {
        credentials.set(key, value);
    }
    let request = ProviderRequest {
        vendor: Vendor::named(&new.kind).map_err(Error::invalid)?,
        name: new.name.as_deref(),
        credentials,
        edit: new.settings.into(),
        check: new.check.unwrap_or(true),
    };
    let admin = api.admin(&member);
    let replaced = request.existing(&admin).await?.is_some();
    let (provider, _) = admin::providers::add(&admin, &api.ai, &*api.inventory, request).await?;
    let Json(provider) = one(&api, member.org.id, &provider).await?;
    Ok(Json(AddedProvider { provider, replaced }))
}

async fn edit(
    api: Api,
    member: Member,
    (Path(name), Body(to)): (Path, Body<ProviderEdit>),
) -> ApiResult<Json<ProviderView>> {
    let edit = ProviderChange::from(to);
    let provider = admin::providers::edit(&api.admin(&member), &api.ai, &name, &edit).await?;
    one(&api, member.org.id, &provider).await
}

async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<()> {
    admin::providers::remove(&api.admin(&member), &api.ai, &name).await?;
    Ok(())
}

async fn models(
    api: Api,
    member: Member,
    (Path(name), paging): (Path, Paging),
) -> ApiResult<Json<Page<Model>>> {
    paging.of_all(api.ai.models(member.org.id, &name).await?.models, |model| {
        model.id.clone()
    })
}

async fn check(api: Api, member: Member, Path(name): Path) -> ApiResult<()> {
    let report =
        admin::providers::check(&api.store, &api.ai, &*api.inventory, &member.org, &name).await?;
    // A success has no body in which to warn.
    if report.warnings.is_empty() {
        Ok(())
    } else {
        Err(assent_ai::AiError::Unsuitable(report.describe(&name).into()).into())
    }
}

async fn duties(api: Api, member: Member, (): ()) -> ApiResult<Json<Duties>> {
    Ok(Json(api.ai.settings(member.org.id).await?.into()))
}

async fn assign(
    api: Api,
    member: Member,
    (Path(name), Body(to)): (Path, Body<Assignment>),
) -> ApiResult<Json<Duties>> {
    let admin = api.admin(&member);
    let duty = duty(&name, to.model)?;
    let settings = admin::providers::assign(&admin, &api.ai, duty, Some(&to.provider)).await?;
    Ok(Json(settings.into()))
}

async fn clear(api: Api, member: Member, Path(name): Path) -> ApiResult<Json<Duties>> {
    let duty = duty(&name, None)?;
    let settings = admin::providers::assign(&api.admin(&member), &api.ai, duty, None).await?;
    Ok(Json(settings.into()))
}

fn duty(name: &str, model: Option<String>) -> Result<ProviderUse, Error> {
    use clap::ValueEnum;
    match (name.to_lowercase().as_str(), model) {
        ("active", None) => Ok(ProviderUse::Active),
        ("fallback", None) => Ok(ProviderUse::Fallback),
        ("active" | "fallback", Some(_)) => {
            Err(Error::invalid("only a category of work takes a model"))
        }
        (name, model) => ModelCategory::from_str(name, false)
            .map(|category| ProviderUse::For(category, model))
            .map_err(|_| {
                let categories: Vec<_> = ModelCategory::value_variants()
                    .iter()
                    .map(ModelCategory::to_string)
                    .collect();
                Error::not_found(format!(
                    "the duties are active, fallback, {}",
                    categories.join(", ")
                ))
            }),
    }
}
