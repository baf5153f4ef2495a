//! The shared Markdown renderer, seen through Telegram's HTML, and its splitter at a small limit.

use assent_adapter::{
    Part, Text,
    markdown::{Dialect, render},
};
use assent_testkit::doubles::telegram::html::Reading;

use crate::rig;

/// Plain text, in parts of this many bytes.
struct Narrow(usize);

impl Dialect for Narrow {
    fn fits(&self, part: &Part) -> bool {
        part.markup.len() <= self.0
    }

    fn text(&self, text: &str) -> String {
        text.to_owned()
    }
}

fn cut(limit: usize, text: Text) -> Vec<String> {
    render(&Narrow(limit), &text)
        .into_iter()
        .map(|part| part.markup)
        .collect()
}

#[tokio::test]
async fn each_construct_has_its_form() {
    let rig = rig("webhook").await;
    for (source, markup) in [
        (
            "\u{feff}# Title\r\n\r\ntext\r\nmore",
            "<b>Title</b>\n\ntext\nmore",
        ),
        (
            "**a *b*\nc** ~~d~~ `e<f`",
            "<b>a <i>b</i></b>\n<b>c</b> <s>d</s> <code>e&lt;f</code>",
        ),
        (
            "<u>raw</u>\n\n<div>\nblock\n</div>",
            "&lt;u&gt;raw&lt;/u&gt;\n\n&lt;div&gt;\nblock\n&lt;/div&gt;",
        ),
        (
            "![chart](https://a.example/c.png)",
            "<a href=\"https://a.example/c.png\">chart</a>",
        ),
        (
            "[a](<https://a.example/\"x y>)",
            "<a href=\"https://a.example/%22x%20y\">a</a>",
        ),
        ("[a](tg://user?id=1) [b](javascript:x) [c](/path)", "a b c"),
        (
            "see https://a.example/a_b.",
            "see <a href=\"https://a.example/a_b\">https://a.example/a_b</a>.",
        ),
        ("> a\n> > b\n\nc", "<blockquote>a\n\nb</blockquote>\n\nc"),
        ("3. a\n   - [x] b\n\n4. c\n\nd", "3. a\n  ◦ ☑ b\n4. c\n\nd"),
        (
            "```rust\"x\r\n  a\r\n\r\nb\r\n```",
            "<pre><code class=\"language-rust\">  a\n\nb</code></pre>",
        ),
        ("|k|v|\n|-|-|\n|a|1|\n|b|2|", "<b>k | v</b>\na | 1\nb | 2"),
        (
            "|k|v|w|\n|-|-|-|\n|a|1|2|\n|b||3|",
            "<b>k: a</b>\nv: 1\nw: 2\n\n<b>k: b</b>\nw: 3",
        ),
    ] {
        assert_eq!(
            rig.bot.render(&Text::Markdown(source.into()))[0].markup,
            markup
        );
    }
}

#[tokio::test]
async fn hostile_input_gives_parts_that_telegram_takes() {
    let rig = rig("webhook").await;
    let wide_table = format!(
        "|{}|b|c|\n|-|-|-|\n{}",
        "a".repeat(10_000),
        "|1|2|3|\n".repeat(1000)
    );
    for source in [
        ">".repeat(50_000) + "x",
        "- ".repeat(10_000) + "x",
        "*a **b ".repeat(3000) + &"c** d*".repeat(3000),
        "e".to_owned() + &"\u{301}".repeat(20_000),
        format!(
            "[{}](https://a.example/{})",
            "label ".repeat(2000),
            "&".repeat(20_000)
        ),
        "a".to_owned() + &"&nbsp;".repeat(20_000) + "b",
        wide_table,
    ] {
        let parts = rig.bot.render(&Text::Markdown(source.clone()));
        assert!(!parts.is_empty() && parts.iter().all(|part| Reading::html(&part.markup).is_ok()));
        assert!(parts.iter().map(|part| part.plain.len()).sum::<usize>() < 10 * source.len());
    }
}

#[test]
fn blank_text_gives_no_part() {
    for text in [
        Text::Plain(" \n".into()),
        Text::Markdown(String::new()),
        Text::Markdown("```\n```\n\n>".into()),
    ] {
        assert!(cut(100, text).is_empty());
    }
}

#[test]
fn plain_text_is_untouched() {
    let text = "  **a**\n\n\n- <b> &amp;\t\n";
    assert_eq!(cut(100, Text::Plain(text.into())), [text]);
}

#[test]
fn a_cut_falls_at_the_best_seam() {
    let cut = |limit, source: &str| cut(limit, Text::Markdown(source.into()));
    assert_eq!(
        cut(24, "one two three\n\nfour\nfive six"),
        ["one two three", "four\nfive six"]
    );
    assert_eq!(cut(12, "one two `a b c d` end"), ["one two", "a b c d end"]);
    assert_eq!(
        cut(30, "日本語https://a.example/abcde"),
        ["日本語", "https://a.example/abcde"]
    );
    assert_eq!(cut(12, "🇯🇵🇫🇷"), ["🇯🇵", "🇫🇷"]);
    assert_eq!(
        cut(12, "> one two\n> three four"),
        ["> one two", "> three four"]
    );
}
