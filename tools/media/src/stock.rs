//! Stock photos and videos. What a search shows is kept for a week, so that an import can keep its
//! credit.

use std::{num::NonZeroU16, time::Duration};

use assent_ai::ProviderError;
use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{Caller, ToolError, ToolResult};
use assent_store::{Json, Reader};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    Media, MediaVendor,
    connection::Connection,
    template::{pick, pick_text},
    vendors::StockKind,
};

const PAGE_SIZE: usize = 12;
const ANSWER_LIFETIME: Duration = Duration::from_mins(1);
const PIXABAYS_TERMS: Duration = Duration::from_hours(24);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    #[schemars(length(min = 1, max = 100))]
    query: String,
    kind: StockKind,
    page: Option<NonZeroU16>,
}

#[derive(Serialize, Deserialize)]
pub struct Find {
    pub url: Url,
    pub thumb: Option<String>,
    pub source: String,
    pub attribution: Attribution,
    /// Unsplash asks to be told of each use, at this address.
    pub report_to: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attribution {
    pub author: String,
    pub author_url: Option<String>,
    pub page: String,
}

pub async fn search(
    media: Media,
    caller: Caller,
    Args { query, kind, page }: Args,
) -> ToolResult<Value> {
    let setup = media.settings(caller.org()).await?;
    let page = page.map_or(1, NonZeroU16::get);
    let libraries = || {
        MediaVendor::all()
            .iter()
            .filter(|vendor| vendor.stock.contains(&kind))
            .map(|vendor| &*vendor.id)
    };
    let provider = libraries()
        .find_map(|id| setup.usable(id).ok())
        .ok_or_else(|| {
            let ids = libraries().collect::<Vec<_>>().join(", ");
            ToolError::not_configured(format!(
                "there is no library of stock {kind}; `assent media add` takes one of: {ids}"
            ))
        })?;
    let to = &provider.connection;
    let question = format!("{kind} {page} {}", query.trim());
    let lifetime = if to.vendor.id == "pixabay" {
        PIXABAYS_TERMS
    } else {
        ANSWER_LIFETIME
    };
    let finds = media
        .remembered((to, &question), lifetime, ask(to, kind, query.trim(), page))
        .await;
    let failed = |fault| {
        ToolError::failed(format!(
            "{} was not searched: {}",
            to.vendor.name,
            to.explain(&fault)
        ))
    };
    let mut finds = finds.map_err(failed)?;

    let mut tx = media.store.begin().await?;
    // So that two searches which share results do not each wait for the other's rows.
    tx.lock(&format!("stock:{}", caller.org())).await?;
    for find in &mut finds {
        let hash = hash(find["url"].as_str().unwrap_or_default());
        let now = tx.now();
        let upsert = tx.sql(
            "INSERT INTO stock_finds (org_id, url_hash, find, found_at) VALUES ($1, $2, $3, $4) \
             ON CONFLICT (org_id, url_hash) DO UPDATE SET find = $3, found_at = $4",
        );
        upsert
            .bind(caller.org())
            .bind(hash)
            .bind(Json(&*find))
            .bind(now)
            .run()
            .await?;
        find.as_object_mut()
            .map(|fields| fields.remove("report_to"));
    }
    tx.commit().await?;
    Ok(Value::Array(finds))
}

/// What a search showed this org at `url`.
pub async fn found(db: &mut impl Reader, org: OrgId, url: &Url) -> Result<Option<Find>> {
    let select = db.sql("SELECT find FROM stock_finds WHERE org_id = $1 AND url_hash = $2");
    Ok(select
        .bind(org)
        .bind(hash(url.as_str()))
        .optional::<Json<Find>>()
        .await?
        .map(|find| find.0))
}

fn hash(url: &str) -> String {
    hex::encode(Sha256::digest(url))
}

async fn ask(
    to: &Connection,
    kind: StockKind,
    query: &str,
    page: u16,
) -> Result<Vec<Value>, ProviderError> {
    let key = to.credentials.get("api_key").unwrap_or_default();
    // After the list come the places of the file, its thumbnail, its author, their page and its own
    // page.
    let (path, parameters, list, places) = match (to.vendor.id.as_str(), kind) {
        ("unsplash", _) => (
            "/search/photos",
            vec![("query", query), ("content_filter", "high")],
            "results.*",
            [
                "urls.full",
                "urls.thumb",
                "user.name",
                "user.links.html",
                "links.html",
            ],
        ),
        ("pexels", StockKind::Photos) => (
            "/v1/search",
            vec![("query", query)],
            "photos.*",
            [
                "src.original",
                "src.tiny",
                "photographer",
                "photographer_url",
                "url",
            ],
        ),
        ("pexels", StockKind::Videos) => (
            "/videos/search",
            vec![("query", query)],
            "videos.*",
            [
                "video_files.*.link",
                "image",
                "user.name",
                "user.url",
                "url",
            ],
        ),
        _ => (
            "/",
            vec![
                ("key", key),
                ("q", query),
                ("safesearch", "true"),
                ("image_type", "photo"),
            ],
            "hits.*",
            ["largeImageURL", "previewURL", "user", "userURL", "pageURL"],
        ),
    };
    let paging = [("page", page.into()), ("per_page", PAGE_SIZE)];
    let answer = to
        .json(
            to.request(Method::GET, path)?
                .query(&parameters)
                .query(&paging),
        )
        .await?;
    let finds = pick(&answer, list).into_iter().filter_map(|item| {
        let [url, thumb, author, author_url, page] = places.map(|place| pick_text(item, place));
        let sharp = pick(item, "video_files.*")
            .into_iter()
            .find(|file| file["quality"] == "hd");
        Some(json!(Find {
            url: sharp
                .and_then(|file| pick_text(file, "link"))
                .or(url)?
                .parse()
                .ok()?,
            thumb,
            source: to.vendor.id.clone(),
            attribution: Attribution {
                author: author?,
                author_url,
                page: page?
            },
            report_to: pick_text(item, "links.download_location"),
        }))
    });
    Ok(finds.take(PAGE_SIZE).collect())
}
