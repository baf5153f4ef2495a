//! Bringing people in, grouping them, and letting them go.

mod groups;
mod import;
mod invitations;
mod leaving;
mod property;
mod requests;
mod workspaces;

use assent::admin::{self, Admin, Requester};
use assent_adapter::{AccountId, Mention, WorkspaceId};
use assent_core::{
    delivery::bots,
    tenancy::{Member, Role, members},
};
use assent_gate::policy::{Rule, Who};
use assent_testkit::world::Person;

use crate::support::TestApp;

fn operator(world: &TestApp) -> Admin<'_> {
    Admin::operator(&world.store, &world.acme)
}

/// A member, as the console acts for them.
fn in_console<'a>(world: &'a TestApp, member: &Member) -> Admin<'a> {
    let requester = Requester::over_http(&world.node().gate, member);
    Admin::member(&world.store, &world.outbox(), requester)
}

async fn member_names(world: &TestApp) -> Vec<String> {
    let all = members::all(&mut &world.store, world.acme.id)
        .await
        .unwrap();
    all.into_iter().map(|member| member.name).collect()
}

async fn set_group(world: &TestApp, group: &str, names: &[&str]) {
    let mut members = Vec::new();
    for name in names {
        members.push(world.named(name).await);
    }
    let admin = operator(world);
    let outcome = admin::groups::set(&admin, group.parse().unwrap(), &members).await;
    outcome.unwrap().into_made().unwrap();
}

async fn who(world: &TestApp, typed: &str) -> Who {
    Who::parse(&mut &world.store, &world.acme, typed)
        .await
        .unwrap()
}

/// Makes `deploy` need one of these people besides its requester.
async fn require_second(world: &TestApp, seconders: &str) {
    let rule = Rule {
        approvals: 2,
        seconders: who(world, seconders).await,
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
}

/// Says a text in which `@NAME` mentions each of these accounts, given with the name that it chose.
async fn say_mentioning(
    world: &TestApp,
    person: &Person,
    text: &str,
    accounts: &[(&str, &str)],
) -> String {
    let mention = |(id, name): &(&str, &str)| Mention {
        id: Some(AccountId::new(id)),
        name: Some((*name).to_owned()),
        text: format!("@{name}"),
    };
    let mentions = accounts.iter().map(mention).collect();
    world
        .send(world.write(person, text, |message| message.mentions = mentions))
        .await
}

/// Lets the bot's own workspace join `acme`.
async fn let_workspace_join(world: &TestApp, role: Role) {
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    admin::join_rules::set(&operator(world), &world.chat, &bot, role, None)
        .await
        .unwrap();
}

/// A full member of the bot's workspace, who calls themselves `name`.
fn colleague(world: &TestApp, account: &str, name: &str) -> Person {
    let person = Person::stranger(account);
    let mut chat = world.chat.state();
    chat.workspaces
        .insert(person.account.clone(), WorkspaceId::new("home"));
    chat.accounts
        .entry(person.account.clone())
        .or_default()
        .name = Some(name.to_owned());
    person
}
