//! Factories for tests.

use assent_adapter::AccountId;
use assent_core::tenancy::{Account, BotId, Member, Role, links, members, orgs, parse_zone};
use assent_store::{RandomId, Reader, Store};

/// A member of `org`, which is created in Berlin's time zone if it is new.
pub async fn member(store: &Store, org: &str, name: &str, role: Role) -> Member {
    let mut tx = store.begin().await.unwrap();
    let org = match orgs::named(&mut tx, org).await {
        Ok(org) => org,
        Err(_) => orgs::create(&mut tx, org, parse_zone("Europe/Berlin").unwrap())
            .await
            .unwrap(),
    };
    let member = members::add(&mut tx, &org, name, role).await.unwrap();
    tx.commit().await.unwrap();
    member
}

/// An unlinked account, on a bot of its own that no node runs.
pub async fn account(store: &Store) -> Account {
    let bot = RandomId::generate().to_string().parse::<BotId>().unwrap();
    let mut tx = store.begin().await.unwrap();
    let sql = "INSERT INTO bots (id, name, platform, profile, settings, updated_at) VALUES ($1, \
               $1, 'none', \
               '{\"account\":\"\",\"handle\":\"\",\"detail\":\"\",\"next_steps\":[]}', $2, 0)";
    tx.sql(sql)
        .bind(bot)
        .bind(Vec::<u8>::new())
        .run()
        .await
        .unwrap();
    tx.commit().await.unwrap();
    Account {
        bot,
        id: AccountId::new("1"),
    }
}

/// Such an account, linked to a member.
pub async fn linked_account(store: &Store, member: &Member) -> Account {
    let account = account(store).await;
    let mut tx = store.begin().await.unwrap();
    links::link(&mut tx, &account, None, member).await.unwrap();
    tx.commit().await.unwrap();
    account
}
