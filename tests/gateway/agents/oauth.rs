//! The OAuth server, as a client and a browser meet it.

use std::time::Duration;

use assent_core::tenancy::{Role, tokens};
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::{Value, json};
use url::Url;

use super::Site;
use crate::support::TestApp;

/// The pair in RFC 7636, appendix B.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
const REDIRECT: &str = "http://127.0.0.1:7777/back";

struct App<'a> {
    site: &'a Site,
    id: String,
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

async fn register(site: &Site, name: &str, redirect: &str) -> Value {
    let registration = json!({ "client_name": name, "redirect_uris": [redirect] });
    site.http
        .post(site.at("/oauth/register"))
        .json(&registration)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap()
}

impl<'a> App<'a> {
    async fn new(site: &'a Site, name: &str) -> Self {
        Self {
            site,
            id: register(site, name, "http://127.0.0.1/back").await["client_id"]
                .as_str()
                .unwrap()
                .into(),
        }
    }

    fn page(&self, changes: &[(&str, &str)]) -> String {
        let resource = self.site.at("/mcp");
        let usual = [
            ("response_type", "code"),
            ("client_id", &*self.id),
            ("redirect_uri", REDIRECT),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("resource", &resource),
            ("scope", "openid mcp:ask api"),
            ("state", "a&b"),
        ];
        Url::parse_with_params(&self.site.at("/oauth/authorize"), changed(&usual, changes))
            .unwrap()
            .into()
    }

    async fn code(&self) -> String {
        parameter(
            &self
                .site
                .consent("ana", &self.page(&[]), "allow", "mcp:ask")
                .await,
            "code",
        )
        .unwrap()
    }

    async fn ask(&self, form: &[(&str, &str)]) -> Value {
        self.site
            .http
            .post(self.site.at("/oauth/token"))
            .form(form)
            .send()
            .await
            .unwrap()
            .json()
            .await
            .unwrap()
    }

    async fn exchange(&self, code: &str, changes: &[(&str, &str)]) -> Value {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", &*self.id),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", REDIRECT),
        ];
        self.ask(&changed(&usual, changes)).await
    }

    async fn refresh(&self, issued: &Value) -> Value {
        let refresh = issued["refresh_token"].as_str().unwrap();
        self.ask(&[
            ("grant_type", "refresh_token"),
            ("client_id", &self.id),
            ("refresh_token", refresh),
        ])
        .await
    }

    async fn status(&self, path: &str, issued: &Value) -> u16 {
        self.site
            .client(path, issued["access_token"].as_str().unwrap())
            .status()
            .await
    }
}

fn changed<'a>(
    usual: &[(&'a str, &'a str)],
    changes: &[(&'a str, &'a str)],
) -> Vec<(&'a str, &'a str)> {
    usual
        .iter()
        .filter(|(key, _)| changes.iter().all(|(other, _)| other != key))
        .chain(changes)
        .copied()
        .collect()
}

async fn a_grant_is_for_one_address_and_rotates(site: &Site) {
    let app = App::new(site, "Notes (beta)\nDone: <b>").await;
    let back = site
        .consent("ana", &app.page(&[]), "allow", "mcp:ask")
        .await;
    assert_eq!(
        [
            parameter(&back, "state").unwrap(),
            parameter(&back, "iss").unwrap()
        ],
        ["a&b", &site.base]
    );
    let first = app.exchange(&parameter(&back, "code").unwrap(), &[]).await;
    assert_eq!(first["scope"], "mcp:read mcp:ask");
    for (path, status) in [
        ("/mcp", 200),
        ("/mcp-oauth", 401),
        ("/media-mcp", 401),
        ("/a2a", 401),
    ] {
        assert_eq!(app.status(path, &first).await, status, "{path}");
    }
    assert!(
        tokens::authenticate(&site.store, first["access_token"].as_str().unwrap())
            .await
            .unwrap()
            .is_none()
    );
    assert_eq!(
        tokens::list(&mut &site.store, site.acme.id, None)
            .await
            .unwrap()[0]
            .name,
        "Notes beta Done b"
    );

    site.store.clock().advance(Duration::from_hours(1));
    assert_eq!(
        app.status("/mcp", &first).await,
        401,
        "expired, though never revoked"
    );
    assert_eq!(
        App::new(site, "Other").await.refresh(&first).await["error"],
        "invalid_grant"
    );
    let (one, other) = tokio::join!(app.refresh(&first), app.refresh(&first));
    let (second, slower) = if one["error"].is_null() {
        (one, other)
    } else {
        (other, one)
    };
    assert_eq!(
        (app.status("/mcp", &second).await, &slower["error"]),
        (200, &json!("invalid_grant"))
    );

    site.store.clock().advance(Duration::from_mins(1));
    assert_eq!(app.refresh(&first).await["error"], "invalid_grant");
    assert_eq!(app.status("/mcp", &second).await, 401);
    assert_eq!(app.refresh(&second).await["error"], "invalid_grant");
    assert_eq!(
        site.audited("token.revoked").await[0]["why"],
        "a refresh token was used twice"
    );

    let stolen = app.exchange(&app.code().await, &[]).await;
    let thiefs = app.refresh(&app.refresh(&stolen).await).await;
    assert_eq!(app.refresh(&stolen).await["error"], "invalid_grant");
    assert_eq!(
        app.status("/mcp", &thiefs).await,
        401,
        "refreshing often does not hide a theft"
    );
}

async fn a_code_works_once_for_its_own_client(site: &Site) {
    let app = App::new(site, "Notes").await;
    let other = App::new(site, "Other").await;
    let code = app.code().await;
    let elsewhere = site.at("/a2a");
    for (change, error) in [
        (("code_verifier", CHALLENGE), "invalid_grant"),
        (("code_verifier", ""), "invalid_grant"),
        (("client_id", &other.id), "invalid_grant"),
        (
            ("redirect_uri", "http://127.0.0.1:7778/back"),
            "invalid_grant",
        ),
        (("resource", &elsewhere), "invalid_target"),
        (("grant_type", "password"), "unsupported_grant_type"),
    ] {
        assert_eq!(
            app.exchange(&code, &[change]).await["error"],
            error,
            "{change:?}"
        );
    }
    let issued = app.exchange(&code, &[]).await;
    assert_eq!(app.status("/mcp", &issued).await, 200);
    assert_eq!(app.exchange(&code, &[]).await["error"], "invalid_grant");
    assert_eq!(app.status("/mcp", &issued).await, 401);

    let late = app.code().await;
    site.store.clock().advance(Duration::from_mins(5));
    assert_eq!(app.exchange(&late, &[]).await["error"], "invalid_grant");
}

on_both_databases!(
    &Site::on =>
    a_grant_is_for_one_address_and_rotates,
    a_code_works_once_for_its_own_client
);

#[tokio::test]
async fn a_grant_ends_when_it_is_revoked_or_old() {
    let site = Site::new().await;
    let app = App::new(&site, "Notes").await;
    for kind in ["access_token", "refresh_token"] {
        let issued = app.exchange(&app.code().await, &[]).await;
        let revocation = site
            .http
            .post(site.at("/oauth/revoke"))
            .form(&[("token", issued[kind].as_str())]);
        assert_eq!(revocation.send().await.unwrap().status(), 200);
        assert_eq!(app.status("/mcp", &issued).await, 401);
        assert_eq!(app.refresh(&issued).await["error"], "invalid_grant");
    }
    let issued = app.exchange(&app.code().await, &[]).await;
    site.store.clock().advance(tokens::DEFAULT_LIFETIME);
    assert_eq!(app.refresh(&issued).await["error"], "invalid_grant");
}

#[tokio::test]
async fn only_a_signed_in_member_consents_and_to_no_more_than_was_asked() {
    let site = Site::new().await;
    site.member("vic", Role::Viewer).await;
    let app = App::new(&site, "Notes").await;
    let cookie = site.sign_in("ana").await;
    let page = app.page(&[]);
    assert_eq!(site.http.get(&page).send().await.unwrap().status(), 401);
    let forged = site
        .http
        .post(&page)
        .header("cookie", &cookie)
        .form(&[("verdict", "allow"), ("scope", "mcp:ask")]);
    assert_eq!(forged.send().await.unwrap().status(), 403);
    let shown = site
        .http
        .get(&page)
        .header("cookie", &cookie)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert_says(
        &shown,
        &[
            "Notes",
            "ana",
            "acme",
            "a program on this device",
            r#"value="mcp:ask" checked"#,
        ],
    );

    for (member, verdict, scope) in [
        ("ana", "deny", "mcp:ask"),
        ("ana", "allow", "mcp:posts:write"),
        ("ana", "allow", "api"),
        ("vic", "allow", "mcp:ask"),
    ] {
        let back = site.consent(member, &page, verdict, scope).await;
        assert_eq!(
            (parameter(&back, "code"), parameter(&back, "error").unwrap()),
            (None, "access_denied".into())
        );
    }

    let altered = format!("x{}", app.id);
    for (change, named) in [
        (("client_id", &*altered), "not registered"),
        (
            ("redirect_uri", "https://other.example/back"),
            "redirect_uri",
        ),
        (
            ("redirect_uri", "http://127.0.0.1:7777/other"),
            "redirect_uri",
        ),
        (("code_challenge_method", "plain"), "PKCE"),
        (("code_challenge", ""), "PKCE"),
        (("resource", "https://other.example/mcp"), "resource"),
    ] {
        let shown = site
            .http
            .get(app.page(&[change]))
            .header("cookie", &cookie)
            .send()
            .await
            .unwrap();
        assert_eq!(shown.status(), 422, "{change:?}");
        assert_says(&shown.text().await.unwrap(), &[named]);
    }
}

#[tokio::test]
async fn a_redirect_must_be_one_that_only_the_app_receives() {
    let site = Site::new().await;
    let long = format!("https://app.example/{}", "x".repeat(1024));
    for bad in [
        "http://app.example/back",
        "JavaScript:alert(1)",
        "https://app.example/#x",
        "https://a@app.example/",
        "back",
        &long,
    ] {
        assert_eq!(
            register(&site, "Notes", bad).await["error"],
            "invalid_redirect_uri",
            "{bad}"
        );
    }
    for good in [
        "https://app.example/back",
        "http://localhost:1/",
        "http://[::1]/",
        "editor://mcp/callback",
    ] {
        assert!(
            register(&site, "Notes", good).await["client_id"].is_string(),
            "{good}"
        );
    }
}

#[tokio::test]
async fn the_metadata_names_the_public_address() {
    let public = |config: &mut assent_base::config::Config| {
        config.public_url = "https://team.example/bot/".parse().ok()
    };
    let site = Site::beside(TestApp::new().await, public).await;
    let get = async |path: &str| {
        site.http
            .get(site.at(path))
            .send()
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()
    };
    let resource = get("/.well-known/oauth-protected-resource/mcp-oauth").await;
    assert_eq!(resource["resource"], "https://team.example/bot/mcp-oauth");
    let server = get("/.well-known/oauth-authorization-server/bot").await;
    assert_eq!(resource["authorization_servers"], json!([server["issuer"]]));
    assert_eq!(
        server["token_endpoint"],
        "https://team.example/bot/oauth/token"
    );
}
