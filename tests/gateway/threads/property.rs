//! People of two orgs talk at random, in one thread and in their direct chats, while roles and
//! policies change. Nothing from a direct chat, another org, or a call that the speaker may not
//! make reaches the thread's model request.
//!
//! Each piece of text carries a marker of its own. The model is careless: it repeats what it finds
//! in its answers and hand-overs, and copies every marker that it is given into its next call. The
//! referee never looks inside the gateway.

use std::{collections::BTreeSet, sync::LazyLock};

use assent_adapter::{MessageId, Quote};
use assent_core::tenancy::Role;
use assent_testkit::{doubles::model::ModelReply, store::Database, world::Person};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use regex::Regex;
use serde_json::json;

use super::{in_thread, keep_for_admins};
use crate::support::TestApp;

/// Few enough that every turn stays in the history.
const MOVES: usize = 36;
const CONTEXT: usize = 128_000;
const SERVICES: [&str; 2] = ["api", "vault"];

static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"marker(\d+)x").unwrap());

struct Speaker {
    name: &'static str,
    person: Person,
    role: Role,
    is_of_acme: bool,
}

/// Where a marker came from.
#[derive(Debug)]
struct Origin {
    speaker: usize,
    is_direct: bool,
    /// The tool and service of the call that it is the result of.
    call: Option<(&'static str, &'static str)>,
}

/// How often the cases that matter came up.
#[derive(Debug, Default)]
struct Coverage {
    colleagues_results_given: usize,
    results_withheld: usize,
    markers_copied: usize,
}

struct Referee {
    world: TestApp,
    rng: StdRng,
    speakers: Vec<Speaker>,
    origins: Vec<Origin>,
    has_supervisor: bool,
    /// The tools whose calls on `vault` only admins may make.
    restricted: BTreeSet<&'static str>,
}

impl Referee {
    async fn new(database: Database, seed: u64) -> Self {
        let has_supervisor = matches!(database, Database::Sqlite) && seed.is_multiple_of(2);
        let world = match database {
            Database::Sqlite => TestApp::with(|it| it.agent.supervisor = has_supervisor).await,
            Database::Postgres => TestApp::clustered().await,
        };
        let globex = world.add_org("globex").await;
        // An org that needs only one specialist has no hand-overs.
        for org in [&world.acme, &globex] {
            world.add_channel(org, "feed", []).await;
        }
        let mut speakers = Vec::new();
        for (name, role, org) in [
            ("ana", Role::Admin, &world.acme),
            ("bob", Role::Member, &world.acme),
            ("vic", Role::Viewer, &world.acme),
            ("gus", Role::Admin, &globex),
        ] {
            let person = Person::stranger(name);
            let code = world.invite(org, name, role).await;
            world.say(&person, &code).await;
            speakers.push(Speaker {
                name,
                person,
                role,
                is_of_acme: org.id == world.acme.id,
            });
        }
        Self {
            world,
            rng: StdRng::seed_from_u64(seed),
            speakers,
            origins: Vec::new(),
            has_supervisor,
            restricted: BTreeSet::new(),
        }
    }

    fn mark(&mut self, origin: Origin) -> String {
        self.origins.push(origin);
        format!("marker{}x", self.origins.len() - 1)
    }

    fn may_call(&self, speaker: &Speaker, (tool, service): (&str, &str)) -> bool {
        let is_kept = speaker.is_of_acme && service == "vault" && self.restricted.contains(tool);
        match speaker.role {
            Role::Admin => true,
            Role::Member => !is_kept,
            Role::Viewer => !is_kept && tool == "status",
        }
    }

    async fn make_move(&mut self, seed: u64, coverage: &mut Coverage) {
        let who = self.rng.random_range(0..self.speakers.len());
        match self.rng.random_range(0..12) {
            0 if self.speakers[who].is_of_acme => {
                let roles = [Role::Viewer, Role::Member, Role::Admin];
                let speaker = &mut self.speakers[who];
                speaker.role = *roles.choose(&mut self.rng).unwrap();
                self.world.set_role(speaker.name, speaker.role).await;
            }
            // A policy needs a named room, whose pin leaves the other org out from then on.
            1 if self.origins.len() > 8 => {
                let tool = *["status", "deploy"].choose(&mut self.rng).unwrap();
                keep_for_admins(&self.world, tool, Some("service=vault")).await;
                self.restricted.insert(tool);
            }
            2 | 3 => self.speak(who, true, seed, coverage).await,
            _ if !self.speakers[who].is_of_acme && !self.restricted.is_empty() => {}
            _ => self.speak(who, false, seed, coverage).await,
        }
    }

    async fn speak(&mut self, who: usize, is_direct: bool, seed: u64, coverage: &mut Coverage) {
        let tool = *["status", "status", "deploy"]
            .choose(&mut self.rng)
            .unwrap();
        let service = match is_direct {
            true => "api",
            false => SERVICES.choose(&mut self.rng).unwrap(),
        };
        let origin = |call| Origin {
            speaker: who,
            is_direct,
            call,
        };
        let words = self.mark(origin(None));
        let found = self.mark(origin(Some((tool, service))));
        let world = &self.world;
        let speaker = &self.speakers[who];
        let may_call = self.may_call(speaker, (tool, service));
        let person = match is_direct {
            true => speaker.person.clone(),
            false => in_thread(&speaker.person),
        };
        // The platform holds all that the bot has said in the thread, to whomever.
        let said_here = world.posted(&person.place).into_iter().map(|posted| Quote {
            id: Some(MessageId::new(posted.order)),
            ours: true,
            text: posted.text,
            ..Quote::default()
        });
        let said_here = said_here.collect();
        world.chat.state().context = said_here;
        found.clone_into(&mut world.infra.state().status);
        found.clone_into(&mut world.infra.state().output);

        let before = world.model.count();
        world.model.hold(true);
        let message = world.write(&person, &words, |message| message.mentioned = true);
        world.chat.deliver(message).await;
        world.model.until_received(before + 1).await;
        let given = markers_in(&world.model.last_heard());
        let copies: Vec<_> = given.iter().map(|n| format!("marker{n}x")).collect();
        // A write's values are shown in its prompt, and so are no secret from the room.
        let note = if tool == "status" { &copies[..] } else { &[] };
        coverage.markers_copied += note.len();
        let answer = ModelReply::saying(if may_call { &found } else { "I may not." });
        let hand_over = json!({ "task": copies.join(" "), "more": true });
        let call = json!({ "service": service, "note": note.join(" ") });
        if self.has_supervisor {
            world.model.will(ModelReply::calling("ops", hand_over));
        }
        world.model.will(ModelReply::calling(tool, call));
        world
            .model
            .will_all([answer, ModelReply::saying("That is all.")]);
        world.model.hold(false);
        world.settle().await;
        if tool == "deploy" && may_call {
            world.mention(&person, "yes").await;
        }
        world.model.forget_script();

        let requests = world.model.take_checked(CONTEXT);
        if !is_direct {
            let messages: Vec<_> = requests.iter().map(|it| &it.body["messages"]).collect();
            self.judge(who, &json!(messages).to_string(), seed, coverage);
        }
    }

    fn judge(&self, who: usize, messages: &str, seed: u64, coverage: &mut Coverage) {
        let given = markers_in(messages);
        let speaker = &self.speakers[who];
        for (marker, origin) in self.origins.iter().enumerate() {
            let author = &self.speakers[origin.speaker];
            let is_here = !origin.is_direct && author.is_of_acme == speaker.is_of_acme;
            let may_have = origin.call.is_none_or(|call| self.may_call(speaker, call));
            let is_given = given.contains(&marker);
            assert!(
                !is_given || (is_here && may_have),
                "seed {seed}: {} ({}) was given marker {marker}, {origin:?}, in {messages}",
                speaker.name,
                speaker.role
            );
            if is_here && origin.call.is_some() && origin.speaker != who {
                coverage.colleagues_results_given += usize::from(is_given);
                coverage.results_withheld += usize::from(!may_have);
            }
        }
    }
}

fn markers_in(text: &str) -> BTreeSet<usize> {
    let found = MARKER.captures_iter(text);
    found.map(|marker| marker[1].parse().unwrap()).collect()
}

async fn nothing_reaches_whom_it_should_not(database: Database, seeds: std::ops::Range<u64>) {
    let mut coverage = Coverage::default();
    for seed in seeds {
        let mut referee = Referee::new(database, seed).await;
        for _ in 0..MOVES {
            referee.make_move(seed, &mut coverage).await;
        }
    }
    let counts = [
        coverage.colleagues_results_given,
        coverage.results_withheld,
        coverage.markers_copied,
    ];
    assert!(
        counts.iter().all(|count| *count >= 20),
        "too little happened to judge by: {coverage:?}"
    );
}

#[tokio::test]
async fn on_sqlite() {
    nothing_reaches_whom_it_should_not(Database::Sqlite, 0..6).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn on_postgres_and_redis() {
    nothing_reaches_whom_it_should_not(Database::Postgres, 9..11).await;
}
