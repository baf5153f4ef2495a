//! Reads a `markdown` block as Slack's clients do.

use assent_contract::Shown;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

/// Whether Slack might take something in this Markdown for a mention.
pub fn pings(source: &str) -> bool {
    let mentions = ["<!here", "<!channel", "<!everyone", "<!subteam", "<@U"];
    let bare = ["@here", "@channel", "@everyone"];
    mentions.iter().chain(&bare).any(|it| source.contains(it))
}

/// What a reader sees of the block, or the error with which Slack refuses it.
pub fn read(source: &str) -> Result<Shown, String> {
    if source.trim().is_empty() || source.chars().count() > 12_000 {
        return Err("invalid_blocks".into());
    }
    let mut shown = Shown::default();
    let mut code = String::new();
    let mut is_in_code = false;
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for event in Parser::new_ext(source, options) {
        match event {
            Event::Text(text) | Event::Code(text) => {
                let text = text.replace('\u{200b}', "");
                if is_in_code {
                    code += &text;
                }
                shown.text += &text;
            }
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Start(Tag::Link {
                link_type: LinkType::Inline,
                dest_url,
                ..
            }) => shown.links.push(dest_url.to_string()),
            Event::Start(Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_) => {
                panic!("a picture or a token of Slack's was left in {source:?}")
            }
            Event::End(TagEnd::TableCell) => shown.text.push('\t'),
            Event::SoftBreak
            | Event::HardBreak
            | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow) => {
                shown.text.push('\n')
            }
            _ => {}
        }
    }
    shown.text.truncate(shown.text.trim_end().len());
    shown.code = Some(code);
    Ok(shown)
}
