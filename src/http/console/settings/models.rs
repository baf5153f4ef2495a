//! One provider's models, chosen from its own list.

use std::collections::BTreeSet;

use assent_ai::{
    AiSettings, Model, ModelCategory, ModelFacts, ModelKind, Price, Provider, ProviderChange,
    ProviderUse, Vendor,
};
use assent_gate::ToolError;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::{
    page,
    providers::{self, path},
};
use crate::{
    admin,
    http::console::{
        form::Field,
        parts::*,
        request::{PageRequest, PageResult},
    },
};

pub async fn show(request: &PageRequest) -> PageResult {
    let ai = &request.console.ai;
    let org = request.org().id;
    let settings = ai.settings(org).await?;
    let provider = settings.provider(&request.id)?;
    let vendor = Vendor::named(&provider.vendor)?;
    let list = ai.models(org, &provider.name).await?;
    let here = path(&provider.name);
    let source = match &list.not_live {
        None => note("These come from the provider's own list."),
        Some(cause) => notice(
            Tone::Warn,
            format!("The provider gave no list ({cause}), so these are the built-in ones."),
        ),
    };
    let form = request
        .form(&here)
        .showing(&chosen_state(&settings, provider))
        .about(source)
        .fields(provider_fields(provider, vendor, &list.models))
        .more(category_fields(&settings, provider, &list.models));
    let about_prices =
        "Without a price, a model's cost is shown as unknown, and a budget refuses it.";
    let prices = price_table(request, &settings, provider, vendor);
    let outages = assent_ai::outages(request.store(), org).await?;
    let health = providers::health(request, provider, &outages);
    let body = html![
        card(facts([("Health", health)])),
        section("Models", "", NOTHING, form.inline("Save")),
        section("Prices", about_prices, NOTHING, prices)
    ];
    let renew = address(
        providers::NEW,
        &[("kind", &vendor.id), ("name", &provider.name)],
    );
    let mut effects = vec![format!("{}'s key is deleted.", provider.name)];
    effects.extend(admin::providers::effects_of_removing(&settings, provider));
    #[cfg(feature = "media")]
    effects.extend(super::media::loss_of_key(request, &provider.name).await?);
    let remove = request
        .form(format!("{here}/remove"))
        .confirm("Remove", effects.join(" "));
    let buttons = html![button_to(&renew, "Replace credentials"), remove];
    let page = page("AI", &provider.name, &vendor.privacy);
    request.show(page.buttons(buttons), body)
}

/// All that the form of models sets.
fn chosen_state(settings: &AiSettings, provider: &Provider) -> Value {
    let models: Vec<_> = provider.models().collect();
    json!([models, provider.enabled, settings.defaults])
}

/// A choice among the models of one kind. The one in use stays a choice, even if it is not listed.
fn model_field(
    name: &str,
    label: &str,
    models: &[Model],
    kind: ModelKind,
    current: Option<&String>,
) -> Field {
    let others = models
        .iter()
        .filter(|model| model.kind == kind && Some(&model.id) != current)
        .map(|model| &model.id);
    Field::one_of(name, label, current.into_iter().chain(others)).maybe(current)
}

fn provider_fields(provider: &Provider, vendor: &Vendor, models: &[Model]) -> Vec<Field> {
    let text_model =
        |name, label, current| model_field(name, label, models, ModelKind::Text, Some(current));
    let mut fields = vec![
        text_model("model", "For everyday work", &provider.model),
        text_model(
            "reasoning_model",
            "For harder work",
            &provider.reasoning_model,
        ),
    ];
    if vendor.embeddings {
        let current = provider.embedding_model.as_ref();
        let field = model_field(
            "embedding_model",
            "For embeddings",
            models,
            ModelKind::Embedding,
            current,
        );
        fields.push(if current.is_none() {
            field.or_none("None")
        } else {
            field
        });
    }
    fields.push(Field::checkbox(
        "enabled",
        "Use this provider",
        provider.enabled,
    ));
    fields
}

/// For each category of work, the model of this provider's that the org has chosen for it.
fn category_fields(settings: &AiSettings, provider: &Provider, models: &[Model]) -> Vec<Field> {
    let mut fields = Vec::new();
    for category in ModelCategory::value_variants() {
        let kind = if *category == ModelCategory::Embedding {
            ModelKind::Embedding
        } else {
            ModelKind::Text
        };
        let current = settings
            .defaults
            .get(category)
            .filter(|choice| choice.provider == provider.name)
            .map(|choice| &choice.model);
        let name = category.to_string();
        let label = format!("The org's {} work", name.replace('-', " "));
        fields.push(model_field(&name, &label, models, kind, current).or_none("Not chosen here"));
    }
    fields
}

/// A row for each model of the provider's that is in use.
fn price_table(
    request: &PageRequest,
    settings: &AiSettings,
    provider: &Provider,
    vendor: &'static Vendor,
) -> Html {
    let chosen = settings
        .defaults
        .values()
        .filter(|choice| choice.provider == provider.name)
        .map(|choice| &choice.model);
    let in_use: BTreeSet<_> = provider.models().chain(chosen).collect();
    let rows = in_use.into_iter().map(|model| {
        let ModelFacts { price, context, .. } = provider.facts(vendor, model);
        let fields = [
            Field::text("input_price", "Input")
                .maybe(price.map(|price| f64::from(price.input)))
                .required(),
            Field::text("output_price", "Output")
                .maybe(price.map(|price| f64::from(price.output)))
                .required(),
            Field::typed("number", "context", "Context, in tokens").maybe(context),
        ];
        let form = request
            .form(format!("{}/price", path(&provider.name)))
            .hidden("model", model)
            .showing(&provider.facts(vendor, model))
            .about(note("In US dollars for a million tokens."))
            .fields(fields);
        let price = match price {
            Some(price) => format!("{} in, {} out", price.input, price.output).into(),
            None => badge(Tone::Warn, "Not known"),
        };
        let context = context.map(|tokens| number(tokens.into()));
        cells![model, price, context, form.dialog("Set the price", "Save")]
    });
    table(&["Model", "A million tokens", "Context", ""], rows, NOTHING)
}

pub async fn choose(request: &PageRequest) -> PageResult {
    let ai = &request.console.ai;
    let admin = request.admin();
    let input = &request.input;
    let before = ai.settings(request.org().id).await?;
    request.require_unchanged(&chosen_state(&before, before.provider(&request.id)?))?;
    let edit = ProviderChange {
        model: input.owned("model"),
        reasoning_model: input.owned("reasoning_model"),
        embedding_model: input.owned("embedding_model"),
        enabled: Some(input.has("enabled")),
        ..ProviderChange::default()
    };
    let name = admin::providers::edit(&admin, ai, &request.id, &edit)
        .await?
        .name;
    let defaults = ai.settings(request.org().id).await?.defaults;
    for category in ModelCategory::value_variants() {
        let before = defaults
            .get(category)
            .filter(|choice| choice.provider == name)
            .map(|choice| choice.model.clone());
        let wanted = input.owned(&category.to_string());
        if wanted != before {
            let provider = wanted.is_some().then_some(name.as_str());
            admin::providers::assign(&admin, ai, ProviderUse::For(*category, wanted), provider)
                .await?;
        }
    }
    request.redirect(&path(&name), "Saved.")
}

pub async fn set_price(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let settings = request.console.ai.settings(request.org().id).await?;
    let before = settings.provider(&request.id)?;
    let vendor = Vendor::named(&before.vendor)?;
    request.require_unchanged(&before.facts(vendor, input.text("model")))?;
    let prices = input
        .parsed("input_price")?
        .zip(input.parsed("output_price")?);
    let (input_price, output) = prices.ok_or_else(|| ToolError::invalid("fill in both prices"))?;
    let price = Some(Price {
        input: input_price,
        output,
        ..Price::default()
    });
    let facts = ModelFacts {
        price,
        context: input.parsed("context")?,
        ..ModelFacts::default()
    };
    let edit = ProviderChange {
        facts,
        facts_of: input.owned("model"),
        ..ProviderChange::default()
    };
    let provider =
        admin::providers::edit(&request.admin(), &request.console.ai, &request.id, &edit).await?;
    request.redirect(&path(&provider.name), "Saved.")
}
