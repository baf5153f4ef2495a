//! What a post says, and the one check that it passes on every way into the queue.

use std::collections::BTreeMap;

use assent_base::error::{Error, Result};
use assent_core::{
    files,
    files::{Access, FileId, spell_size},
    tenancy::OrgId,
};
use assent_gate::{Caller, Preview};
use assent_store::{Reader, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Post, ReviewStatus};
use crate::{
    Social,
    campaigns::Campaign,
    channels::Channel,
    networks::{PostPicture, PostSetting},
    text,
};

const MAX_ITEMS: usize = 25;
const MAX_ATTACHMENTS: usize = 4;
const MAX_ALT_CHARS: usize = 1500;
const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ItemArgs {
    content: String,
    /// Pictures, by file id
    attachments: Option<Vec<String>>,
    /// One per attachment
    alt_texts: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyValue {
    pub key: String,
    pub value: String,
}

/// A post, or one of its follow-ups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostItem {
    pub content: String,
    #[serde(default)]
    pub attachments: Vec<PostAttachment>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostAttachment {
    pub file: FileId,
    pub name: String,
    pub bytes: u64,
    pub alt: String,
}

/// Makes items as they will be stored, and rewrites `args` to match. This much is asked even of a
/// draft.
pub async fn resolve(
    db: &mut impl Reader,
    caller: &Caller,
    args: &mut Vec<ItemArgs>,
    channel: &Channel,
    campaign: Option<&Campaign>,
) -> Result<Vec<PostItem>> {
    if !(1..=MAX_ITEMS).contains(&args.len()) {
        return Err(Error::invalid(format!(
            "postsAndComments must hold 1 to {MAX_ITEMS} items"
        )));
    }
    let mut items = Vec::new();
    for item in args.iter() {
        let content = text::tidy(&item.content);
        let attachments = attachments(db, caller, item).await?;
        if content.is_empty() && attachments.is_empty() {
            return Err(Error::invalid("a post needs text or an attachment"));
        }
        let tagged = campaign.and_then(|campaign| campaign.tag_links(&content, &channel.platform));
        items.push(PostItem {
            content: tagged.unwrap_or(content),
            attachments,
        });
    }
    *args = as_args(&items);
    Ok(items)
}

async fn attachments(
    db: &mut impl Reader,
    caller: &Caller,
    item: &ItemArgs,
) -> Result<Vec<PostAttachment>> {
    let [named, alts] =
        [&item.attachments, &item.alt_texts].map(|list| list.as_deref().unwrap_or_default());
    if named.len() > MAX_ATTACHMENTS || alts.len() > named.len() {
        return Err(Error::invalid(format!(
            "an item has up to {MAX_ATTACHMENTS} attachments, and an alt text for each"
        )));
    }
    let mut attachments = Vec::new();
    for (position, typed) in named.iter().enumerate() {
        let file = files::find(db, &caller.file_access(), typed).await?;
        if !PICTURE_TYPES.contains(&file.media_type.as_str()) {
            return Err(Error::invalid(format!(
                "{file} cannot be attached; a post takes PNG, JPEG, GIF and WebP pictures"
            )));
        }
        let alt = text::tidy(
            alts.get(position)
                .or(file.alt.as_ref())
                .map_or("", String::as_str),
        );
        if alt.chars().count() > MAX_ALT_CHARS {
            return Err(Error::invalid(format!(
                "the alt text of {} is over {MAX_ALT_CHARS} characters",
                file.name
            )));
        }
        attachments.push(PostAttachment {
            file: file.id,
            name: file.name,
            bytes: file.size.into(),
            alt,
        });
    }
    Ok(attachments)
}

pub fn as_args(items: &[PostItem]) -> Vec<ItemArgs> {
    let each = |item: &PostItem, of: fn(&PostAttachment) -> String| {
        Some(item.attachments.iter().map(of).collect())
    };
    let as_args = |item: &PostItem| ItemArgs {
        content: item.content.clone(),
        attachments: each(item, |attachment| attachment.file.to_string()),
        alt_texts: each(item, |attachment| attachment.alt.clone()),
    };
    items.iter().map(as_args).collect()
}

/// Moves pictures that were sent in chat into the library, where the publisher can find them.
pub async fn share_files(tx: &mut Tx, caller: &Caller, items: &[PostItem]) -> Result<()> {
    for attachment in items.iter().flat_map(|item| &item.attachments) {
        let file = files::find(tx, &caller.file_access(), &attachment.file.to_string()).await?;
        files::share(tx, &file).await?;
    }
    Ok(())
}

impl Social {
    pub(crate) async fn picture(
        &self,
        org: OrgId,
        attachment: &PostAttachment,
    ) -> Result<PostPicture> {
        let file = match files::find(
            &mut &self.store,
            &Access::library(org),
            &attachment.file.to_string(),
        )
        .await
        {
            Err(Error::NotFound(_)) => {
                return Err(Error::not_found(format!(
                    "{} has been removed",
                    attachment.name
                )));
            }
            found => found?,
        };
        let bytes = self.files.read(&file).await?;
        let file = assent_adapter::File {
            name: file.name,
            media_type: file.media_type,
            bytes,
            url: None,
        };
        Ok(PostPicture {
            file,
            alt: attachment.alt.clone(),
        })
    }
}

pub fn settings(channel: &Channel, pairs: &[KeyValue]) -> Result<BTreeMap<String, String>> {
    let known = channel.network()?.info().settings;
    let check = |KeyValue { key, value }: &KeyValue| {
        let Some(setting) = known
            .iter()
            .find(|setting| setting.key.eq_ignore_ascii_case(key.trim()))
        else {
            let keys = if known.is_empty() {
                "none".into()
            } else {
                Vec::from_iter(known.iter().map(|it| it.key)).join(", ")
            };
            return Err(Error::invalid(format!(
                "{} has no setting {key}; it has {keys}",
                channel.name
            )));
        };
        let value = match setting
            .choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(value.trim()))
        {
            Some(choice) => (*choice).to_owned(),
            None if setting.choices.is_empty() => text::tidy(value),
            None => {
                return Err(Error::invalid(format!(
                    "{key} must be {}",
                    setting.choices.join(" or ")
                )));
            }
        };
        Ok((setting.key.to_owned(), value))
    };
    pairs
        .iter()
        .filter(|pair| !pair.value.trim().is_empty())
        .map(check)
        .collect()
}

pub fn check_queueable(post: &Post, channel: &Channel) -> Result<()> {
    channel.check_usable()?;
    if matches!(
        post.review_status(),
        Some(ReviewStatus::Pending | ReviewStatus::Rejected)
    ) {
        return Err(Error::invalid(format!(
            "post {} has not been approved yet",
            post.id
        )));
    }
    let max_bytes = channel.network()?.info().max_picture_bytes;
    let items = &post.items.0;
    for (number, item) in (1..).zip(items) {
        let which = if items.len() > 1 {
            format!("item {number}")
        } else {
            "the text".to_owned()
        };
        check_length(channel, &post.settings.0, &which, &item.content)?;
        if let Some(large) = item
            .attachments
            .iter()
            .find(|attachment| attachment.bytes > max_bytes)
        {
            let [size, limit] = [large.bytes, max_bytes].map(spell_size);
            return Err(Error::invalid(format!(
                "{} is {size}, and {} takes {limit} at most",
                large.name, channel.name
            )));
        }
    }
    Ok(())
}

pub fn check_length(
    channel: &Channel,
    settings: &BTreeMap<String, String>,
    which: &str,
    text: &str,
) -> Result<()> {
    let network = channel.network()?;
    let counted = |setting: &PostSetting| {
        settings
            .get(setting.key)
            .filter(|_| setting.counts)
            .map(String::as_str)
    };
    let texts = network
        .info()
        .settings
        .iter()
        .filter_map(counted)
        .chain([text]);
    let (length, limit): (usize, _) = (
        texts
            .map(|text| network.length(&channel.platform, text))
            .sum(),
        channel.max_length as usize,
    );
    match length.saturating_sub(limit) {
        0 => Ok(()),
        over => Err(Error::invalid(format!(
            "{which} is {length} characters as {} counts them, {over} over its limit of {limit}",
            channel.name
        ))),
    }
}

/// Adds all of each item, under `label`.
pub fn show(mut preview: Preview, label: &str, items: &[PostItem]) -> Preview {
    for (number, item) in (1..).zip(items) {
        let label = if items.len() > 1 {
            format!("{label} {number}/{}", items.len())
        } else {
            label.to_owned()
        };
        preview = preview.field(label, &item.content);
        for PostAttachment { name, alt, .. } in &item.attachments {
            let alt = if alt.is_empty() {
                "no alt text".to_owned()
            } else {
                format!("alt text “{alt}”")
            };
            preview = preview.field("  with picture", format!("{name}, {alt}"));
        }
    }
    preview
}
