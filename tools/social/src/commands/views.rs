//! The social tools' results, laid out for a phone. No line starts with text from outside, so none
//! can pass for a prompt's or a receipt's.

use std::fmt::Write;

use assent_base::text::{clip, one_line};
use assent_gate::{Preview, block};
use jiff::{Timestamp, civil::DateTime};
use serde_json::Value;

use crate::text::{count, excerpt};

const COMMENT_CHARS: usize = 280;
const BEST_SHOWN: usize = 5;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn raw(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn line(value: &Value) -> String {
    one_line(raw(value))
}

/// Tools give times at the caller's own offset.
fn local(value: &Value) -> String {
    raw(value)
        .parse::<DateTime>()
        .map(|local| local.strftime("%a %-d %b, %H:%M").to_string())
        .unwrap_or_default()
}

fn dotted(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
}

/// Empty if there are none.
pub fn posts(title: &str, result: &Value, shows_date: impl Fn(Timestamp) -> bool) -> String {
    let mut text = String::new();
    for post in list(&result["posts"]) {
        let date = time(&post["publishDate"])
            .is_some_and(&shows_date)
            .then(|| local(&post["publishDate"]));
        let approval = if post["state"] == "DRAFT" {
            line(&post["approvalStatus"])
        } else {
            String::new()
        };
        let heading = dotted([
            date.unwrap_or_default(),
            line(&post["integration"]["name"]),
            approval,
            line(&post["id"]),
        ]);
        let _ = write!(text, "\n• {heading}\n  “{}”", line(&post["contentPreview"]));
        for detail in [&post["url"], &post["error"]]
            .map(line)
            .iter()
            .filter(|detail| !detail.is_empty())
        {
            let _ = write!(text, "\n  {detail}");
        }
    }
    let more = if result["nextPage"].is_null() {
        ""
    } else {
        "\n• and more"
    };
    if text.is_empty() {
        text
    } else {
        format!("{title}{text}{more}\n\n")
    }
}

pub fn post(post: &Value) -> String {
    let state = match raw(&post["state"]) {
        "QUEUE" => "scheduled".to_owned(),
        "ERROR" => "not sent".to_owned(),
        other => other.to_lowercase(),
    };
    let headline = format!(
        "Post {} on {}: {state}",
        raw(&post["group"]),
        raw(&post["channel"])
    );
    let mut shown = Preview::new(headline).field("Date", local(&post["posts"][0]["publishDate"]));
    for item in list(&post["posts"]) {
        shown = shown.field("Text", raw(&item["content"]));
        shown = list(&item["attachments"]).iter().fold(shown, |shown, it| {
            shown.field("  with picture", raw(&it["name"]))
        });
    }
    let approval = &post["approval"];
    let rest = [
        ("Approval", &approval["status"]),
        ("By", &approval["by"]),
        ("Note", &approval["note"]),
        ("Link", &post["url"]),
        ("Error", &post["error"]),
    ];
    rest.iter()
        .filter(|(_, value)| !value.is_null())
        .fold(shown, |shown, (label, value)| {
            shown.field(label, raw(value))
        })
        .in_full()
}

pub fn channels(result: &Value) -> String {
    let lines = list(&result["channels"]).iter().map(|channel| {
        let trouble = match (
            channel["disabled"] == true,
            channel["refreshNeeded"] == true,
        ) {
            (true, _) => "disabled",
            (_, true) => "needs new credentials",
            _ => "",
        };
        let name = line(&channel["name"]);
        let platform = line(&channel["platform"]);
        let platform = if platform.eq_ignore_ascii_case(&name) {
            String::new()
        } else {
            platform
        };
        format!(
            "\n• {}",
            dotted([name, platform, line(&channel["handle"]), trouble.to_owned()])
        )
    });
    match lines.collect::<String>() {
        none if none.is_empty() => {
            "There are no channels yet. `assent channel add feed` makes one.".to_owned()
        }
        lines => format!("Channels{lines}"),
    }
}

pub fn campaigns(result: &Value, prefix: char) -> String {
    let current = list(&result["campaigns"])
        .iter()
        .filter(|campaign| campaign["archived"] != true);
    match current
        .map(|campaign| format!("\n• {}", dotted([line(&campaign["name"]), dates(campaign)])))
        .collect::<String>()
    {
        none if none.is_empty() => {
            format!(
                r#"There are no campaigns. Ask for one, or {prefix}run campaignCreate {{"name": "Launch"}}"#
            )
        }
        lines => format!("Campaigns{lines}\n\n{prefix}campaigns NAME shows how one is going."),
    }
}

fn dates(details: &Value) -> String {
    let ends = [
        ("from", &details["startDate"]),
        ("until", &details["endDate"]),
    ];
    Vec::from_iter(
        ends.iter()
            .filter(|(_, day)| !day.is_null())
            .map(|(word, day)| format!("{word} {}", line(day))),
    )
    .join(" ")
}

pub fn campaign(campaign: &Value) -> String {
    let by_state = &campaign["postsByState"];
    let mut text = dotted([
        format!("Campaign {}", line(&campaign["name"])),
        dates(&campaign["details"]),
    ]);
    let [published, scheduled, drafts, failed] =
        ["PUBLISHED", "QUEUE", "DRAFT", "ERROR"].map(|state| &by_state[state]);
    let _ = write!(
        text,
        "\nPosts: {published} published, {scheduled} scheduled, {}, {failed} not sent",
        count(drafts, "draft")
    );
    let _ = match &campaign["engagement"] {
        Value::Null => write!(text, "\n{}", line(&campaign["note"])),
        drew => write!(
            text,
            "\nIt drew {} and {}.",
            count(&drew["likes"]["total"], "like"),
            count(&drew["comments"]["total"], "comment")
        ),
    };
    for goal in list(&campaign["goals"]) {
        let _ = write!(
            text,
            "\nGoal: {} of {} {} ({}%)",
            goal["current"],
            goal["target"],
            line(&goal["metric"]),
            goal["progress"]
        );
    }
    if let Some(top) = campaign["topPost"]["contentPreview"].as_str() {
        let _ = write!(text, "\nBest: {}", excerpt(top));
    }
    for post in list(&campaign["nextPosts"]) {
        let _ = write!(
            text,
            "\nNext: {} {}",
            local(&post["publishDate"]),
            excerpt(raw(&post["contentPreview"]))
        );
    }
    text
}

pub fn inbox(result: &Value, prefix: char) -> String {
    let comments = list(&result["comments"]).iter().map(|comment| {
        let said = &comment["untrusted"];
        let post = excerpt(raw(&comment["post"]["content"]));
        let heading = dotted([
            local(&comment["createdAt"]),
            line(&comment["channel"]["name"]),
            line(&comment["id"]),
        ]);
        let words = block(&clip(raw(&said["content"]), COMMENT_CHARS));
        format!(
            "• {heading}\nUnder {post}\nFrom {}:{words}\n\n",
            line(&said["author"])
        )
    });
    let more = if result["nextCursor"].is_null() {
        ""
    } else {
        "Older ones follow once these are dealt with.\n"
    };
    match comments.collect::<String>() {
        none if none.is_empty() => {
            format!("No comment needs a reply. {prefix}inbox on tells you of new ones.")
        }
        all => format!(
            "Comments that need a reply\n\n{all}{more}{prefix}reply ID TEXT answers one, and \
             {prefix}done ID clears it."
        ),
    }
}

pub fn overview(result: &Value, days: u16) -> String {
    if let Some(note) = result["note"].as_str() {
        return note.to_owned();
    }
    let mut text = format!("The last {}", count(days, "day"));
    for kpi in list(&result["kpis"]) {
        let _ = write!(text, "\n{}: {}", line(&kpi["label"]), kpi["total"]);
        if let (Some(change), Some(before)) = (
            kpi["percentageChange"].as_f64(),
            kpi["previousTotal"].as_i64(),
        ) {
            let _ = write!(text, " ({change:+}%, from {before})");
        }
    }
    if let channels @ [_, _, ..] = list(&result["byChannel"]) {
        text.push('\n');
        for channel in channels {
            let figures = list(&channel["kpis"])
                .iter()
                .map(|kpi| count(&kpi["total"], raw(&kpi["metric"]).trim_end_matches('s')));
            let _ = write!(
                text,
                "\n• {}: {}",
                line(&channel["name"]),
                Vec::from_iter(figures).join(", ")
            );
        }
    }
    text
}

pub fn best_times(result: &Value) -> String {
    let slots = list(&result["bestSlots"])
        .iter()
        .take(BEST_SHOWN)
        .map(|slot| {
            let hour = slot["hour"].as_i64().unwrap_or(0);
            let posts = count(&slot["postCount"], "post");
            format!(
                "\n• {} {hour:02}:00: {} on average, over {posts}",
                line(&slot["weekday"]),
                slot["avgEngagement"]
            )
        });
    match result["note"].as_str() {
        Some(note) => note.to_owned(),
        None => format!(
            "Best times, by engagement ({}){}",
            line(&result["timezone"]),
            slots.collect::<String>()
        ),
    }
}
