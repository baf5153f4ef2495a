//! A reply that takes many messages.

use assent_core::tenancy::Role;
use assent_store::Reader;
use assent_testkit::doubles::{chat::MESSAGE_CHARS, model::ModelReply};

use crate::support::TestApp;

#[tokio::test]
async fn a_long_reply_is_not_stored_again_after_each_of_its_parts() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for statement in [
        "CREATE TABLE rewrites (bytes BIGINT)",
        "CREATE TRIGGER note_rewrite AFTER UPDATE OF body ON jobs BEGIN INSERT INTO rewrites \
         VALUES (length(NEW.body)); END",
    ] {
        world.change(async |tx| tx.sql(statement).run().await).await;
    }
    let reply = "§".repeat(20 * MESSAGE_CHARS);
    world.model.will(ModelReply::saying(&reply));
    assert_eq!(
        world
            .say(&ana, "Tell me everything.")
            .await
            .matches('§')
            .count(),
        20 * MESSAGE_CHARS
    );
    let rewritten: i64 = world
        .store
        .read("SELECT COALESCE(SUM(bytes), 0) FROM rewrites")
        .one()
        .await
        .unwrap();
    assert!(rewritten < reply.len() as i64, "{rewritten} bytes");
}
