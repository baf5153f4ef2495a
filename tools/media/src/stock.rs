//! `stockSearch`: finds stock photos and videos. Each result is stored for a week, so that a later
//! import of it can record its credit.

use std::{num::NonZeroU16, time::Duration};

use assent_ai::ProviderError;
use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{Caller, ToolError, ToolResult};
use assent_store::{Json, Reader, Store};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    Media, MediaVendor,
    client::ProviderClient,
    template::{pick, pick_text},
    vendors::StockKind,
};

const PAGE_SIZE: usize = 12;
const CACHE_LIFETIME: Duration = Duration::from_mins(1);
/// Pixabay's terms require its responses to be cached for this long.
const PIXABAY_CACHE_LIFETIME: Duration = Duration::from_hours(24);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    #[schemars(length(min = 1, max = 100))]
    query: String,
    kind: StockKind,
    page: Option<NonZeroU16>,
}

/// One item of the result of `stockSearch`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StockItem {
    /// The full-size file, which `uploadFromUrlTool` takes.
    pub url: Url,
    pub thumb: Option<String>,
    /// The id of the stock library.
    pub source: String,
    pub attribution: Attribution,
}

/// A search result as it is stored, with what only the import needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct StockFind {
    #[serde(flatten)]
    pub item: StockItem,
    /// Unsplash asks to be told of each use, at this address.
    pub report_to: Option<String>,
}

/// Whom a stock file is to be credited to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attribution {
    pub author: String,
    pub author_url: Option<String>,
    /// The file's own page at the stock library.
    pub page: String,
}

pub async fn search(media: Media, caller: Caller, args: Args) -> ToolResult<Vec<StockItem>> {
    let kind = args.kind;
    let query = args.query.trim();
    let page = args.page.map_or(1, NonZeroU16::get);
    let settings = media.settings(caller.org()).await?;
    let libraries: Vec<_> = MediaVendor::all()
        .iter()
        .filter(|vendor| vendor.stock.contains(&kind))
        .map(|vendor| vendor.id.as_str())
        .collect();
    let Some(provider) = libraries.iter().find_map(|id| settings.usable(id).ok()) else {
        let ids = libraries.join(", ");
        return Err(ToolError::not_configured(format!(
            "there is no library of stock {kind}; `assent media add` takes one of: {ids}"
        )));
    };
    let client = &provider.client;
    let lifetime = match client.vendor.id.as_str() {
        "pixabay" => PIXABAY_CACHE_LIFETIME,
        _ => CACHE_LIFETIME,
    };
    let cache_key = format!("{kind} {page} {query}");
    let fetch = fetch_page(client, kind, query, page);
    let finds = media
        .stock_searches
        .get(&media.store, client, &cache_key, lifetime, fetch)
        .await
        .map_err(|failure| {
            let cause = client.explain(&failure);
            ToolError::failed(format!("{} was not searched: {cause}", client.vendor.name))
        })?;
    save(&media.store, caller.org(), &finds).await?;
    Ok(finds.into_iter().map(|find| find.item).collect())
}

async fn save(store: &Store, org: OrgId, finds: &[StockFind]) -> Result<()> {
    let mut tx = store.begin().await?;
    // Without the lock, two searches that share results could deadlock on each other's rows.
    tx.lock(&format!("stock:{org}")).await?;
    for find in finds {
        let now = tx.now();
        let upsert = tx.sql(
            "INSERT INTO stock_finds (org_id, url_hash, find, found_at)
             VALUES ($1, $2, $3, $4)
             ON CONFLICT (org_id, url_hash) DO UPDATE SET find = $3, found_at = $4",
        );
        upsert
            .bind(org)
            .bind(url_hash(find.item.url.as_str()))
            .bind(Json(find))
            .bind(now)
            .run()
            .await?;
    }
    tx.commit().await
}

/// The result with this URL, if one of the org's recent searches showed it.
pub async fn find_by_url(db: &mut impl Reader, org: OrgId, url: &Url) -> Result<Option<StockFind>> {
    let select = db.sql("SELECT find FROM stock_finds WHERE org_id = $1 AND url_hash = $2");
    Ok(select
        .bind(org)
        .bind(url_hash(url.as_str()))
        .optional::<Json<StockFind>>()
        .await?
        .map(|find| find.0))
}

fn url_hash(url: &str) -> String {
    hex::encode(Sha256::digest(url))
}

/// Where a stock library's search is, and the paths at which its response holds each fact.
struct SearchApi {
    path: &'static str,
    items: &'static str,
    url: &'static str,
    thumb: &'static str,
    author: &'static str,
    author_url: &'static str,
    page: &'static str,
}

const UNSPLASH: SearchApi = SearchApi {
    path: "/search/photos",
    items: "results.*",
    url: "urls.full",
    thumb: "urls.thumb",
    author: "user.name",
    author_url: "user.links.html",
    page: "links.html",
};
const PEXELS_PHOTOS: SearchApi = SearchApi {
    path: "/v1/search",
    items: "photos.*",
    url: "src.original",
    thumb: "src.tiny",
    author: "photographer",
    author_url: "photographer_url",
    page: "url",
};
const PEXELS_VIDEOS: SearchApi = SearchApi {
    path: "/videos/search",
    items: "videos.*",
    url: "video_files.*.link",
    thumb: "image",
    author: "user.name",
    author_url: "user.url",
    page: "url",
};
const PIXABAY: SearchApi = SearchApi {
    path: "/",
    items: "hits.*",
    url: "largeImageURL",
    thumb: "previewURL",
    author: "user",
    author_url: "userURL",
    page: "pageURL",
};

impl SearchApi {
    /// Reads one result. It is skipped if it has no file, author or page.
    fn read(&self, source: &str, result: &Value) -> Option<StockFind> {
        let hd_video = pick(result, "video_files.*")
            .into_iter()
            .find(|file| file["quality"] == "hd");
        let url = hd_video
            .and_then(|file| pick_text(file, "link"))
            .or_else(|| pick_text(result, self.url))?;
        let attribution = Attribution {
            author: pick_text(result, self.author)?,
            author_url: pick_text(result, self.author_url),
            page: pick_text(result, self.page)?,
        };
        let item = StockItem {
            url: url.parse().ok()?,
            thumb: pick_text(result, self.thumb),
            source: source.to_owned(),
            attribution,
        };
        let report_to = pick_text(result, "links.download_location");
        Some(StockFind { item, report_to })
    }
}

async fn fetch_page(
    client: &ProviderClient,
    kind: StockKind,
    query: &str,
    page: u16,
) -> Result<Vec<StockFind>, ProviderError> {
    let source = client.vendor.id.as_str();
    let key = client.credentials.get("api_key").unwrap_or_default();
    let (api, parameters) = match (source, kind) {
        ("unsplash", _) => (UNSPLASH, vec![("query", query), ("content_filter", "high")]),
        ("pexels", StockKind::Photos) => (PEXELS_PHOTOS, vec![("query", query)]),
        ("pexels", StockKind::Videos) => (PEXELS_VIDEOS, vec![("query", query)]),
        _ => (
            PIXABAY,
            vec![
                ("key", key),
                ("q", query),
                ("safesearch", "true"),
                ("image_type", "photo"),
            ],
        ),
    };
    let paging = [("page", page.into()), ("per_page", PAGE_SIZE)];
    let request = client.request(Method::GET, api.path)?;
    let response = client
        .json(request.query(&parameters).query(&paging))
        .await?;
    let results = pick(&response, api.items).into_iter();
    let finds = results.filter_map(|result| api.read(source, result));
    Ok(finds.take(PAGE_SIZE).collect())
}
