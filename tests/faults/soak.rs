//! Three nodes, with one of two killed every few seconds. The third lives throughout, so that its
//! memory can be watched.

use std::{
    cell::Cell,
    collections::HashSet,
    time::{Duration, Instant},
};

use assent_testkit::{
    binary::{Receipt, TelegramUser},
    store::{new_postgres_database, redis_url},
};
use futures::future::join_all;

use crate::install;

const PEOPLE: usize = 64;
const KILL_EVERY: Duration = Duration::from_secs(4);
/// One request in this many is an action, which with its YES is two turns.
const ACTION_EVERY: u64 = 10;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.trim().parse().expect(name))
}

#[tokio::test]
#[ignore = "takes many minutes, and needs Postgres and Redis"]
async fn soak() {
    let goal = setting("SOAK_TURNS", 100_000);
    let limit = Duration::from_mins(setting("SOAK_MINUTES", 30));
    let mut world = install(Some(&new_postgres_database().await)).await;
    world
        .env
        .insert("ASSENT_REDIS_URL", redis_url().to_string());
    let nodes = [
        world.serve().await,
        world.serve().await,
        world.serve().await,
    ];
    let mut people = Vec::new();
    for _ in 0..PEOPLE {
        people.push(world.person(&nodes.each_ref()).await);
    }

    let began = Instant::now();
    let [turns, actions, unknown] = [0; 3].map(Cell::<u64>::new);
    // A message that is lost fails the test here, as does a receipt that is untrue.
    let talk = async |(who, person): (usize, &mut TelegramUser)| {
        for n in (who as u64..).take_while(|_| turns.get() < goal && began.elapsed() < limit) {
            let mark = format!("person{who}n{n}x");
            if n.is_multiple_of(ACTION_EVERY) {
                let receipt = person.deploy(&mark).await;
                unknown.update(|count| count + u64::from(receipt == Receipt::Unknown));
                actions.update(|count| count + 1);
                turns.update(|count| count + 1);
            } else {
                person.ask(&mark).await;
            }
            turns.update(|count| count + 1);
        }
    };
    let mut memory = Vec::new();
    let kill = async {
        for victim in nodes[1..].iter().cycle() {
            tokio::time::sleep(KILL_EVERY).await;
            victim.signal("KILL");
            memory.push(nodes[0].resident_kib() / 1024);
            if memory.len().is_multiple_of(10) {
                println!(
                    "{:.0?}: {} turns, {} MiB",
                    began.elapsed(),
                    turns.get(),
                    memory[memory.len() - 1]
                );
            }
        }
    };
    tokio::select! {
        _ = join_all(people.iter_mut().enumerate().map(talk)) => {}
        () = kill => {}
    }

    let twice = world
        .mcp
        .state()
        .runs
        .values()
        .filter(|runs| **runs > 1)
        .count();
    let answers: Vec<_> = people
        .iter()
        .flat_map(TelegramUser::all_heard)
        .filter(|text| text.starts_with("answer-"))
        .collect();
    let repeated = answers.len() - answers.iter().collect::<HashSet<_>>().len();
    let peaks: Vec<u64> = memory
        .chunks(memory.len().div_ceil(4).max(1))
        .filter_map(|part| part.iter().max().copied())
        .collect();
    println!(
        "{} turns in {:.0?}, {} kills, 0 lost; {} actions: {twice} run twice, {} unknown; \
         {repeated} replies repeated; the surviving node's peak MiB by quarter: {peaks:?}",
        turns.get(),
        began.elapsed(),
        nodes.iter().map(|node| node.deaths()).sum::<u32>(),
        actions.get(),
        unknown.get(),
    );
    world.cli("audit verify").await;
    assert_eq!((twice, nodes[0].deaths()), (0, 0));
    assert!(turns.get() >= goal, "time ran out first");
    if let [_, warm, .., last] = peaks[..] {
        assert!(last <= warm + warm / 4, "memory grew");
    }
}
