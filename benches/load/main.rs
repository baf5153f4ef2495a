//! How the cost of the real binary grows: with orgs, with stored messages, with waiting turns, with
//! the size of one input, and at rest. Linux only.
//!
//! Name some of `orgs`, `messages`, `waiting`, `sizes`, `import`, `runs`, `idle`, `routines`,
//! `alerts`, `postgres` and `prompts` to run those alone.

#![allow(clippy::unwrap_used)]

mod fill;
mod import;
mod routines;
mod runs;
mod sizes;

use std::{
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use assent_ai::estimate_tokens;
use assent_testkit::{
    binary::{ServeProcess, TelegramUser, TestBinary},
    doubles::proxy::TcpProxy,
    faults::FaultInjector,
    store::new_postgres_database,
};
use futures::{StreamExt, stream};
use url::Url;

const PEOPLE: usize = 10_000;
const WAITING: usize = 5_000;
const AT_ONCE: usize = 32;
/// One person in this many also asks for a write and confirms it.
const WRITE_EVERY: usize = 10;
const IDLE_FOR: Duration = Duration::from_secs(60);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let named: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let wanted = |name: &str| named.is_empty() || named.iter().any(|word| word == name);
    if wanted("orgs") {
        compare("10,000 orgs against 100", [(PEOPLE, 0), (100, 0)]).await;
    }
    if wanted("messages") {
        compare(
            "a million stored messages against none",
            [(100, 1_000_000), (100, 0)],
        )
        .await;
    }
    if wanted("waiting") {
        wait_on_the_model().await;
    }
    if wanted("sizes") {
        sizes::compare().await;
    }
    if wanted("import") {
        import::compare().await;
    }
    if wanted("runs") {
        runs::measure().await;
    }
    if wanted("idle") {
        rest().await;
    }
    if wanted("routines") {
        routines::not_due().await;
    }
    if wanted("alerts") {
        routines::storm().await;
    }
    if wanted("postgres") && std::env::var_os("TEST_POSTGRES_URL").is_some() {
        count_statements().await;
    }
    if wanted("prompts") {
        weigh_prompts().await;
    }
}

/// The program that cargo has just built, on SQLite unless a Postgres database is given.
async fn install(database: Option<&Url>) -> TestBinary {
    TestBinary::install(env!("CARGO_BIN_EXE_assent"), database).await
}

async fn quiet_world() -> TestBinary {
    let mut world = install(None).await;
    world.env.insert("RUST_LOG", "warn".into());
    world
}

/// The two gateways take turns, a tenth of their people at a time, so that the machine's moods fall
/// on both alike.
async fn compare(title: &str, sizes: [(usize, u32); 2]) {
    let mut sides = Vec::new();
    for (orgs, messages) in sizes {
        let world = quiet_world().await;
        let mut people = fill::orgs(&world, orgs, PEOPLE).await;
        fill::messages(&world, messages).await;
        let node = world.serve().await;
        people.iter_mut().for_each(|person| person.reach(&[&node]));
        talk(&mut people, "warm").await;
        sides.push((cpu(&node), node, people, world));
    }
    for tenth in 0..10 {
        for (_, _, people, _) in &mut sides {
            talk(&mut people[tenth * PEOPLE / 10..][..PEOPLE / 10], "timed").await;
        }
    }
    let [large, small] =
        [0, 1].map(|side| (cpu(&sides[side].1) - sides[side].0, peak_mb(&sides[side].1)));
    let ratio = large.0.div_duration_f64(small.0);
    println!(
        "{title}: {ratio:.2} times the CPU a turn; peak {} MB against {} MB",
        large.1, small.1
    );
}

async fn talk(people: &mut [TelegramUser], mark: &str) {
    let converse = async |(n, person): (usize, &mut TelegramUser)| {
        person.ask(mark).await;
        if n.is_multiple_of(WRITE_EVERY) {
            person
                .say(&format!(
                    r#"/run campaignCreate {{"name": "{mark} {}"}}"#,
                    person.chat
                ))
                .await;
            person.hear(|text| text.ends_with("NO to cancel.")).await;
            person.say("yes").await;
            person.hear(|text| text.starts_with("Done:")).await;
        }
    };
    stream::iter(people.iter_mut().enumerate())
        .for_each_concurrent(AT_ONCE, converse)
        .await;
}

async fn wait_on_the_model() {
    let world = quiet_world().await;
    let mut people = fill::orgs(&world, 100, WAITING).await;
    let node = world.serve().await;
    people.iter_mut().for_each(|person| person.reach(&[&node]));
    world.model.hold(true);
    let goal = world.model.count() + WAITING;
    let acknowledge = async |person: &TelegramUser| {
        let began = Instant::now();
        assert!(person.offer(&person.update("ask-slow")).await);
        began.elapsed()
    };
    let times: Vec<_> = stream::iter(&people)
        .map(acknowledge)
        .buffer_unordered(AT_ONCE)
        .collect()
        .await;
    world.model.until_received(goal).await;
    let with_all_waiting = acknowledge(&people[0]).await;
    world.model.hold(false);
    stream::iter(&mut people)
        .for_each_concurrent(None, |person| person.hear_answer("slow"))
        .await;
    let slowest = times.into_iter().fold(with_all_waiting, Duration::max);
    println!(
        "{WAITING} turns waiting at once: peak {} MB; slowest acknowledgement {slowest:.0?}",
        peak_mb(&node)
    );
}

async fn rest() {
    let world = quiet_world().await;
    let node = world.serve().await;
    world.person(&[&node]).await.deploy("first").await;
    let before = cpu(&node);
    tokio::time::sleep(IDLE_FOR).await;
    println!(
        "idle: {:.2}% of a core",
        100.0 * (cpu(&node) - before).div_duration_f64(IDLE_FOR)
    );
}

async fn count_statements() {
    const ROUNDS: usize = 200;
    let proxy = TcpProxy::start(
        new_postgres_database().await,
        5432,
        FaultInjector::default(),
    )
    .await;
    let mut world = install(Some(&proxy.url)).await;
    world.env.insert("RUST_LOG", "warn".into());
    let node = world.serve().await;
    let mut person = world.person(&[&node]).await;
    let traffic = &proxy.traffic;
    let take = || {
        [&traffic.statements, &traffic.commits, &traffic.round_trips]
            .map(|it| it.swap(0, Ordering::Relaxed))
    };
    for (title, is_write) in [("a question", false), ("a write and its YES", true)] {
        for round in 0..2 * ROUNDS {
            // Until then, connections are still preparing statements.
            if round == ROUNDS {
                take();
            }
            match is_write {
                true => drop(person.deploy(&format!("s{round}x")).await),
                false => person.ask(&round.to_string()).await,
            }
        }
        let [statements, commits, trips] = take().map(|count| count as f64 / ROUNDS as f64);
        println!(
            "Postgres, {title}: {statements:.0} statements, {commits:.0} commits, {trips:.0} \
             round trips"
        );
    }
}

async fn weigh_prompts() {
    let modes = [
        ("a new org", "true", false),
        ("supervisor, with a channel", "true", true),
        ("flat, with a channel", "false", true),
    ];
    for (mode, supervisor, has_channel) in modes {
        let mut world = quiet_world().await;
        world
            .env
            .insert("ASSENT_AGENT__SUPERVISOR", supervisor.into());
        if has_channel {
            world.cli("channel add feed").await;
        }
        let node = world.serve().await;
        world.person(&[&node]).await.ask("short").await;
        let request = world.model.last().body;
        let [messages, tools] =
            ["messages", "tools"].map(|part| estimate_tokens(&request[part].to_string()));
        println!("{mode}: about {messages} tokens of instructions, and {tools} of tools");
    }
}

/// User and system time. Linux reports both in hundredths of a second.
fn cpu(node: &ServeProcess) -> Duration {
    let stat = node.proc_file("stat");
    let ticks = stat
        .rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<u64>().unwrap());
    Duration::from_millis(10 * ticks.sum::<u64>())
}

fn peak_mb(node: &ServeProcess) -> u64 {
    let status = node.proc_file("status");
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024 / 1_000_000
}
