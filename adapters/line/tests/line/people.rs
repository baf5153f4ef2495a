//! Mentions of other people, and who can be reached.

use assent_contract::{Double, message_of};
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn each_mention_of_someone_else_is_listed() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let mentionees = json!([
        { "type": "user", "index": 0, "length": 7, "isSelf": true },
        { "type": "user", "index": 11, "length": 3, "userId": "U55" },
        { "type": "user", "index": 15, "length": 3 },
    ]);
    let fields = json!({
        "type": "text",
        "text": "@Assent 🎉 @太郎 @cy",
        "mention": { "mentionees": mentionees },
    });
    let heard = rig
        .outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
        .await;
    let expected = json!([
        { "id": "U55", "name": "太郎", "text": "@太郎" },
        { "id": null, "name": "cy", "text": "@cy" },
    ]);
    assert_eq!(json!(message_of(&heard[0]).mentions), expected);
}

#[tokio::test]
async fn only_someone_who_has_added_the_bot_can_be_reached() {
    let rig = rig().await;
    let bo = rig.double.person().await.account;
    assert!(rig.bot.account_info(&bo).await.unwrap().is_unreachable);
    rig.double
        .state()
        .friends
        .insert(bo.to_string(), "Bo".to_owned());
    let info = rig.bot.account_info(&bo).await.unwrap();
    assert!(!info.is_unreachable);
    assert_eq!(info.name.as_deref(), Some("Bo"));
}
