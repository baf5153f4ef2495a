//! Who is speaking, for which org, and whether it is to the bot at all.

use std::time::Duration;

use assent_adapter::{Place, Quote, RoomId, TopicId};
use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, assert_says},
};

use crate::support::TestApp;

#[tokio::test]
async fn a_stranger_gets_one_hint_and_nothing_else() {
    let world = TestApp::new().await;
    let stranger = Person::stranger("stranger");
    assert_says(&world.say(&stranger, "hello").await, &["/connect"]);
    for text in [
        "hello?",
        "/tools",
        "yes",
        "/start",
        r#"/run status {"service": "api"}"#,
    ] {
        assert_eq!(world.say(&stranger, text).await, "", "{text}");
    }
    assert!(world.model.requests().is_empty());
}

#[tokio::test]
async fn a_code_is_taken_in_every_form_and_each_try_is_answered() {
    let world = TestApp::new().await;
    for (n, form) in ["", "connect ", "/Connect  ", "!connect ", "/start "]
        .into_iter()
        .enumerate()
    {
        let name = format!("member{n}");
        let code = world
            .invite(&world.acme, &name, Role::Member)
            .await
            .to_lowercase();
        assert_says(
            &world
                .say(&Person::stranger(&name), &format!("{form}{code}"))
                .await,
            &["Connected to acme"],
        );
    }
    let guesser = Person::stranger("guesser");
    assert_says(
        &world.say(&guesser, "/connect please").await,
        &["looks like XXXX-XXXX"],
    );
    for _ in 0..5 {
        assert_says(
            &world.say(&guesser, "AAAA-AAA2").await,
            &["wrong, used or expired"],
        );
    }
    assert_says(
        &world
            .say(
                &guesser,
                &world.invite(&world.acme, "late", Role::Member).await,
            )
            .await,
        &["Too many"],
    );
}

#[tokio::test]
async fn a_members_word_that_is_shaped_like_a_code_goes_to_the_model() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for text in [
        "schedule",
        "connect database",
        "next week",
        "June 25th",
        "test-case",
    ] {
        world.model.will(ModelReply::saying("Go on."));
        assert_eq!(world.say(&ana, text).await, "Go on.", "{text}");
    }
}

#[tokio::test]
async fn a_person_in_two_orgs_has_two_histories_and_is_told_which_is_asking() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let globex = world.add_org("globex").await;
    world.say(&ana, "acme's secret").await;
    world
        .say(&ana, &world.invite(&globex, "ana", Role::Member).await)
        .await;
    assert!(
        world
            .park(&ana, &["api"])
            .await
            .text
            .starts_with("[globex] Deploy")
    );
    assert!(!world.model.last_heard().contains("secret"));

    assert_says(
        &world.say(&ana, "/org ACME").await,
        &["Cancelled: [globex]", "now speaking in acme"],
    );
    world.park(&ana, &["web"]).await;
    assert!(world.model.last_heard().contains("secret"));
    assert_says(&world.say(&ana, "yes").await, &["Done: [acme]"]);
    assert_eq!(world.runs(), ["web"]);
}

#[tokio::test]
async fn a_pinned_room_answers_one_org() {
    let world = TestApp::new().await;
    let admin = world.member("admin", Role::Admin).await;
    let ana = world.member("ana", Role::Member).await;
    let globex = world.add_org("globex").await;
    let outsider = Person::stranger("outsider");
    world
        .say(&ana, &world.invite(&globex, "ana", Role::Member).await)
        .await;
    world
        .say(
            &outsider,
            &world.invite(&globex, "outsider", Role::Admin).await,
        )
        .await;
    let [admin, ana, outsider] = [admin, ana, outsider].map(|person| person.in_room("team"));

    assert_says(
        &world.say(&ana, "/org globex").await,
        &["now speaking in globex"],
    );
    assert_says(&world.say(&ana, "/org pin").await, &["only an admin"]);
    assert_says(&world.say(&admin, "/org pin").await, &["pinned to acme"]);
    assert_says(
        &world.say(&ana, "/whoami").await,
        &[
            "has changed",
            "speaking in acme",
            "You are ana (member) in acme",
        ],
    );
    assert_says(
        &world.say(&outsider, "/org unpin").await,
        &["not a member of"],
    );
    world.say(&admin, "/org unpin").await;
    assert!(
        world
            .say(&ana, "/whoami")
            .await
            .starts_with("You are ana (member) in acme")
    );
    assert_says(&world.say(&outsider, "/whoami").await, &["in globex"]);
}

#[tokio::test]
async fn each_conversation_keeps_its_org_and_any_other_change_is_announced() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let globex = world.add_org("globex").await;
    let bob = Person::stranger("bob");
    world
        .say(&bob, &world.invite(&globex, "bob", Role::Member).await)
        .await;
    let org_of = async |person: &Person| world.say(person, "/org").await;
    let [known, unvisited, bobs] = ["team", "lunch", "bobs"].map(|room| ana.in_room(room));
    org_of(&known).await;
    org_of(&bob.in_room("bobs")).await;

    world
        .say(&ana, &world.invite(&globex, "ana", Role::Member).await)
        .await;
    assert_says(&org_of(&ana).await, &["speaking in globex"]);
    assert_eq!(
        [org_of(&known).await, org_of(&unvisited).await],
        ["You are speaking in acme."; 2]
    );
    assert_eq!(org_of(&bobs).await, "You are speaking in globex.");

    world.say(&unvisited, "/org globex").await;
    assert_eq!(org_of(&known).await, "You are speaking in acme.");
    world.say(&ana, "/org acme").await;
    world.say(&ana, "/disconnect").await;
    assert_says(
        &org_of(&known).await,
        &["has changed", "globex", "You are speaking in globex."],
    );
    assert_eq!(org_of(&known).await, "You are speaking in globex.");
}

#[tokio::test]
async fn in_a_group_chatter_is_neither_answered_nor_stored() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await.in_room("team");
    let stored = async || {
        world
            .store
            .read("SELECT COUNT(*) FROM seen_events")
            .one::<i64>()
            .await
            .unwrap()
    };
    let before = stored().await;
    for text in ["lunch?", "yes", "stop", "/giphy cats", "!important"] {
        assert_eq!(world.say(&ana, text).await, "", "{text}");
    }
    assert_eq!(stored().await, before);

    world.model.will(ModelReply::saying("On it."));
    let quote = Quote {
        ours: true,
        text: "An earlier answer".into(),
        ..Quote::default()
    };
    assert_eq!(
        world
            .send(world.write(&ana, "and this?", |message| message.reply_to = Some(quote)))
            .await,
        "On it."
    );
}

#[tokio::test]
async fn a_follow_up_in_a_thread_needs_no_mention_from_the_person_being_talked_to() {
    let world = TestApp::new().await;
    let place = Place {
        room: RoomId::new("team"),
        topic: Some(TopicId::new("alert")),
    };
    let ana = Person {
        place: place.clone(),
        ..world.member("ana", Role::Member).await
    };
    let bob = Person {
        place,
        ..world.member("bob", Role::Member).await
    };
    world.chat.state().context = vec![Quote {
        author: Some("monitor".into()),
        text: "db is down".into(),
        ..Quote::default()
    }];
    world.mention(&ana, "look into this").await;
    assert_says(&world.model.last_heard(), &["db is down"]);

    world.model.will(ModelReply::saying("It lags."));
    assert_eq!(world.say(&bob, "me too").await, "");
    assert_eq!(world.say(&ana, "and the replica?").await, "It lags.");
    world.pass(Duration::from_hours(1)).await;
    world.model.will(ModelReply::saying("You are welcome."));
    assert_eq!(world.say(&ana, "thanks, all").await, "");
}

#[tokio::test]
async fn what_was_asked_for_one_org_or_in_private_stays_there() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let globex = world.add_org("globex").await;
    world.park(&ana, &["private"]).await;
    world.say(&ana, "yes").await;
    let in_team = ana.in_room("team");
    for command in ["/undo", "/history", "/pending"] {
        assert!(
            !world.say(&in_team, command).await.contains("private"),
            "{command}"
        );
    }
    world.park(&in_team, &["confidential"]).await;
    world
        .say(&ana, &world.invite(&globex, "ana", Role::Member).await)
        .await;
    let admin = Person::stranger("admin").in_room("team");
    world
        .say(
            &admin,
            &format!(
                "/connect {}",
                world.invite(&globex, "admin", Role::Admin).await
            ),
        )
        .await;
    world.say(&admin, "/org pin").await;
    world.mention(&in_team, "anything new?").await;
    assert!(
        world.model.last_heard().contains("globex")
            && !world.model.last_heard().contains("confidential")
    );
}
