//! One provider's models, chosen from its own list.

use assent_ai::{ModelCategory, ModelFacts, ModelKind, Price, ProviderChange, ProviderUse, Vendor};
use assent_gate::ToolError;
use clap::ValueEnum;

use super::{
    page,
    providers::{self, path},
};
use crate::http::console::{
    form::Field,
    parts::*,
    request::{PageRequest, PageResult},
};

pub async fn show(request: &PageRequest) -> PageResult {
    let ai = &request.console.ai;
    let org = request.org().id;
    let settings = ai.settings(org).await?;
    let provider = settings.provider(&request.id)?;
    let vendor = Vendor::named(&provider.vendor)?;
    let list = ai.models(org, &provider.name).await?;
    let here = path(&provider.name);
    // The one in use stays a choice, whatever the list says today.
    let choice = |name: &str, label: &str, kind: ModelKind, current: Option<&String>| {
        let listed = list
            .models
            .iter()
            .filter(|model| model.kind == kind)
            .map(|model| &model.id);
        Field::one_of(
            name,
            label,
            current
                .into_iter()
                .chain(listed.filter(|id| Some(*id) != current)),
        )
        .maybe(current)
    };
    let embedder = choice(
        "embedding_model",
        "For embeddings",
        ModelKind::Embedding,
        provider.embedding_model.as_ref(),
    );
    let embedder = if provider.embedding_model.is_none() {
        embedder.or_none("None")
    } else {
        embedder
    };
    let categories = ModelCategory::value_variants().iter().map(|category| {
        let kind = if *category == ModelCategory::Embedding {
            ModelKind::Embedding
        } else {
            ModelKind::Text
        };
        let own = settings
            .defaults
            .get(category)
            .filter(|it| it.provider == provider.name)
            .map(|it| &it.model);
        let label = format!("The org's {} work", category.to_string().replace('-', " "));
        choice(&category.to_string(), &label, kind, own).or_none("Not chosen here")
    });
    let defaults = request.form(&here).fields([
        choice(
            "model",
            "For everyday work",
            ModelKind::Text,
            Some(&provider.model),
        ),
        choice(
            "reasoning_model",
            "For harder work",
            ModelKind::Text,
            Some(&provider.reasoning_model),
        ),
    ]);
    let defaults = defaults
        .fields(vendor.embeddings.then_some(embedder))
        .fields([Field::checkbox(
            "enabled",
            "Use this provider",
            provider.enabled,
        )]);
    let source = match &list.not_live {
        None => note("These come from the provider's own list."),
        Some(cause) => notice(
            Tone::Warn,
            format!("The provider gave no list ({cause}), so these are the built-in ones."),
        ),
    };

    let chosen = settings
        .defaults
        .values()
        .filter(|it| it.provider == provider.name)
        .map(|it| &it.model);
    let prices = std::collections::BTreeSet::from_iter(provider.models().chain(chosen))
        .into_iter()
        .map(|model| {
            let ModelFacts { price, context, .. } = provider.facts(vendor, model);
            let set = request
                .form(format!("{here}/price"))
                .hidden("model", model)
                .about(note("In US dollars for a million tokens."))
                .fields([
                    Field::text("input_price", "Input")
                        .maybe(price.map(|it| f64::from(it.input)))
                        .required(),
                    Field::text("output_price", "Output")
                        .maybe(price.map(|it| f64::from(it.output)))
                        .required(),
                    Field::typed("number", "context", "Context, in tokens").maybe(context),
                ]);
            let price = price.map_or(badge(Tone::Warn, "Not known"), |it| {
                format!("{} in, {} out", it.input, it.output).into()
            });
            cells![
                model,
                price,
                context.map(|tokens| number(tokens.into())),
                set.dialog("Set the price", "Save")
            ]
        });
    let prices = table(
        &["Model", "A million tokens", "Context", ""],
        prices,
        NOTHING,
    );
    let body = html![
        section(
            "Models",
            "",
            NOTHING,
            defaults.about(source).more(categories).inline("Save")
        ),
        section(
            "Prices",
            "Without a price, a model's cost is shown as unknown, and a budget refuses it.",
            NOTHING,
            prices
        ),
    ];
    let renew = address(
        providers::NEW,
        &[("kind", &vendor.id), ("name", &provider.name)],
    );
    let remove = request
        .form(format!("{here}/remove"))
        .confirm("Remove", format!("{}'s key is deleted.", provider.name));
    let page = page("AI", &provider.name, &vendor.privacy);
    request.show(
        page.buttons(html![button_to(&renew, "Replace credentials"), remove]),
        body,
    )
}

pub async fn choose(request: &PageRequest) -> PageResult {
    let ai = &request.console.ai;
    let org = request.org().id;
    let input = &request.input;
    let edit = ProviderChange {
        model: input.owned("model"),
        reasoning_model: input.owned("reasoning_model"),
        embedding_model: input.owned("embedding_model"),
        enabled: Some(input.has("enabled")),
        ..ProviderChange::default()
    };
    let name = ai
        .edit_provider(org, request.actor(), &request.id, &edit)
        .await?
        .name;
    let defaults = ai.settings(org).await?.defaults;
    for category in ModelCategory::value_variants() {
        let before = defaults
            .get(category)
            .filter(|it| it.provider == name)
            .map(|it| it.model.clone());
        let wanted = input.owned(&category.to_string());
        if wanted != before {
            ai.assign(
                org,
                request.actor(),
                ProviderUse::For(*category, wanted.clone()),
                wanted.map(|_| name.as_str()),
            )
            .await?;
        }
    }
    request.redirect(&path(&name), "Saved.")
}

pub async fn set_price(request: &PageRequest) -> PageResult {
    let input = &request.input;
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
    let provider = request
        .console
        .ai
        .edit_provider(request.org().id, request.actor(), &request.id, &edit)
        .await?;
    request.redirect(&path(&provider.name), "Saved.")
}
