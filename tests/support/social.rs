//! The steps that tests of social media share.

use assent::app;
use assent_adapter::Settings;
use assent_base::egress::GivenBy;
use assent_core::{
    audit::Actor,
    files::{Details, File, Files},
    tenancy::{Org, Role},
};
use assent_gate::{Called, Caller, Mode, ToolResult};
use assent_knowledge::{
    brands::{self, BrandEdit},
    sources::{self, SourceKind},
};
use assent_social::{
    Social,
    channels::{Channel, NewChannel},
    networks,
    networks::ChannelSetup,
    watchlist::Watch,
};
use assent_store::Reader;
use assent_testkit::{
    doubles::{mastodon::MastodonDouble, media::png},
    world::{Person, QUESTION},
};
use serde_json::{Value, json};

use super::app::TestApp;

impl TestApp {
    pub fn social(&self) -> Social {
        app::social(&self.config, &self.store, &self.node().queue).unwrap()
    }

    /// As `assent channel add` does.
    pub async fn add_channel<const N: usize>(
        &self,
        org: &Org,
        kind: &str,
        settings: [(&str, &str); N],
    ) -> Channel {
        let network = networks::named(kind).unwrap();
        let credentials = &settings.into();
        let given_by = GivenBy::Operator;
        let applicant = ChannelSetup {
            store: &self.store,
            org: org.id,
            credentials,
            given_by,
        };
        let account = network.check(applicant).await.unwrap();
        let name = account.platform.unwrap_or(network.info().label);
        let new = NewChannel {
            org: org.id,
            name,
            network,
            account,
            credentials: credentials as &Settings,
            given_by,
        };
        self.change(async |tx| self.social().add_channel(tx, new).await)
            .await
    }

    /// Adds the org's own feed as a channel, and the admin `ana`.
    pub async fn with_feed(self) -> (Self, Person) {
        self.add_channel(&self.acme, "feed", []).await;
        let ana = self.member("ana", Role::Admin).await;
        (self, ana)
    }

    /// Adds a Mastodon channel, and the admin `ana`.
    pub async fn with_mastodon(self) -> (Self, Person, MastodonDouble) {
        let network = MastodonDouble::serve(self.store.clock()).await;
        self.add_channel(
            &self.acme,
            "mastodon",
            [("api_url", &network.url), ("access_token", "token")],
        )
        .await;
        let ana = self.member("ana", Role::Admin).await;
        (self, ana, network)
    }

    /// Puts something behind each built-in tool that needs it, but for those of rooms and memory.
    pub async fn set_up_every_pack(&self, admin: &Person) {
        let org = self.acme.id;
        for provider in ["replicate", "pexels"] {
            self.add_media(provider).await;
        }
        self.add_channel(&self.acme, "feed", []).await;
        self.confirm(admin, "/draft Spring is here").await;
        self.change(async |tx| {
            let post: String = tx.sql("SELECT id FROM posts").one().await?;
            let queue = &self.node().queue;
            sources::index_post(tx, queue, org, SourceKind::BrandMemory, &post, "Spring").await?;
            brands::add(tx, org, Actor::Operator, "Acme", BrandEdit::default()).await
        })
        .await;
        self.add_watch().await;
    }

    /// Watches a profile on a Mastodon server.
    pub async fn add_watch(&self) -> Watch {
        let network = MastodonDouble::serve(self.store.clock()).await;
        let server = Some(network.url.parse().unwrap());
        let watch = Watch::new("mastodon", "acme", server, GivenBy::Operator).unwrap();
        let profile = watch.read().await.unwrap();
        self.change(async |tx| {
            self.social()
                .watch(tx, self.acme.id, &watch, &profile)
                .await
        })
        .await;
        watch
    }

    pub async fn add_picture(&self) -> File {
        let files = Files::new(&self.store, &self.config);
        let staged = files.stage(&*png()).await.unwrap();
        let details = Details {
            name: "dot.png".into(),
            alt: Some("A red dot".into()),
            ..Details::default()
        };
        self.change(async |tx| files.add(tx, self.acme.id, staged, details).await)
            .await
    }

    /// Sends a command, says YES to its prompt, and returns the prompt and all that follows.
    pub async fn confirm(&self, person: &Person, command: &str) -> String {
        let prompt = self.say(person, command).await;
        assert!(prompt.ends_with(QUESTION), "{command}: {prompt}");
        let outcome = self.say(person, "yes").await;
        assert!(outcome.starts_with("Done"), "{command}: {outcome}");
        format!("{prompt}\n\n{outcome}")
    }

    /// Calls a write with `/run`, and [confirms](Self::confirm) it.
    pub async fn run(&self, person: &Person, tool: &str, args: Value) -> String {
        self.confirm(person, &format!("/run {tool} {args}")).await
    }

    /// Calls a read as `ana`.
    pub async fn try_read(&self, tool: &str, args: Value) -> ToolResult<Value> {
        let caller = Caller {
            member: self.named("ana").await,
            mode: Mode::Headless,
        };
        let Called::Read(result) = self.node().gate.call(&caller, tool, args).await? else {
            panic!("{tool} writes")
        };
        Ok(result)
    }

    pub async fn read(&self, tool: &str, args: Value) -> Value {
        self.try_read(tool, args).await.unwrap()
    }

    /// The post that is due last.
    pub async fn newest(&self) -> Value {
        self.read("listPosts", json!({})).await["posts"][0].clone()
    }

    pub async fn newest_id(&self) -> String {
        self.newest().await["id"].as_str().unwrap().to_owned()
    }

    pub async fn newest_comment_id(&self) -> String {
        self.read("commentsInbox", json!({})).await["comments"][0]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}
