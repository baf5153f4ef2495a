//! `/invite` with a mention.

use std::time::Duration;

use assent_adapter::Mention;
use assent_core::tenancy::{Role, codes, invitations};
use assent_testkit::{
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};

use super::{member_names, require_second, say_mentioning};
use crate::{policy::code_in, support::TestApp};

on_both_databases!(
    TestApp::on =>
    each_person_gets_their_code_in_private_and_is_named_after_their_account,
    someone_who_cannot_be_reached_is_named_and_gets_a_code_when_they_write
);

async fn each_person_gets_their_code_in_private_and_is_named_after_their_account(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await.in_room("team");
    let people = [("u1", "Bo 🚀"), ("u2", "山田　太郎")];
    let answer = say_mentioning(&world, &ana, "!invite @Bo 🚀, @山田　太郎 viewer", &people).await;
    assert_says(
        &answer,
        &["Invited Bo as viewer", "Invited 山田 太郎 as viewer"],
    );
    assert_eq!(code_in(&answer), None);

    for (account, name) in [("u1", "Bo"), ("u2", "山田 太郎")] {
        let person = Person::stranger(account);
        let code = code_in(&world.last(&person).text).unwrap();
        assert_says(
            &world.say(&person, &code).await,
            &["Connected to acme as", name, "viewer"],
        );
    }
    let again = say_mentioning(&world, &ana, "!invite @Robert", &[("u1", "Robert")]).await;
    assert_says(&again, &["already a member as Bo"]);
}

async fn someone_who_cannot_be_reached_is_named_and_gets_a_code_when_they_write(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await.in_room("team");
    let bo = Person::stranger("u1");
    world.chat.state().blocked_in = Some(bo.place.clone());
    let answer = say_mentioning(&world, &ana, "/invite @bo", &[("u1", "bo")]).await;
    assert_says(&answer, &["could not reach bo"]);
    assert_eq!(code_in(&answer), None);

    world.chat.state().blocked_in = None;
    world.pass(2 * codes::LIFETIME).await;
    let in_the_room = world.mention(&bo.in_room("team"), "hello").await;
    assert_says(&in_the_room, &["direct chat"]);
    assert_eq!(code_in(&in_the_room), None);
    let code = code_in(&world.say(&bo, "hello").await).unwrap();
    assert_eq!(world.say(&bo, "hello?").await, "", "codes are metered");
    assert_eq!(world.model.count(), 0);
    assert_says(&world.say(&bo, &code).await, &["Connected to acme as bo"]);

    world.say(&bo, "/disconnect").await;
    world.pass(Duration::from_hours(1)).await;
    assert_eq!(code_in(&world.say(&bo, "hello").await), None);
}

#[tokio::test]
async fn an_invitation_ends_with_time_and_when_an_admin_takes_it_back() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let people = [("u1", "bo"), ("u2", "cy"), ("u3", "di")];
    say_mentioning(&world, &ana, "/invite @bo @cy and @di", &people).await;
    say_mentioning(&world, &ana, "/invite @Robert", &[("u1", "Robert")]).await;
    assert_eq!(member_names(&world).await, ["ana", "bo", "cy", "di"]);

    world.say(&ana, "/unlink bo").await;
    say_mentioning(&world, &ana, "/remove @cy", &[("u2", "cy")]).await;
    for account in ["u1", "u2"] {
        assert_says(
            &world.say(&Person::stranger(account), "hello").await,
            &["don't know you"],
        );
    }
    world.pass(invitations::LIFETIME).await;
    assert_says(
        &world.say(&Person::stranger("u3"), "hello").await,
        &["don't know you"],
    );
}

#[tokio::test]
async fn a_chosen_name_takes_no_members_place_and_no_role() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    world.invite(&world.acme, "dan", Role::Admin).await;
    for name in ["Dan", "d\u{430}n", "dan."] {
        let answer =
            say_mentioning(&world, &ana, &format!("/invite @{name}"), &[("u1", name)]).await;
        assert_says(&answer, &["did not invite", "as NAME"]);
    }
    assert!(world.posted(&Person::stranger("u1").place).is_empty());

    say_mentioning(&world, &ana, "/invite @Eve Admin", &[("u2", "Eve Admin")]).await;
    assert_eq!(world.named("Eve Admin").await.role, Role::Member);
    let unfound = say_mentioning(&world, &ana, "/invite @F admin", &[("u3", "Fay")]).await;
    assert_says(&unfound, &["write it as"]);

    say_mentioning(&world, &ana, "/invite @Dan as dan", &[("u1", "Dan")]).await;
    let dan = Person::stranger("u1");
    let code = code_in(&world.last(&dan).text).unwrap();
    assert_says(&world.say(&dan, &code).await, &["as dan (admin)"]);
}

#[tokio::test]
async fn a_mention_with_no_account_is_a_name_only_in_a_direct_chat() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let invite = async |from: &Person| {
        let mention = Mention {
            id: None,
            name: None,
            text: "@bo".to_owned(),
        };
        world
            .send(world.write(from, "/invite @bo", |it| it.mentions = vec![mention]))
            .await
    };
    assert_says(
        &invite(&ana.in_room("team")).await,
        &["could not reach @bo", "/join"],
    );
    assert_eq!(member_names(&world).await, ["ana"]);
    assert_says(&invite(&ana).await, &["Give this to bo alone"]);
}

#[tokio::test]
async fn inviting_a_seconder_waits_and_the_code_then_goes_to_them_alone() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    let cat = Person::stranger("u7");
    let answer = say_mentioning(&world, &ana, "/invite @cat admin", &[("u7", "cat")]).await;
    assert_says(&answer, &["needs a second person"]);
    assert_says(
        &world.last(&bob).text,
        &["Add cat to acme as admin", "account u7", QUESTION],
    );
    assert_eq!(code_in(&world.say(&cat, "hello").await), None);

    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    let with_a_code: Vec<_> = {
        let chat = world.chat.state();
        let posted = chat.posted.iter().filter(|it| code_in(&it.text).is_some());
        posted.map(|it| it.place.clone()).collect()
    };
    assert_eq!(with_a_code, [cat.place]);
}

#[tokio::test]
async fn sixty_people_who_could_second_wait_as_one_request() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Member).await;
    require_second(&world, "member").await;
    let names: Vec<_> = (10..70).map(|number| format!("u{number}")).collect();
    let people: Vec<_> = names.iter().map(|name| (&**name, &**name)).collect();
    let command = format!("/invite @{}", names.join(" @"));
    assert_says(
        &say_mentioning(&world, &ana, &command, &people).await,
        &["needs a second person"],
    );
    assert_says(
        &world.say(&bob, "yes").await,
        &["Done:", "Invite 60 people"],
    );
    for name in &names {
        assert!(code_in(&world.last(&Person::stranger(name)).text).is_some());
    }
}

#[tokio::test]
async fn an_open_invitation_is_shown_and_a_corrected_one_voids_the_first_code() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    for account in ["wrong", "right"] {
        say_mentioning(&world, &ana, "/invite @x as cy", &[(account, "x")]).await;
    }
    let wrong = Person::stranger("wrong");
    let code = code_in(&world.last(&wrong).text).unwrap();
    assert_says(&world.say(&wrong, &code).await, &["wrong, used or expired"]);

    assert_says(
        &world.say(&ana, "/members").await,
        &["cy", "account right is invited"],
    );
    world.say(&ana, "/role cy admin").await;
    assert_says(&world.last(&bob).text, &["account right may connect as cy"]);
}

#[tokio::test]
async fn a_member_of_another_org_asks_for_their_code_with_join() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let globex = world.add_org("globex").await;
    let gus = Person::stranger("gus");
    world
        .say(&gus, &world.invite(&globex, "gus", Role::Member).await)
        .await;
    say_mentioning(&world, &ana, "/invite @gus", &[("gus", "gus")]).await;
    world.pass(codes::LIFETIME).await;
    assert_eq!(
        code_in(&world.say(&gus.in_room("team"), "/join").await),
        None
    );
    let code = code_in(&world.say(&gus, "/join").await).unwrap();
    assert_says(&world.say(&gus, &code).await, &["Connected to acme as gus"]);
}
