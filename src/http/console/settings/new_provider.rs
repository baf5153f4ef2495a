//! Adding a model provider, or giving one new credentials.

use assent_adapter::Setting;
use assent_ai::{Provider, ProviderChange, Vendor};
use assent_core::tenancy::orgs;
use assent_gate::{ToolError, ToolResult};

use super::{
    chosen_kind,
    credentials::Stored,
    kind_choices, name_field, next_page, page,
    providers::{HERE, NEW, path},
};
use crate::{
    admin::{self, Admin, providers::ProviderRequest},
    http::console::{
        form::Field,
        parts::*,
        request::{PageRequest, PageResult},
    },
};

fn provider_in_form(request: &PageRequest) -> ToolResult<ProviderRequest<'_>> {
    let input = &request.input;
    Ok(ProviderRequest {
        vendor: Vendor::named(input.need("kind")?)?,
        name: input.get("name"),
        credentials: input.settings(),
        edit: ProviderChange {
            model: input.owned("model"),
            ..ProviderChange::default()
        },
        check: true,
    })
}

/// The provider that the request names, if the org has it.
async fn existing(request: &PageRequest) -> ToolResult<Option<(Provider, Stored)>> {
    let wanted = provider_in_form(request)?;
    let vendor = wanted.vendor;
    let Some(provider) = wanted.existing(&request.admin()).await? else {
        return Ok(None);
    };
    let mut settings = provider.credentials().0.clone();
    if vendor.is_local() && settings.get("base_url").is_none() {
        settings.set("base_url", &vendor.base_url);
    }
    let stored = Stored::new(&provider.name, &settings, vendor.fields());
    Ok(Some((provider, stored)))
}

pub async fn new(request: &PageRequest) -> PageResult {
    if request.input.has("name")
        && let Some((provider, stored)) = existing(request).await?
    {
        let about = "The new ones are checked first. It keeps its models, prices and cap.";
        return stored.show(request, "AI", (HERE, &provider.vendor), about);
    }
    let page = page(
        "AI",
        "Add a provider",
        "Its key is checked, and stored sealed. You choose its models next.",
    );
    request.show(page, card(add_form(request, NEW, "").await?))
}

/// The vendors to choose from, or the form for the one that the query names.
pub async fn add_form(request: &PageRequest, here: &str, next: &str) -> ToolResult<Html> {
    let Some(kind) = request.input.get("kind") else {
        let open = Vendor::all()
            .iter()
            .filter(|vendor| request.is_operator() || !vendor.is_local());
        let tiles = open.map(|vendor| {
            (
                &*vendor.id,
                vendor.name.clone(),
                if vendor.is_local() {
                    "On your own machine"
                } else {
                    ""
                },
            )
        });
        return Ok(html![
            reuse_form(request, next).await?,
            kind_choices(here, tiles)
        ]);
    };
    let vendor = Vendor::named(kind)?;
    let is_needed = |key: &str| vendor.needs.iter().any(|needed| needed == key);
    let (main, more): (Vec<&Setting>, Vec<&Setting>) = vendor
        .fields()
        .partition(|field| field.secret || field.key == "access_key_id" || is_needed(field.key));
    let main = main.into_iter().map(|it| {
        if is_needed(it.key) {
            Field::setting(it).required()
        } else {
            Field::setting(it)
        }
    });
    let model = Field::text("model", "Model")
        .hint("Left empty, it is the provider's usual one, or the only one that it lists.");
    let form = request
        .form(HERE)
        .hidden("kind", &vendor.id)
        .hidden("next", next)
        .about(chosen_kind(here, &vendor.name, &vendor.privacy));
    let form = form.fields(main).more(more.into_iter().map(Field::setting));
    let form = if vendor.model.is_none() {
        form.fields([model])
    } else {
        form.more([model])
    };
    Ok(form
        .more([name_field(
            "Needed only for a second account with this provider.",
        )])
        .inline("Check and add"))
}

pub async fn add(request: &PageRequest) -> PageResult {
    let mut wanted = provider_in_form(request)?;
    let mut done = "Added";
    if let Some((provider, stored)) = existing(request).await? {
        let question = format!(
            "A provider named {} exists. This would replace its credentials. For a second \
             account, give a name under More options.",
            provider.name
        );
        if let Some(objection) = stored.objection(request, &question) {
            return objection;
        }
        wanted.credentials = stored.changes(request);
        done = "Replaced the credentials of";
    }
    let console = &request.console;
    let (provider, report) =
        admin::providers::add(&request.admin(), &console.ai, &*console.inventory, wanted).await?;
    let mut notice = format!(
        "{done} {}, with the model {}. {}",
        provider.name,
        provider.model,
        report.describe(&provider.name)
    );
    if !provider.enabled {
        notice += " It is still off.";
    }
    request.redirect(next_page(request, &path(&provider.name)), notice)
}

/// For the operator: the providers that other orgs have.
async fn reuse_form(request: &PageRequest, next: &str) -> ToolResult<Option<Html>> {
    let orgs = if request.is_operator() {
        orgs::all(&mut request.store()).await?
    } else {
        Vec::new()
    };
    let mut theirs = Vec::new();
    for org in orgs.iter().filter(|org| org.id != request.org().id) {
        let providers = request
            .console
            .ai
            .settings(org.id)
            .await?
            .providers
            .into_iter();
        theirs.extend(providers.map(|it| {
            (
                format!("{}/{}", org.id, it.name),
                format!("{}'s {} ({})", org.name, it.name, it.model),
            )
        }));
    }
    let form = request.form("/settings/ai/reuse").hidden("next", next);
    Ok((!theirs.is_empty()).then(|| {
        block(
            "well",
            form.fields([Field::select(
                "provider",
                "Reuse another org's provider",
                theirs,
            )])
            .inline("Reuse it"),
        )
    }))
}

pub async fn reuse(request: &PageRequest<()>) -> PageResult {
    let into = request
        .session
        .who
        .member
        .as_ref()
        .ok_or_else(|| ToolError::invalid("set up an org first"))?;
    let source = request
        .input
        .need("provider")?
        .split_once('/')
        .and_then(|(org, name)| Some((org.parse().ok()?, name)));
    let (from, name) = source.ok_or_else(|| ToolError::not_found("there is no such provider"))?;
    let admin = Admin::operator(request.store(), &into.org);
    let provider = admin::providers::copy(&admin, &request.console.ai, from, name).await?;
    request.redirect(
        next_page(request, HERE),
        format!(
            "{} now has its own copy of {}.",
            into.org.name, provider.name
        ),
    )
}
