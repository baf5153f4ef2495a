//! Words an error's advice for someone who has a browser and no shell.
//!
//! The layers below the ways in write an error once, for all of them: first what is wrong, then any
//! advice, in a clause of its own. [`for_page`] rewords the three forms in which they may speak of
//! the command line, and a test of their source refuses any other.
//!
//! | They write | A page shows |
//! |---|---|
//! | A clause with a whole command between backticks | The page that does the same |
//! | `--set KEY=…` | The field's label |
//! | `(on the command line: --flag)` | Nothing |

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::capital::capital;

/// The page that does what each noun of the command line does.
const PAGES: &[(&str, &str)] = &[
    ("audit", "Approvals › Audit log"),
    ("bot", "Settings › Bots"),
    ("brand", "Knowledge › Brands"),
    ("budget", "Settings › Budgets"),
    ("channel", "Settings › Channels"),
    ("file", "Files"),
    ("firewall", "Settings › Policy"),
    ("group", "People"),
    ("guardrail", "Settings › Guardrails"),
    ("knowledge", "Knowledge"),
    ("mcp", "Settings › MCP and tokens"),
    ("media", "Settings › Media"),
    ("member", "Settings › Members"),
    ("memory", "Memory"),
    ("policy", "Settings › Policy"),
    ("prompt", "Settings › Prompts"),
    ("provider", "Settings › AI"),
    ("room", "Rooms"),
    ("routine", "Routines"),
    ("token", "Settings › MCP and tokens"),
    ("tool", "Commands"),
];
/// Commands that no page stands for, although their noun has one.
const WITHOUT_A_PAGE: &[&str] = &["mcp login"];
/// What may come before a clause of advice. A full stop is kept.
const CLAUSE_STARTS: &[&str] = &[". ", "\n", "; ", ": ", ", and ", ", or ", ", as "];
const CLAUSE_ENDS: &[&str] = &[". ", "\n", "; "];

static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("`assent ([a-z][^`]*)`").expect("the pattern is valid"));
static FLAGS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" \(on the command line: [^)]*\)").expect("the pattern is valid"));
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(add )?--set ([a-z_]+)=(…|@[\w.]*\w)").expect("the pattern is valid")
});

/// `words`, with the command line's advice replaced by the console's.
pub fn for_page(words: &str) -> String {
    let words = FLAGS.replace_all(words, "");
    let mut reworded = String::new();
    let mut rest: &str = &words;
    while let Some(found) = COMMAND.captures(rest) {
        let command = found.get(0).expect("a match has a whole");
        let (fact, joiner) = before_clause(&rest[..command.start()]);
        let place = place_of(&found[1]);
        reworded.push_str(fact);
        if joiner == "; " {
            reworded.push_str(&format!("; {place}"));
        } else {
            reworded.push_str(&format!("{joiner}{}", capital(&place)));
        }
        rest = after_clause(&rest[command.end()..]);
    }
    reworded.push_str(rest);
    SETTING.replace_all(&reworded, field_of).into_owned()
}

/// What stands before the last clause of `words`, and what joins new advice to that.
fn before_clause(words: &str) -> (&str, &'static str) {
    let starts = CLAUSE_STARTS
        .iter()
        .filter_map(|start| Some((words.rfind(start)?, *start)));
    match starts.max() {
        Some((at, start @ (". " | "\n"))) => (&words[..at], start),
        Some((at, _)) => (&words[..at], "; "),
        None => ("", ""),
    }
}

/// What stands after the first clause of `words`.
fn after_clause(words: &str) -> &str {
    // One pass, which stops at the first end: an error may quote thousands of clauses.
    let is_end = |at: &usize| CLAUSE_ENDS.iter().any(|end| words[*at..].starts_with(*end));
    let end = words.char_indices().map(|(at, _)| at).find(is_end);
    let last_stop = words.strip_suffix('.').map(str::len);
    end.or(last_stop).map_or("", |end| &words[end..])
}

fn place_of(command: &str) -> String {
    let noun = command.split(' ').next().unwrap_or_default();
    let has_page = !WITHOUT_A_PAGE.iter().any(|it| command.starts_with(it));
    match PAGES.iter().find(|(it, _)| has_page && *it == noun) {
        Some((_, page)) => format!("see {page}"),
        None => "ask whoever runs this gateway".to_owned(),
    }
}

fn field_of(setting: &Captures<'_>) -> String {
    let verb = if setting.get(1).is_some() {
        "fill in "
    } else {
        ""
    };
    format!("{verb}“{}”", label_of(&setting[2]))
}

/// The label of the field for a `--set` key: `Base URL` for `base_url`.
pub fn label_of(key: &str) -> String {
    let word = |word: &str| {
        if ["api", "url", "id"].contains(&word) {
            word.to_uppercase()
        } else {
            word.to_owned()
        }
    };
    let label = key.split('_').map(word).collect::<Vec<_>>().join(" ");
    capital(&label)
}
