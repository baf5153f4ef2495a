//! The org's providers of pictures, video, speech and stock.

use assent_ai::Usd;
use assent_gate::{ToolError, ToolResult};
use assent_media::{
    MediaProvider, MediaSettings, MediaVendor, MonthlyCaps, Operation, Preference, jobs,
};
use futures::future::join_all;
use strum::IntoEnumIterator;

use super::page;
use crate::{
    admin,
    http::{
        advice,
        console::{
            form::{Field, capital},
            parts::*,
            request::{PageRequest, PageResult},
        },
    },
    removal,
};

pub(super) const HERE: &str = "/settings/media";
pub(super) const NEW: &str = "/settings/media/new";

pub(super) fn path(vendor: &MediaVendor) -> String {
    format!("{HERE}/providers/{}", vendor.id)
}

pub async fn list(request: &PageRequest) -> PageResult {
    let settings = request.console.media.settings(request.org().id).await?;
    let rows = settings.providers.iter().map(|provider| {
        let name = titled(
            &provider.vendor.name,
            provider
                .model_provider
                .is_some()
                .then_some("With the AI provider's key"),
        );
        let state = if provider.enabled {
            badge(Tone::Good, "On")
        } else {
            badge(Tone::Plain, "Off")
        };
        cells![
            name,
            provider.vendor.capabilities().join(", "),
            state,
            button_to(&path(provider.vendor), "Models")
        ]
    });
    let nothing = empty(
        "No media providers",
        "Add one, and the agent can make pictures, video and speech.",
    );
    let jobs::MonthlyUsage { pictures, videos } =
        jobs::made_this_month(&mut request.store(), request.org()).await?;
    let caps = request.form("/settings/media/caps");
    let caps = caps.showing(&settings.caps).fields([
        Field::typed("number", "pictures", "Pictures")
            .maybe(settings.caps.pictures)
            .hint(format!("{pictures} so far this month.")),
        Field::typed("number", "videos", "Videos")
            .maybe(settings.caps.videos)
            .hint(format!("{videos} so far this month.")),
    ]);
    let ended = advice::for_page(&settings.ended.join(". "));
    let body = html![
        (!ended.is_empty()).then(|| note(&ended)),
        card(table(&["Provider", "Can", "State", ""], rows, nothing)),
        section(
            "The most in a month",
            "Left empty, only the budget limits them.",
            NOTHING,
            caps.inline("Save")
        ),
    ];
    let page = page(
        "Media",
        "Media providers",
        "Each job is a write: it waits for a YES, and counts against the budget.",
    );
    request.show(
        page.buttons(link_as("button primary", NEW, "Add a provider")),
        body,
    )
}

pub async fn set_caps(request: &PageRequest) -> PageResult {
    let before = request.console.media.settings(request.org().id).await?;
    request.require_unchanged(&before.caps)?;
    let caps = MonthlyCaps {
        pictures: request.input.parsed("pictures")?,
        videos: request.input.parsed("videos")?,
    };
    admin::media::set_caps(&request.admin(), &request.console.media, caps).await?;
    request.redirect(HERE, "Saved.")
}

/// What removing a model provider does to the media provider that uses its key, if one does.
pub(super) async fn loss_of_key(request: &PageRequest, name: &str) -> ToolResult<Option<String>> {
    let settings = request.console.media.settings(request.org().id).await?;
    let mut providers = settings.enabled();
    let borrower = providers.find(|it| it.model_provider.as_deref() == Some(name));
    Ok(borrower.map(|it| format!("The media provider {} uses that key too.", it.vendor.name)))
}

pub async fn show(request: &PageRequest) -> PageResult {
    let media = &request.console.media;
    let org = request.org().id;
    let settings = media.settings(org).await?;
    let provider = settings.find(&request.id)?;
    let vendor = provider.vendor;
    let form = |verb| request.form(format!("{}/{verb}", path(provider.vendor)));
    let operations: Vec<_> = Operation::iter()
        .filter(|operation| vendor.can(*operation))
        .collect();
    let lists = operations
        .iter()
        .map(|operation| media.models(org, &vendor.id, *operation));
    let lists = join_all(lists).await;
    let open_jobs = admin::media::open_jobs(&request.admin(), &vendor.id).await?;
    let rows = operations
        .into_iter()
        .zip(lists)
        .map(|(operation, listed)| {
            let models = listed.unwrap_or_default();
            let models: Vec<_> = models.into_iter().map(|model| model.id).collect();
            operation_row(request, &settings, provider, operation, &models)
        });
    let buttons = html![
        form("switch")
            .hidden("enabled", !provider.enabled)
            .button(if provider.enabled {
                "Switch off"
            } else {
                "Switch on"
            }),
        button_to(
            &address(NEW, &[("kind", &vendor.id), ("name", &vendor.id)]),
            "Replace credentials"
        ),
        provider
            .model_provider
            .is_none()
            .then(|| form("remove").confirm_removal("Its key is deleted.".to_owned(), &open_jobs)),
    ];
    let nothing = empty(
        "Nothing to choose",
        "It offers stock, which needs no model.",
    );
    let page = page(
        "Media",
        &vendor.name,
        vendor.note.as_deref().unwrap_or_default(),
    );
    request.show(
        page.buttons(buttons),
        card(table(&["Operation", "Model", "Price", ""], rows, nothing)),
    )
}

/// What the form of one operation sets: its model, and the org's own price.
fn operation_state(
    provider: &MediaProvider,
    operation: Operation,
) -> (Option<&String>, Option<Usd>) {
    (provider.model(operation), provider.own_price(operation))
}

fn operation_row(
    request: &PageRequest,
    settings: &MediaSettings,
    provider: &MediaProvider,
    operation: Operation,
    models: &[String],
) -> Vec<Html> {
    let current = provider.model(operation);
    let price = provider.price(operation);
    let unit = operation.priced_per();
    let is_usual = settings
        .default_for(operation)
        .is_ok_and(|usual| usual.vendor.id == provider.vendor.id);
    let model = if models.is_empty() {
        Field::text("model", "Model")
    } else {
        let others = models.iter().filter(|id| Some(*id) != current);
        Field::one_of("model", "Model", current.into_iter().chain(others))
    };
    let mut fields = vec![
        model.maybe(current),
        Field::text("price", &format!("US dollars for {unit}"))
            .maybe(provider.own_price(operation).map(f64::from))
            .hint("Left empty, the model's listed price is used."),
    ];
    if !is_usual {
        let label = "Make it the org's usual provider for this";
        fields.push(Field::checkbox("usual", label, false));
    }
    let form = request
        .form(format!("{}/model", path(provider.vendor)))
        .hidden("operation", operation)
        .showing(&operation_state(provider, operation))
        .fields(fields);
    let name = titled(
        capital(&operation.to_string()),
        is_usual.then_some("The org's usual provider"),
    );
    cells![
        name,
        current,
        format!("{price} for {unit}"),
        form.dialog("Change", "Save")
    ]
}

pub async fn choose(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let vendor = MediaVendor::named(&request.id)?;
    let operation = input
        .parsed("operation")?
        .ok_or_else(|| ToolError::invalid("say which operation"))?;
    let media = &request.console.media;
    let settings = media.settings(request.org().id).await?;
    let before = settings.find(&vendor.id)?;
    request.require_unchanged(&operation_state(before, operation))?;
    let price: Option<Usd> = input.parsed("price")?;
    let change = Preference {
        model: input.owned("model"),
        price,
        ..Preference::default()
    };
    admin::media::set_preference(
        &request.admin(),
        media,
        &vendor.id,
        operation,
        change,
        input.has("usual"),
    )
    .await?;
    if price.is_none() && before.own_price(operation).is_some() {
        admin::media::clear_price(&request.admin(), media, &vendor.id, operation).await?;
    }
    request.redirect(&path(vendor), "Saved.")
}

pub async fn switch(request: &PageRequest) -> PageResult {
    let media = &request.console.media;
    let enabled = request.input.text("enabled") == "true";
    admin::media::set_enabled(&request.admin(), media, &request.id, enabled).await?;
    request.redirect(HERE, "Saved.")
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let media = &request.console.media;
    let ended = admin::media::remove_provider(&request.admin(), media, &request.id).await?;
    request.redirect(HERE, removal::report(&request.id, &ended))
}
