//! Mentions of other people.

use assent_contract::{Double, message_of};
use serde_json::json;

use crate::synapse::{Event, Synapse};

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_pill_or_a_full_id_is_a_mention_and_the_clients_own_list_is_not() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    let bot = rig.double.bot.id.as_str();
    ana.join(&group).await;
    let link = "https://matrix.to/#/@bo:example.org";
    let pill = format!("<a href=\"{link}\">Bo O&#39;Li</a>");
    let markdown = format!("[Bo O'Li]({link})");
    for (written, html, name) in [
        ("Bo O'Li", &*pill, "Bo O'Li"),
        (&markdown, &pill, "Bo O'Li"),
        ("@bo:example.org", "", "bo"),
    ] {
        let content = json!({
            "msgtype": "m.text",
            "body": format!("{bot}: ask {written}, please"),
            "formatted_body": html,
            "m.mentions": { "user_ids": [bot, "@replied-to:example.org"] },
        });
        let heard = rig
            .outcome(&person, &group, &Event::raw(&ana, &group, content))
            .await;
        let expected = json!([{ "id": "@bo:example.org", "name": name, "text": written }]);
        assert_eq!(json!(message_of(&heard[0]).mentions), expected);
    }
}
