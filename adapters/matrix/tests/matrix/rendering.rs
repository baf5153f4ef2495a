//! Reads the bot's HTML as a client would. These tests need no server.

use assent_adapter::{Part, Text, markdown};
use assent_contract::{SAMPLE_PROMPTS, SAMPLE_REPLY, Shown, check_rendering};
use assent_matrix::Html;
use serde_json::json;

const MAX_EVENT: usize = 65_536;
/// Ids, hashes, signatures and the names of fields.
const OVERHEAD: usize = 4096;

/// The largest event that a part can become is an encrypted edit.
pub fn read_part(part: &Part) -> Result<Shown, String> {
    let size = json!([part.plain, part.plain, part.markup])
        .to_string()
        .len()
        * 4
        / 3
        + OVERHEAD;
    if size > MAX_EVENT {
        Err(format!("{size} bytes"))
    } else {
        read(&part.markup)
    }
}

pub fn read(html: &str) -> Result<Shown, String> {
    let mut shown = Shown::default();
    let mut code = String::new();
    let mut open = Vec::new();
    for (index, piece) in html.split('<').enumerate() {
        let (tag, words) = if index == 0 {
            ("", piece)
        } else {
            piece.split_once('>').ok_or("a bare <")?
        };
        let (name, attribute) = tag.split_once(' ').unwrap_or((tag, ""));
        match name {
            "" => {}
            "br" => shown.text.push('\n'),
            "a" | "strong" | "em" | "del" | "code" | "pre" | "blockquote" => open.push(name),
            _ if name
                .strip_prefix('/')
                .is_some_and(|name| open.pop() == Some(name)) => {}
            _ => return Err(format!("<{tag}> is not allowed here")),
        }
        if matches!(name.trim_start_matches('/'), "pre" | "blockquote") {
            shown.text.push('\n');
        }
        shown.links.extend(
            attribute
                .strip_prefix("href=")
                .map(|address| unescape(address.trim_matches('"'))),
        );
        if open.contains(&"pre") {
            code.push_str(&format!("{}\n", unescape(words)));
        } else if words.contains('\n') {
            return Err("a line break that HTML would not show".into());
        }
        shown.text.push_str(&unescape(words));
    }
    if open.is_empty() {
        Ok(Shown {
            code: Some(code),
            ..shown
        })
    } else {
        Err(format!("{open:?} left open"))
    }
}

fn unescape(html: &str) -> String {
    html.replace("&nbsp;", " ")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

#[test]
fn rendering_breaks_nothing() {
    check_rendering(|text| markdown::render(&Html, text), read_part);
}

#[test]
fn a_models_html_stays_text_and_its_pictures_become_links() {
    let source =
        "**Owner:** <b>Kit</b>, load < 5 & rising ![chart](https://example.com/c.png?a=1&b=2)";
    let [part] = &markdown::render(&Html, &Text::Markdown(source.into()))[..] else {
        panic!("expected one part")
    };
    assert_eq!(
        part.markup,
        "<strong>Owner:</strong> &lt;b&gt;Kit&lt;/b&gt;, load &lt; 5 &amp; rising \
         <a href=\"https://example.com/c.png?a=1&amp;b=2\">chart</a>"
    );
}

#[test]
fn characters_that_json_lengthens_are_counted() {
    let parts = markdown::render(&Html, &Text::Plain("\"\u{1}".repeat(10_000)));
    let shown: String = parts
        .iter()
        .map(|part| read_part(part).unwrap().text)
        .collect();
    assert_eq!(shown.len(), 20_000);
}

#[test]
fn a_reply_and_a_prompt_are_rendered_as_recorded() {
    let bodies = |text: Text| -> Vec<_> {
        let parts = markdown::render(&Html, &text).into_iter();
        parts
            .map(|part| json!({ "body": part.plain, "formatted_body": part.markup }))
            .collect()
    };
    let [prompt, decided] = SAMPLE_PROMPTS.map(|text| Text::Plain(text.into()));
    let rendered = json!({
        "markdown_reply": bodies(Text::Markdown(SAMPLE_REPLY.into())),
        "prompt": bodies(prompt),
        "decided_prompt": bodies(decided),
    });
    insta::assert_json_snapshot!("bodies", rendered);
}
