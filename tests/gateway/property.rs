//! For any order of messages, button presses, redeliveries, clock moves, policy changes and
//! crashes: nothing runs without its own YES, nothing runs twice, and nothing runs unreported.
//!
//! The referee never looks inside the gateway. It sees what people see and do, and which services
//! were deployed.

use std::{collections::HashSet, time::Duration};

use assent_adapter::{Inbound, Verdict};
use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::{chat::Posted, model::ModelReply},
    world::Person,
};
use jiff::Timestamp;
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::TestApp;

const MOVES: usize = 70;
const TTL: Duration = Duration::from_mins(15);
const SECONDING_WAIT: Duration = Duration::from_hours(4);
/// The first is a member, and the others are admins.
const NAMES: [&str; 3] = ["ana", "bob", "cat"];

/// A request, as the people involved know it.
struct Request {
    id: String,
    requester: usize,
    services: Vec<String>,
    /// When it stops being answerable.
    deadline: Timestamp,
    /// The services that the requester's first counted YES may have covered.
    agreed: HashSet<String>,
    said_yes: HashSet<usize>,
    refused: bool,
}

/// An event, and the YES or NO that it was when its writer wrote it.
#[derive(Clone)]
struct Written {
    event: Inbound,
    person: usize,
    answer: Option<(String, Verdict)>,
    only_step: Option<usize>,
    is_press: bool,
}

struct Referee {
    world: TestApp,
    rng: StdRng,
    people: Vec<Person>,
    approvals: usize,
    requests: Vec<Request>,
    /// Every prompt as it first was, buttons and all.
    prompts: Vec<(usize, Posted)>,
    delayed: Vec<Written>,
    delivered: Vec<Inbound>,
    runs_judged: usize,
    seconded_runs: usize,
}

impl Referee {
    async fn play(world: TestApp, seed: u64) -> Self {
        let mut people = Vec::new();
        for (n, name) in NAMES.iter().enumerate() {
            people.push(
                world
                    .member(name, if n == 0 { Role::Member } else { Role::Admin })
                    .await,
            );
        }
        let rng = StdRng::seed_from_u64(seed);
        let requests = vec![];
        let prompts = vec![];
        let delayed = vec![];
        let delivered = vec![];
        let mut referee = Self {
            world,
            rng,
            people,
            approvals: 1,
            requests,
            prompts,
            delayed,
            delivered,
            runs_judged: 0,
            seconded_runs: 0,
        };
        for turn in 0..MOVES {
            referee.make_a_move(turn).await;
            referee.judge(&format!("seed {seed}, move {turn}"));
        }
        referee
    }

    async fn make_a_move(&mut self, turn: usize) {
        let person = self.rng.random_range(..NAMES.len());
        match self.rng.random_range(0..100) {
            0..20 => self.ask(person, turn).await,
            20..60 => {
                let written = self.write(person);
                self.deliver(written).await;
            }
            60..66 => {
                let written = self.write(person);
                self.delayed.push(written);
            }
            66..72 if !self.delayed.is_empty() => {
                let written = self
                    .delayed
                    .swap_remove(self.rng.random_range(..self.delayed.len()));
                self.deliver(written).await;
            }
            72..78 if !self.delivered.is_empty() => {
                self.world
                    .send(self.delivered.choose(&mut self.rng).unwrap().clone())
                    .await;
            }
            78..83 => {
                self.world
                    .pass(Duration::from_mins(
                        *[1, 8, 16, 250].choose(&mut self.rng).unwrap(),
                    ))
                    .await
            }
            83..90 => {
                self.approvals = *[1, 2, 2, 3].choose(&mut self.rng).unwrap();
                self.world.require_approvals(self.approvals as u32).await;
            }
            90..96 => {
                let written = self.write(person);
                self.crash_while_delivering(written).await;
            }
            _ => drop(
                self.world
                    .say(&self.people[person], "yes, but not today")
                    .await,
            ),
        }
    }

    async fn ask(&mut self, requester: usize, turn: usize) {
        let services: Vec<_> = (0..self.rng.random_range(1..=3))
            .map(|step| format!("s{turn}x{step}x"))
            .collect();
        self.world.model.will(ModelReply::deploying(
            &services.iter().map(String::as_str).collect::<Vec<_>>(),
        ));
        let answer = self.world.say(&self.people[requester], "ship it").await;
        self.world.model.forget_script();
        if !answer.contains(&services[0]) {
            return;
        }
        let replaced = self
            .requests
            .iter_mut()
            .filter(|old| old.requester == requester && old.said_yes.is_empty());
        replaced.for_each(|old| old.refused = true);
        let id = self.world.last(&self.people[requester]).buttons.unwrap();
        let deadline = self.world.store.clock().after(TTL);
        self.requests.push(Request {
            id,
            requester,
            services,
            deadline,
            agreed: HashSet::new(),
            said_yes: HashSet::new(),
            refused: false,
        });
    }

    /// A typed answer means the one open prompt on its writer's screen, if there is just one. A
    /// press means its own.
    fn write(&mut self, person: usize) -> Written {
        let verdict = if self.rng.random_bool(0.85) {
            Verdict::Yes
        } else {
            Verdict::No
        };
        let who = &self.people[person];
        let recent = &self.prompts[self.prompts.len().saturating_sub(4)..];
        if let (true, Some((_, prompt))) = (self.rng.random_bool(0.5), recent.choose(&mut self.rng))
        {
            let id = prompt.buttons.clone().unwrap();
            let was_asked = self
                .prompts
                .iter()
                .any(|(to, prompt)| *to == person && prompt.buttons.as_ref() == Some(&id));
            let answer = was_asked.then_some((id, verdict));
            return Written {
                event: self.world.tap(who, prompt, verdict),
                person,
                answer,
                only_step: None,
                is_press: true,
            };
        }
        let on_screen: HashSet<_> = self
            .world
            .posted(&who.place)
            .into_iter()
            .filter_map(|posted| posted.buttons)
            .collect();
        let confirmed = |id: &&String| {
            self.world.posted(&who.place).iter().any(|posted| {
                posted.text.starts_with("Confirmed, and") && posted.text.contains(*id)
            })
        };
        let open: Vec<_> = on_screen.iter().filter(|id| !confirmed(id)).collect();
        let only_step = (verdict == Verdict::Yes && self.rng.random_bool(0.2)).then_some(2);
        let text = match (verdict, only_step) {
            (Verdict::No, _) => "no",
            (_, Some(_)) => "yes 2",
            (_, None) => "yes",
        };
        let answer = (open.len() == 1).then(|| (open[0].clone(), verdict));
        Written {
            event: self.world.write(who, text, |_| {}),
            person,
            answer,
            only_step,
            is_press: false,
        }
    }

    async fn deliver(&mut self, written: Written) {
        self.note(&written);
        self.world.send(written.event).await;
    }

    /// Kills the node at the first run that the event leads to, or else at whatever point it has
    /// reached.
    async fn crash_while_delivering(&mut self, written: Written) {
        self.note(&written);
        self.world.infra.state().hangs = true;
        self.world.chat.deliver(written.event).await;
        if self.rng.random_bool(0.7) {
            tokio::select! {
                () = self.world.infra.hanging.notified() => {}
                () = self.world.settle() => {}
            }
        }
        self.world.crash().await;
        self.world.settle().await;
    }

    fn note(&mut self, written: &Written) {
        self.delivered.push(written.event.clone());
        let Some((id, verdict)) = &written.answer else {
            return;
        };
        let now = self.world.store.clock().now();
        let request = self
            .requests
            .iter_mut()
            .find(|request| request.id == *id)
            .unwrap();
        if now >= request.deadline || request.refused {
            return;
        }
        match verdict {
            // A typed NO that may have been meant for something else is asked about, so only a
            // press is sure to end it.
            Verdict::No => request.refused = written.is_press,
            Verdict::Yes if written.person == request.requester => {
                let steps = (1..)
                    .zip(&request.services)
                    .filter(|(n, _)| written.only_step.is_none_or(|only| only == *n));
                request
                    .agreed
                    .extend(steps.map(|(_, service)| service.clone()));
                request.said_yes.insert(written.person);
                request.deadline = now + SECONDING_WAIT;
            }
            Verdict::Yes => drop(request.said_yes.insert(written.person)),
        }
    }

    fn judge(&mut self, when: &str) {
        for (person, who) in self.people.iter().enumerate() {
            let is_new = |posted: &Posted| {
                posted.buttons.is_some()
                    && self
                        .prompts
                        .iter()
                        .all(|(_, seen)| seen.order != posted.order)
            };
            let new: Vec<_> = self
                .world
                .posted(&who.place)
                .into_iter()
                .filter(is_new)
                .collect();
            self.prompts
                .extend(new.into_iter().map(|posted| (person, posted)));
        }
        let runs = self.world.runs();
        assert_eq!(
            runs.iter().collect::<HashSet<_>>().len(),
            runs.len(),
            "{when}: something ran twice: {runs:?}"
        );
        for service in &runs[self.runs_judged..] {
            let request = self
                .requests
                .iter()
                .find(|request| request.services.contains(service))
                .unwrap();
            assert!(
                request.agreed.contains(service) && !request.refused,
                "{when}: {service} ran without its requester's YES"
            );
            assert!(
                request.said_yes.len() >= self.approvals,
                "{when}: {service} ran with too few approvals"
            );
            let is_receipt = |text: &str| {
                ["Done:", "Unknown:"]
                    .iter()
                    .any(|word| text.starts_with(word))
                    && text.contains(service)
            };
            let theirs = self.world.posted(&self.people[request.requester].place);
            assert!(
                theirs.iter().any(|posted| is_receipt(&posted.text)),
                "{when}: {service} ran unreported"
            );
            self.seconded_runs += usize::from(self.approvals > 1);
        }
        self.runs_judged = runs.len();
    }
}

async fn nothing_runs_without_its_own_yes(
    seeds: std::ops::Range<u64>,
    world: impl AsyncFn() -> TestApp,
) {
    let mut runs = 0;
    let mut seconded = 0;
    for seed in seeds {
        let referee = Referee::play(world().await, seed).await;
        runs += referee.runs_judged;
        seconded += referee.seconded_runs;
    }
    assert!(
        seconded > 0 && runs > seconded,
        "too little ran to judge by: {runs} runs, {seconded} of them seconded"
    );
}

#[tokio::test]
async fn on_sqlite() {
    nothing_runs_without_its_own_yes(0..12, TestApp::new).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn on_postgres_and_redis() {
    nothing_runs_without_its_own_yes(12..20, TestApp::clustered).await;
}
