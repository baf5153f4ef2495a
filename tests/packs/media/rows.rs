//! Every row of every provider, through success, failure and a crash. `rows.toml` has each one's
//! conversation.

use std::{collections::BTreeMap, path::Path};

use assent_adapter::Settings;
use assent_ai::Usd;
use assent_base::egress::GivenBy;
use assent_core::{audit::Actor, files::FileKind, tenancy::Role};
use assent_media::{
    MediaVendor, Operation,
    jobs::{MediaJob, MediaJobStatus},
};
use assent_testkit::{
    doubles::media::{KEY, MP3, MP4, MediaDouble, MediaReply, RED_DOT, png},
    world::Person,
};
use aws_lc_rs::{encoding::AsDer, rsa::KeySize, signature::RsaKeyPair};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use super::MINUTE;
use crate::support::TestApp;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Described {
    auth: String,
    /// The path that each request's is under.
    under: String,
    pending: String,
    fails: String,
    cases: Vec<Case>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    op: String,
    model: Option<String>,
    input: Map<String, Value>,
    with: Vec<String>,
    sends: String,
    before: Vec<(String, String)>,
    talk: Vec<(String, String)>,
    fails: Option<String>,
}

fn described() -> BTreeMap<String, Described> {
    toml::from_str(include_str!("rows.toml")).unwrap()
}

impl Case {
    fn operations(&self) -> impl Iterator<Item = Operation> {
        self.op.split(' ').map(|name| name.parse().unwrap())
    }
}

struct Trial<'a> {
    world: &'a mut TestApp,
    ana: &'a Person,
    double: &'a MediaDouble,
    id: &'a str,
    provider: &'a Described,
    case: &'a Case,
    operation: Operation,
}

impl Trial<'_> {
    fn result(&self) -> Vec<u8> {
        match self.operation.makes() {
            FileKind::Image => png(),
            FileKind::Video => MP4.into(),
            FileKind::Audio => MP3.into(),
            FileKind::Document => "a fox".into(),
        }
    }

    fn expect(&self, line: &str, answer: MediaReply) {
        self.double.expect(
            &line.replacen(" /", &format!(" {}/", self.provider.under), 1),
            answer,
        );
    }

    fn script(&self, line: &str, answer: &str) {
        if answer == "RAW" {
            return self.expect(line, MediaReply::Bytes(self.result()));
        }
        let filled = answer
            .replace("URL", "BASE/result")
            .replace("BASE", &self.double.url);
        let filled = filled
            .replace("HEX", &hex::encode(self.result()))
            .replace("B64", &BASE64_STANDARD.encode(self.result()));
        self.expect(
            line,
            MediaReply::Json(200, serde_json::from_str(&filled).unwrap()),
        );
        if answer.contains("URL") {
            self.double
                .expect("GET /result", MediaReply::Bytes(self.result()));
        }
    }

    /// Returns the prompt.
    async fn start(&self) -> String {
        self.case
            .before
            .iter()
            .for_each(|(line, answer)| self.script(line, answer));
        let fields = match self.operation {
            Operation::Stt => vec!["audio"],
            Operation::ImageToVideo | Operation::Upscale | Operation::BgRemove => vec!["image"],
            Operation::Inpaint => vec!["image", "mask"],
            _ => self.case.with.iter().map(String::as_str).collect(),
        };
        let file = |field| {
            (
                field,
                if field == "audio" {
                    "voice.mp3"
                } else {
                    "dot.png"
                },
            )
        };
        let files = BTreeMap::from_iter(fields.into_iter().map(file));
        let mut input = self.case.input.clone();
        if self.operation != Operation::Stt {
            input.insert("prompt".into(), json!("a fox"));
        }
        let id = self.id;
        let model = &self.case.model;
        let args = json!({
            "provider": id,
            "operation": self.operation,
            "model": model,
            "input": input,
            "mediaInputs": files,
        });
        self.world
            .prompt_for(self.ana, "mediaStudioGenerate", args)
            .await
    }

    async fn yes(&self) {
        self.world
            .chat
            .deliver(self.world.write(self.ana, "yes", |_| {}))
            .await;
    }

    /// Moves the clock to each poll in turn, until the script has been played.
    async fn play(&self) {
        let store = &self.world.store;
        while !self.double.is_played() {
            let due = store
                .read("SELECT MIN(due_at) FROM jobs WHERE kind = 'media' AND node_id IS NULL")
                .one();
            let due: Option<jiff::Timestamp> = due.await.unwrap();
            let wait = due.and_then(|due| store.clock().now().duration_until(due).try_into().ok());
            store.clock().advance(wait.unwrap_or_default());
        }
    }

    async fn ends(&self, status: MediaJobStatus) -> MediaJob {
        self.play().await;
        self.world.settle().await;
        let job = self.world.newest_job().await;
        assert_eq!(
            job.status, status,
            "{} {}: {:?}",
            self.id, self.operation, job.error
        );
        job
    }

    /// The provider gets one submission, whatever else it is asked.
    fn check_requests(&self) {
        let seen = self.double.played();
        let name = format!("{} {}", self.id, self.operation);
        let submission = &seen[self.case.before.len()];
        assert_eq!(
            seen.iter().filter(|it| it.line == submission.line).count(),
            1,
            "{name}"
        );
        let (header, value) = self.provider.auth.split_once(": ").unwrap();
        assert!(
            submission.headers[header]
                .to_str()
                .unwrap()
                .starts_with(&value.replace("KEY", KEY)),
            "{name}"
        );
        let sent = format!(
            "{} {:?} {}",
            submission.line,
            submission.headers,
            String::from_utf8_lossy(&submission.body)
        );
        assert!(
            sent.contains(&self.case.sends.replace("DOT", RED_DOT)),
            "{name}: {sent}"
        );
    }

    async fn check_result(&self) {
        let job = self.ends(MediaJobStatus::Completed).await;
        let (file, bytes) = self.world.stored_file(job.files[0]).await;
        assert_eq!(
            (bytes, file.kind()),
            (self.result(), self.operation.makes()),
            "{}",
            self.id
        );
        let arrived = std::mem::take(&mut self.world.chat.state().files);
        assert_eq!(
            Vec::from_iter(arrived.iter().map(|file| &file.name)),
            [&file.name],
            "{}",
            self.id
        );
        self.check_requests();
    }

    async fn succeeds(&self) {
        self.start().await;
        for (position, (line, answer)) in self.case.talk.iter().enumerate() {
            if position == 1 {
                self.script(line, &self.provider.pending);
                self.expect(line, MediaReply::Json(503, json!({})));
            }
            self.script(line, answer);
        }
        self.yes().await;
        self.check_result().await;
    }

    async fn fails(&self) {
        let spent = self.world.spent_on_media().await;
        let before = self.world.chat.next();
        self.start().await;
        let refusal = format!(r#"{{"error":{{"message":"no foxes for {KEY}"}}}}"#);
        let words = match (&self.case.talk[..], &self.case.fails) {
            ([(line, accepted), (poll, _), ..], _) => {
                self.script(line, accepted);
                self.script(poll, &self.provider.fails);
                &self.provider.fails
            }
            ([(line, _)], Some(fails)) => {
                self.script(line, fails);
                fails
            }
            (talk, _) => {
                self.expect(
                    &talk[0].0,
                    MediaReply::Json(400, serde_json::from_str(&refusal).unwrap()),
                );
                &refusal
            }
        };
        self.yes().await;
        let error = self.ends(MediaJobStatus::Failed).await.error.unwrap();
        assert!(
            error.contains("no foxes") == words.contains("no foxes") && !error.contains(KEY),
            "{error}"
        );
        assert!(!error.contains("no reason"), "{error}");
        let told = self
            .world
            .posted(&self.ana.place)
            .into_iter()
            .filter(|it| it.order > before && it.text.contains(&error));
        assert!(
            told.map(|it| it.text)
                .any(|text| text.starts_with("Failed")),
            "{}: {error}",
            self.id
        );
        assert_eq!(self.world.spent_on_media().await, spent, "{}", self.id);
        self.check_requests();
    }

    /// The node dies during the first poll or, where there are none, during the submission.
    async fn crashes(&mut self) {
        let spent = self.world.spent_on_media().await;
        let prompt = self.start().await;
        let (submit, polls) = self.case.talk.split_first().unwrap();
        if !polls.is_empty() {
            self.script(&submit.0, &submit.1);
        }
        self.expect(&polls.first().unwrap_or(submit).0, MediaReply::Silence);
        self.yes().await;
        self.play().await;
        polls
            .iter()
            .for_each(|(line, answer)| self.script(line, answer));
        self.world.crash().await;
        if polls.is_empty() {
            assert!(
                self.ends(MediaJobStatus::Failed)
                    .await
                    .error
                    .unwrap()
                    .contains("does not ask twice")
            );
            self.check_requests();
        } else {
            self.check_result().await;
        }
        // What the prompt named stays spent. `prices` checks the amounts.
        let price = self.world.newest_job().await.request.cost;
        assert!(
            price > Usd::ZERO && prompt.contains(&format!("about {price}")),
            "{prompt}"
        );
        assert_eq!(
            self.world.spent_on_media().await,
            spent + price,
            "{}",
            self.id
        );
    }
}

fn credentials(vendor: &MediaVendor, double: &MediaDouble) -> Settings {
    let usual = ["{resource_name}", "{region}", "{location}", "{project}"]
        .iter()
        .fold(vendor.base_url.clone(), |url, name| {
            url.replace(name, "acme")
        });
    let base = format!("{}{}", double.url, url::Url::parse(&usual).unwrap().path());
    let mut given = Settings::from([("base_url", &*base)]);
    for key in &vendor.needs {
        given.set(key, if key == "api_key" { KEY } else { "acme" });
    }
    if vendor.id == "vertex" {
        let der = BASE64_STANDARD.encode(
            RsaKeyPair::generate(KeySize::Rsa2048)
                .unwrap()
                .as_der()
                .unwrap()
                .as_ref(),
        );
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----\n");
        let file = json!({
            "client_email": "bot@acme.example",
            "private_key": pem,
            "token_uri": format!("{}/token", double.url),
        });
        given.set("google_credentials", &file.to_string());
    }
    given
}

#[tokio::test]
async fn every_row_succeeds_fails_and_outlives_a_crash() {
    let mut world =
        TestApp::with(|config| config.public_url = "http://127.0.0.1:9/".parse().ok()).await;
    let ana = &world.member("ana", Role::Member).await;
    let double = &MediaDouble::serve().await;
    world.store_file("dot.png", &png()).await;
    world.store_file("voice.mp3", MP3).await;
    for (id, provider) in &described() {
        let vendor = MediaVendor::named(id).unwrap();
        let given = credentials(vendor, double);
        world
            .media()
            .add_provider(
                world.acme.id,
                Actor::Operator,
                vendor,
                given,
                GivenBy::Operator,
            )
            .await
            .unwrap();
        for (case, operation) in provider
            .cases
            .iter()
            .flat_map(|case| case.operations().map(move |it| (case, it)))
        {
            let mut trial = Trial {
                world: &mut world,
                ana,
                double,
                id,
                provider,
                case,
                operation,
            };
            let all = async {
                trial.succeeds().await;
                trial.fails().await;
                trial.crashes().await;
            };
            // A request that is not the expected one would leave it waiting for ever.
            if tokio::time::timeout(2 * MINUTE, all).await.is_err() {
                double.played();
                panic!("{id} {operation} never ended");
            }
        }
    }
}

#[test]
fn every_row_and_operation_has_a_case() {
    let all = described();
    assert_eq!(
        MediaVendor::all()
            .iter()
            .filter(|vendor| !vendor.endpoints.is_empty())
            .count(),
        35
    );
    for vendor in MediaVendor::all() {
        for (row, operation) in vendor
            .endpoints
            .iter()
            .flat_map(|row| row.models.keys().map(move |it| (row, *it)))
        {
            let reaches = |case: &Case| {
                let model = case.model.as_ref().or(vendor.models(operation).next());
                case.operations().any(|it| it == operation)
                    && std::ptr::eq(vendor.endpoint(operation, model.unwrap()).unwrap(), row)
            };
            assert!(
                all[&vendor.id].cases.iter().any(reaches),
                "{} {operation} {}",
                vendor.id,
                row.path
            );
        }
    }
}

#[test]
fn the_manual_lists_every_media_provider() {
    const HEAD: &str = "| Provider | Operations, and the usual model | Settings | Compared with | \
                        Notes |\n|---|---|---|---|---|\n";
    let rows = MediaVendor::all().iter().map(|vendor| {
        let operations = Operation::iter()
            .filter(|it| vendor.can(*it))
            .map(|operation| {
                let model = vendor
                    .models(operation)
                    .next()
                    .map(|model| format!(" (`{}`)", assent_base::text::clip(model, 40)));
                format!("{operation}{}", model.unwrap_or_default())
            });
        let can: Vec<_> = operations
            .chain(vendor.stock.iter().map(|kind| format!("stock {kind}")))
            .collect();
        let optional = vendor.takes.iter().map(|key| format!("[`{key}`]"));
        let settings: Vec<_> = vendor
            .needs
            .iter()
            .map(|key| format!("`{key}`"))
            .chain(optional)
            .collect();
        let [checked, note] =
            [&vendor.checked, &vendor.note].map(|text| text.as_deref().unwrap_or_default());
        format!(
            "| `{}` | {} | {} | {checked} | {note} |\n",
            vendor.id,
            can.join(", "),
            settings.join(", ")
        )
    });
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/media.md");
    let manual = std::fs::read_to_string(&path)
        .unwrap()
        .replace("\r\n", "\n");
    let current = format!(
        "{}{HEAD}{}",
        manual.split_once(HEAD).unwrap().0,
        rows.collect::<String>()
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    let mend = "UPDATE_DOCS=1 cargo test --workspace --test packs the_manual";
    assert!(
        manual == current,
        "docs/media.md is out of date; run `{mend}`"
    );
}
