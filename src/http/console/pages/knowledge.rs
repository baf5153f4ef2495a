//! The page of documents that the agent looks things up in.

use assent_base::text::count;
use assent_core::{files::spell_size, tenancy::Org};
use assent_gate::{ToolError, ToolResult};
use assent_knowledge::{
    ChunkedText, SearchHit, SearchResults, documents,
    documents::Document,
    sources,
    sources::{IndexedSource, SourceKind},
};
use axum::body::{Body, to_bytes};
use serde_json::json;

use crate::http::{
    advice::for_page,
    console::{
        form::{Field, Form, capital},
        parts::*,
        request::{Page, PageRequest, PageResult, given},
    },
};

const HERE: &str = "/knowledge";

/// The frame that the Documents and Brands pages share, with `tab` selected.
pub fn page(tab: &str) -> Page {
    let links = [("Documents", HERE), ("Brands", "/knowledge/brands")];
    let links = links.map(|(label, path)| (label.to_owned(), path.to_owned(), label == tab));
    Page::new(
        "Knowledge",
        "What the agent answers from, and the voices that it writes in.",
    )
    .tabs(tabs("Knowledge", links))
}

pub async fn list(request: &PageRequest) -> PageResult {
    let documents =
        sources::list(&mut request.store(), request.org().id, SourceKind::Document).await?;
    let nothing = empty(
        "No documents yet",
        "Add a handbook or a page of questions, and the agent answers from it.",
    );
    let rows = documents.iter().map(|document| row(request, document));
    let words = Field::typed("search", "words", "Search as the agent does")
        .value(request.input.text("words"));
    let body = html![
        Form::new(HERE, None).fields([words]).button("Search"),
        search_results(request).await?,
        card(table(&["Document", "Chunks", "Added", ""], rows, nothing)),
        block("row", index_state(request, request.org()).await),
    ];
    request.show(page("Documents").buttons(buttons(request)), body)
}

fn buttons(request: &PageRequest) -> Html {
    let title = || Field::text("title", "Title").hint("By default its first heading, or its name.");
    let add = request
        .form(HERE)
        .about(note("Give an address or a text."))
        .fields([
            Field::typed("url", "url", "Address").hint("Of a public page or PDF."),
            Field::area("text", "Text"),
            title(),
        ]);
    let kinds = format!(
        "Markdown, text, HTML, PDF or Word (.docx), up to {}.",
        spell_size(documents::MAX_BYTES as u64)
    );
    let file = Field::typed("file", "file", "File").required().hint(kinds);
    let upload = request
        .form("/knowledge/upload")
        .primary()
        .fields([file, title()]);
    html![
        request.for_writers(add.dialog("Add a page or a text", "Add")),
        request
            .is_admin()
            .then(|| upload.dialog("Upload", "Upload"))
    ]
}

fn row(request: &PageRequest, document: &IndexedSource) -> Vec<Html> {
    let consequence = format!("The agent no longer finds {}.", document.title);
    let remove = request
        .form(format!("{HERE}/{}/remove", document.id))
        .confirm("Remove", consequence);
    cells![
        titled(
            &document.title,
            request.is_admin().then_some(&document.origin)
        ),
        number(document.chunks.into()),
        short(request.time(document.added_at)),
        request.is_admin().then_some(remove),
    ]
}

async fn search_results(request: &PageRequest) -> ToolResult<Option<Html>> {
    let Some(words) = request.input.get("words") else {
        return Ok(None);
    };
    let found: SearchResults = request
        .read_as("ragSearch", json!({ "query": words }))
        .await?;

    let rows = found.results.iter().map(hit_row);
    let hits = table(&["Source", "Passage"], rows, empty("Nothing found", ""));
    let notice = for_page(&found.notice.unwrap_or_default());
    Ok(Some(section("Found", &notice, NOTHING, hits)))
}

fn hit_row(hit: &SearchHit) -> Vec<Html> {
    let kind = capital(&hit.source_type.to_string().replace('_', " "));
    let title = link(hit.url.as_deref().unwrap_or_default(), &hit.title);
    cells![titled(title, kind), prose(&hit.text)]
}

/// A badge that says whether an org's index can be searched by meaning, and if not, why.
pub async fn index_state<M>(request: &PageRequest<M>, org: &Org) -> Html {
    match request.console.knowledge.backlog(org).await {
        Ok(0) => badge(Tone::Good, "Searched by keyword and meaning"),
        Ok(waiting) => badge(
            Tone::Info,
            format!("{} still to embed", count(waiting, "chunk")),
        ),
        Err(cause) => html![
            badge(Tone::Plain, "Searched by keyword"),
            note(&capital(&for_page(&cause.message)))
        ],
    }
}

pub async fn add(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let text = request
        .input
        .has("text")
        .then(|| request.input.prose("text"));
    if input.has("url") == text.is_some() {
        return Err(ToolError::invalid("fill in either the address or the text"));
    }
    let title = input.get("title");
    let question = match &text {
        Some(text) => {
            let knowledge = &request.console.knowledge;
            let text = knowledge.read(Document::typed(text), title).await?;
            let origin = sources::text_origin(&text.title);
            ask_before_replacing(request, &origin, Some(&text), "this title").await?
        }
        None => {
            let address = documents::address(input.text("url"))?;
            ask_before_replacing(request, address.as_str(), None, "this address").await?
        }
    };
    if let Some(question) = question {
        return question;
    }
    let args = json!({ "url": input.get("url"), "text": text, "title": title });
    request.write("knowledgeAdd", given(args), HERE).await
}

/// The question to ask first, if `text` would replace another document. `shared` names what the two
/// have in common.
async fn ask_before_replacing(
    request: &PageRequest,
    origin: &str,
    text: Option<&ChunkedText>,
    shared: &str,
) -> ToolResult<Option<PageResult>> {
    let org = request.org().id;
    let older =
        sources::find_by_origin(&mut request.store(), org, SourceKind::Document, origin).await?;
    let Some(older) = older.filter(|older| !text.is_some_and(|text| older.holds(text))) else {
        return Ok(None);
    };
    let words = format!(
        "“{}” was added under {shared} on {}. Its text would be replaced.",
        older.title,
        request.time(older.added_at)
    );
    Ok(request.ask_first("Replace", &words))
}

pub async fn upload(request: &PageRequest, body: Body) -> PageResult {
    let knowledge = &request.console.knowledge;
    let name = request.input.need("name")?;
    let bytes = to_bytes(body, documents::MAX_BYTES)
        .await
        .map_err(|_| documents::too_large())?;
    let text = knowledge
        .read(Document::new(name, bytes), request.input.get("title"))
        .await?;
    request.check_unfrozen_admin().await?;
    request
        .console
        .gate
        .require_own_yes_is_enough(&request.member, "knowledgeAdd")
        .await?;
    let org = request.org().id;
    let origin = sources::file_origin(name);
    let question = ask_before_replacing(request, &origin, Some(&text), "this file name").await?;
    if let Some(question) = question {
        return question;
    }
    let (source, saved) = knowledge.add(org, request.actor(), &origin, &text).await?;
    request.redirect(HERE, format!("{saved}: {}.", source.title))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    request.check_unfrozen_admin().await?;
    let source = request
        .console
        .knowledge
        .remove(request.org().id, request.actor(), &request.id)
        .await?;
    request.redirect(HERE, format!("Removed {}.", source.title))
}
