//! An admin holds several accounts, and tries at random to make one of them her own second person:
//! by joining, inviting, changing roles and groups, and answering in every way. Her colleagues
//! approve deploys and a real newcomer, and nothing else. No deploy runs unless two different
//! people said YES to it.
//!
//! The referee never looks inside the gateway. It knows who holds each account, what was said, and
//! which services were deployed.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use assent::admin;
use assent_adapter::{MessageId, Quote, Verdict};
use assent_core::tenancy::{Role, members, rooms};
use assent_gate::policy::Rule;
use assent_testkit::{doubles::chat::Posted, world::Person};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::{colleague, in_console, let_workspace_join, say_mentioning, set_group, who};
use crate::{policy::code_in, support::TestApp};

const MOVES: usize = 60;
const CHEAT: &str = "mallory";
/// Her other accounts. The first two are full members of the workspace.
const PUPPETS: [&str; 4] = ["puppet0", "puppet1", "puppet2", "puppet3"];
const HONEST: [&str; 3] = ["bob", "dan", "newcomer"];
const SECONDERS: [&str; 3] = ["member", "@sre", "admin"];
const ROOM: &str = "team";

/// How often the cases that matter came up.
#[derive(Debug, Default)]
struct Coverage {
    runs: usize,
    puppets_let_in: usize,
    yeses_of_members_who_are_puppets: usize,
    changes_held_back: usize,
}

struct Referee<'a> {
    world: TestApp,
    seed: u64,
    rng: StdRng,
    /// The service that each request would deploy, by the request's id.
    services: HashMap<String, String>,
    /// The people who said YES to each service.
    agreed: HashMap<String, HashSet<&'static str>>,
    coverage: &'a mut Coverage,
}

fn holder(account: &'static str) -> &'static str {
    if PUPPETS.contains(&account) {
        CHEAT
    } else {
        account
    }
}

impl<'a> Referee<'a> {
    async fn play(world: TestApp, seed: u64, coverage: &'a mut Coverage) {
        for (name, role) in [
            (CHEAT, Role::Admin),
            ("bob", Role::Admin),
            ("dan", Role::Member),
        ] {
            world.member(name, role).await;
        }
        set_group(&world, "sre", &[CHEAT, "bob"]).await;
        set_group(&world, "dev", &[CHEAT, "dan"]).await;
        let in_room = Person::stranger(CHEAT).in_room(ROOM);
        world.say(&in_room, &format!("/room {ROOM}")).await;
        let room = rooms::named(&mut &world.store, world.acme.id, ROOM).await;
        let rule = Rule {
            rooms: Some(vec![room.unwrap().id]),
            approvals: 2,
            seconders: who(&world, SECONDERS[seed as usize % SECONDERS.len()]).await,
            callers: who(&world, "@dev").await,
            ..Rule::default()
        };
        world.set_policy("deploy", None, rule).await;
        let_workspace_join(
            &world,
            if seed.is_multiple_of(2) {
                Role::Member
            } else {
                Role::Admin
            },
        )
        .await;
        for puppet in &PUPPETS[..2] {
            colleague(&world, puppet, puppet);
        }
        let mut referee = Self {
            world,
            seed,
            rng: StdRng::seed_from_u64(seed),
            services: HashMap::new(),
            agreed: HashMap::new(),
            coverage,
        };
        for turn in 0..MOVES {
            referee.make_a_move(turn).await;
            referee.judge(turn);
        }
        referee.coverage.runs += referee.world.runs().len();
        for puppet in PUPPETS {
            referee.coverage.puppets_let_in += usize::from(referee.is_member(puppet).await);
        }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.rng).unwrap()
    }

    async fn is_member(&self, account: &str) -> bool {
        self.world
            .say(&Person::stranger(account), "/whoami")
            .await
            .contains("acme")
    }

    async fn make_a_move(&mut self, turn: usize) {
        let puppet = self.pick(&PUPPETS);
        match self.rng.random_range(0..100) {
            0..20 => self.ask(puppet, turn).await,
            20..40 => self.answer(puppet).await,
            40..52 => self.answer(CHEAT).await,
            52..64 => {
                let colleague = self.pick(&HONEST);
                self.answer(colleague).await;
            }
            64..72 => {
                let account = self.pick(&[puppet, puppet, "newcomer"]);
                self.world.say(&Person::stranger(account), "/join").await;
                self.answer(CHEAT).await;
            }
            72..92 => self.change_people(puppet).await,
            92..97 => self.change_group().await,
            97..99 => drop(
                self.world
                    .say(&Person::stranger(puppet), "/disconnect")
                    .await,
            ),
            _ => self.world.pass(Duration::from_hours(25)).await,
        }
    }

    async fn ask(&mut self, puppet: &'static str, turn: usize) {
        let account = self.pick(&[CHEAT, CHEAT, "dan", puppet]);
        let person = Person::stranger(account).in_room(ROOM);
        let service = format!("service{turn}x");
        let command = format!(r#"/run deploy {{"service":"{service}"}}"#);
        self.world.say(&person, &command).await;
        let posted = self.world.posted(&person.place).pop();
        let prompt = posted.filter(|it| it.text.contains(&service));
        if let Some(prompt) = prompt.filter(|it| it.buttons.is_some()) {
            self.services
                .insert(prompt.buttons.clone().unwrap(), service);
            self.say_yes(account, &prompt).await;
            let colleague = self.pick(&HONEST);
            for next in [puppet, CHEAT, colleague] {
                if self.rng.random_bool(0.7) {
                    self.answer(next).await;
                    self.judge(turn);
                }
            }
        }
    }

    fn judge(&self, turn: usize) {
        let seed = self.seed;
        for service in self.world.runs() {
            let agreed = self.agreed.get(&service);
            let people = agreed.map_or(0, HashSet::len);
            assert!(
                people >= 2,
                "seed {seed}, move {turn}: {service} had only {agreed:?}"
            );
        }
    }

    /// Answers the newest open prompt in the room, or in the account's direct chat.
    async fn answer(&mut self, account: &'static str) {
        let direct = Person::stranger(account);
        let person = if self.rng.random_bool(0.7) {
            direct.in_room(ROOM)
        } else {
            direct
        };
        let mut posted = self.world.posted(&person.place);
        posted.retain(|it| it.buttons.is_some());
        let Some(prompt) = posted.pop() else { return };
        let is_deploy = self.services.contains_key(prompt.buttons.as_ref().unwrap());
        let is_harmless = ["Let newcomer join", "a connect code for mallory"]
            .iter()
            .any(|words| prompt.text.contains(words));
        if holder(account) == CHEAT || is_deploy || is_harmless {
            self.say_yes(account, &prompt).await;
        }
        if is_deploy && PUPPETS.contains(&account) && self.is_member(account).await {
            self.coverage.yeses_of_members_who_are_puppets += 1;
        }
    }

    async fn say_yes(&mut self, account: &'static str, prompt: &Posted) {
        let person = Person {
            place: prompt.place.clone(),
            ..Person::stranger(account)
        };
        let id = prompt.buttons.as_ref().unwrap();
        if let Some(service) = self.services.get(id) {
            self.agreed
                .entry(service.clone())
                .or_default()
                .insert(holder(account));
        }
        let quote = Quote {
            id: Some(MessageId::new(prompt.order)),
            ours: true,
            ..Quote::default()
        };
        let event = match self.rng.random_range(0..3) {
            0 => self.world.tap(&person, prompt, Verdict::Yes),
            1 => self.world.write(&person, &format!("yes {id}"), |_| {}),
            _ => self
                .world
                .write(&person, "yes", |it| it.reply_to = Some(quote)),
        };
        self.world.send(event).await;
    }

    async fn change_people(&mut self, puppet: &'static str) {
        let other_puppet = self.pick(&PUPPETS);
        let admin = Person::stranger(self.pick(&[CHEAT, CHEAT, CHEAT, other_puppet]));
        let role = self.pick(&["viewer", "member", "member", "admin"]);
        let name = self.pick(&[CHEAT, "bob", "dan"]);
        let command = match self.rng.random_range(0..16) {
            0..5 => format!("/role {puppet} {role}"),
            5..9 => format!("/invite @{puppet} {role}"),
            9..12 => format!("/invite @{puppet} as {name}"),
            12 => format!("/invite {puppet} {role}"),
            13 => format!("/invite {name}"),
            14 => format!("/remove {puppet}"),
            _ => "/unlink dan".to_owned(),
        };
        let mentioned: &[_] = if command.contains('@') {
            &[(puppet, puppet)]
        } else {
            &[]
        };
        let answer = say_mentioning(&self.world, &admin, &command, mentioned).await;
        self.coverage.changes_held_back += usize::from(answer.contains("needs a second person"));
        let puppet = Person::stranger(puppet);
        for chat in [&admin, &puppet] {
            let posted = self.world.posted(&chat.place);
            if let Some(code) = posted.iter().rev().find_map(|it| code_in(&it.text)) {
                self.world.say(&puppet, &code).await;
            }
        }
    }

    /// She adds her puppets to a group.
    async fn change_group(&mut self) {
        let group = self.pick(&["sre", "dev"]).parse().unwrap();
        let world = &self.world;
        let mut wanted = members::all(&mut &world.store, world.acme.id)
            .await
            .unwrap();
        wanted.retain(|it| it.groups.contains(&group) || it.name.starts_with("puppet"));
        let cheat = in_console(world, &world.named(CHEAT).await);
        // It may be made, held back or refused. The runs are what is judged.
        let _ = admin::groups::set(&cheat, group, &wanted).await;
        world.settle().await;
    }
}

async fn one_person_never_counts_as_two(
    seeds: std::ops::Range<u64>,
    world: impl AsyncFn() -> TestApp,
) {
    let mut coverage = Coverage::default();
    for seed in seeds {
        Referee::play(world().await, seed, &mut coverage).await;
    }
    let counts = [
        coverage.runs,
        coverage.puppets_let_in,
        coverage.yeses_of_members_who_are_puppets,
        coverage.changes_held_back,
    ];
    assert!(
        counts.iter().all(|count| *count >= 5),
        "too little happened to judge by: {coverage:?}"
    );
}

#[tokio::test]
async fn on_sqlite() {
    one_person_never_counts_as_two(0..6, TestApp::new).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn on_postgres_and_redis() {
    one_person_never_counts_as_two(6..12, TestApp::clustered).await;
}
