//! The documents that the agent looks things up in.

use assent_core::{files::spell_size, tenancy::Org};
use assent_gate::{ToolError, ToolResult};
use assent_knowledge::{
    documents,
    documents::Document,
    sources,
    sources::{Kind, Source},
};
use assent_social::text::count;
use axum::body::{Body, to_bytes};
use serde_json::{Value, json};

use crate::http::console::{
    form::{Field, Form, capital},
    parts::*,
    visit::{Page, Shown, Visit, given},
};

const HERE: &str = "/knowledge";

pub fn page(tab: &str) -> Page {
    let links = [("Documents", HERE), ("Brands", "/knowledge/brands")];
    let links = links.map(|(label, path)| (label.to_owned(), path.to_owned(), label == tab));
    Page::new(
        "Knowledge",
        "What the agent answers from, and the voices that it writes in.",
    )
    .tabs(tabs("Knowledge", links))
}

pub async fn list(visit: &Visit) -> Shown {
    let documents = sources::list(&mut visit.store(), visit.org().id, Kind::Document).await?;
    let nothing = empty(
        "No documents yet",
        "Add a handbook or a page of questions, and the agent answers from it.",
    );
    let rows = documents.iter().map(|document| row(visit, document));
    let words = Field::typed("search", "words", "Search as the agent does")
        .value(visit.input.text("words"));
    let body = html![
        Form::new(HERE, None).fields([words]).button("Search"),
        found(visit).await?,
        card(table(&["Document", "Chunks", "Added", ""], rows, nothing)),
        block("row", index_state(visit, visit.org()).await),
    ];
    let title = || Field::text("title", "Title").hint("By default its first heading, or its name.");
    let add = visit
        .form(HERE)
        .about(note("Give an address or a text."))
        .fields([
            Field::typed("url", "url", "Address").hint("Of a public page or PDF."),
            Field::area("text", "Text"),
            title(),
        ]);
    let kinds = format!(
        "Markdown, text, HTML or PDF, up to {}.",
        spell_size(documents::MAX_BYTES as u64)
    );
    let file = Field::typed("file", "file", "File").required().hint(kinds);
    let upload = visit
        .form("/knowledge/upload")
        .primary()
        .fields([file, title()]);
    let buttons = html![
        visit.for_writers(add.dialog("Add a page or a text", "Add")),
        visit.is_admin().then(|| upload.dialog("Upload", "Upload"))
    ];
    visit.show(page("Documents").buttons(buttons), body)
}

fn row(visit: &Visit, document: &Source) -> Vec<Html> {
    let consequence = format!("The agent no longer finds {}.", document.title);
    let remove = visit
        .form(format!("{HERE}/{}/remove", document.id))
        .confirm("Remove", consequence);
    cells![
        titled(
            &document.title,
            visit.is_admin().then_some(&document.origin)
        ),
        number(document.chunks.into()),
        short(visit.time(document.added_at)),
        visit.is_admin().then_some(remove),
    ]
}

async fn found(visit: &Visit) -> ToolResult<Option<Html>> {
    let Some(words) = visit.input.get("words") else {
        return Ok(None);
    };
    let found = visit.read("ragSearch", json!({ "query": words })).await?;
    let hit = |hit: &Value| {
        let kind = capital(&plain(&hit["sourceType"]).replace('_', " "));
        cells![
            titled(link(&plain(&hit["url"]), &hit["title"]), kind),
            prose(&hit["text"])
        ]
    };
    let hits = table(
        &["Source", "Passage"],
        items(&found["results"]).iter().map(hit),
        empty("Nothing found", ""),
    );
    Ok(Some(section(
        "Found",
        &plain(&found["notice"]),
        NOTHING,
        hits,
    )))
}

/// Whether an org's index can be searched by meaning.
pub async fn index_state<M>(visit: &Visit<M>, org: &Org) -> Html {
    match visit.console.knowledge.backlog(org).await {
        Ok(0) => badge(Tone::Good, "Searched by keyword and meaning"),
        Ok(waiting) => badge(
            Tone::Info,
            format!("{} still to embed", count(waiting, "chunk")),
        ),
        Err(lack) => html![
            badge(Tone::Plain, "Searched by keyword"),
            note(&capital(&lack.message))
        ],
    }
}

pub async fn add(visit: &Visit) -> Shown {
    let input = &visit.input;
    let text = visit.input.has("text").then(|| visit.input.prose("text"));
    if input.has("url") == text.is_some() {
        return Err(ToolError::invalid("fill in either the address or the text"));
    }
    let args = json!({ "url": input.get("url"), "text": text, "title": input.get("title") });
    visit.write("knowledgeAdd", given(args), HERE).await
}

pub async fn upload(visit: &Visit, body: Body) -> Shown {
    let knowledge = &visit.console.knowledge;
    let name = visit.input.need("name")?;
    let bytes = to_bytes(body, documents::MAX_BYTES)
        .await
        .map_err(|_| documents::too_large())?;
    let text = knowledge
        .read(Document::new(name, bytes), visit.input.get("title"))
        .await?;
    visit.check_unfrozen_admin().await?;
    visit
        .console
        .gate
        .require_own_yes_is_enough(&visit.member, "knowledgeAdd")
        .await?;
    let (source, saved) = knowledge
        .add(
            visit.org().id,
            visit.actor(),
            &sources::file_origin(name),
            &text,
        )
        .await?;
    visit.done(HERE, format!("{saved}: {}.", source.title))
}

pub async fn remove(visit: &Visit) -> Shown {
    visit.check_unfrozen_admin().await?;
    let source = visit
        .console
        .knowledge
        .remove(visit.org().id, visit.actor(), &visit.id)
        .await?;
    visit.done(HERE, format!("Removed {}.", source.title))
}
