//! Bluesky. A post is a record under a key of our choosing, so writing it twice still makes one
//! post.

use std::{collections::HashMap, sync::LazyLock};

use assent_adapter::{Error, ErrorKind, Result, Setting, Settings};
use assent_base::egress::GivenBy;
use async_trait::async_trait;
use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::{Method, RequestBuilder, header::CONTENT_TYPE};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use unicode_segmentation::UnicodeSegmentation;
use url::Url;

use super::{
    ChannelSession, ChannelSetup, FoundAccount, NetworkAccount, NetworkInfo, NetworkReceipt,
    OutgoingItem, PublicProfile, Reactions, RemotePost, SocialNetwork,
    api::{NetworkApi, as_retryable},
    facets::{self, Facet},
    info::{LANGUAGE, PROFILE},
};

const LABEL: &str = "Bluesky";
const DEFAULT_SERVER: &str = "https://bsky.social";
const COLLECTION: &str = "app.bsky.feed.post";
/// Beside its 300 graphemes, a post may have 3,000 bytes.
const BYTES_PER_GRAPHEME: usize = 10;
/// How deep replies are read: past a thread's own items, and within the JSON reader's limit.
const THREAD_DEPTH: &str = "40";

static INFO: NetworkInfo = NetworkInfo {
    credentials: &[
        Setting {
            key: "handle",
            about: "The account's handle, such as acme.bsky.social",
            secret: false,
        },
        Setting {
            key: "app_password",
            about: "From Settings, Privacy and security, App passwords",
            secret: true,
        },
        Setting {
            key: "api_url",
            about: "The account's own server, if it is not bsky.social",
            secret: false,
        },
    ],
    rules: "Plain text, counted in graphemes, links in full. Links, #tags and @full.handles are \
            linked.",
    settings: &[LANGUAGE],
    lookups: &[PROFILE],
    max_picture_bytes: 2_000_000,
    idempotent: true,
    retracts: true,
    reactions: true,
    ..NetworkInfo::basic("bluesky", LABEL, 300)
};

/// Each channel's access token, by channel id. Sign-ins are limited to a few hundred a day, so a
/// token is kept until the server says that it has expired.
static TOKENS: LazyLock<Mutex<HashMap<String, String>>> = LazyLock::new(Mutex::default);

pub(super) struct Bluesky;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    did: String,
    handle: String,
    access_jwt: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Actor {
    did: String,
    handle: String,
    #[serde(default)]
    display_name: String,
    #[serde(default)]
    followers_count: i64,
}

#[derive(Deserialize)]
struct Thread {
    thread: ThreadNode,
}

#[derive(Deserialize)]
struct ThreadNode {
    /// `None`: deleted or blocked.
    post: Option<PostView>,
    #[serde(default)]
    replies: Vec<ThreadNode>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PostView {
    #[serde(flatten)]
    reference: RecordRef,
    author: Actor,
    record: Value,
    #[serde(default)]
    like_count: i64,
    #[serde(default)]
    repost_count: i64,
    #[serde(default)]
    reply_count: i64,
    indexed_at: Timestamp,
}

#[derive(Deserialize)]
struct RecordRef {
    uri: String,
    cid: String,
}

impl From<RecordRef> for NetworkReceipt {
    fn from(RecordRef { uri, cid }: RecordRef) -> Self {
        let page = uri.strip_prefix("at://").map(|path| {
            format!(
                "https://bsky.app/profile/{}",
                path.replace(COLLECTION, "post")
            )
        });
        Self {
            id: uri,
            detail: Some(cid),
            url: page,
        }
    }
}

#[async_trait]
impl SocialNetwork for Bluesky {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    fn length(&self, _: &str, text: &str) -> usize {
        text.graphemes(true)
            .count()
            .max(text.len().div_ceil(BYTES_PER_GRAPHEME))
    }

    async fn check(&self, setup: ChannelSetup<'_>) -> Result<NetworkAccount> {
        let ChannelSetup {
            credentials,
            given_by,
            ..
        } = setup;
        let handle = credentials.require("handle")?.trim_start_matches('@');
        let SignIn { did, handle, .. } =
            sign_in(&api(credentials, given_by)?, handle, credentials).await?;
        Ok(NetworkAccount {
            id: did,
            handle: Some(format!("@{handle}")),
            ..NetworkAccount::default()
        })
    }

    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let record = record(session, item).await.map_err(as_retryable)?;
        let put = json!({
            "repo": session.account,
            "collection": COLLECTION,
            "rkey": record_key(item),
            "record": record,
        });
        call::<RecordRef>(
            session,
            Method::POST,
            "com.atproto.repo.putRecord",
            |request| request.json(&put),
        )
        .await
        .map(NetworkReceipt::from)
    }

    async fn retract(&self, session: &ChannelSession<'_>, sent: &NetworkReceipt) -> Result<()> {
        let delete = json!({
            "repo": session.account,
            "collection": COLLECTION,
            "rkey": sent.id.rsplit('/').next(),
        });
        call::<Value>(
            session,
            Method::POST,
            "com.atproto.repo.deleteRecord",
            |request| request.json(&delete),
        )
        .await
        .map(drop)
    }

    async fn reactions(
        &self,
        session: &ChannelSession<'_>,
        thread: &[NetworkReceipt],
    ) -> Result<Reactions> {
        let query = [
            ("uri", thread.first().map_or("", |root| &root.id)),
            ("depth", THREAD_DEPTH),
        ];
        let found: Thread = call(
            session,
            Method::GET,
            "app.bsky.feed.getPostThread",
            |request| request.query(&query),
        )
        .await?;
        let mut conversation = Vec::new();
        let mut branches = vec![(None, found.thread)];
        while let Some((parent, ThreadNode { post, replies })) = branches.pop() {
            let Some(post) = post else { continue };
            branches.extend(
                replies
                    .into_iter()
                    .map(|reply| (Some(post.reference.uri.clone()), reply)),
            );
            conversation.push(RemotePost {
                is_own: post.author.did == session.account,
                sent: post.reference.into(),
                parent,
                author_name: post.author.display_name,
                username: post.author.handle,
                text: post.record["text"].as_str().unwrap_or_default().to_owned(),
                likes: post.like_count,
                shares: post.repost_count,
                replies: post.reply_count,
                at: post.indexed_at,
            });
        }
        Ok(Reactions::of(conversation, thread))
    }

    async fn followers(&self, session: &ChannelSession<'_>) -> Result<i64> {
        Ok(actor(session, session.account).await?.followers_count)
    }

    async fn look_up(
        &self,
        session: &ChannelSession<'_>,
        _: &str,
        handle: &str,
    ) -> Result<FoundAccount> {
        let found = actor(session, handle.trim_start_matches('@')).await?;
        Ok(FoundAccount {
            mention: format!("@{}", found.handle),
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
        let api = NetworkApi::new(LABEL, server.clone(), given_by)?;
        let request = api
            .request(Method::GET, &["xrpc", "app.bsky.actor.getProfile"])
            .query(&[("actor", handle)]);
        let found: Actor = api.json(request).await?;
        Ok(PublicProfile {
            display_name: found.display_name,
            followers: found.followers_count,
        })
    }
}

fn api(credentials: &Settings, given_by: GivenBy) -> Result<NetworkApi> {
    let server = match credentials.url("api_url")? {
        Some(server) => server,
        None => DEFAULT_SERVER
            .parse()
            .map_err(|cause| Error::new(ErrorKind::BadSettings, cause))?,
    };
    NetworkApi::new(LABEL, server, given_by)
}

async fn sign_in(api: &NetworkApi, identifier: &str, credentials: &Settings) -> Result<SignIn> {
    let body =
        json!({ "identifier": identifier, "password": credentials.require("app_password")? });
    api.json(
        api.request(Method::POST, &["xrpc", "com.atproto.server.createSession"])
            .json(&body),
    )
    .await
    .map_err(as_retryable)
}

/// Calls an XRPC method as the channel, and signs in first if it has no token that works.
async fn call<T: DeserializeOwned>(
    session: &ChannelSession<'_>,
    method: Method,
    name: &str,
    fill: impl Fn(RequestBuilder) -> RequestBuilder,
) -> Result<T> {
    let credentials = &session.credentials;
    let api = api(credentials, session.given_by)?;
    let request = |token: &str| {
        fill(
            api.request(method.clone(), &["xrpc", name])
                .bearer_auth(token),
        )
    };
    let kept = TOKENS.lock().get(&session.channel_id).cloned();
    if let Some(token) = kept {
        match api.json(request(&token)).await {
            Err(error) if error.kind == ErrorKind::BadSettings => {}
            answered => return answered,
        }
    }
    let token = sign_in(&api, session.account, credentials)
        .await?
        .access_jwt;
    TOKENS
        .lock()
        .insert(session.channel_id.clone(), token.clone());
    api.json(request(&token)).await
}

async fn actor(session: &ChannelSession<'_>, who: &str) -> Result<Actor> {
    call(
        session,
        Method::GET,
        "app.bsky.actor.getProfile",
        |request| request.query(&[("actor", who)]),
    )
    .await
}

async fn record(session: &ChannelSession<'_>, item: &OutgoingItem<'_>) -> Result<Value> {
    let mut record = json!({
        "$type": COLLECTION,
        "text": item.text,
        "createdAt": format!("{:.3}", item.since),
    });
    record["facets"] = rich_text_facets(session, item.text).await?.into();
    if let Some(language) = item.settings.get(LANGUAGE.key) {
        record["langs"] = json!([language]);
    }
    if let (Some(root), Some(parent)) = (item.thread.first(), item.parent) {
        let [root, parent] =
            [root, parent].map(|sent| json!({ "uri": sent.id, "cid": sent.detail }));
        record["reply"] = json!({ "root": root, "parent": parent });
    }
    let mut images = Vec::new();
    for picture in &item.pictures {
        let fill = |request: RequestBuilder| {
            request
                .header(CONTENT_TYPE, &picture.file.media_type)
                .body(picture.file.bytes.clone())
        };
        let uploaded: Value =
            call(session, Method::POST, "com.atproto.repo.uploadBlob", fill).await?;
        let mut image = json!({ "image": uploaded["blob"], "alt": picture.alt });
        // Without it, the app shows the picture in a square.
        if let Some((width, height)) = assent_media::shown_size(&picture.file.bytes) {
            image["aspectRatio"] = json!({ "width": width, "height": height });
        }
        images.push(image);
    }
    if !images.is_empty() {
        record["embed"] = json!({ "$type": "app.bsky.embed.images", "images": images });
    }
    Ok(record)
}

async fn rich_text_facets(session: &ChannelSession<'_>, text: &str) -> Result<Vec<Value>> {
    let mut facets = Vec::new();
    for (bytes, facet) in facets::find(text) {
        let feature = match facet {
            Facet::Link(uri) => json!({ "$type": "app.bsky.richtext.facet#link", "uri": uri }),
            Facet::Tag(tag) => json!({ "$type": "app.bsky.richtext.facet#tag", "tag": tag }),
            Facet::Mention(handle) => match actor(session, handle).await {
                Ok(found) => {
                    json!({ "$type": "app.bsky.richtext.facet#mention", "did": found.did })
                }
                // Nobody has that handle, so it stays text.
                Err(error) if error.kind == ErrorKind::Refused => continue,
                Err(error) => return Err(error),
            },
        };
        let index = json!({ "byteStart": bytes.start, "byteEnd": bytes.end });
        facets.push(json!({ "index": index, "features": [feature] }));
    }
    Ok(facets)
}

/// A timestamp identifier: microseconds and ten more bits, as thirteen letters that sort by time.
fn record_key(item: &OutgoingItem<'_>) -> String {
    const ALPHABET: &[u8; 32] = b"234567abcdefghijklmnopqrstuvwxyz";
    let bits = u128::from(item.since.as_microsecond().unsigned_abs()) << 10
        | (item.idempotency_key() & 0x3ff);
    (0..13)
        .rev()
        .map(|place| char::from(ALPHABET[(bits >> (5 * place)) as usize & 31]))
        .collect()
}
