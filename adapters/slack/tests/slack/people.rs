//! Mentions of other people, who is a full member, and deactivated accounts.

use assent_adapter::{AccountId, Platform, WorkspaceId};
use assent_contract::{Double, Rig, message_of};
use assent_testkit::doubles::slack::{
    SlackDouble,
    api::{ME, TEAM},
};
use serde_json::{Value, json};

use crate::rig;

#[tokio::test]
async fn each_mention_of_someone_else_is_listed_as_the_text_spells_it() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let text = format!("<@{ME}> <@U1> <@U2|bo> <!here> <#C1|ops> &lt;@U3&gt;");
    let event = rig
        .double
        .message(&ana, &ana.direct, json!({ "text": text }));
    let heard = rig.outcome(&ana, &ana.direct, &event).await;
    let message = message_of(&heard[0]);
    assert_eq!(message.text, "@U1 @bo @here #ops <@U3>");
    let expected = json!([
        { "id": "U1", "name": null, "text": "@U1" },
        { "id": "U2", "name": "bo", "text": "@bo" },
        { "id": null, "name": null, "text": "@here" },
    ]);
    assert_eq!(json!(message.mentions), expected);
}

/// Whether a user who has these fields, and is otherwise a full member, may join.
async fn is_full_member(rig: &Rig<SlackDouble>, workspace: &WorkspaceId, fields: Value) -> bool {
    let mut user = json!({ "id": "U1", "team_id": TEAM, "is_restricted": false });
    user.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    rig.double
        .change(|state| state.users.insert("U1".to_owned(), user));
    rig.bot
        .is_full_member(&AccountId::new("U1"), workspace)
        .await
        .unwrap()
}

#[tokio::test]
async fn no_guest_bot_or_outsider_is_a_full_member() {
    let rig = rig("webhook").await;
    let home = rig.platform.workspace(&rig.profile, None).unwrap();
    assert!(is_full_member(&rig, &home, json!({})).await);
    for fields in [
        json!({ "is_restricted": true }),
        json!({ "is_restricted": null }),
        json!({ "is_ultra_restricted": true }),
        json!({ "is_bot": true }),
        json!({ "is_stranger": true }),
        json!({ "deleted": true }),
        json!({ "team_id": "T0PARTNER" }),
    ] {
        assert!(
            !is_full_member(&rig, &home, fields.clone()).await,
            "{fields}"
        );
    }
    assert!(
        rig.platform
            .workspace(&rig.profile, Some("T0PARTNER"))
            .is_err()
    );
    rig.double
        .change(|state| state.failing.insert("users.info", "missing_scope"));
    assert!(
        rig.bot
            .is_full_member(&AccountId::new("U1"), &home)
            .await
            .is_err()
    );
}

#[tokio::test]
async fn in_a_grid_one_workspace_can_be_named() {
    let double = SlackDouble::start("webhook").await;
    double.change(|state| state.enterprise = Some("E0GRID"));
    let rig = Rig::start(&assent_slack::Slack, double).await;
    let sales = assent_slack::Slack
        .workspace(&rig.profile, Some("t0sales"))
        .unwrap();
    for (grid, team, is_member) in [
        ("E0GRID", "T0SALES", true),
        ("E0GRID", "T0LEGAL", false),
        ("E0OTHER", "T0SALES", false),
    ] {
        let fields = json!({ "enterprise_user": { "enterprise_id": grid, "teams": [team] } });
        assert_eq!(is_full_member(&rig, &sales, fields).await, is_member);
    }
}

#[tokio::test]
async fn only_a_deactivation_in_the_bots_own_installation_is_reported() {
    for transport in ["socket", "webhook"] {
        let rig = rig(transport).await;
        let ana = rig.double.person().await;
        let change = |id, deleted, team| {
            json!({
                "type": "event_callback",
                "event": { "type": "user_change", "user": { "id": id, "deleted": deleted } },
                "authorizations": [{ "team_id": team }],
            })
        };
        let events = vec![
            change("U1", false, TEAM),
            change("U2", true, "T0OTHER"),
            change("U3", true, TEAM),
        ];
        assert_eq!(rig.outcome(&ana, &ana.direct, &events).await, []);
        assert_eq!(rig.host.deactivated(), [AccountId::new("U3")]);
    }
}
