//! What a post says, and the one check that it passes on every way into the queue.

use std::collections::BTreeMap;

use assent_base::error::{Error, Result};
use assent_core::{
    catalogue::Phrase,
    files,
    files::{Access, spell_size},
    tenancy::OrgId,
};
use assent_gate::{Caller, Preview};
use assent_store::{Reader, Tx};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    pictures::{MAX_ATTACHMENTS, PICTURE_TYPES},
    record::{Post, PostAttachment, PostItem, ReviewStatus},
};
use crate::{
    Social,
    campaigns::Campaign,
    channels::Channel,
    networks::{PostPicture, PostSetting},
    say, text,
};

const MAX_ITEMS: usize = 25;
const MAX_ALT_CHARS: usize = 1500;

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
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

/// Makes items as they will be stored, and rewrites `args` to match. Drafts must pass these checks
/// too. An item that is the same as in `already_out` is taken as it is.
pub async fn resolve(
    db: &mut impl Reader,
    caller: &Caller,
    args: &mut Vec<ItemArgs>,
    channel: &Channel,
    campaign: Option<&Campaign>,
    already_out: &[PostItem],
) -> Result<Vec<PostItem>> {
    if !(1..=MAX_ITEMS).contains(&args.len()) {
        return Err(Error::invalid(format!(
            "postsAndComments must hold 1 to {MAX_ITEMS} items"
        )));
    }
    let out_as_args = as_args(already_out);
    let pairs = args.iter().zip(&out_as_args);
    let unchanged = pairs.take_while(|(given, out)| given == out).count();
    let mut items = already_out[..unchanged].to_vec();
    for item in &args[unchanged..] {
        let content = text::tidy(&item.content);
        let attachments = attachments(db, caller, item).await?;
        if content.is_empty() && attachments.is_empty() {
            return Err(Error::invalid(say::refusals::empty_post()));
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
    let named = item.attachments.as_deref().unwrap_or_default();
    let alts = item.alt_texts.as_deref().unwrap_or_default();
    if named.len() > MAX_ATTACHMENTS || alts.len() > named.len() {
        return Err(Error::invalid(say::refusals::too_many_attachments(
            MAX_ATTACHMENTS,
        )));
    }
    let mut attachments = Vec::new();
    for (position, typed) in named.iter().enumerate() {
        let file = files::find(db, &caller.file_access(), typed).await?;
        if !PICTURE_TYPES.contains(&file.media_type.as_str()) {
            return Err(Error::invalid(say::refusals::not_a_picture(&file)));
        }
        let alt = alts.get(position).or(file.alt.as_ref());
        let alt = text::tidy(alt.map_or("", String::as_str));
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

/// The arguments that would make these items again.
pub fn as_args(items: &[PostItem]) -> Vec<ItemArgs> {
    let item_args = |item: &PostItem| {
        let files = item
            .attachments
            .iter()
            .map(|picture| picture.file.to_string());
        let alts = item.attachments.iter().map(|picture| picture.alt.clone());
        ItemArgs {
            content: item.content.clone(),
            attachments: Some(files.collect()),
            alt_texts: Some(alts.collect()),
        }
    };
    items.iter().map(item_args).collect()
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
    /// Where a published post can be read.
    pub(crate) fn post_url(&self, post: &Post) -> Option<String> {
        let address = post.sent.0.first()?.url.as_deref()?;
        Some(self.absolute(address))
    }

    /// Reads an attachment's bytes from the org's library.
    pub(crate) async fn load_picture(
        &self,
        org: OrgId,
        attachment: &PostAttachment,
    ) -> Result<PostPicture> {
        let id = attachment.file.to_string();
        let file = match files::find(&mut &self.store, &Access::library(org), &id).await {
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

/// Checks a post's settings against those of its channel's network. Blank values are left out.
pub fn settings(channel: &Channel, pairs: &[KeyValue]) -> Result<BTreeMap<String, String>> {
    let mut settings = BTreeMap::new();
    let known = channel.network()?.info().settings;
    for KeyValue { key, value } in pairs {
        if value.trim().is_empty() {
            continue;
        }
        let setting = known
            .iter()
            .find(|setting| setting.key.eq_ignore_ascii_case(key.trim()));
        let setting = setting.ok_or_else(|| unknown_setting(channel, known, key))?;
        let choice = setting
            .choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(value.trim()));
        let value = match choice {
            Some(choice) => (*choice).to_owned(),
            None if setting.choices.is_empty() => text::tidy(value),
            None => {
                let choices = setting.choices.join(" or ");
                return Err(Error::invalid(format!("{key} must be {choices}")));
            }
        };
        settings.insert(setting.key.to_owned(), value);
    }
    Ok(settings)
}

fn unknown_setting(channel: &Channel, known: &[PostSetting], key: &str) -> Error {
    let keys: Vec<_> = known.iter().map(|setting| setting.key).collect();
    let keys = if keys.is_empty() {
        "none".to_owned()
    } else {
        keys.join(", ")
    };
    Error::invalid(format!(
        "{} has no setting {key}; it has {keys}",
        channel.name
    ))
}

/// Fails unless the channel is usable, the post awaits no review, and every item fits the network's
/// limits.
pub fn check_queueable(post: &Post, channel: &Channel) -> Result<()> {
    channel.check_takes_posts()?;
    post.check_at_rest()?;
    if matches!(
        post.review_status(),
        Some(ReviewStatus::Pending | ReviewStatus::Rejected)
    ) {
        return Err(Error::invalid(say::refusals::not_approved(&post.id)));
    }
    let max_bytes = channel.network()?.info().max_picture_bytes;
    let items = &post.items.0;
    for (number, item) in (1..).zip(items) {
        let which = if items.len() > 1 {
            say::refusals::the_item(number)
        } else {
            say::refusals::the_text()
        };
        check_length(channel, &post.settings.0, which, &item.content)?;
        if let Some(large) = item
            .attachments
            .iter()
            .find(|attachment| attachment.bytes > max_bytes)
        {
            let size = spell_size(large.bytes);
            let limit = spell_size(max_bytes);
            return Err(Error::invalid(say::refusals::picture_too_large(
                &large.name,
                &size,
                &channel.name,
                &limit,
            )));
        }
    }
    Ok(())
}

/// Fails if `text` is too long for the channel. `which` names the text in the error.
pub fn check_length(
    channel: &Channel,
    settings: &BTreeMap<String, String>,
    which: Phrase,
    text: &str,
) -> Result<()> {
    let network = channel.network()?;
    let mut length = network.length(&channel.platform, text);
    for setting in network.info().settings {
        if setting.counts_towards_length
            && let Some(value) = settings.get(setting.key)
        {
            length += network.length(&channel.platform, value);
        }
    }
    let limit = channel.max_length as usize;
    if length <= limit {
        return Ok(());
    }
    let over = length - limit;
    Err(Error::invalid(say::refusals::too_long(
        which,
        length,
        &channel.name,
        over,
        limit,
    )))
}

/// Adds the whole text and the pictures of each item to a prompt, under `label`.
pub fn show(mut preview: Preview, label: impl ToString, items: &[PostItem]) -> Preview {
    let label = label.to_string();
    for (number, item) in (1..).zip(items) {
        preview = if items.len() > 1 {
            preview.field(
                say::label_of_item(&label, number, items.len()),
                &item.content,
            )
        } else {
            preview.field(&label, &item.content)
        };
        for PostAttachment { name, alt, .. } in &item.attachments {
            let picture = if alt.is_empty() {
                say::picture_without_alt(name)
            } else {
                say::picture_with_alt(name, alt)
            };
            preview = preview.field(say::label_picture(), picture);
        }
    }
    preview
}
