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

pub const KIND: &str = "feed";
const PAGE_SIZE: u32 = 50;
const TITLE_CHARS: usize = 80;

/// Where a feed channel is served, under the gateway's address.
pub fn path(channel: &Channel) -> String {
    format!("feed/{}", channel.account)
}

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
    let account = network
        .check(ChannelSetup {
            store,
            org,
            credentials,
            given_by,
        })
        .await
        .map_err(Error::invalid)?;
    channels::save(
        tx,
        NewChannel {
            org,
            name: network.info().label,
            network,
            account,
            credentials,
            given_by,
        },
    )
    .await
}

pub struct Feed {
    social: Social,
    org: Org,
    channel: Channel,
    address: String,
}

#[derive(Template)]
#[template(path = "feed/page.html")]
struct Page<'a> {
    feed: &'a Feed,
    title: String,
    entries: Vec<Entry>,
    older: Option<PostId>,
}

#[derive(Template)]
#[template(path = "feed/atom.xml")]
struct Atom<'a> {
    feed: &'a Feed,
    updated: Timestamp,
    entries: Vec<Entry>,
}

#[derive(Template)]
#[template(path = "feed/entry.html")]
struct Entry {
    id: PostId,
    title: String,
    at: Timestamp,
    shown_at: String,
    address: String,
    items: Vec<(Vec<Run>, Vec<PostAttachment>)>,
}

/// A stretch of a post's text.
enum Run {
    Text(String),
    Link(String),
    LineBreak,
}

impl Feed {
    /// The token in the address is all the authentication that there is.
    pub async fn open(social: &Social, token: &str) -> Result<Option<Self>> {
        let mut store = &social.store;
        let base_url = &social.base_url;
        let select =
            store.read("SELECT * FROM channels WHERE kind = $1 AND account = $2 AND NOT disabled");
        let Some(channel) = select.bind(KIND).bind(token).optional::<Channel>().await? else {
            return Ok(None);
        };
        let org = orgs::get(&mut store, channel.org_id).await?;
        Ok(Some(Self {
            social: social.clone(),
            org,
            address: format!("{base_url}{}", path(&channel)),
            channel,
        }))
    }

    /// The newest posts, or those `before` one.
    pub async fn page(&self, before: Option<PostId>) -> Result<String> {
        let mut entries = self.entries(before).await?;
        let more = entries
            .drain(entries.len().min(PAGE_SIZE as usize)..)
            .count()
            > 0;
        let older = entries.last().filter(|_| more).map(|entry| entry.id);
        Page {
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
        let page = Page {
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
        match self.social.picture(self.org.id, attachment).await {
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

    async fn entries(&self, before: Option<PostId>) -> Result<Vec<Entry>> {
        let last = match before {
            Some(id) => self.post(id).await?,
            None => None,
        };
        let (at, id) = last.map_or((Timestamp::MAX, String::new()), |post| {
            (post.publish_at, post.id.to_string())
        });
        let select = self.social.store.read(
            "SELECT * FROM posts WHERE channel_id = $1 AND state = $2 AND (publish_at, id) < ($3, \
             $4) AND org_id = $6 AND deleted_at IS NULL ORDER BY publish_at DESC, id DESC LIMIT $5",
        );
        let posts = select
            .bind(self.channel.id)
            .bind(PostState::Published)
            .bind(at)
            .bind(id)
            .bind(PAGE_SIZE + 1);
        Ok(posts
            .bind(self.org.id)
            .all()
            .await?
            .iter()
            .map(|post| self.entry(post))
            .collect())
    }

    fn entry(&self, post: &Post) -> Entry {
        let local = post.publish_at.to_zoned_datetime(self.org.timezone.clone());
        Entry {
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
                .map(|item| (runs(&printable(&item.content)), item.attachments.clone()))
                .collect(),
        }
    }
}

/// XML has no way to write these, and one of them makes readers refuse the whole feed.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| {
            (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
        },
        "",
    )
}

fn runs(text: &str) -> Vec<Run> {
    let run = |(piece, is_link): (&str, bool)| {
        if is_link {
            Run::Link(piece.into())
        } else {
            Run::Text(piece.into())
        }
    };
    let lines = text.lines().flat_map(|line| {
        std::iter::once(Run::LineBreak).chain(split_links(line).into_iter().map(run))
    });
    lines.skip(1).collect()
}
