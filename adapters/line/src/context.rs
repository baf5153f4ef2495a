//! Finds the file that a message replies to. LINE names a quoted message by its id alone, which is
//! enough to fetch a file, though not a text.

use assent_adapter::{Attachment, Content, Inbound, Quote, Result, unless_refused};

use crate::api::Api;

pub async fn quoted_file(api: &Api, event: &Inbound) -> Result<Option<Quote>> {
    let Content::Message(message) = &event.content else {
        return Ok(None);
    };
    // LINE keeps only the files that people send.
    let quote = message.reply_to.as_ref().filter(|quote| !quote.ours);
    let Some(id) = quote.and_then(|quote| quote.id.as_ref()) else {
        return Ok(None);
    };
    if unless_refused(api.content(id.as_str()).await)?.is_none() {
        return Ok(None);
    }
    let file = Attachment {
        name: None,
        media_type: None,
        size: None,
        handle: id.to_string(),
    };
    Ok(Some(Quote {
        id: Some(id.clone()),
        attachments: vec![file],
        ..Quote::default()
    }))
}
