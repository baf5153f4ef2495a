//! A read's result, as a chat is shown it with no model.

use assent_base::text::clip;
use assent_core::{
    catalogue::Locale,
    files::{FileId, spell_size},
    say,
};
use serde_json::{Value, json};

use crate::{
    output::{Extent, Printed},
    preview::Preview,
};

pub const MAX_RESULT_CHARS: usize = 6000;

/// What a chat is sent of one read.
pub struct ShownRead {
    pub text: String,
    /// Its log and its pictures follow the text.
    pub printed: Option<Printed>,
    /// The files that its result names, for one that printed nothing.
    pub files: Vec<FileId>,
}

/// A read's result as plain text. Of a large one only the start is shown, and of its output the
/// end.
pub fn show_result(tool: &str, result: &Value, locale: Locale) -> String {
    let Some(printed) = Printed::of(result) else {
        return show_fields(tool, result, locale);
    };
    // What it printed is what was asked for, and the rest only says that it went well.
    let heading = match printed.bytes {
        0 => show_fields(tool, &Printed::rest_of(result), locale),
        _ => say::commands::result_heading(tool).text(locale),
    };
    format!("{heading}{}", printed.excerpt(Extent::ANSWER))
}

fn show_fields(tool: &str, result: &Value, locale: Locale) -> String {
    let mut room = MAX_RESULT_CHARS;
    let start = start_of(result, &mut room);
    let fields = if start.is_object() {
        start
    } else {
        json!({ "result": start })
    };
    let heading = say::commands::result_heading(tool).text(locale);
    let text = Preview::new(heading).arguments(&fields).in_full();
    if room > 0 && text.chars().nth(MAX_RESULT_CHARS).is_none() {
        return text;
    }
    let size = spell_size(result.to_string().len() as u64);
    let note = say::commands::result_cut(&size).text(locale);
    format!("{}\n{note}", clip(&text, MAX_RESULT_CHARS))
}

/// Enough of `value` to fill `room` characters, so that the rest of a large result is never laid
/// out.
fn start_of(value: &Value, room: &mut usize) -> Value {
    *room = room.saturating_sub(1);
    match value {
        Value::String(text) => {
            let start = clip(text, *room);
            *room = room.saturating_sub(start.chars().count());
            start.into()
        }
        Value::Array(items) => items
            .iter()
            .map_while(|item| (*room > 0).then(|| start_of(item, room)))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .map_while(|(key, entry)| (*room > 0).then(|| (key, start_of(entry, room))))
            .collect(),
        other => other.clone(),
    }
}

#[test]
fn a_large_result_is_shown_from_its_start_with_its_size() {
    let show = |tool, result: &Value| show_result(tool, result, Locale::default());
    let shown = show(
        "logs",
        &json!({ "lines": vec![json!({ "at": 1, "text": "ok" }); 50_000] }),
    );
    assert!(
        shown.starts_with("From logs:\nlines 1 › at: 1\nlines 1 › text: ok\n"),
        "{shown}"
    );
    assert!(
        shown.contains("The rest is not shown") && shown.chars().count() < MAX_RESULT_CHARS + 100,
        "{shown}"
    );
    assert_eq!(show("logs", &json!("ok")), "From logs:\nresult: ok");
}
