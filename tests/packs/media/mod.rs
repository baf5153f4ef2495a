//! Media, through chat: against doubles here, and against a real S3 server and another C2PA reader
//! in `real`.

mod cli;
mod designer;
mod ended;
mod jobs;
mod library;
mod prices;
mod real;
mod rows;

use std::time::Duration;

use assent_ai::{Usd, budget::ledger};
use assent_core::{
    files,
    files::{Access, Details, File},
};
use assent_media::jobs::MediaJob;
use assent_testkit::{
    doubles::media::RED_DOT,
    world::{Person, QUESTION},
};
use serde_json::{Value, json};

use crate::support::TestApp;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_mins(1);
const PICTURES: &str = "POST /images/generations";

fn picture() -> Value {
    json!({ "data": [{ "b64_json": RED_DOT }] })
}

impl TestApp {
    async fn store_file(&self, name: &str, bytes: &[u8]) -> File {
        let media = self.media();
        let details = Details {
            name: name.into(),
            ..Details::default()
        };
        let staged = media.files().stage(bytes).await.unwrap();
        self.change(async |tx| media.files().add(tx, self.acme.id, staged, details).await)
            .await
    }

    async fn stored_file(&self, id: impl ToString) -> (File, Vec<u8>) {
        let file = files::find(
            &mut &self.store,
            &Access::library(self.acme.id),
            &id.to_string(),
        )
        .await
        .unwrap();
        let bytes = self.media().files().read(&file).await.unwrap();
        (file, bytes.into())
    }

    /// Asks for a write, and returns its prompt.
    async fn prompt_for(&self, person: &Person, tool: &str, args: Value) -> String {
        let prompt = self.say(person, &format!("/run {tool} {args}")).await;
        assert!(prompt.ends_with(QUESTION), "{tool} {args}: {prompt}");
        prompt
    }

    /// Says YES to a write, and returns all that follows at once.
    async fn say_yes_to(&self, person: &Person, tool: &str, args: Value) -> String {
        self.prompt_for(person, tool, args).await;
        self.say(person, "yes").await
    }

    async fn newest_job(&self) -> MediaJob {
        assent_media::jobs::recent(&mut &self.store, self.acme.id, None)
            .await
            .unwrap()
            .remove(0)
    }

    async fn spent_on_media(&self) -> Usd {
        let from = "2027-01-01".parse().unwrap();
        let to = "2028-01-01".parse().unwrap();
        let spend = ledger::spend(
            &self.store,
            self.acme.id,
            from,
            to,
            &[ledger::Column::Scope],
        )
        .await
        .unwrap();
        spend
            .iter()
            .filter(|line| line.scope.as_deref() == Some("media"))
            .map(|line| line.cost)
            .sum()
    }
}
