//! Messages in and out, when the platform or the sender misbehaves.

use std::time::Duration;

use assent_adapter::{ErrorKind, Health};
use assent_core::{delivery::bots, tenancy::Role};
use assent_testkit::{
    doubles::{
        chat::{ChatDouble, MESSAGE_CHARS, SendFault},
        model::ModelReply,
    },
    world::{Person, assert_says},
};

use crate::support::TestApp;

const MINUTE: Duration = Duration::from_mins(1);

fn count(world: &TestApp, person: &Person, piece: &str) -> usize {
    world
        .posted(&person.place)
        .iter()
        .filter(|posted| posted.text.contains(piece))
        .count()
}

#[tokio::test]
async fn an_event_delivered_again_is_one_turn_even_after_a_crash() {
    let mut world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let event = world.write(&ana, "hello", |_| {});
    tokio::join!(world.send(event.clone()), world.send(event.clone()));
    world.crash().await;
    world.send(event).await;
    assert_eq!(world.model.requests().len(), 1);
}

#[tokio::test]
async fn when_the_outcome_is_unknown_a_reply_is_repeated_once_and_a_receipt_until_it_is_accepted() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().faults.extend([SendFault::LoseAnswer; 4]);
    world.model.will(ModelReply::saying("An answer."));
    world.say(&ana, "hello").await;
    for _ in 0..4 {
        world.pass(MINUTE).await;
    }
    assert_eq!(count(&world, &ana, "An answer."), 2);

    world.chat.state().faults.clear();
    world.park(&ana, &["api"]).await;
    world.chat.state().faults.extend([SendFault::LoseAnswer; 3]);
    world.say(&ana, "yes").await;
    for _ in 0..5 {
        world.pass(MINUTE).await;
    }
    assert_eq!((count(&world, &ana, "Done:"), world.runs().len()), (4, 1));
}

#[tokio::test]
async fn after_a_long_outage_the_receipt_arrives_and_stale_chat_and_expired_prompts_do_not() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    world
        .chat
        .state()
        .faults
        .push_back(SendFault::Refuse(ErrorKind::TryLater(None)));
    for text in ["yes", "/whoami", r#"/run deploy {"service": "web"}"#] {
        assert_eq!(world.say(&ana, text).await, "");
    }
    world.pass(Duration::from_hours(3)).await;
    assert_eq!(
        ["Done:", "You are ana", "web"].map(|piece| count(&world, &ana, piece)),
        [1, 0, 0]
    );
}

#[tokio::test]
async fn a_long_reply_goes_on_from_the_part_that_was_held_up() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let parts = ["a", "b", "c"].map(|letter| letter.repeat(MESSAGE_CHARS));
    world.model.will(ModelReply::saying(&parts.concat()));
    world.chat.state().faults.extend([
        SendFault::LoseAnswer,
        SendFault::LoseAnswer,
        SendFault::Refuse(ErrorKind::TryLater(None)),
    ]);
    world.say(&ana, "tell me everything").await;
    for _ in 0..3 {
        world.pass(MINUTE).await;
    }
    let letters: String = world.posted(&ana.place)[1..]
        .iter()
        .filter_map(|posted| posted.text.chars().next())
        .collect();
    assert_eq!(letters, "aabc");
}

#[tokio::test]
async fn a_slow_long_answer_is_shown_as_it_comes_and_ends_as_one_message() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let answer = "word ".repeat(200) + "end";
    let (line, release) = ModelReply::saying(&answer).held();
    world.model.will(line);
    world
        .chat
        .deliver(world.write(&ana, "tell me more", |_| {}))
        .await;
    while !world.last(&ana).text.ends_with('…') {
        world.store.clock().advance(Duration::from_millis(10));
        world
            .store
            .read("SELECT COUNT(*) FROM jobs")
            .one::<i64>()
            .await
            .unwrap();
    }
    let draft = world.last(&ana);
    drop(release);
    world.settle().await;
    assert_eq!(
        (world.last(&ana).order, world.last(&ana).text),
        (draft.order, answer)
    );
}

#[tokio::test]
async fn a_flood_is_refused_once_and_can_still_say_no() {
    let world = TestApp::with(|config| config.limits.turns_per_minute = 3).await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Member).await;
    world.park(&ana, &["api"]).await;
    for _ in 0..5 {
        world.say(&ana, "/whoami").await;
    }
    assert_eq!(
        (
            count(&world, &ana, "You are ana"),
            count(&world, &ana, "over 3 messages in a minute")
        ),
        (1, 1)
    );
    assert_says(&world.say(&ana, "no").await, &["Cancelled:"]);
    assert_says(&world.say(&bob, "/whoami").await, &["You are bob"]);
    world.pass(MINUTE).await;
    assert_says(&world.say(&ana, "/whoami").await, &["You are ana"]);
}

#[tokio::test]
async fn an_org_that_fills_its_share_holds_up_no_other() {
    let world =
        TestApp::with(|config| config.limits.turns_at_once_per_org = 1.try_into().unwrap()).await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Member).await;
    let outsider = Person::stranger("outsider");
    world
        .say(
            &outsider,
            &world
                .invite(&world.add_org("globex").await, "outsider", Role::Member)
                .await,
        )
        .await;
    let [(first, release_first), (second, release_second)] =
        ["one", "two"].map(|text| ModelReply::saying(text).held());
    world.model.will(first);
    world.model.will(second);
    world
        .chat
        .deliver(world.write(&ana, "from ana", |_| {}))
        .await;
    world.model.asked.notified().await;
    world
        .chat
        .deliver(world.write(&bob, "from bob", |_| {}))
        .await;
    world
        .chat
        .deliver(world.write(&outsider, "from outside", |_| {}))
        .await;
    world.model.asked.notified().await;
    assert_says(&world.model.last_heard(), &["from outside"]);
    drop((release_first, release_second));
    world.settle().await;
    assert_says(&world.model.last_heard(), &["from bob"]);
}

#[tokio::test]
async fn refused_credentials_stop_the_bot_and_say_why() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world
        .chat
        .state()
        .faults
        .push_back(SendFault::Refuse(ErrorKind::BadSettings));
    world.say(&ana, "/whoami").await;
    while bots::named(&mut &world.store, "bot")
        .await
        .unwrap()
        .health()
        != Health::BadCredentials("refused".into())
    {}
    world.pass(MINUTE).await;
    assert_eq!(
        count(&world, &ana, "You are ana"),
        0,
        "its messages wait for new settings"
    );
}

#[tokio::test]
async fn new_credentials_for_an_orgs_bot_are_in_its_audit_log() {
    let world = TestApp::new().await;
    let profile = &ChatDouble::profile();
    let settings = &Default::default();
    for org in [Some(world.acme.id), None] {
        let new = bots::NewBot {
            name: " Bot",
            platform: "memory",
            org,
            profile,
            settings,
        };
        assent_core::delivery::bot_setup::add(
            &world.store,
            assent_core::audit::Actor::Operator,
            new,
        )
        .await
        .unwrap();
    }
    let entries = assent_core::audit::latest(&world.store, world.acme.id, 2)
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(entries.iter().map(|entry| &entry.event)),
        ["bot.added"; 2]
    );
}

#[tokio::test]
async fn an_event_is_flushed_before_it_is_acknowledged_and_chatter_costs_no_flush() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let before = world.store.flush_count().await;
    world.say(&ana.in_room("team"), "lunch?").await;
    assert_eq!(world.store.flush_count().await, before);
    world
        .chat
        .deliver(world.write(&ana, "/whoami", |_| {}))
        .await;
    assert_eq!(world.store.flush_count().await, before + 1);
}
