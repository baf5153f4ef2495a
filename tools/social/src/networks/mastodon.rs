//! Mastodon, and the servers that speak its API. Not all of them honour the idempotency key, so a
//! send in doubt is looked for before it is repeated.

use std::{sync::LazyLock, time::Duration};

use assent_adapter::{Error, ErrorKind, Result, Setting, Settings};
use assent_base::egress::GivenBy;
use async_trait::async_trait;
use jiff::Timestamp;
use regex::Regex;
use reqwest::{Method, RequestBuilder, multipart};
use serde::Deserialize;
use serde_json::{Value, json};
use unicode_segmentation::UnicodeSegmentation;
use url::Url;

use super::{
    ChannelSession, ChannelSetup, FoundAccount, NetworkAccount, NetworkInfo, NetworkReceipt,
    OutgoingItem, PostPicture, PostSetting, PublicProfile, Reactions, RemotePost, SocialNetwork,
    api::{NetworkApi, as_retryable},
    info::{LANGUAGE, PROFILE},
};
use crate::text::{pattern, split_links};

const LABEL: &str = "Mastodon";
const LINK_LENGTH: usize = 23;
/// How far the server's clock may be behind ours.
const CLOCK_SLACK: Duration = Duration::from_mins(2);
const PROCESSING_CHECKS: u32 = 20;
/// From the widest audience to the narrowest.
const VISIBILITIES: [&str; 4] = ["public", "unlisted", "private", "direct"];
const VISIBILITY: PostSetting = PostSetting {
    key: "visibility",
    about: "Who sees it; private is followers only",
    choices: VISIBILITIES.split_at(3).0,
    counts_towards_length: false,
};
const WARNING: PostSetting = PostSetting {
    key: "content_warning",
    about: "Shown in place of the text until it is opened",
    choices: &[],
    counts_towards_length: true,
};

static INFO: NetworkInfo = NetworkInfo {
    credentials: &[
        Setting {
            key: "api_url",
            about: "The server, such as https://mastodon.social",
            secret: false,
        },
        Setting {
            key: "access_token",
            about: "From Preferences, Development, with the scopes read and write",
            secret: true,
        },
    ],
    rules: "Plain text. A link counts as 23 characters, and @user@server as @user. A server may \
            allow more than 500.",
    settings: &[VISIBILITY, WARNING, LANGUAGE],
    lookups: &[PROFILE],
    retracts: true,
    reactions: true,
    replies_mention: true,
    ..NetworkInfo::basic("mastodon", LABEL, 500)
};

static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?<user>\B@\w+)@[\w.-]+\w"));
static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<br\s*/?>|</p>"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[^>]*>"));

pub(super) struct Mastodon;

#[derive(Deserialize)]
struct Person {
    id: String,
    acct: String,
    #[serde(default)]
    display_name: String,
    #[serde(default)]
    followers_count: i64,
}

#[derive(Deserialize)]
struct Status {
    id: String,
    url: Option<String>,
    account: Person,
    created_at: Timestamp,
    content: String,
    visibility: Option<String>,
    in_reply_to_id: Option<String>,
    #[serde(default)]
    favourites_count: i64,
    #[serde(default)]
    reblogs_count: i64,
    #[serde(default)]
    replies_count: i64,
}

#[derive(Deserialize)]
struct Context {
    descendants: Vec<Status>,
}

#[derive(Deserialize)]
struct Media {
    id: String,
    /// `None` while the server is still processing it.
    url: Option<String>,
}

impl Status {
    fn sent(&self) -> NetworkReceipt {
        NetworkReceipt {
            id: self.id.clone(),
            detail: self.visibility.clone(),
            url: self.url.clone(),
        }
    }

    fn text(&self) -> String {
        let lines = BREAK.replace_all(&self.content, "\n");
        html_escape::decode_html_entities(TAG.replace_all(&lines, "").trim()).into_owned()
    }
}

struct Client<'a> {
    api: NetworkApi,
    token: &'a str,
    server: Url,
}

impl<'a> Client<'a> {
    fn new(credentials: &'a Settings, given_by: GivenBy) -> Result<Self> {
        let missing = || Error::new(ErrorKind::MissingSetting("api_url"), "api_url is missing");
        let server = credentials.url("api_url")?.ok_or_else(missing)?;
        Ok(Self {
            api: NetworkApi::new(LABEL, server.clone(), given_by)?,
            token: credentials.require("access_token")?,
            server,
        })
    }

    fn of(session: &'a ChannelSession<'_>) -> Result<Self> {
        Self::new(&session.credentials, session.given_by)
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.api
            .request(method, &[&["api"], path].concat())
            .bearer_auth(self.token)
    }

    async fn get<T: serde::de::DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        self.api.json(self.request(Method::GET, path)).await
    }

    async fn me(&self) -> Result<Person> {
        self.get(&["v1", "accounts", "verify_credentials"]).await
    }

    /// Only a list of scopes can refuse a token, since not every server gives one.
    async fn check_may_post(&self) -> Result<()> {
        // A token may have fewer scopes than its app. Mastodon lists the app's from version 4.3.
        let of_token = (["oauth", "token", "info"].as_slice(), "scope");
        let of_app = (
            ["api", "v1", "apps", "verify_credentials"].as_slice(),
            "scopes",
        );
        for (path, field) in [of_token, of_app] {
            let request = self.api.request(Method::GET, path).bearer_auth(self.token);
            let answer: Value = self.api.json(request).await.unwrap_or_default();
            let allows_posts = |scope: &Value| scope == "write" || scope == "write:statuses";
            if let Some(scopes) = answer[field].as_array()
                && !scopes.is_empty()
                && !scopes.iter().any(allows_posts)
            {
                return Err(Error::new(
                    ErrorKind::BadSettings,
                    "this access_token cannot post; make one with the scopes read and write",
                ));
            }
        }
        Ok(())
    }

    async fn upload(
        &self,
        session: &ChannelSession<'_>,
        PostPicture { file, alt }: &PostPicture,
    ) -> Result<String> {
        let bytes = multipart::Part::bytes(file.bytes.to_vec())
            .file_name(file.name.clone())
            .mime_str(&file.media_type);
        let bytes = bytes.map_err(|cause| Error::new(ErrorKind::Refused, cause))?;
        let form = multipart::Form::new()
            .part("file", bytes)
            .text("description", alt.clone());
        let mut media: Media = self
            .api
            .json(self.request(Method::POST, &["v2", "media"]).multipart(form))
            .await?;
        for _ in 0..PROCESSING_CHECKS {
            if media.url.is_some() {
                return Ok(media.id);
            }
            session.store.clock().sleep(Duration::from_secs(1)).await;
            media = self.get(&["v1", "media", &media.id]).await?;
        }
        Err(Error::new(
            ErrorKind::TryLater(None),
            "Mastodon is still processing a picture",
        ))
    }
}

fn with_hint(error: Error, setting: &str) -> Error {
    Error::new(error.kind, format!("{error}; check {setting}"))
}

/// Ids are only unique on their server, so ours for an account is `server id`.
fn own_id<'a>(session: &ChannelSession<'a>) -> &'a str {
    session.account.rsplit(' ').next().unwrap_or_default()
}

/// A text's letters and digits, which survive the server's markup.
fn letters_and_digits(text: &str) -> String {
    MENTION
        .replace_all(text, "$user")
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect()
}

/// A reply is never more public than what it answers.
fn visibility(item: &OutgoingItem<'_>) -> Option<&'static str> {
    let wanted = [
        item.settings.get(VISIBILITY.key),
        item.parent.and_then(|parent| parent.detail.as_ref()),
    ];
    VISIBILITIES
        .into_iter()
        .rfind(|level| wanted.iter().flatten().any(|wanted| wanted == level))
}

#[async_trait]
impl SocialNetwork for Mastodon {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    fn length(&self, _: &str, text: &str) -> usize {
        let words = |piece| MENTION.replace_all(piece, "$user").graphemes(true).count();
        split_links(text)
            .into_iter()
            .map(|(piece, is_link)| if is_link { LINK_LENGTH } else { words(piece) })
            .sum()
    }

    async fn check(&self, setup: ChannelSetup<'_>) -> Result<NetworkAccount> {
        let client = Client::new(setup.credentials, setup.given_by)?;
        let instance: Value = client
            .get(&["v1", "instance"])
            .await
            .map_err(|error| with_hint(error, "api_url"))?;
        let me = client
            .me()
            .await
            .map_err(|error| with_hint(error, "access_token"))?;
        client.check_may_post().await?;
        let limit = instance["configuration"]["statuses"]["max_characters"].as_u64();
        let host = client.server.host_str().unwrap_or_default();
        Ok(NetworkAccount {
            id: format!("{} {}", client.server.origin().ascii_serialization(), me.id),
            handle: Some(format!("@{}@{host}", me.acct)),
            max_length: limit.and_then(|limit| limit.try_into().ok()),
            ..NetworkAccount::default()
        })
    }

    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let client = Client::of(session)?;
        let mut media_ids = Vec::new();
        for picture in &item.pictures {
            media_ids.push(
                client
                    .upload(session, picture)
                    .await
                    .map_err(as_retryable)?,
            );
        }
        let mut status = json!({
            "status": item.text,
            "media_ids": media_ids,
            "in_reply_to_id": item.parent.map(|parent| &parent.id),
            "visibility": visibility(item),
            "spoiler_text": item.settings.get(WARNING.key),
            "language": item.settings.get(LANGUAGE.key),
        });
        if let Some(fields) = status.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let request = client.request(Method::POST, &["v1", "statuses"]).header(
            "Idempotency-Key",
            format!("{:032x}", item.idempotency_key()),
        );
        Ok(client
            .api
            .json::<Status>(request.json(&status))
            .await?
            .sent())
    }

    async fn recover(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<Option<NetworkReceipt>> {
        let client = Client::of(session)?;
        let request = client.request(
            Method::GET,
            &["v1", "accounts", own_id(session), "statuses"],
        );
        let mut since: Vec<Status> = client
            .api
            .json(request.query(&[("limit", 40)]))
            .await
            .map_err(as_retryable)?;
        since.retain(|status| {
            status.created_at >= item.since - CLOCK_SLACK
                && !item.thread.iter().any(|sent| sent.id == status.id)
        });
        match since
            .iter()
            .find(|status| letters_and_digits(&status.text()) == letters_and_digits(item.text))
        {
            Some(arrived) => Ok(Some(arrived.sent())),
            None if since.is_empty() => Ok(None),
            None => Err(Error::new(
                ErrorKind::Unknown,
                "no answer came back, and the account has posted since",
            )),
        }
    }

    async fn retract(&self, session: &ChannelSession<'_>, sent: &NetworkReceipt) -> Result<()> {
        let client = Client::of(session)?;
        let ask = |method| {
            client
                .api
                .optional::<Value>(client.request(method, &["v1", "statuses", &sent.id]))
        };
        // A server that cannot delete says "not found" too.
        if ask(Method::DELETE).await?.is_none() && ask(Method::GET).await?.is_some() {
            return Err(Error::new(
                ErrorKind::Refused,
                "this server does not delete posts through its API",
            ));
        }
        Ok(())
    }

    async fn reactions(
        &self,
        session: &ChannelSession<'_>,
        thread: &[NetworkReceipt],
    ) -> Result<Reactions> {
        let client = Client::of(session)?;
        let root = thread.first().map_or("", |root| &root.id);
        let status: Status = client.get(&["v1", "statuses", root]).await?;
        let context: Context = client.get(&["v1", "statuses", root, "context"]).await?;
        let conversation = std::iter::once(status)
            .chain(context.descendants)
            .map(|status| RemotePost {
                sent: status.sent(),
                text: status.text(),
                is_own: status.account.id == own_id(session),
                parent: status.in_reply_to_id,
                author_name: status.account.display_name,
                username: status.account.acct,
                likes: status.favourites_count,
                shares: status.reblogs_count,
                replies: status.replies_count,
                at: status.created_at,
            });
        Ok(Reactions::of(conversation.collect(), thread))
    }

    async fn followers(&self, session: &ChannelSession<'_>) -> Result<i64> {
        Ok(Client::of(session)?.me().await?.followers_count)
    }

    async fn look_up(
        &self,
        session: &ChannelSession<'_>,
        _: &str,
        handle: &str,
    ) -> Result<FoundAccount> {
        let found = person(&Client::of(session)?.api, handle).await?;
        Ok(FoundAccount {
            mention: format!("@{}", found.acct),
            name: found.display_name,
            followers: found.followers_count,
        })
    }

    async fn public_profile(
        &self,
        server: &Url,
        given_by: GivenBy,
        handle: &str,
    ) -> Result<PublicProfile> {
        let found = person(&NetworkApi::new(LABEL, server.clone(), given_by)?, handle).await?;
        Ok(PublicProfile {
            display_name: found.display_name,
            followers: found.followers_count,
        })
    }
}

async fn person(api: &NetworkApi, handle: &str) -> Result<Person> {
    let request = api.request(Method::GET, &["api", "v1", "accounts", "lookup"]);
    api.json(request.query(&[("acct", handle.trim_start_matches('@'))]))
        .await
}
