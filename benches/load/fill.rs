//! Fills a store directly, since a command for each of ten thousand orgs would take too long.

use assent_adapter::{AccountId, RoomId, Settings};
use assent_ai::{Ai, NewProvider, ProviderChange, Vendor};
use assent_base::{clock::Clock, config::Config, egress::GivenBy};
use assent_core::{
    audit::Actor,
    delivery::{Outbox, bots},
    jobs::Queue,
    tenancy::{Account, Role, links, members, orgs, rooms},
};
use assent_routines::{
    Definition, Trigger, Work,
    manage::{self, NewRoutine},
};
use assent_store::{Reader, Store};
use assent_testkit::{
    binary::{TelegramUser, TestBinary},
    store::MIGRATIONS,
};
use jiff::tz::TimeZone;
use sqlx::AssertSqlSafe;

async fn open(world: &TestBinary) -> (Config, Store) {
    let config = Config {
        data_dir: world.data_dir(),
        ..Config::default()
    };
    let store = Store::open(&config, MIGRATIONS, Clock::system())
        .await
        .unwrap();
    (config, store)
}

/// Each org has a provider of its own, and an equal share of the people.
pub async fn orgs(world: &TestBinary, count: usize, people: usize) -> Vec<TelegramUser> {
    let (config, store) = open(world).await;
    let mut tx = store.begin().await.unwrap();
    let bot = bots::named(&mut tx, "telegram").await.unwrap().id;
    let mut made = Vec::new();
    for n in 0..count {
        made.push(
            orgs::create(&mut tx, &format!("org{n}"), TimeZone::UTC)
                .await
                .unwrap(),
        );
    }
    let people: Vec<_> = (0..people).map(|_| world.stranger()).collect();
    for (person, org) in people.iter().zip(made.iter().cycle()) {
        let member = members::add(
            &mut tx,
            org,
            &format!("member{}", person.chat),
            Role::Member,
        )
        .await
        .unwrap();
        links::link(
            &mut tx,
            &Account {
                bot,
                id: AccountId::new(person.chat),
            },
            None,
            &member,
        )
        .await
        .unwrap();
    }
    tx.commit().await.unwrap();

    let ai = Ai::new(&store, &Outbox::new(&Queue::new(&store).0), config.budget);
    let url = &world.model_origin;
    for org in &made {
        let provider = NewProvider {
            vendor: Vendor::named("openai-compatible").unwrap(),
            name: None,
            credentials: Settings::from([("base_url", &*format!("{url}/v1")), ("api_key", "key")]),
            given_by: GivenBy::Operator,
            edit: ProviderChange {
                model: Some("scripted".into()),
                ..ProviderChange::default()
            },
            check: None,
        };
        ai.add_provider(org, Actor::Operator, provider)
            .await
            .unwrap();
    }
    people
}

/// What that many messages leave behind, in threads that nobody is in now: a turn of history, and
/// an event's id.
pub async fn messages(world: &TestBinary, count: u32) {
    let (_, store) = open(world).await;
    let mut tx = store.begin().await.unwrap();
    let bot = bots::named(&mut tx, "telegram").await.unwrap().id;
    let now = tx.now();
    let numbers = format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 1 WHERE {count} > 0 UNION ALL SELECT n + 1 FROM \
         numbers WHERE n < {count})"
    );
    // Their keys fall among those of the live threads and events, as real ones would.
    for rows in [
        "INSERT INTO turns (org_id, member_id, thread, at, body) SELECT org_id, id, $1 || ':' || \
         lower(hex(randomblob(16))), $2, randomblob(200) FROM numbers, (SELECT org_id, id FROM \
         members LIMIT 1)",
        "INSERT INTO seen_events (bot_id, event_id, seen_at) SELECT $1, n || '.', $2 FROM numbers",
    ] {
        tx.sql(AssertSqlSafe(format!("{numbers} {rows}")))
            .bind(bot)
            .bind(now)
            .run()
            .await
            .unwrap();
    }
    tx.commit().await.unwrap();
}

/// The Telegram group that [`room`] names.
pub const GROUP: i64 = -100;

/// Gives `acme` the room `ops`.
pub async fn room(world: &TestBinary) {
    let (_, store) = open(world).await;
    let mut tx = store.begin().await.unwrap();
    let bot = bots::named(&mut tx, "telegram").await.unwrap().id;
    let group = RoomId::new(GROUP);
    rooms::name(&mut tx, world.acme.id, bot, &group, "ops")
        .await
        .unwrap();
    tx.commit().await.unwrap();
}

/// Routines in `ops`, none of which is due within a day.
pub async fn routines(world: &TestBinary, count: usize) {
    let (_, store) = open(world).await;
    let (queue, _) = Queue::new(&store);
    let mut tx = store.begin().await.unwrap();
    let owner = members::named(&mut tx, &world.acme, "ana").await.unwrap();
    let room = rooms::named(&mut tx, world.acme.id, "ops").await.unwrap();
    for n in 0..count {
        let every = format!("{}m", 24 * 60 + n);
        let trigger = Trigger::timed(Some(&every), None, tx.now(), owner.zone()).unwrap();
        let new = NewRoutine {
            name: None,
            owner: &owner,
            room: Some(&room),
            definition: Definition::new(trigger, Work::Say("tick".to_owned())),
            wants_new_secret: false,
        };
        manage::add(&mut tx, &queue, Actor::Operator, new)
            .await
            .unwrap();
    }
    tx.commit().await.unwrap();
}
