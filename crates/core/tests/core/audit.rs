use assent_base::error::Result;
use assent_core::{
    audit::*,
    tenancy::{OrgId, Role},
};
use assent_store::{Reader, Store};
use assent_testkit::{factories::member, on_both_databases, store::TestStore};
use serde_json::json;

on_both_databases!(
    entries_made_at_once_form_one_chain,
    the_log_refuses_changes,
    the_first_fault_is_named
);

async fn log_of(store: &Store, entries: usize) -> OrgId {
    let org = member(store, "acme", "ana", Role::Admin).await.org.id;
    futures::future::join_all((0..entries).map(async |n| {
        let mut tx = store.begin().await.unwrap();
        record(&mut tx, org, Actor::Operator, "sample", json!({ "n": n }))
            .await
            .unwrap();
        tx.commit().await.unwrap();
    }))
    .await;
    org
}

async fn change(store: &Store, sql: &'static str) -> Result<()> {
    let mut tx = store.begin().await?;
    tx.sql(sql).run().await?;
    tx.commit().await
}

async fn entries_made_at_once_form_one_chain(TestStore { store, .. }: &TestStore) {
    let org = log_of(store, 20).await;
    let head = verify(store, org, None).await.unwrap();
    let last = latest(store, org, 2).await.unwrap();
    assert_eq!((head.seq, &head.hash), (20, &last[1].hash));
    assert_eq!(head.to_string().parse(), Ok(head));
}

async fn the_log_refuses_changes(TestStore { store, .. }: &TestStore) {
    log_of(store, 1).await;
    for sql in [
        "UPDATE audit_log SET actor = 'nobody'",
        "DELETE FROM audit_log",
    ] {
        assert!(
            change(store, sql)
                .await
                .unwrap_err()
                .to_string()
                .contains("append-only")
        );
    }
}

async fn the_first_fault_is_named(TestStore { store, .. }: &TestStore) {
    let org = log_of(store, 6).await;
    let head = verify(store, org, None).await.unwrap();
    let unguard: &[_] = match store.is_shared() {
        true => &["DROP TRIGGER audit_log_no_change ON audit_log"],
        false => &[
            "DROP TRIGGER audit_log_no_update",
            "DROP TRIGGER audit_log_no_delete",
        ],
    };
    for sql in unguard {
        change(store, sql).await.unwrap();
    }
    for (sql, fault) in [
        (
            "DELETE FROM audit_log WHERE seq = 6",
            "audit entry 6 is missing: the log once reached 6",
        ),
        (
            "UPDATE audit_log SET actor = 'nobody' WHERE seq = 4",
            "audit entry 4 was altered",
        ),
        (
            "DELETE FROM audit_log WHERE seq = 2",
            "audit entry 2 is missing",
        ),
    ] {
        change(store, sql).await.unwrap();
        assert_eq!(
            verify(store, org, Some(&head))
                .await
                .unwrap_err()
                .to_string(),
            fault
        );
    }
}
