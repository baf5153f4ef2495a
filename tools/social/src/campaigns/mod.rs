//! Campaigns: a name for a run of posts, with goals, and tags on their links.

mod details;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{OrgId, name_key};
use assent_store::{Json, Reader, id, record};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
pub use details::{CampaignDetails, Goal, GoalMetric};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;

use crate::{say, text::split_links};

id!(CampaignId);

record! {
    /// A named run of posts. An archived one takes no more of them.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Campaign {
        pub id: CampaignId,
        pub name: String,
        pub details: Json<CampaignDetails>,
        pub archived: bool,
    }
}

impl Campaign {
    pub(crate) fn new(name: String, details: CampaignDetails) -> Self {
        Self {
            id: CampaignId::generate(),
            name,
            details: Json(details),
            archived: false,
        }
    }

    /// Changes whenever the campaign does, so that a YES to an older state runs nothing.
    pub fn version(&self) -> String {
        let state = json!([self.name, self.details.0, self.archived]);
        BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(state.to_string())[..12])
    }

    /// Returns the campaign, or fails if it is archived.
    pub fn unarchived(self) -> Result<Self> {
        if self.archived {
            Err(Error::invalid(say::refusals::campaign_archived(&self.name)))
        } else {
            Ok(self)
        }
    }

    /// Adds UTM tags to the links in `text`. Returns `None` if the campaign does not tag links.
    pub fn tag_links(&self, text: &str, platform: &str) -> Option<String> {
        if self.details.0.utm_enabled != Some(true) {
            return None;
        }
        let name = name_key(&self.name);
        let words: Vec<_> = name
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let slug = words.join("-");
        let mut tagged = String::new();
        for (piece, is_link) in split_links(text) {
            if is_link && let Some(url) = with_utm_tags(piece, &slug, platform) {
                tagged.push_str(url.as_str());
            } else {
                tagged.push_str(piece);
            }
        }
        Some(tagged)
    }
}

/// Adds the tags that a link lacks. One that already names a campaign is left alone.
fn with_utm_tags(link: &str, campaign: &str, platform: &str) -> Option<Url> {
    let mut url = Url::parse(link).ok()?;
    let has = |wanted: &str| url.query_pairs().any(|(key, _)| key == wanted);
    if has("utm_campaign") {
        return None;
    }
    let mut tags = vec![
        ("utm_campaign", campaign),
        ("utm_source", platform),
        ("utm_medium", "social"),
    ];
    tags.retain(|(key, _)| !has(key));
    url.query_pairs_mut().extend_pairs(tags);
    Some(url)
}

/// Finds a campaign by id or name. Of several with one name, it prefers the one that is not
/// archived.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Campaign> {
    let select = db.sql(
        "SELECT * FROM campaigns \
         WHERE org_id = $1 AND (id = $2 OR name_key = $2) \
         ORDER BY id <> $2, archived, created_at DESC LIMIT 1",
    );
    let found = select.bind(org).bind(name_key(typed)).optional().await?;
    found.ok_or_else(|| Error::not_found(say::refusals::no_such_campaign(&clip(typed, 64))))
}

/// Reads the campaign that a post is in, if it is in one.
pub async fn get(
    db: &mut impl Reader,
    org: OrgId,
    id: Option<CampaignId>,
) -> Result<Option<Campaign>> {
    let Some(id) = id else {
        return Ok(None);
    };
    find(db, org, &id.to_string()).await.map(Some)
}
