//! What routines cost: many that are not due, and a storm of alerts.

use std::time::{Duration, Instant};

use assent_testkit::binary::until;
use serde_json::json;

use crate::{IDLE_FOR, fill, quiet_world};

const ROUTINES: usize = 10_000;
const ALERTS: u32 = 1_000;
const STORM_LASTS: Duration = Duration::from_mins(1);
const ASK_EVERY: Duration = Duration::from_secs(1);

pub async fn not_due() {
    let mut sides = Vec::new();
    for count in [ROUTINES, 0] {
        let world = quiet_world().await;
        fill::room(&world).await;
        fill::routines(&world, count).await;
        let node = world.serve().await;
        world.person(&[&node]).await.ask("first").await;
        sides.push((node, world));
    }
    let before = [0, 1].map(|side| sides[side].0.exact_cpu());
    tokio::time::sleep(IDLE_FOR).await;
    let share = |side: usize| (sides[side].0.exact_cpu() - before[side]).div_duration_f64(IDLE_FOR);
    println!(
        "{ROUTINES} routines that are not due: {:.2}% of a core, against {:.2}% with none",
        100.0 * share(0),
        100.0 * share(1)
    );
}

pub async fn storm() {
    let mut world = quiet_world().await;
    fill::room(&world).await;
    let node = world.serve().await;
    world.env.insert("ASSENT_PUBLIC_URL", node.url.clone());
    let mut person = world.person(&[&node]).await;
    let add = "routine add triage --as ana --in ops --webhook alertmanager --prompt ask-cause";
    let added = world.cli(add).await;
    let [url, secret] = ["url", "secret"].map(|field| added[field].as_str().unwrap());
    let said = world.telegram.sent_to(fill::GROUP);

    let began = tokio::time::Instant::now();
    let alert = async |n: u32| {
        tokio::time::sleep_until(began + STORM_LASTS * n / ALERTS).await;
        let alerts = json!([{ "status": "firing", "labels": { "alertname": format!("Down{n}") } }]);
        let request = world.http.post(url).bearer_auth(secret);
        let sent_at = Instant::now();
        let answer = request.json(&json!({ "alerts": alerts })).send().await;
        assert_eq!(answer.unwrap().status(), 202);
        sent_at.elapsed()
    };
    let asking = async {
        let mut times = Vec::new();
        while began.elapsed() < STORM_LASTS {
            let asked_at = Instant::now();
            person.ask(&times.len().to_string()).await;
            times.push(asked_at.elapsed());
            tokio::time::sleep(ASK_EVERY).await;
        }
        times
    };
    let (acknowledgements, answers) =
        tokio::join!(futures::future::join_all((0..ALERTS).map(alert)), asking);

    let sum = |of: fn(&String) -> Option<u32>| said.borrow().iter().filter_map(of).sum::<u32>();
    let posted = || sum(|text| text.starts_with('🔥').then_some(1));
    let counted = || sum(|text| text.strip_prefix("⚡ ")?.split(' ').next()?.parse().ok());
    until("every alert to be posted or counted", async || {
        posted() + counted() == ALERTS
    })
    .await;
    let log = world.cli("routine log triage --limit 2000").await;
    println!(
        "{ALERTS} alerts in a minute: {} posted, {} counted, {} in the log; slowest acknowledgement \
         {:.0?}; slowest of {} answers {:.0?}",
        posted(),
        counted(),
        log.as_array().unwrap().len(),
        acknowledgements.iter().max().unwrap(),
        answers.len(),
        answers.iter().max().unwrap()
    );
}
