//! The store's guarantees, on both databases.

#![expect(clippy::unwrap_used, reason = "this crate is test code")]

use std::time::Duration;

use assent_base::{clock::Clock, config::Config, error::Error};
use assent_store::*;
use assent_testkit::{
    on_both_databases,
    store::{MIGRATIONS, TestStore},
};
use futures::{FutureExt, future::join_all};
use jiff::Timestamp;

on_both_databases!(
    values_come_back_as_they_went_in,
    a_dropped_transaction_takes_nothing_else_with_it,
    deferred_statements_run_in_order_with_their_own_arguments,
    a_deferred_statement_that_fails_takes_only_its_own_transaction,
    a_seal_opens_only_in_its_own_row,
    another_secret_key_is_refused,
    cached_settings_last_until_a_signal,
    one_owners_change_leaves_the_others_cached,
    any_value_in_a_batch_stays_that_value,
    a_statement_is_still_prepared_after_a_rollback,
    another_process_hears_a_signal,
    a_count_starts_again_after_its_window,
);

async fn run(store: &Store, sql: &'static str) {
    let mut tx = store.begin().await.unwrap();
    tx.sql(sql).run().await.unwrap();
    tx.commit_durably().await.unwrap();
}

async fn values_come_back_as_they_went_in(test: &TestStore) {
    let store = &test.store;
    run(
        store,
        "CREATE TABLE samples (at BIGINT, flag BOOLEAN, words TEXT, bytes BYTEA)",
    )
    .await;
    let now = store.clock().now();
    let mut tx = store.begin().await.unwrap();
    let insert = "INSERT INTO samples VALUES ($1, $2, $3, $4)";
    tx.sql(insert)
        .bind(now)
        .bind(true)
        .bind("a\0'; --é")
        .bind(None::<Vec<u8>>)
        .run()
        .await
        .unwrap();
    tx.commit().await.unwrap();
    let row: (Timestamp, bool, String, Option<Vec<u8>>) =
        store.read("SELECT * FROM samples").one().await.unwrap();
    assert_eq!(row, (now, true, "a'; --é".to_owned(), None));
}

async fn a_dropped_transaction_takes_nothing_else_with_it(test: &TestStore) {
    let store = &test.store;
    run(store, "CREATE TABLE numbers (n BIGINT PRIMARY KEY)").await;
    join_all((0..60_i64).map(async |n| {
        let mut tx = store.begin().await.unwrap();
        let insert = async |tx: &mut Tx| {
            tx.sql("INSERT INTO numbers VALUES ($1)")
                .bind(n)
                .run()
                .await
        };
        // Every other one commits, so that each way of giving up follows one that must be kept.
        match n % 12 {
            1 => assert!(insert(&mut tx).await.is_ok() && insert(&mut tx).await.is_err()),
            3 => assert!(insert(&mut tx).await.is_ok()),
            5 => assert!(
                tx.sql("INSERT INTO nowhere VALUES (1)")
                    .run()
                    .await
                    .is_err()
            ),
            7 => drop(insert(&mut tx).now_or_never()),
            9 => drop(tx),
            11 => tx.commit().await.unwrap(),
            _ => {
                assert_eq!(insert(&mut tx).await.unwrap(), 1);
                tx.commit().await.unwrap();
            }
        }
    }))
    .await;
    let kept: Vec<i64> = store
        .read("SELECT n FROM numbers ORDER BY n")
        .all()
        .await
        .unwrap();
    assert_eq!(kept, (0..60).step_by(2).collect::<Vec<_>>());
}

async fn deferred_statements_run_in_order_with_their_own_arguments(test: &TestStore) {
    let store = &test.store;
    run(store, "CREATE TABLE pairs (n BIGINT, words TEXT)").await;
    let mut tx = store.begin().await.unwrap();
    let mut counts = Vec::new();
    for n in 0..20_i64 {
        tx.sql("INSERT INTO pairs VALUES ($2, $1)")
            .bind(format!("${n}"))
            .bind(n)
            .defer()
            .await
            .unwrap();
        drop(tx.sql("DELETE FROM pairs WHERE n = $1").bind(n));
        counts.push(
            tx.sql("SELECT COUNT(*) FROM pairs WHERE n <= $1")
                .bind(n)
                .defer_all()
                .await
                .unwrap(),
        );
    }
    tx.commit().await.unwrap();
    let counts = counts
        .into_iter()
        .flat_map(|count| count.all::<i64>().unwrap());
    assert_eq!(Vec::from_iter(counts), Vec::from_iter(1..=20));

    let mut reads = store.reads();
    let select = "SELECT words FROM pairs WHERE n >= $1 ORDER BY n";
    let earlier = reads.sql(select).bind(18_i64).defer_all().await.unwrap();
    assert_eq!(
        reads
            .sql(select)
            .bind(19_i64)
            .all::<String>()
            .await
            .unwrap(),
        ["$19"]
    );
    assert_eq!(earlier.all::<String>().unwrap(), ["$18", "$19"]);
}

async fn a_deferred_statement_that_fails_takes_only_its_own_transaction(test: &TestStore) {
    let store = &test.store;
    run(store, "CREATE TABLE numbers (n BIGINT PRIMARY KEY)").await;
    let insert = "INSERT INTO numbers VALUES ($1)";
    let outcomes = join_all((0..40_i64).map(async |n| {
        let mut tx = store.begin().await?;
        tx.sql(insert).bind(n).defer().await?;
        match n % 8 {
            1 => tx.sql(insert).bind(n).defer().await?,
            3 | 5 => {
                let refuse = move |changed| Err(Error::invalid(changed));
                tx.sql(insert).bind(-n).defer_checking(refuse).await?;
                if n % 8 == 5 {
                    tx.sql(insert).bind(100 + n).run().await?;
                }
            }
            7 => return Err(Error::LeaseLost),
            _ => {}
        }
        tx.commit().await
    }))
    .await;
    assert!(
        outcomes
            .iter()
            .enumerate()
            .all(|(n, outcome)| outcome.is_ok() == (n % 2 == 0)),
        "{outcomes:?}"
    );
    assert!(matches!(&outcomes[3], Err(Error::Invalid(changed)) if changed == "1"));
    let kept: Vec<i64> = store
        .read("SELECT n FROM numbers ORDER BY n")
        .all()
        .await
        .unwrap();
    assert_eq!(kept, (0..40).step_by(2).collect::<Vec<_>>());
}

async fn a_seal_opens_only_in_its_own_row(test: &TestStore) {
    let sealed = test.store.vault().seal("bot:1", &"token").unwrap();
    let later = test.reopen().await;
    assert_eq!(
        later.vault().open::<String>("bot:1", &sealed).unwrap(),
        "token"
    );
    assert!(later.vault().open::<String>("bot:2", &sealed).is_err());
}

async fn another_secret_key_is_refused(test: &TestStore) {
    let config = Config {
        secret_key: Some(format!("{}=", "A".repeat(43)).into()),
        ..test.config.clone()
    };
    let error = Store::open(&config, MIGRATIONS, Clock::system())
        .await
        .err()
        .unwrap();
    assert!(error.to_string().contains("another secret key"), "{error}");
}

async fn raise(store: &Store, signal: Signal) {
    let mut tx = store.begin().await.unwrap();
    tx.signal(signal).await.unwrap();
    tx.commit().await.unwrap();
}

async fn cached_settings_last_until_a_signal(test: &TestStore) {
    let cache = SettingsCache::new(&test.store);
    let get = async |fresh: u32| {
        *cache
            .get("key", async || Ok::<_, Error>(fresh))
            .await
            .unwrap()
    };
    assert_eq!((get(1).await, get(2).await), (1, 1));
    raise(&test.store, Signal::Settings).await;
    assert_eq!(get(3).await, 3);
}

async fn one_owners_change_leaves_the_others_cached(test: &TestStore) {
    let other = Store::open(&test.config, MIGRATIONS, Clock::system())
        .await
        .unwrap();
    let cache = SettingsCache::new(&other);
    let both = async |fresh: u32| {
        let load = async || Ok::<_, Error>(fresh);
        let acme = cache.get(("acme", 1), load).await.unwrap();
        let globex = cache.get(("globex", 1), load).await.unwrap();
        (*acme, *globex)
    };
    let change = async |owner: &str| {
        let mut heard = other.watch(Signal::Settings);
        let before = *heard.borrow();
        let mut tx = test.store.begin().await.unwrap();
        tx.signal_settings_of(owner).await.unwrap();
        tx.commit().await.unwrap();
        while !other.settings_changed_since(owner, before) {
            heard.changed().await.unwrap();
        }
    };
    let story = async {
        // The first is heard once the relay has started.
        change("initech").await;
        assert_eq!(both(1).await, (1, 1));
        change("acme").await;
        assert_eq!(both(2).await, (2, 1));
        change("globex").await;
        assert_eq!(both(3).await, (2, 3));
    };
    tokio::select! {
        () = other.relay_signals() => panic!("the relay stopped"),
        () = story => {}
    }
}

async fn any_value_in_a_batch_stays_that_value(test: &TestStore) {
    let every_ascii: String = (1..128_u8).map(char::from).collect();
    let texts = [
        "",
        "'); DROP TABLE orgs; --",
        "\\'",
        "$1 $$",
        "はい 👍",
        &every_ascii,
    ];
    let reals = [0.0, -0.1, 1e-300, f64::MAX, f64::MIN_POSITIVE, 1.0 / 3.0];
    let integers = [0, -1, i64::MIN, i64::MAX, 1 << 53, 7];
    let mut tx = test.store.begin().await.unwrap();
    let mut sent = Vec::new();
    for ((text, real), integer) in texts.into_iter().zip(reals).zip(integers) {
        let bytes = [&[0, 255][..], text.as_bytes()].concat();
        let select = tx.sql("SELECT $1, $2, $3, $4").bind(text).bind(real);
        let rows = select.bind(integer).bind(&bytes).defer_all().await.unwrap();
        sent.push((rows, (text.to_owned(), real, integer, bytes)));
    }
    let nulls = tx
        .sql("SELECT $1, $2")
        .bind(None::<String>)
        .bind(None::<i64>);
    let nulls = nulls.defer_all().await.unwrap();
    tx.commit().await.unwrap();
    for (rows, values) in sent {
        assert_eq!(rows.one::<(String, f64, i64, Vec<u8>)>().unwrap(), values);
    }
    let nulls: (Option<String>, Option<i64>) = nulls.one().unwrap();
    assert_eq!(nulls, (None, None));
}

async fn a_statement_is_still_prepared_after_a_rollback(test: &TestStore) {
    let store = &test.store;
    run(store, "CREATE TABLE numbers (n BIGINT)").await;
    for n in 0..10_i64 {
        let mut tx = store.begin().await.unwrap();
        let insert = tx.sql("INSERT INTO numbers VALUES ($1)");
        assert_eq!(insert.bind(n).run().await.unwrap(), 1);
        if n % 2 == 1 {
            tx.commit().await.unwrap();
        }
    }
    let kept = store.read("SELECT n FROM numbers ORDER BY n").all::<i64>();
    assert_eq!(kept.await.unwrap(), [1, 3, 5, 7, 9]);
}

async fn another_process_hears_a_signal(test: &TestStore) {
    let other = Store::open(&test.config, MIGRATIONS, Clock::system())
        .await
        .unwrap();
    let mut heard = other.watch(Signal::Work);
    let twice = async {
        for _ in 0..2 {
            raise(&test.store, Signal::Work).await;
            heard.changed().await.unwrap();
        }
    };
    tokio::select! {
        () = other.relay_signals() => panic!("the relay stopped"),
        () = twice => assert!(*heard.borrow() >= 2),
    }
}

async fn a_count_starts_again_after_its_window(test: &TestStore) {
    let limiter = Limiter::new(&test.store);
    let minute = Duration::from_mins(1);
    assert_eq!(
        [
            limiter.count("a", minute).await,
            limiter.count("a", minute).await
        ],
        [1, 2]
    );
    assert_eq!(limiter.count("b", minute).await, 1);
    test.store.clock().advance(minute);
    assert_eq!(limiter.count("a", minute).await, 1);
}

#[test]
fn no_word_or_number_is_an_id() {
    let id = RandomId::generate();
    assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
    for text in ["afterwards", "2345678923", "a2", "a2bcdefghé"] {
        assert!(text.parse::<RandomId>().is_err(), "{text}");
    }
}

#[tokio::test]
async fn the_commits_of_a_moment_share_one_flush() {
    let test = TestStore::sqlite().await;
    let store = &test.store;
    run(store, "CREATE TABLE numbers (n BIGINT)").await;
    let before = store.flush_count().await;
    store.flush().await.unwrap();
    assert_eq!(
        store.flush_count().await,
        before,
        "nothing new was committed"
    );

    join_all((0..100).map(|_| run(store, "INSERT INTO numbers VALUES (1)"))).await;
    assert_eq!(store.flush_count().await, before + 1);
    run(store, "INSERT INTO numbers VALUES (2)").await;
    assert_eq!(store.flush_count().await, before + 2);
}
