use assent_adapter::RoomId;
use assent_core::tenancy::{
    codes::{Code, Redemption},
    *,
};
use assent_store::Store;
use assent_testkit::{
    factories::{account, member},
    on_both_databases,
    store::TestStore,
};

on_both_databases!(
    a_code_works_once_and_not_after_it_expires,
    a_lockout_refuses_the_right_code_and_then_ends,
    a_bot_confined_to_one_org_takes_no_other_orgs_code,
    the_last_choice_or_the_rooms_pin_decides_the_org,
    names_are_one_whatever_their_case,
    a_members_code_links_a_first_account_and_no_further_one,
);

async fn issue(store: &Store, member: &Member) -> Code {
    let mut tx = store.begin().await.unwrap();
    let (code, _) = codes::issue(&mut tx, member, codes::CodeKind::Operator)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    code
}

async fn redeem(
    store: &Store,
    code: &Code,
    account: &Account,
    only: Option<OrgId>,
) -> &'static str {
    let mut tx = store.begin().await.unwrap();
    let outcome = codes::redeem(&mut tx, code, account, None, only)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    match outcome {
        Redemption::Linked(_) => "linked",
        Redemption::NeedsYes(_) => "needs a YES",
        Redemption::Wrong => "wrong",
        Redemption::LockedOut => "locked out",
    }
}

async fn a_code_works_once_and_not_after_it_expires(TestStore { store, .. }: &TestStore) {
    let ana = member(store, "acme", "ana", Role::Member).await;
    let first = issue(store, &ana).await;
    let second = issue(store, &ana).await;
    assert_eq!(
        redeem(store, &first, &account(store).await, None).await,
        "linked"
    );
    assert_eq!(
        redeem(store, &first, &account(store).await, None).await,
        "wrong"
    );
    store.clock().advance(codes::LIFETIME);
    assert_eq!(
        redeem(store, &second, &account(store).await, None).await,
        "wrong"
    );
}

async fn a_members_code_links_a_first_account_and_no_further_one(
    TestStore { store, .. }: &TestStore,
) {
    let ana = member(store, "acme", "ana", Role::Member).await;
    let mut tx = store.begin().await.unwrap();
    let (first, _) = codes::issue(&mut tx, &ana, codes::CodeKind::FirstAccount)
        .await
        .unwrap();
    let (second, _) = codes::issue(&mut tx, &ana, codes::CodeKind::FirstAccount)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    assert_eq!(
        redeem(store, &first, &account(store).await, None).await,
        "linked"
    );
    assert_eq!(
        redeem(store, &second, &account(store).await, None).await,
        "needs a YES"
    );
}

async fn a_lockout_refuses_the_right_code_and_then_ends(TestStore { store, .. }: &TestStore) {
    let ana = member(store, "acme", "ana", Role::Member).await;
    let guesser = account(store).await;
    for _ in 0..5 {
        assert_eq!(
            redeem(store, &Code::parse("AAAA-AAAA").unwrap(), &guesser, None).await,
            "wrong"
        );
    }
    store.clock().advance(codes::LOCKOUT / 2);
    let code = issue(store, &ana).await;
    assert_eq!(redeem(store, &code, &guesser, None).await, "locked out");
    store.clock().advance(codes::LOCKOUT / 2);
    assert_eq!(redeem(store, &code, &guesser, None).await, "linked");
}

async fn a_bot_confined_to_one_org_takes_no_other_orgs_code(TestStore { store, .. }: &TestStore) {
    let ana = member(store, "acme", "ana", Role::Member).await;
    let other = member(store, "globex", "admin", Role::Admin).await;
    let code = issue(store, &ana).await;
    let account = account(store).await;
    assert_eq!(
        redeem(store, &code, &account, Some(other.org.id)).await,
        "wrong"
    );
    assert_eq!(
        redeem(store, &code, &account, Some(ana.org.id)).await,
        "linked"
    );
}

async fn the_last_choice_or_the_rooms_pin_decides_the_org(TestStore { store, .. }: &TestStore) {
    let acme = member(store, "acme", "ana", Role::Member).await;
    let globex = member(store, "globex", "ana", Role::Member).await;
    let account = account(store).await;
    let room = RoomId::new("room");
    let mut tx = store.begin().await.unwrap();
    let speaks_in = async |tx: &mut _, room| {
        identity::identify(tx, &account, room)
            .await
            .unwrap()
            .speaker()
            .map(|member| member.org.name.clone())
    };
    assert_eq!(speaks_in(&mut tx, None).await, None);
    links::link(&mut tx, &account, None, &acme).await.unwrap();
    links::link(&mut tx, &account, None, &globex).await.unwrap();
    assert_eq!(speaks_in(&mut tx, None).await.unwrap(), "acme");
    identity::choose(&mut tx, &account, None, globex.org.id)
        .await
        .unwrap();
    assert_eq!(speaks_in(&mut tx, None).await.unwrap(), "globex");
    assert_eq!(speaks_in(&mut tx, Some(&room)).await.unwrap(), "acme");

    assert!(
        links::pin(&mut tx, account.bot, &room, globex.org.id)
            .await
            .unwrap()
    );
    assert!(
        !links::pin(&mut tx, account.bot, &room, acme.org.id)
            .await
            .unwrap()
    );
    assert_eq!(speaks_in(&mut tx, Some(&room)).await.unwrap(), "globex");
    links::unlink(&mut tx, &account, globex.org.id)
        .await
        .unwrap();
    assert_eq!(speaks_in(&mut tx, Some(&room)).await, None);
}

async fn names_are_one_whatever_their_case(TestStore { store, .. }: &TestStore) {
    let added = member(store, "Acme", "Zoë", Role::Member).await;
    let org = orgs::named(&mut &*store, " ACME ").await.unwrap();
    assert_eq!(
        members::named(&mut &*store, &org, "@zoe\u{308}")
            .await
            .unwrap()
            .id,
        added.id
    );
    let mut tx = store.begin().await.unwrap();
    assert!(
        members::add(&mut tx, &org, "ZOË", Role::Admin)
            .await
            .unwrap_err()
            .is_refusal()
    );
    assert!(
        members::add(&mut tx, &org, "ana\u{202e}", Role::Admin)
            .await
            .unwrap_err()
            .is_refusal()
    );
}

#[test]
fn a_code_is_read_however_it_is_typed() {
    for typed in [
        "K7QM-X2PD",
        "k7qmx2pd",
        " k7qm x2pd ",
        "K7QM–X2PD",
        "`K7QM-X2PD`",
        "Ｋ７ＱＭ－Ｘ２ＰＤ",
    ] {
        assert_eq!(
            Code::parse(typed).unwrap().to_string(),
            "K7QM-X2PD",
            "{typed}"
        );
    }
    assert!(
        ["K7QM-X2P", "K7QM-X2PDD", "K7QM-X0PD"]
            .iter()
            .all(|typed| Code::parse(typed).is_none())
    );
}

#[test]
fn a_zone_is_read_however_it_is_typed() {
    assert_eq!(
        parse_zone(" america/new york ").unwrap().iana_name(),
        Some("America/New_York")
    );
    assert!(parse_zone("Mars/Olympus").is_err());
}
