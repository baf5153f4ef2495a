//! Many programs that print a great deal at once, and then all end at once, while a question is
//! asked in each of their chats in turn.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use assent_testkit::{binary::TelegramUser, world::QUESTION};
use futures::{StreamExt, stream};

use crate::{AT_ONCE, cpu, fill, peak_mb, quiet_world};

const RUNS: usize = 200;
const PRINTED_BYTES: u64 = 50_000_000;
const LINE: &str = "2027-03-01T08:00:00Z INFO shipped segment 0000000100000A2F of the archive";
const PAUSE: Duration = Duration::from_secs(1);

/// `RUNS` in the environment sets another number of them.
pub async fn measure() {
    let runs = std::env::var("RUNS").map_or(RUNS, |runs| runs.parse().unwrap());
    let world = quiet_world().await;
    let folder = world.folder.path();
    // Opening a named pipe waits for its other end, so no program starts or ends before the rest.
    let script = format!(
        ": > started/$$; : < print\n\
         yes '{LINE}' | head -c {PRINTED_BYTES}\n\
         : > printed/$$; : < end\n"
    );
    std::fs::write(folder.join("job.sh"), script).unwrap();
    let mut set_up = std::process::Command::new("/bin/sh");
    set_up.args(["-c", "mkdir started printed; mkfifo print end"]);
    assert!(set_up.current_dir(folder).status().unwrap().success());
    let mut people = fill::orgs(&world, 1, runs).await;
    let added = world.try_cli("tool add job --org org0 -- /bin/sh job.sh");
    assert!(added.await.status.success());
    let node = world.serve().await;
    people.iter_mut().for_each(|person| person.reach(&[&node]));

    stream::iter(&mut people)
        .for_each_concurrent(AT_ONCE, confirm)
        .await;
    ask_until(&mut people, "starting", || count(folder, "started") == runs).await;

    let began = Instant::now();
    let _printing = std::fs::File::create(folder.join("print")).unwrap();
    ask_until(&mut people, "printing", || count(folder, "printed") == runs).await;
    let _ending = std::fs::File::create(folder.join("end")).unwrap();
    let uploads = || world.telegram.state.borrow().uploads.len();
    ask_until(&mut people, "ending", || uploads() == runs).await;

    for person in &people {
        let heard = person.all_heard();
        let receipt = heard.iter().find(|text| text.starts_with("Done:"));
        assert!(receipt.unwrap().contains("cut in the middle"));
    }
    assert_eq!(node.deaths(), 0);
    println!(
        "{runs} runs of {} MB: peak {} MB; {:.0?} to the last log; {:.0?} of CPU in all",
        PRINTED_BYTES / 1_000_000,
        peak_mb(&node),
        began.elapsed(),
        cpu(&node),
    );
}

async fn confirm(person: &mut TelegramUser) {
    person.say("/job").await;
    person.hear(|text| text.ends_with(QUESTION)).await;
    person.say("yes").await;
}

fn count(folder: &Path, name: &str) -> usize {
    std::fs::read_dir(folder.join(name)).unwrap().count()
}

/// Asks one question after another until the phase is over, and prints how long they took.
async fn ask_until(people: &mut [TelegramUser], phase: &str, is_over: impl Fn() -> bool) {
    let mut times = Vec::new();
    while times.is_empty() || !is_over() {
        let person = &mut people[times.len() % people.len()];
        let began = Instant::now();
        person.ask(&format!("{phase}{}", times.len())).await;
        times.push(began.elapsed());
        tokio::time::sleep(PAUSE).await;
    }
    times.sort();
    println!(
        "{} questions while {phase}: median {:.0?}, slowest {:.0?}",
        times.len(),
        times[times.len() / 2],
        times[times.len() - 1],
    );
}
