//! A team's own tools as chat commands, and the help on them.

use assent::{app, comms::Commands};
use assent_core::tenancy::Role;
use assent_gate::{
    Caller, Effect, Output, Owner, Read, Spec, Tool, ToolResult,
    pack::is_built_in_command,
    policy::{Rule, Who},
};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, QUESTION, assert_says},
};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::support::{Infra, TestApp};

/// A read that never returns. It tells [`Infra::hanging`] that it has begun.
struct Endless(Infra);

#[async_trait]
impl Read for Endless {
    async fn read(&self, _: &Caller, _: Value, _: &Output) -> ToolResult<Value> {
        self.0.hanging.notify_one();
        std::future::pending().await
    }
}

fn command(name: &str, description: &str, effect: Effect) -> Tool {
    let properties = json!({
        "service": { "type": "string", "enum": ["api", "billing"] },
        "version": { "type": "string", "default": "latest" },
    });
    let spec = Spec {
        name: name.into(),
        owner: Owner::OPS,
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": ["service"] }),
    };
    Tool::new(spec, effect).unwrap().with_command()
}

fn commands(infra: &Infra) -> Vec<Tool> {
    vec![
        command(
            "deploy",
            "Deploy a service. It takes a while.",
            Effect::Remote(Box::new(infra.clone())),
        ),
        command("pod-status", "", Effect::Read(Box::new(infra.clone()))),
        command("tail", "", Effect::Read(Box::new(Endless(infra.clone())))),
    ]
}

async fn ana_with_commands() -> (TestApp, Person) {
    let world = TestApp::with_tools(commands).await;
    let ana = world.member("ana", Role::Member).await;
    (world, ana)
}

#[tokio::test]
async fn a_command_is_read_as_people_type_it_and_needs_no_mention() {
    let (world, ana) = ana_with_commands().await;
    let ana = ana.in_room("team");
    for typed in [
        "!deploy billing \"v 42\"",
        "/Deploy version=“v 42” service=Billing",
        "`!deploy 'v 42' service=billing`",
        "！ｄｅｐｌｏｙ\u{3000}ｂｉｌｌｉｎｇ\u{a0}\"v 42\"",
    ] {
        let prompt = world.say(&ana, typed).await;
        assert_says(&prompt, &["service: billing\nversion: v 42", QUESTION]);
    }
    assert_says(&world.say(&ana, "!deploy api").await, &["version: latest"]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_eq!(world.runs(), ["api"]);
    assert_says(
        &world.say(&ana, "/POD_STATUS api").await,
        &["From pod-status"],
    );
    assert_eq!(world.model.count(), 0);
}

#[tokio::test]
async fn a_value_in_any_quotes_keeps_its_full_width_forms() {
    let (world, ana) = ana_with_commands().await;
    for typed in [
        "!deploy api 「Ａ社（東京）」",
        "!run deploy api version='Ａ社（東京）'",
    ] {
        assert_says(&world.say(&ana, typed).await, &["version: Ａ社（東京）\n"]);
    }
}

#[tokio::test]
async fn a_mistake_gets_the_usage_and_the_choices_and_parks_nothing() {
    let (world, ana) = ana_with_commands().await;
    for (typed, cause) in [
        ("!deploy", "service is missing"),
        ("!deploy db", "“db” is not that"),
        ("!deploy api v1 now", "one value too many"),
        ("!run deploy api force=true", "no argument named force"),
    ] {
        let answer = world.say(&ana, typed).await;
        assert_says(
            &answer,
            &[cause, "Usage: /deploy SERVICE [VERSION]", "api, billing"],
        );
        assert!(!answer.contains(QUESTION), "{answer}");
    }
}

#[tokio::test]
async fn only_those_who_may_use_a_command_learn_anything_of_it() {
    let (world, ana) = ana_with_commands().await;
    let stranger = Person::stranger("sam").in_room("team");
    assert_eq!(world.say(&stranger, "!deploy api").await, "");

    let admins_only = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world.set_policy("deploy", None, admins_only).await;
    let refusal = world.say(&ana, "!deploy db").await;
    assert!(
        refusal.contains("does not let ana") && !refusal.contains("billing"),
        "{refusal}"
    );
    assert_says(
        &world.say(&ana, "/help deploy").await,
        &["no command or tool named"],
    );
    assert!(!world.say(&ana, "/deplyo").await.contains("deploy"));
}

#[tokio::test]
async fn chatter_and_others_words_are_no_commands() {
    let (world, ana) = ana_with_commands().await;
    let in_room = ana.in_room("team");
    for chatter in [
        "!important read this",
        "!!!",
        "!news",
        "`!deploy` ships it",
        "/usr/bin",
    ] {
        assert_eq!(world.say(&in_room, chatter).await, "", "{chatter}");
    }
    let forwarded = world.write(&in_room, "!deploy api", |message| message.secondhand = true);
    assert_eq!(world.send(forwarded).await, "");
    let stored = world.store.read("SELECT COUNT(*) FROM seen_events");
    assert_eq!(stored.one::<i64>().await.unwrap(), 1, "only ana's code");

    world.model.will(ModelReply::saying("Noted."));
    assert_eq!(world.say(&ana, "!important read this").await, "Noted.");
}

#[tokio::test]
async fn a_typo_gets_the_nearest_command() {
    let (world, ana) = ana_with_commands().await;
    assert_says(
        &world.say(&ana.in_room("team"), "!deplyo api").await,
        &["did you mean /deploy?"],
    );
    assert_says(
        &world.say(&ana, "!pendng").await,
        &["did you mean /pending?"],
    );
    assert_says(
        &world.say(&ana, "!run deplyo").await,
        &["did you mean deploy?"],
    );
    assert_says(
        &world.say(&ana, "!help deplyo").await,
        &["did you mean deploy?"],
    );
}

#[tokio::test]
async fn stop_interrupts_a_slow_read() {
    let (world, ana) = ana_with_commands().await;
    let ana = ana.in_room("team");
    world
        .chat
        .deliver(world.write(&ana, "!tail api", |_| {}))
        .await;
    world.infra.hanging.notified().await;
    assert_says(&world.say(&ana, "stop").await, &["Stopped"]);
}

#[tokio::test]
async fn help_starts_with_the_teams_commands_and_explains_any_one() {
    let (world, ana) = ana_with_commands().await;
    let help = world.say(&ana.in_room("team"), "/help").await;
    let first = "Your team's commands here:\n/deploy SERVICE [VERSION]: Deploy a service\n";
    assert!(help.starts_with(first), "{help}");
    assert_says(&help, &["/pending", "In a direct chat also: /login"]);
    assert_eq!(
        world.say(&ana, "/help !Deploy").await,
        "deploy (asks first)\nAbout: Deploy a service. It takes a while.\n\
         Usage: /deploy SERVICE [VERSION]\n• service: one of api, billing\n\
         • version: text (default: latest)"
    );
    assert_says(
        &world.say(&ana, "/help invite").await,
        &["/invite", "Only an admin"],
    );
    let described = world.say(&ana, "/tools schedulePostTool").await;
    assert_says(&described, &["Usage: /run schedulePostTool ", "• "]);
    assert!(!described.contains("\"type\""), "{described}");
}

#[tokio::test]
async fn help_stays_short_with_500_commands() {
    let world = TestApp::with_tools(|infra| {
        let read = || Effect::Read(Box::new(infra.clone()));
        let numbered = |number| command(&format!("job{number}"), "Runs a job", read());
        (0..500).map(numbered).collect()
    })
    .await;
    let help = world
        .say(&world.member("ana", Role::Member).await, "/help")
        .await;
    assert_says(&help, &["/job14 ", "and 485 more"]);
    assert!(!help.contains("/job15"), "{help}");
}

#[tokio::test]
async fn no_team_can_take_the_name_of_any_built_in_command() {
    let world = TestApp::new().await;
    let inventory = app::inventory(&world.config, &world.store, &world.node().queue).unwrap();
    for command in Commands::new(&inventory).listed() {
        assert!(
            is_built_in_command(&command.name.to_uppercase()),
            "{}",
            command.name
        );
    }
    assert!(!is_built_in_command("deploy"));
}
