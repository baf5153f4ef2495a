//! Campaigns: a name for a run of posts, with goals, and tags on their links.

mod dashboard;
mod details;
mod save;
mod tag;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{OrgId, name_key};
use assent_gate::{Owner, Tool};
use assent_store::{Json, Reader, id, record};
pub use details::Details;
use url::Url;

use super::{Social, posts::Post, text::split_links};

id!(CampaignId);

record! {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Campaign {
        pub id: CampaignId,
        pub name: String,
        pub details: Json<Details>,
        pub archived: bool,
    }
}

impl Campaign {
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

pub(super) fn tools(social: &Social) -> Vec<Result<Tool>> {
    vec![
        social.write_tool::<save::Create>("campaignCreate", "Create a campaign."),
        social.write_tool::<save::Update>(
            "campaignUpdate",
            "Change only the given fields of a campaign; null clears one.",
        ),
        social.read_tool(
            "campaignDashboard",
            Owner::Ops,
            "A campaign's figures and goals; with no id, list campaigns.",
            dashboard::read,
        ),
        social.write_tool::<tag::Tag>("campaignTag", "Add an item to a campaign, or take it out."),
    ]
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
