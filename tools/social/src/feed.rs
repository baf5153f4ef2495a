//! An org's feed, as a page and as Atom. Whoever has its address can read it.

use askama::Template;
use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    files::FileId,
    tenancy::{Org, OrgId, orgs},
};
use assent_store::{Reader, Tx};
use bytes::Bytes;
use jiff::Timestamp;

use super::{
    Social,
    channels::{self, Channel, NewChannel},
    networks::{self, ChannelSetup},
    posts::{self, Post, PostAttachment, PostId, PostState},
    text::split_links,
};
use crate::networks::feed::{KIND, path};

const PAGE_SIZE: u32 = 50;
const TITLE_CHARS: usize = 80;

/// Gives an org a feed, unless it has one.
pub async fn ensure(tx: &mut Tx, org: OrgId) -> Result<Channel> {
    if let Some(feed) = channels::all(tx, org)
        .await?
        .into_iter()
        .find(|channel| channel.kind == KIND)
    {
        return Ok(feed);
    }
    let network = networks::named(KIND)?;
    let store = tx.store();
    let credentials = &Settings::default();
    let given_by = GivenBy::Operator;
    let setup = ChannelSetup {
        store,
        org,
        credentials,
        given_by,
    };
    let account = network.check(setup).await.map_err(Error::invalid)?;
    let new = NewChannel {
        org,
        name: network.info().label,
        network,
        account,
        credentials,
        given_by,
    };
    channels::save(tx, new).await
}

/// One feed channel's published posts, ready to be rendered.
pub struct Feed {
    social: Social,
    org: Org,
    channel: Channel,
    address: String,
}

#[derive(Template)]
#[template(path = "feed/page.html")]
struct FeedPage<'a> {
    feed: &'a Feed,
    title: String,
    entries: Vec<FeedEntry>,
    older: Option<PostId>,
}

#[derive(Template)]
#[template(path = "feed/atom.xml")]
struct Atom<'a> {
    feed: &'a Feed,
    updated: Timestamp,
    entries: Vec<FeedEntry>,
}

#[derive(Template)]
#[template(path = "feed/entry.html")]
struct FeedEntry {
    id: PostId,
    title: String,
    at: Timestamp,
    shown_at: String,
    address: String,
    items: Vec<(Vec<TextSpan>, Vec<PostAttachment>)>,
}

/// A stretch of a post's text.
enum TextSpan {
    Text(String),
    Link(String),
    LineBreak,
}

impl Feed {
    /// Finds the feed that `token` belongs to. That token is its only authentication.
    pub async fn open(social: &Social, token: &str) -> Result<Option<Self>> {
        let mut store = &social.store;
        let base_url = &social.base_url;
        let Some(channel) = channels::feed_at(store, token).await? else {
            return Ok(None);
        };
        let org = orgs::get(&mut store, channel.org_id).await?;
        Ok(Some(Self {
            social: social.clone(),
            org,
            address: format!("{base_url}{}", path(&channel.account)),
            channel,
        }))
    }

    /// The newest posts, or those `before` one.
    pub async fn page(&self, before: Option<PostId>) -> Result<String> {
        let mut entries = self.entries(before).await?;
        let more = entries.len() > PAGE_SIZE as usize;
        entries.truncate(PAGE_SIZE as usize);
        let older = entries.last().filter(|_| more).map(|entry| entry.id);
        FeedPage {
            feed: self,
            title: self.org.name.clone(),
            entries,
            older,
        }
        .render()
        .map_err(Error::unreadable)
    }

    pub async fn post_page(&self, id: PostId) -> Result<Option<String>> {
        let Some(entry) = self.post(id).await?.map(|post| self.entry(&post)) else {
            return Ok(None);
        };
        let page = FeedPage {
            feed: self,
            title: entry.title.clone(),
            entries: vec![entry],
            older: None,
        };
        page.render().map(Some).map_err(Error::unreadable)
    }

    pub async fn atom(&self) -> Result<String> {
        let entries = self.entries(None).await?;
        let updated = entries
            .first()
            .map_or(Timestamp::UNIX_EPOCH, |entry| entry.at);
        Atom {
            feed: self,
            updated,
            entries,
        }
        .render()
        .map_err(Error::unreadable)
    }

    /// A picture of a published post, and its media type.
    pub async fn picture(&self, post: PostId, file: FileId) -> Result<Option<(String, Bytes)>> {
        let items = self
            .post(post)
            .await?
            .map(|post| post.items.0)
            .unwrap_or_default();
        let Some(attachment) = items
            .iter()
            .flat_map(|item| &item.attachments)
            .find(|it| it.file == file)
        else {
            return Ok(None);
        };
        match self.social.load_picture(self.org.id, attachment).await {
            Ok(picture) => Ok(Some((picture.file.media_type, picture.file.bytes))),
            Err(Error::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn post(&self, id: PostId) -> Result<Option<Post>> {
        let post = posts::get(&mut &self.social.store, self.org.id, id).await?;
        Ok(post.filter(|post| {
            post.channel_id == self.channel.id && post.state == PostState::Published
        }))
    }

    async fn entries(&self, before: Option<PostId>) -> Result<Vec<FeedEntry>> {
        let last = match before {
            Some(id) => self.post(id).await?,
            None => None,
        };
        let (at, id) = last.map_or((Timestamp::MAX, String::new()), |post| {
            (post.publish_at, post.id.to_string())
        });
        let select = self.social.store.read(
            "SELECT * FROM posts \
             WHERE channel_id = $1 AND state = $2 AND (publish_at, id) < ($3, $4) \
               AND org_id = $6 AND deleted_at IS NULL \
             ORDER BY publish_at DESC, id DESC LIMIT $5",
        );
        let posts: Vec<Post> = select
            .bind(self.channel.id)
            .bind(PostState::Published)
            .bind(at)
            .bind(id)
            .bind(PAGE_SIZE + 1)
            .bind(self.org.id)
            .all()
            .await?;
        Ok(posts.iter().map(|post| self.entry(post)).collect())
    }

    fn entry(&self, post: &Post) -> FeedEntry {
        let local = post.publish_at.to_zoned_datetime(self.org.timezone.clone());
        FeedEntry {
            id: post.id,
            title: clip(
                printable(post.text()).lines().next().unwrap_or_default(),
                TITLE_CHARS,
            ),
            at: post.publish_at,
            shown_at: local.strftime("%-d %B %Y, %H:%M").to_string(),
            address: format!("{}/{}", self.address, post.id),
            items: post
                .items
                .0
                .iter()
                .map(|item| (spans(&printable(&item.content)), item.attachments.clone()))
                .collect(),
        }
    }
}

/// Removes the characters that XML cannot hold, since one of them makes readers refuse the whole
/// feed.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| {
            (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
        },
        "",
    )
}

fn spans(text: &str) -> Vec<TextSpan> {
    let mut spans = Vec::new();
    for (number, line) in text.lines().enumerate() {
        if number > 0 {
            spans.push(TextSpan::LineBreak);
        }
        for (piece, is_link) in split_links(line) {
            spans.push(if is_link {
                TextSpan::Link(piece.into())
            } else {
                TextSpan::Text(piece.into())
            });
        }
    }
    spans
}
