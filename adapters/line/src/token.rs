//! What a reply token holds: LINE's own token for a free reply and, for a message in a group, the
//! token that quotes it.

use assent_adapter::ReplyToken;

pub fn with_quote(reply: ReplyToken, quote: Option<&str>) -> ReplyToken {
    match quote {
        Some(quote) => ReplyToken(format!("{} {quote}", reply.0)),
        None => reply,
    }
}

pub fn for_reply(token: &ReplyToken) -> &str {
    token.0.split_once(' ').map_or(&token.0, |(reply, _)| reply)
}

pub fn for_quote(token: &ReplyToken) -> Option<&str> {
    token.0.split_once(' ').map(|(_, quote)| quote)
}
