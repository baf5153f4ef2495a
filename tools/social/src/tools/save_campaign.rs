//! `campaignCreate` and `campaignUpdate`, which share their checks and their write.

use assent_base::error::{Error, Result};
use assent_core::tenancy::name_key;
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, parse_args, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::names;
use crate::{
    Social,
    campaigns::{Campaign, CampaignDetails, CampaignId, find},
    say,
};

const MAX_NAME_CHARS: usize = 100;

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct CreateArgs {
    name: String,
    #[serde(flatten)]
    details: CampaignDetails,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct UpdateArgs {
    /// Id or name
    id: String,
    name: Option<String>,
    archived: Option<bool>,
    // A map, since a field that is null differs from one that is left out.
    #[serde(flatten)]
    #[schemars(with = "CampaignDetails")]
    changes: Map<String, Value>,
}

/// The result of `campaignCreate` and `campaignUpdate`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignSaved {
    pub id: CampaignId,
    pub name: String,
}

/// A planned `campaignCreate` call.
pub struct CreateCampaign(Campaign);

/// A planned `campaignUpdate` call.
pub struct UpdateCampaign {
    before: Campaign,
    after: Campaign,
}

/// Tidies a campaign's values, and fails if another current campaign has its name.
async fn check(db: &mut impl Reader, caller: &Caller, campaign: &mut Campaign) -> Result<()> {
    let words: Vec<_> = campaign.name.split_whitespace().collect();
    campaign.name = words.join(" ");
    if !(1..=MAX_NAME_CHARS).contains(&campaign.name.chars().count()) {
        return Err(Error::invalid(format!(
            "a campaign's name is 1 to {MAX_NAME_CHARS} characters"
        )));
    }
    campaign
        .details
        .0
        .tidy(db.store().clock().now(), caller.member.zone())?;
    let twin = db.sql(
        "SELECT id FROM campaigns \
         WHERE org_id = $1 AND name_key = $2 AND id <> $3 AND NOT archived",
    );
    let twin: Option<CampaignId> = twin
        .bind(caller.org())
        .bind(name_key(&campaign.name))
        .bind(campaign.id)
        .optional()
        .await?;
    match twin {
        Some(twin) if !campaign.archived => Err(Error::invalid(format!(
            "campaign {twin} is already named {}",
            campaign.name
        ))),
        _ => Ok(()),
    }
}

async fn store(tx: &mut Tx, caller: &Caller, campaign: &Campaign, undo: Value) -> ToolResult<Done> {
    let Campaign {
        id,
        name,
        details,
        archived,
    } = campaign;
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO campaigns (id, org_id, name, name_key, details, archived, created_by, \
           created_at) \
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8) \
         ON CONFLICT (id) DO UPDATE \
         SET name = $3, name_key = $4, details = $5, archived = $6",
    );
    upsert
        .bind(id)
        .bind(caller.org())
        .bind(name)
        .bind(name_key(name))
        .bind(details)
        .bind(archived)
        .bind(caller.member.id)
        .bind(now)
        .run()
        .await?;
    let undo = Call {
        tool: names::CAMPAIGN_UPDATE.into(),
        args: undo,
    };
    let result = CampaignSaved {
        id: *id,
        name: name.clone(),
    };
    Ok(Done::of(&result)?.with_undo([undo]))
}

fn fields(details: &CampaignDetails) -> Map<String, Value> {
    json!(details).as_object().cloned().unwrap_or_default()
}

#[async_trait]
impl Change for CreateCampaign {
    type State = Social;
    type Args = CreateArgs;

    async fn plan(
        db: &mut impl Reader,
        caller: &Caller,
        args: &mut CreateArgs,
    ) -> ToolResult<Self> {
        let mut campaign = Campaign::new(args.name.clone(), args.details.clone());
        check(db, caller, &mut campaign).await?;
        *args = CreateArgs {
            name: campaign.name.clone(),
            details: campaign.details.0.clone(),
        };
        Ok(Self(campaign))
    }

    fn preview(&self, _: &Caller) -> Preview {
        let Self(campaign) = self;
        let mut preview =
            Preview::new(say::create_campaign()).field(say::label_name(), &campaign.name);
        for (label, value) in campaign.details.0.shown() {
            if let Some(value) = value {
                preview = preview.field(label, value);
            }
        }
        preview
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, _: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let undo = json!({ "id": self.0.id, "archived": true });
        store(tx, caller, &self.0, undo).await
    }
}

impl UpdateCampaign {
    /// The arguments that turn `from` into `to`.
    fn args(from: &Campaign, to: &Campaign) -> UpdateArgs {
        let old = fields(&from.details.0);
        let mut changes = fields(&to.details.0);
        changes.retain(|key, value| old.get(key) != Some(value));
        let name = (to.name != from.name).then(|| to.name.clone());
        let archived = (to.archived != from.archived).then_some(to.archived);
        UpdateArgs {
            id: to.id.into(),
            name,
            archived,
            changes,
        }
    }
}

#[async_trait]
impl Change for UpdateCampaign {
    type State = Social;
    type Args = UpdateArgs;

    async fn plan(
        db: &mut impl Reader,
        caller: &Caller,
        args: &mut UpdateArgs,
    ) -> ToolResult<Self> {
        let before = find(db, caller.org(), &args.id).await?;
        let mut details = fields(&before.details.0);
        details.extend(args.changes.clone());
        let mut after = Campaign {
            id: before.id,
            name: args.name.clone().unwrap_or_else(|| before.name.clone()),
            details: Json(parse_args(&details.into())?),
            archived: args.archived.unwrap_or(before.archived),
        };
        check(db, caller, &mut after).await?;
        if after == before {
            return Err(ToolError::invalid("that would change nothing"));
        }
        *args = Self::args(&before, &after);
        Ok(Self { before, after })
    }

    fn preview(&self, _: &Caller) -> Preview {
        let Self { before, after } = self;
        let mut preview = Preview::new(match (before.archived, after.archived) {
            (false, true) => say::archive_campaign(&before.name),
            (true, false) => say::restore_campaign(&before.name),
            _ => say::change_campaign(&before.name),
        });
        if before.name != after.name {
            preview = preview.field(
                say::label_name(),
                format!("{} → {}", before.name, after.name),
            );
        }
        let or_none = |value: Option<String>| value.unwrap_or_else(|| say::no_value().to_string());
        let old_values = before.details.0.shown().into_iter();
        for ((label, was), (_, will_be)) in old_values.zip(after.details.0.shown()) {
            if was != will_be {
                preview = preview.field(label, format!("{} → {}", or_none(was), or_none(will_be)));
            }
        }
        preview
    }

    fn version(&self) -> Option<String> {
        Some(self.before.version())
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, _: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        let undo = json!(Self::args(&self.after, &self.before));
        store(tx, caller, &self.after, undo).await
    }
}
