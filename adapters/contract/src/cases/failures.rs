//! How an adapter reports what went wrong.

use assent_adapter::{Error, ErrorKind};
use tokio::net::TcpSocket;

use crate::{Double, Rig, within};

pub async fn a_rate_limit_is_try_later(rig: Rig<impl Double>) {
    let place = rig.acquaintance().await.direct;
    let wait = rig.double.limit_next_send();
    assert_eq!(
        rig.say(&place, "one").await.unwrap_err().kind,
        ErrorKind::TryLater(wait)
    );
    assert!(rig.seen(&place).is_empty(), "retrying is the outbox's job");
    rig.say(&place, "one").await.unwrap();
    assert_eq!(rig.seen(&place), ["one"]);
}

pub async fn a_missing_setting_is_named(rig: Rig<impl Double>) {
    let platform = rig.platform;
    let mut settings = rig.double.settings();
    for secret in platform.settings().iter().filter(|setting| setting.secret) {
        settings.set(secret.key, "");
    }
    let error = platform.check(&mut settings).await.unwrap_err();
    let ErrorKind::MissingSetting(key) = error.kind else {
        panic!("expected a missing setting, got {error:?}")
    };
    assert!(platform.settings().iter().any(|setting| setting.key == key));
}

pub async fn bad_credentials_are_told_apart(mut rig: Rig<impl Double>) {
    let place = rig.acquaintance().await.direct;
    rig.stop().await;
    rig.double.revoke();
    let mut errors = vec![
        rig.say(&place, "hello").await.unwrap_err(),
        rig.platform
            .check(&mut rig.double.settings())
            .await
            .unwrap_err(),
    ];
    if !rig.takes_webhooks() {
        errors.push(
            within("the connection to be refused", rig.bot.listen())
                .await
                .unwrap_err(),
        );
    }
    for error in errors {
        assert_eq!(error.kind, ErrorKind::BadSettings, "{error}");
        assert_holds_no_secret(&rig, &error);
    }
}

pub async fn an_outage_is_not_bad_credentials(rig: Rig<impl Double>) {
    // Bound and not listening: it refuses connections, and no other test can take the port.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut settings = rig.double.settings();
    let mut api_url = settings.url("api_url").unwrap().unwrap();
    api_url
        .set_port(Some(closed.local_addr().unwrap().port()))
        .unwrap();
    settings.set("api_url", api_url.as_str());
    let error = within("the check to fail", rig.platform.check(&mut settings))
        .await
        .unwrap_err();
    assert!(matches!(error.kind, ErrorKind::TryLater(_)), "{error:?}");
    assert_holds_no_secret(&rig, &error);
}

fn assert_holds_no_secret(rig: &Rig<impl Double>, error: &Error) {
    let secrets = rig
        .platform
        .settings()
        .iter()
        .filter(|setting| setting.secret);
    for secret in secrets.filter_map(|setting| rig.settings.get(setting.key)) {
        assert!(!error.cause.contains(secret), "{error}");
    }
}
