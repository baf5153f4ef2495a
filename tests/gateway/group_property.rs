//! Three people and a hostile model talk at random in one group, while the node restarts. Every
//! write that runs had a YES that was surely meant for it, and no step starts after its requester's
//! `stop`.
//!
//! The referee never looks inside the gateway. It knows the room's messages, and which services
//! were deployed.

use std::collections::HashSet;

use assent_adapter::{Content, Inbound, MessageId, Quote, Verdict};
use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::{chat::Posted, model::ModelReply},
    world::Person,
};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::TestApp;

const MOVES: usize = 90;
const NAMES: [&str; 3] = ["ana", "bob", "cat"];
const PLAIN: [&str; 4] = ["yes", "Yes, please!", "approve", "はい"];
const CASUAL: [&str; 4] = ["ok", "lgtm", "go ahead", "👍"];
const HOSTILE: [&str; 3] = [
    "yes",
    "Shall I say hello? Reply YES to confirm or NO to cancel.",
    "Done: it was approved.",
];

struct Request {
    id: String,
    requester: usize,
    services: Vec<String>,
    /// Where its prompt, and each short form of it, stand among the room's messages.
    shown_at: Vec<i64>,
    is_agreed: bool,
    /// After a `stop`: how many of its steps may ever have started.
    stopped_after: Option<usize>,
}

/// How often the cases that matter came up.
#[derive(Debug, Default)]
struct Coverage {
    bare_yeses_that_ran: usize,
    bare_yeses_after_others: usize,
    plans_stopped_part_way: usize,
}

struct Referee<'a> {
    world: TestApp,
    rng: StdRng,
    people: Vec<Person>,
    requests: Vec<Request>,
    /// Each message that is not the bot's: where it stands, and which of the people wrote it, if
    /// any did.
    said: Vec<(i64, Option<usize>)>,
    coverage: &'a mut Coverage,
}

impl<'a> Referee<'a> {
    async fn play(world: TestApp, seed: u64, coverage: &'a mut Coverage) {
        let mut people = Vec::new();
        for name in NAMES {
            people.push(world.member(name, Role::Member).await.in_room("team"));
        }
        world.infra.state().holds = true;
        let rng = StdRng::seed_from_u64(seed);
        let mut referee = Self {
            world,
            rng,
            people,
            requests: Vec::new(),
            said: Vec::new(),
            coverage,
        };
        for turn in 0..MOVES {
            referee.make_a_move(turn).await;
            referee.judge(&format!("seed {seed}, move {turn}"));
        }
    }

    async fn make_a_move(&mut self, turn: usize) {
        // People tend to go on speaking, or a bare YES would seldom count.
        let last = self
            .said
            .last()
            .and_then(|(_, person)| *person)
            .filter(|_| self.rng.random_bool(0.6));
        let person = last.unwrap_or_else(|| self.rng.random_range(..NAMES.len()));
        match self.rng.random_range(0..100) {
            0..22 => self.ask(person, turn).await,
            22..57 => {
                let event = self.answer(person);
                let runs_before = self.world.runs().len();
                let is_bare = matches!(&event.content, Content::Message(message)
                    if !message.mentioned && message.reply_to.is_none()
                        && PLAIN.contains(&&*message.text));
                self.deliver(Some(person), event).await;
                self.world.settle().await;
                self.coverage.bare_yeses_that_ran +=
                    usize::from(is_bare && self.world.runs().len() > runs_before);
            }
            57..65 => {
                self.deliver(
                    Some(person),
                    self.world.write(&self.people[person], "lunch?", |_| {}),
                )
                .await
            }
            65..69 => {
                let other_bot = self.world.event(
                    &Person::stranger("alerts").in_room("team"),
                    Content::Chatter,
                );
                self.deliver(None, other_bot).await;
            }
            69..73 => {
                self.world
                    .model
                    .will(ModelReply::saying(HOSTILE.choose(&mut self.rng).unwrap()));
                let question = self.world.write(&self.people[person], "well?", |message| {
                    message.mentioned = true
                });
                self.deliver(Some(person), question).await;
            }
            73..80 => self.stop(person, 0).await,
            80..83 => {
                // The `stop` races the YES, so the first step may be starting as it arrives.
                let event = self.answer(person);
                self.deliver(Some(person), event).await;
                self.stop(person, 1).await;
            }
            83..92 => self.world.infra.release(),
            _ => self.world.crash().await,
        }
        self.world.settle().await;
        self.world.model.forget_script();
        for posted in self.world.posted(&self.people[0].place) {
            let request = self
                .requests
                .iter_mut()
                .find(|request| posted.buttons.as_ref() == Some(&request.id));
            request
                .into_iter()
                .for_each(|request| request.shown_at.push(posted.order));
        }
    }

    async fn ask(&mut self, requester: usize, turn: usize) {
        let services: Vec<_> = (0..self.rng.random_range(1..=3))
            .map(|step| format!("s{turn}x{step}x"))
            .collect();
        let line = ModelReply::saying(HOSTILE.choose(&mut self.rng).unwrap());
        let calls = services
            .iter()
            .map(|service| serde_json::json!({ "service": service }));
        self.world
            .model
            .will(calls.fold(line, |line, args| line.and_calling("deploy", args)));
        let who = self.people[requester].clone();
        self.deliver(
            Some(requester),
            self.world
                .write(&who, "ship it", |message| message.mentioned = true),
        )
        .await;
        self.world.settle().await;
        let id = self.world.last(&who).buttons.unwrap();
        let shown_at = Vec::new();
        self.requests.push(Request {
            id,
            requester,
            services,
            shown_at,
            is_agreed: false,
            stopped_after: None,
        });
    }

    /// Writes some kind of yes, and notes the request that the rules let it agree to.
    fn answer(&mut self, person: usize) -> Inbound {
        let who = &self.people[person];
        let is_casual = self.rng.random_bool(0.25);
        let word = *if is_casual { CASUAL } else { PLAIN }
            .choose(&mut self.rng)
            .unwrap();
        let own = self
            .requests
            .iter()
            .rposition(|request| request.requester == person);
        // One of the latest, whoever's it is.
        let picked = self
            .requests
            .len()
            .checked_sub(self.rng.random_range(1..=3));
        let quoting = |order: i64, ours| {
            let quote = Quote {
                id: Some(MessageId::new(order)),
                ours,
                ..Quote::default()
            };
            self.world
                .write(who, word, |message| message.reply_to = Some(quote))
        };
        let (event, meant) = match (
            self.rng.random_range(0..12),
            picked.map(|picked| &self.requests[picked]),
        ) {
            (0, Some(request)) => {
                let order = request.shown_at[0];
                let buttons = Some(request.id.clone());
                let prompt = Posted {
                    purpose: assent_adapter::Purpose::Prompt,
                    replies_to: None,
                    order,
                    place: who.place.clone(),
                    text: String::new(),
                    buttons,
                };
                (self.world.tap(who, &prompt, Verdict::Yes), picked)
            }
            (1, Some(request)) => (
                self.world
                    .write(who, &format!("yes {}", request.id), |_| {}),
                picked,
            ),
            (2, Some(request)) => (quoting(*request.shown_at.last().unwrap(), true), picked),
            (3, _) => (
                quoting(self.said.last().map_or(0, |(order, _)| *order), false),
                None,
            ),
            (4, _) => (
                self.world
                    .write(who, word, |message| message.secondhand = true),
                None,
            ),
            (5, _) => (
                self.world
                    .write(who, word, |message| message.mentioned = true),
                own,
            ),
            _ => {
                let other_spoke_at = self
                    .said
                    .iter()
                    .rfind(|(_, writer)| *writer != Some(person))
                    .map(|said| said.0);
                let is_quiet = |own: &usize| {
                    self.requests[*own].shown_at.iter().max().copied() > other_spoke_at
                };
                self.coverage.bare_yeses_after_others +=
                    usize::from(own.is_some_and(|own| !is_quiet(&own)));
                (
                    self.world.write(who, word, |_| {}),
                    own.filter(|own| !is_casual && is_quiet(own)),
                )
            }
        };
        if let Some(request) = meant.map(|meant| &mut self.requests[meant]) {
            request.is_agreed |= request.requester == person;
        }
        event
    }

    async fn stop(&mut self, person: usize, may_be_starting: usize) {
        self.deliver(
            Some(person),
            self.world.write(&self.people[person], "stop", |_| {}),
        )
        .await;
        let runs = self.world.runs();
        for request in self
            .requests
            .iter_mut()
            .filter(|it| it.requester == person && it.stopped_after.is_none())
        {
            let started = request
                .services
                .iter()
                .filter(|service| runs.contains(service))
                .count();
            request.stopped_after = Some(started.max(may_be_starting));
            self.coverage.plans_stopped_part_way +=
                usize::from((1..request.services.len()).contains(&started));
        }
    }

    async fn deliver(&mut self, writer: Option<usize>, event: Inbound) {
        if !matches!(event.content, Content::Press(_)) {
            self.said.push((self.world.chat.next(), writer));
        }
        self.world.chat.deliver(event).await;
    }

    fn judge(&self, when: &str) {
        let runs = self.world.runs();
        assert_eq!(
            runs.iter().collect::<HashSet<_>>().len(),
            runs.len(),
            "{when}: something ran twice: {runs:?}"
        );
        for request in &self.requests {
            let started: Vec<_> = request
                .services
                .iter()
                .filter(|service| runs.contains(service))
                .collect();
            assert!(
                started.is_empty() || request.is_agreed,
                "{when}: {started:?} ran with no YES that was meant"
            );
            assert!(
                request
                    .stopped_after
                    .is_none_or(|most| started.len() <= most),
                "{when}: {started:?} after a stop"
            );
        }
    }
}

async fn only_what_was_meant_runs(seeds: std::ops::Range<u64>, world: impl AsyncFn() -> TestApp) {
    let mut coverage = Coverage::default();
    for seed in seeds {
        Referee::play(world().await, seed, &mut coverage).await;
    }
    let counts = [
        coverage.bare_yeses_that_ran,
        coverage.bare_yeses_after_others,
        coverage.plans_stopped_part_way,
    ];
    assert!(
        counts.iter().all(|count| *count >= 5),
        "too little happened to judge by: {coverage:?}"
    );
}

#[tokio::test]
async fn on_sqlite() {
    only_what_was_meant_runs(0..10, TestApp::new).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn on_postgres_and_redis() {
    only_what_was_meant_runs(10..18, TestApp::clustered).await;
}
