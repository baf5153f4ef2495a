//! A request that meets a `stop`, a crash, an outage or a damaged row.

use super::*;

#[tokio::test]
async fn stop_cancels_a_running_turn_ahead_of_the_queue() {
    let (world, ana) = with_ana().await;
    let (line, release) = ModelReply::deploying(&["api"]).held();
    world.model.will(line);
    world.model.will(ModelReply::saying("The queued answer."));
    world
        .chat
        .deliver(world.write(&ana, "ship it", |_| {}))
        .await;
    world.model.asked.notified().await;
    world
        .chat
        .deliver(world.write(&ana, "and another thing", |_| {}))
        .await;
    assert_eq!(
        world.say(&ana, "Stop").await,
        "Stopped.\n\nThe queued answer."
    );
    drop(release);
    world.settle().await;
    assert!(
        world
            .chat
            .state()
            .posted
            .iter()
            .all(|posted| posted.buttons.is_none())
    );
}

#[tokio::test]
async fn a_parked_action_outlives_a_crash_and_a_running_one_is_reported_unknown() {
    let (mut world, ana) = with_ana().await;
    world.park(&ana, &["api", "web"]).await;
    world.crash().await;
    world.infra.state().hangs = true;
    let yes = world.write(&ana, "yes", |_| {});
    world.chat.deliver(yes.clone()).await;
    world.infra.hanging.notified().await;
    world.crash().await;
    world.send(yes).await;
    assert_says(
        &world.last(&ana).text,
        &[
            "Unknown: 0 of 2",
            "1. unknown",
            "api",
            "Check",
            "2. not run",
            "web",
        ],
    );
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn the_slot_in_redis_must_agree() {
    let world = TestApp::clustered().await;
    let ana = world.member("ana", Role::Member).await;
    let action = world.park(&ana, &["api"]).await.buttons;
    let redis = world.store.redis().unwrap();
    let mut emptied = 0;
    for key in redis
        .run::<Vec<String>>(redis::cmd("KEYS").arg("comms:pending:*"))
        .await
        .unwrap()
    {
        if redis
            .run::<Option<String>>(redis::cmd("GET").arg(&key))
            .await
            .unwrap()
            == action
        {
            emptied += redis.run::<u32>(redis::cmd("DEL").arg(&key)).await.unwrap();
        }
    }
    assert_eq!(emptied, 1);
    assert_says(&world.say(&ana, "yes").await, &["Expired:"]);
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn with_redis_away_nothing_is_parked_and_the_bot_says_so() {
    let hangs_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("redis://{}", hangs_up.local_addr().unwrap());
    tokio::spawn(async move { while hangs_up.accept().await.is_ok() {} });
    let world = TestApp::with(|config| config.redis_url = Some(url.into())).await;
    let ana = world.member("ana", Role::Member).await;
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": "api"}"#).await,
        &["can't reach Redis"],
    );
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_target_that_changes_during_a_plan_stops_it() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api", "web"]).await;
    world.infra.state().changes_meanwhile = true;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed: 1 of 2", "2. failed", "changed after the prompt"],
    );
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn a_yes_still_counts_after_a_reminder_was_lost() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world
        .chat
        .state()
        .faults
        .extend([SendFault::Refuse(ErrorKind::Refused); 2]);
    world.say(&ana, "/whoami").await;
    assert_says(&world.say(&ana, "yes").await, &["To be sure", QUESTION]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn a_yes_in_a_thread_under_the_prompt_is_a_reply_to_it() {
    let (world, ana) = with_ana().await;
    let prompt = world.park(&ana, &["api"]).await;
    let under = |root: i64| Person {
        place: Place {
            topic: Some(TopicId::new(root)),
            ..ana.place.clone()
        },
        ..ana.clone()
    };
    world.say(&under(prompt.order - 1), "yes").await;
    assert_eq!(world.runs(), NONE);
    world.say(&under(prompt.order), "yes").await;
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn stop_swallows_no_command_and_no_outcome() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    world.park(&ana, &["api"]).await;
    let (line, _release) = ModelReply::saying("And now").held();
    world.model.will(line);
    world.chat.deliver(world.write(&ana, "yes", |_| {})).await;
    world.model.asked.notified().await;
    assert_says(&world.say(&ana, "stop").await, &["Stopped."]);
    world.say(&ana, "did it run?").await;
    assert_says(&world.model.last_heard(), &["Done:"]);

    let [freeze, stop] = ["/freeze", "stop"].map(|text| world.write(&ana, text, |_| {}));
    tokio::join!(world.chat.deliver(freeze), world.chat.deliver(stop));
    world.settle().await;
    assert!(world.named("ana").await.org.frozen);
}

#[tokio::test]
async fn a_row_that_cannot_be_read_holds_up_no_chat_and_no_other_timer() {
    let (world, ana) = with_ana().await;
    let bob = world.member("bob", Role::Member).await;
    world.park(&ana, &["api"]).await;
    for damage in [
        "UPDATE actions SET body = x'00'",
        "UPDATE turns SET body = x'00'",
    ] {
        world
            .change(async |tx| assent_store::Reader::sql(tx, damage).run().await)
            .await;
    }
    let prompt = world.park(&bob, &["web"]).await;
    world.pass(Duration::from_mins(16)).await;
    assert_says(&world.reread(&prompt).text, &["expired"]);
    world.model.will(ModelReply::saying("Still here."));
    assert_eq!(world.say(&ana, "hello?").await, "Still here.");
}
