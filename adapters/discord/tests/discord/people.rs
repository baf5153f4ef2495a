//! Mentions of other people, and who is a full member of a server.

use assent_adapter::AccountId;
use assent_contract::{Double, message_of};
use assent_testkit::doubles::discord::api::{GUILD, ME, OWN_ROLE};
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn the_mentions_in_a_text_or_a_command_are_listed_and_a_replys_author_is_not() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let bo = json!({ "id": "55", "username": "bo", "global_name": "Bo Li" });
    let typed = json!({
        "content": format!("<@{ME}> <@&{OWN_ROLE}> /invite <@!55>"),
        "mention_roles": [OWN_ROLE],
        "mentions": [bo, { "id": "66", "username": "replied-to" }],
    });
    let command = json!({
        "type": 2,
        "data": {
            "name": "invite",
            "options": [{ "value": "<@55>" }],
            "resolved": { "users": { "55": bo } },
        },
    });
    for event in [
        rig.double.message(&ana, &group, typed),
        rig.double.interaction(&ana, &group, command),
    ] {
        let heard = rig.outcome(&ana, &group, &event).await;
        let message = message_of(&heard[0]);
        assert_eq!(message.text, "/invite @Bo Li");
        let expected = json!([{ "id": "55", "name": "Bo Li", "text": "@Bo Li" }]);
        assert_eq!(json!(message.mentions), expected);
    }
}

#[tokio::test]
async fn only_a_person_whom_the_named_server_has_admitted_is_a_full_member() {
    let rig = rig().await;
    assert!(rig.platform.workspace(&rig.profile, None).is_err());
    assert!(rig.platform.workspace(&rig.profile, Some("acme")).is_err());
    let server = rig.platform.workspace(&rig.profile, Some(GUILD)).unwrap();
    let account = AccountId::new("55");
    assert!(!rig.bot.is_full_member(&account, &server).await.unwrap());
    for (bot, pending, flags, is_member) in [
        (false, false, 2, true),
        (true, false, 0, false),
        (false, true, 0, false),
        (false, false, 16, false),
    ] {
        let user = json!({ "id": "55", "username": "bo", "bot": bot });
        let member = json!({ "user": user, "pending": pending, "flags": flags });
        rig.double
            .change(|state| state.members.insert("55".to_owned(), member));
        assert_eq!(
            rig.bot.is_full_member(&account, &server).await.unwrap(),
            is_member
        );
        assert_eq!(
            rig.bot.account_info(&account).await.unwrap().is_unreachable,
            bot
        );
    }
}
