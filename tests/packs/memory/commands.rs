//! Remembering, listing and forgetting.

use assent_core::{audit, tenancy::Role};
use assent_gate::policy::Rule;
use assent_store::Sealed;
use assent_testkit::{
    doubles::model::ModelReply,
    world::{QUESTION, assert_says},
};
use serde_json::{Value, json};

use super::{remember, told};
use crate::support::{TestApp, cli::assent};

#[tokio::test]
async fn the_prompt_says_whose_it_will_be_and_nothing_is_kept_without_a_yes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let in_team = ana.in_room("team");
    for (person, typed, whose) in [
        (&ana, "/remember quince", "for ana alone"),
        (&in_team, "!remember quince", "for everyone in this room"),
        (&ana, "/remember ALL quince", "for everyone in acme"),
        (&in_team, "/remember ａｌｌ　quince", "for everyone in acme"),
        (&ana, "/remember “all quince”", "for ana alone"),
    ] {
        let prompt = world.say(person, typed).await;
        assert_says(&prompt, &[whose, "quince\n", QUESTION]);
        world.mention(person, "no").await;
    }
    let call = ModelReply::calling("memoryAdd", json!({ "text": "quince" }));
    world.model.will(call);
    assert_says(&world.say(&ana, "note that").await, &["alone", QUESTION]);
    assert_says(&world.say(&ana, "/memory").await, &["nothing here yet"]);
}

#[tokio::test]
async fn what_cannot_be_remembered_is_refused_with_its_cause() {
    let world = TestApp::new().await;
    let bob = world.member("bob", Role::Member).await;
    let vic = world.member("vic", Role::Viewer).await;
    let id = remember(&world, &bob, "We deploy on Tuesdays").await;
    let too_long = format!("/remember {}", "a".repeat(1001));
    for (person, typed, cause) in [
        (&bob, "/remember", "/remember [all] TEXT"),
        (&bob, "/remember all is well", "quotation marks"),
        (&bob, r#"/run memoryAdd {"text":"x","all":true}"#, "admin"),
        (&bob, "/remember we deploy on  tuesdays", &id),
        (&bob, &too_long, "1000 characters"),
        (&vic, "/remember quince", "viewer"),
        (&bob, "/forget nonsense", "no memory nonsense"),
    ] {
        let answer = world.say(person, typed).await;
        assert!(answer.contains(cause), "{typed}: {answer}");
        assert!(!answer.contains(QUESTION), "{typed}: {answer}");
    }
}

#[tokio::test]
async fn its_author_or_an_admin_forgets_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await.in_room("team");
    let bob = world.member("bob", Role::Member).await.in_room("team");
    let cat = world.member("cat", Role::Member).await.in_room("team");
    let first = remember(&world, &bob, "We deploy on Tuesdays").await;
    let second = remember(&world, &bob, "Staging is shared").await;
    assert_says(
        &world.say(&cat, "/memory TUESDAY").await,
        &[
            &first,
            "Tuesdays",
            "for this room, from bob, Mon 1 Mar 2027",
        ],
    );
    let refusal = world.say(&cat, &format!("/forget {first}")).await;
    assert_says(&refusal, &["author or an admin"]);
    assert_says(&told(&world, &cat).await, &["Tuesdays"]);

    for (person, id) in [(&bob, first.to_uppercase()), (&ana, format!("`{second}`"))] {
        let answer = world.say(person, &format!("/forget {id}")).await;
        assert_says(&answer, &["I have forgotten"]);
    }
    remember(&world, &bob, "A slip").await;
    assert_says(&world.say(&bob, "/undo").await, &["Forget", "A slip"]);
    world.mention(&bob, "yes").await;
    assert!(!told(&world, &cat).await.contains("Notes"));
}

#[tokio::test]
async fn a_persons_own_is_shown_to_no_admin_operator_seconder_or_log() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    let own = remember(&world, &bob, "quince").await;
    let shared = remember(&world, &bob.in_room("team"), "medlar").await;

    let gate = &world.node().gate;
    let actions = gate.actions(world.acme.id, None, 10).await.unwrap();
    for (name, expected) in [("bob", 2), ("ana", 1)] {
        let visibility = gate.visibility(&world.named(name).await).await.unwrap();
        let shown = actions.iter().filter(|action| visibility.shows(action));
        assert_eq!(shown.count(), expected, "{name}");
    }
    let log = json!(
        audit::latest(&world.store, world.acme.id, 99)
            .await
            .unwrap()
    )
    .to_string();
    assert!(log.contains("medlar") && log.contains(&own) && !log.contains("quince"));
    let stored: Vec<Sealed> = world
        .store
        .read("SELECT body FROM memories")
        .all()
        .await
        .unwrap();
    let is_plain = |body: &Sealed| String::from_utf8_lossy(body.as_bytes()).contains("quince");
    assert!(stored.len() == 2 && !stored.iter().any(is_plain));

    let run = async |line: &str| -> Value {
        let data = &world.config.data_dir;
        let mut command = assent(data, &format!("{line} --json"));
        let output = command.env("ASSENT_DATA_DIR", data).output().await.unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let listed = run("memory list").await.to_string();
    assert!(listed.contains(&own) && listed.contains("medlar") && !listed.contains("quince"));
    run(&format!("memory remove {shared}")).await;
    assert_eq!(run("memory list").await.as_array().unwrap().len(), 1);

    let forgetting = format!(r#"/run memoryForget {{"id":"{own}"}}"#);
    let prompt = world.say(&ana, &forgetting).await;
    assert!(prompt.ends_with(QUESTION) && !prompt.contains("quince"));

    let two = Rule {
        approvals: 2,
        ..Rule::default()
    };
    world.set_policy("*", None, two).await;
    assert_says(&world.say(&bob, "/remember sloe").await, &["yours alone"]);
    let in_team = world.say(&bob.in_room("team"), "/remember sloe").await;
    assert_says(&in_team, &[QUESTION]);
}

#[tokio::test]
async fn a_freeze_and_policy_hold_for_forgetting_what_is_not_ones_own() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    let in_team = bob.in_room("team");
    let own = format!("/forget {}", remember(&world, &bob, "quince").await);
    let shared = format!("/forget {}", remember(&world, &in_team, "medlar").await);
    world.say(&ana, "/freeze").await;
    assert_says(&world.say(&in_team, &shared).await, &["frozen"]);
    assert_says(&world.say(&bob, &own).await, &["I have forgotten"]);
    world.say(&ana, "/unfreeze").await;

    let two = Rule {
        approvals: 2,
        ..Rule::default()
    };
    world.set_policy("memoryForget", None, two).await;
    assert_says(&world.say(&in_team, &shared).await, &[QUESTION]);
    world.mention(&in_team, "yes").await;
    assert_says(&world.say(&in_team, "/memory").await, &["medlar"]);
}
