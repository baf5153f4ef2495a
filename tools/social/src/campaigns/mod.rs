//! Campaigns: a name for a run of posts, with goals, and tags on their links.

mod details;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{OrgId, name_key};
use assent_store::{Json, Reader, id, record};
pub use details::{CampaignDetails, Goal, GoalMetric};
use url::Url;

use crate::{posts::Post, text::split_links};

id!(CampaignId);

record! {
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

    pub fn unarchived(self) -> Result<Self> {
        if self.archived {
            Err(Error::invalid(format!(
                "the campaign {} is archived",
                self.name
            )))
        } else {
            Ok(self)
        }
    }

    /// `None`: the campaign does not tag links.
    pub fn tag_links(&self, text: &str, platform: &str) -> Option<String> {
        let words = name_key(&self.name);
        let slug = Vec::from_iter(
            words
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty()),
        )
        .join("-");
        let tag = |link: &str| {
            let mut url = Url::parse(link).ok()?;
            let has = |wanted: &str| url.query_pairs().any(|(key, _)| key == wanted);
            let mut tags = vec![
                ("utm_campaign", slug.as_str()),
                ("utm_source", platform),
                ("utm_medium", "social"),
            ];
            tags.retain(|(key, _)| !has(key));
            (!has("utm_campaign")).then(|| {
                url.query_pairs_mut()
                    .extend_pairs(tags)
                    .finish()
                    .to_string()
            })
        };
        let piece = |(piece, is_link): (&str, bool)| {
            is_link
                .then(|| tag(piece))
                .flatten()
                .unwrap_or_else(|| piece.to_owned())
        };
        (self.details.0.utm_enabled == Some(true))
            .then(|| split_links(text).into_iter().map(piece).collect())
    }
}

/// By id or name. Of several with one name, only one is not archived.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Campaign> {
    let select = db.sql(
        "SELECT * FROM campaigns WHERE org_id = $1 AND (id = $2 OR name_key = $2) ORDER BY id <> \
         $2, archived, created_at DESC LIMIT 1",
    );
    let found = select.bind(org).bind(name_key(typed)).optional().await?;
    found.ok_or_else(|| Error::not_found(format!("campaign {} not found", clip(typed, 64))))
}

pub async fn of(db: &mut impl Reader, post: &Post) -> Result<Option<Campaign>> {
    let Some(id) = post.campaign_id else {
        return Ok(None);
    };
    find(db, post.org_id, &id.to_string()).await.map(Some)
}
