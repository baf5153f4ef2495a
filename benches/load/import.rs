//! How the time of `assent member import` grows with the number of people.

use std::time::{Duration, Instant};

use crate::quiet_world;

const SIZES: [usize; 3] = [60, 600, 6_000];
const ROUNDS: usize = 5;

/// The sizes take turns, so that the machine's moods fall on all alike.
pub async fn compare() {
    let mut times = SIZES.map(|_| Vec::new());
    for _ in 0..ROUNDS {
        for (people, times) in SIZES.into_iter().zip(&mut times) {
            times.push(import(people).await);
        }
    }
    let medians = times.map(|mut times| {
        times.sort();
        times[ROUNDS / 2]
    });
    println!("importing {} people: {:.0?}", SIZES[0], medians[0]);
    for (people, pair) in SIZES[1..].iter().zip(medians.windows(2)) {
        let ratio = pair[1].div_duration_f64(pair[0]);
        println!(
            "importing {people} people: {:.0?}, {ratio:.1} times as long",
            pair[1]
        );
    }
}

/// The time of the whole command, in a new gateway. Each person has a time zone and two groups.
async fn import(people: usize) -> Duration {
    let world = quiet_world().await;
    let row = |n: usize| format!("person {n},member,\"all,team-{}\",Asia/Tokyo\n", n / 10);
    let rows: String = (0..people).map(row).collect();
    let file = world.folder.path().join("team.csv");
    std::fs::write(file, format!("name,role,groups,timezone\n{rows}")).unwrap();
    let began = Instant::now();
    let report = world.cli("member import team.csv").await;
    let took = began.elapsed();
    assert_eq!(report["members"].as_array().unwrap().len(), people);
    took
}
