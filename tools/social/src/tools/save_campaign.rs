//! `campaignCreate` and `campaignUpdate`

use assent_base::error::{Error, Result};
use assent_core::tenancy::name_key;
use assent_gate::{Call, Caller, Done, Preview, ToolError, ToolResult, parse_args, typed::Change};
use assent_store::{Json, Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Social,
    campaigns::{Campaign, CampaignDetails, CampaignId, find},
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

pub struct CreateCampaign(Campaign);

pub struct UpdateCampaign {
    before: Campaign,
    after: Campaign,
}

async fn check(db: &mut impl Reader, caller: &Caller, campaign: &mut Campaign) -> Result<()> {
    campaign.name = Vec::from_iter(campaign.name.split_whitespace()).join(" ");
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
        "SELECT id FROM campaigns WHERE org_id = $1 AND name_key = $2 AND id <> $3 AND NOT \
         archived",
    );
    match twin
        .bind(caller.org())
        .bind(name_key(&campaign.name))
        .bind(campaign.id)
        .optional::<CampaignId>()
        .await?
    {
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
         created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE SET name \
         = $3, name_key = $4, details = $5, archived = $6",
    );
    let named = upsert
        .bind(id)
        .bind(caller.org())
        .bind(name)
        .bind(name_key(name));
    named
        .bind(details)
        .bind(archived)
        .bind(caller.member.id)
        .bind(now)
        .run()
        .await?;
    let undo = vec![Call {
        tool: "campaignUpdate".into(),
        args: undo,
    }];
    Ok(Done {
        result: json!({ "id": id, "name": name }),
        undo,
        ..Done::default()
    })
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
        let given = self
            .0
            .details
            .0
            .shown()
            .into_iter()
            .filter_map(|(label, value)| Some((label, value?)));
        given.fold(
            Preview::new("Create a campaign").field("Name", &self.0.name),
            |preview, (label, value)| preview.field(label, value),
        )
    }

    fn version(&self) -> Option<String> {
        None
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, _: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        store(
            tx,
            caller,
            &self.0,
            json!({ "id": self.0.id, "archived": true }),
        )
        .await
    }
}

impl UpdateCampaign {
    /// The arguments that make `to` of `from`.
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
        let verb = match (before.archived, after.archived) {
            (false, true) => "Archive",
            (true, false) => "Restore",
            _ => "Change",
        };
        let values = |campaign: &Campaign| {
            [("Name", Some(campaign.name.clone()))]
                .into_iter()
                .chain(campaign.details.0.shown())
        };
        let changed = values(before)
            .zip(values(after))
            .filter(|(was, will_be)| was != will_be);
        changed.fold(
            Preview::new(format!("{verb} the campaign {}", before.name)),
            |preview, ((label, was), (_, will_be))| {
                let [was, will_be] =
                    [was, will_be].map(|value| value.unwrap_or_else(|| "none".to_owned()));
                preview.field(label, format!("{was} → {will_be}"))
            },
        )
    }

    fn version(&self) -> Option<String> {
        Some(json!(Self::args(&self.after, &self.before)).to_string())
    }

    fn undoable(&self) -> bool {
        true
    }

    async fn apply(self, _: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done> {
        store(
            tx,
            caller,
            &self.after,
            json!(Self::args(&self.after, &self.before)),
        )
        .await
    }
}
