//! Brands, on posts and in the agent's instructions.

use assent_core::{audit::Actor::Operator, tenancy::Org};
use assent_knowledge::{
    brands,
    brands::{Brand, BrandEdit, Voice},
};
use assent_testkit::world::assert_says;
use serde_json::json;

use super::Team;

impl Team {
    pub(super) async fn brand(&self, org: &Org, name: &str, voice: &str) -> Brand {
        let platform_instructions = [("x".into(), "No hashtags".into())].into();
        let voice = Voice {
            instructions: Some(voice.into()),
            language: Some("German".into()),
            platform_instructions,
        };
        self.change(async |tx| {
            brands::add(
                tx,
                org.id,
                Operator,
                name,
                BrandEdit {
                    voice,
                    ..BrandEdit::default()
                },
            )
            .await
        })
        .await
    }

    async fn edit_brand(&self, name: &str, edit: BrandEdit) {
        self.change(async |tx| brands::change(tx, self.acme.id, Operator, name, edit).await)
            .await;
    }
}

#[tokio::test]
async fn the_agent_is_told_no_voice_in_a_room_that_is_closed() {
    let team = Team::new().await;
    team.brand(&team.acme, "Acme", "Be dry.").await;
    let ana = team.ana.in_room("partners");
    let sharing = assent_adapter::Sharing {
        is_shared: true,
        at: 0,
    };
    team.chat
        .host()
        .room_sharing(&ana.place.room, sharing)
        .await
        .unwrap();
    team.mention(&ana, "hello").await;
    assert!(!team.model.last().holds("Be dry."));
}

#[tokio::test]
async fn the_agent_is_told_the_default_brands_voice_and_no_other() {
    let team = Team::new().await;
    team.brand(&team.add_org("globex").await, "Globex", "Be loud.")
        .await;
    let heard = async || {
        team.say(&team.ana, "hello").await;
        let heard = team.model.last_heard();
        ["Be loud.", "Be dry.", "Be silly."]
            .into_iter()
            .filter(|voice| heard.contains(voice))
            .collect::<String>()
    };
    assert_eq!(heard().await, "");
    team.brand(&team.acme, "Acme", "Be dry.").await;
    let kids = team.brand(&team.acme, "Acme Kids", "Be silly.").await;
    assert_eq!(heard().await, "Be dry.");
    assert_says(&team.model.last_heard(), &["for Acme.", "in German"]);
    team.edit_brand(
        "acme-kids",
        BrandEdit {
            make_default: true,
            ..BrandEdit::default()
        },
    )
    .await;
    assert_eq!(heard().await, "Be silly.");

    let profile = team.call("brandProfile", json!({})).await.unwrap();
    let voice = json!({
        "name": "Acme Kids",
        "instructions": "Be silly.",
        "language": "German",
        "platformInstructions": { "x": "No hashtags" },
    });
    assert_eq!(
        (&profile["default"], &profile["all"][1]),
        (&voice, &json!({ "id": kids.id, "name": "Acme Kids" }))
    );
    team.edit_brand(
        "ACME KIDS",
        BrandEdit {
            enabled: Some(false),
            ..BrandEdit::default()
        },
    )
    .await;
    assert_eq!(heard().await, "");
    assert_eq!(
        team.call("brandProfile", json!({})).await.unwrap()["all"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test]
async fn a_post_and_a_campaign_name_a_brand_of_their_own_org() {
    let team = Team::new().await;
    team.open_channel("feed", []).await;
    let kids = team.brand(&team.acme, "Acme Kids", "").await;
    let foreign = team
        .brand(&team.add_org("globex").await, "Globex", "")
        .await;
    let draft = |brand: &str| {
        let entry =
            json!({ "type": "draft", "postsAndComments": [{ "content": "Hi" }], "brandId": brand });
        format!("/run schedulePostTool {}", json!({ "socialPost": [entry] }))
    };
    let tag = |brand: &str| {
        let args = json!({
            "campaignId": "Spring",
            "action": "tag",
            "entityType": "brand",
            "entityId": brand,
        });
        format!("/run campaignTag {args}")
    };
    team.agree_to(r#"/run campaignCreate {"name": "Spring"}"#)
        .await;
    for command in [draft(&foreign.id.to_string()), tag(&foreign.id.to_string())] {
        assert_says(
            &team.say(&team.ana, &command).await,
            &["not found; the brands are Acme Kids."],
        );
    }
    assert_says(
        &team.agree_to(&tag("acme kids")).await,
        &["Add a brand to the campaign Spring", "Acme Kids", "Done:"],
    );
    assert_eq!(
        team.call("campaignDashboard", json!({ "id": "Spring" }))
            .await
            .unwrap()["brands"][0]["name"],
        "Acme Kids"
    );

    assert_says(
        &team.agree_to(&draft("acme-kids")).await,
        &["Brand: Acme Kids", "Done:"],
    );
    let post = json!({ "id": team.call("listPosts", json!({})).await.unwrap()["posts"][0]["id"] });
    assert_eq!(
        team.call("getPost", post.clone()).await.unwrap()["brandId"],
        json!(kids.id)
    );
    team.edit_brand(
        "acme-kids",
        BrandEdit {
            enabled: Some(false),
            ..BrandEdit::default()
        },
    )
    .await;
    assert_says(
        &team.say(&team.ana, &draft("acme-kids")).await,
        &["disabled"],
    );
    team.change(async |tx| brands::remove(tx, team.acme.id, Operator, "acme-kids").await)
        .await;
    assert!(team.call("getPost", post).await.unwrap()["brandId"].is_null());
}
