//! Mentions of other people.

use assent_contract::{Double, message_of};
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn only_a_mention_by_name_has_an_account() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let user = json!({ "id": 55, "is_bot": false, "first_name": "Bo", "last_name": "Li" });
    let plain = json!({
        "text": "🎉 @assent_bot Bo @cy",
        "entities": [
            { "type": "mention", "offset": 3, "length": 11 },
            { "type": "text_mention", "offset": 15, "length": 2, "user": user },
            { "type": "mention", "offset": 18, "length": 3 },
        ],
    });
    let rich = json!({ "rich_message": { "blocks": [{ "type": "paragraph", "text": [
        { "type": "mention", "text": "@assent_bot", "username": "assent_bot" },
        { "type": "text_mention", "text": "Bo", "user": user },
        { "type": "mention", "text": "@cy", "username": "cy" },
    ] }] } });
    for fields in [plain, rich] {
        let heard = rig
            .outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
            .await;
        let expected = json!([
            { "id": "55", "name": "Bo Li", "text": "Bo" },
            { "id": null, "name": null, "text": "@cy" },
        ]);
        assert_eq!(json!(message_of(&heard[0]).mentions), expected);
    }
}
