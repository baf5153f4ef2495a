//! `docs/providers.md` is made from the provider table. `UPDATE_DOCS=1 cargo test --workspace --lib
//! tests::table` rewrites it.

use super::*;

fn row(vendor: &Vendor) -> String {
    let code = |words: &[&str]| {
        words
            .iter()
            .map(|word| format!("`{word}`"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let needs = vendor.needs.iter().map(|key| format!("`{key}`"));
    let takes = vendor.takes.iter().map(|key| format!("[`{key}`]"));
    let models: Vec<_> = [&vendor.model, &vendor.reasoning_model]
        .into_iter()
        .flatten()
        .map(String::as_str)
        .collect();
    let can = [
        (vendor.tools, "tools"),
        (vendor.vision, "pictures"),
        (vendor.embeddings, "embeddings"),
    ];
    let cells = [
        format!("`{}`", vendor.id),
        format!("{} ({})", vendor.name, vendor.kind),
        vendor.wire.to_string(),
        needs.chain(takes).collect::<Vec<_>>().join(", "),
        if models.is_empty() {
            "give `--model`".to_owned()
        } else {
            code(&models)
        },
        can.iter()
            .filter(|(can, _)| *can)
            .map(|(_, what)| *what)
            .collect::<Vec<_>>()
            .join(", "),
        vendor
            .tried
            .clone()
            .unwrap_or_else(|| "double only".to_owned()),
        vendor.privacy.clone(),
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_docs_table_is_the_provider_table() {
    let page = format!(
        "# Model providers\n\n<!-- Made from crates/ai/data/providers.toml by `UPDATE_DOCS=1 \
         cargo test --workspace --lib tests::table`. -->\n\n`assent provider add KIND --set \
         KEY=VALUE` adds one; [AI](ai.md) has the rest. Keys in brackets are optional, and\nevery \
         provider also takes `base_url`. Where two models are named, the second is the reasoning \
         model.\n\n**No hosted provider has been tried with a live account.** \"Double only\" \
         means that its address, authentication and\na streamed tool call are tested against a \
         double of its wire protocol's documented shape.\n\n| Kind | Provider | Wire | `--set` \
         keys | Default models | Takes | Tried against | Privacy \
         |\n|---|---|---|---|---|---|---|---|\n{}",
        Vendor::all().iter().map(row).collect::<String>()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/providers.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap().replace('\r', "") == page,
        "docs/providers.md is out of date: set UPDATE_DOCS=1"
    );
}

#[test]
fn the_rows_name_only_what_exists() {
    for vendor in Vendor::all() {
        let known = |key: &String| vendor.fields().any(|field| field.key == key);
        assert!(
            vendor.needs.iter().chain(&vendor.takes).all(known) && !vendor.privacy.is_empty(),
            "{}",
            vendor.id
        );
    }
    for vendor in ["openai", "anthropic", "google"].map(|id| Vendor::named(id).unwrap()) {
        for model in [
            &vendor.model,
            &vendor.reasoning_model,
            &vendor.embedding_model,
        ]
        .into_iter()
        .flatten()
        {
            assert!(vendor.facts(model).price.is_some(), "{model}");
        }
    }
}

#[test]
fn a_reasoning_model_is_known_behind_a_region_or_a_maker() {
    for (vendor, model, reasons) in [
        ("bedrock", "global.anthropic.claude-sonnet-5-5", true),
        ("bedrock", "amazon.nova-lite-v1:0", false),
        ("openrouter", "OpenAI/gpt-6.1-sol", true),
        ("openrouter", "meta-llama/llama-3.3-70b", false),
    ] {
        let vendor = Vendor::named(vendor).unwrap();
        assert_eq!(vendor.is_reasoning_model(model), reasons, "{model}");
    }
}

#[test]
fn current_models_have_prices_and_ended_ones_are_gone() {
    let price = |vendor, model| Vendor::named(vendor).unwrap().facts(model).price;
    assert_eq!(
        price("anthropic", "claude-opus-5-5").unwrap().output,
        usd("20")
    );
    assert_eq!(price("openai", "gpt-6.1-terra").unwrap().input, usd("1"));
    assert_eq!(
        price("google", "gemini-3.8-flash").unwrap().cache_read,
        Some(usd("0.15"))
    );
    assert_eq!(price("openai", "gpt-5-mini"), None);
    let qwen = Vendor::named("qwen").unwrap();
    assert_eq!(qwen.reasoning_model.as_deref(), Some("qwen4-max"));
}
