//! How a tool is written, in words. A schema is outside text, so each piece of it is kept short and
//! on one line.

use assent_base::text::{clip, first_words, one_line};
use assent_core::{
    catalogue::{Locale, Phrase},
    say, spell,
};

use super::parameter::{Parameter, spelt};
use crate::tool::Tool;

const MAX_IN_USAGE_LINE: usize = 8;
const MAX_DESCRIBED: usize = 25;
const MAX_CHOICES: usize = 30;
const MAX_PIECE_CHARS: usize = 60;
const MAX_SENTENCE_CHARS: usize = 120;

/// Without the prefix: `deploy SERVICE [VERSION]` for a command, and `run NAME service=… [note=…]`
/// for any other tool.
pub fn usage_line(tool: &Tool) -> String {
    let parameters = Parameter::root(&tool.spec.schema).parts();
    let mut line = if tool.is_command {
        tool.name().to_owned()
    } else {
        format!("run {}", tool.name())
    };
    for parameter in parameters.iter().take(MAX_IN_USAGE_LINE) {
        let name = brief(parameter.name);
        let written = if tool.is_command {
            name.to_uppercase()
        } else {
            format!("{name}=…")
        };
        if parameter.is_required && parameter.default_value().is_none() {
            line.push_str(&format!(" {written}"));
        } else {
            line.push_str(&format!(" [{written}]"));
        }
    }
    if parameters.len() > MAX_IN_USAGE_LINE {
        line.push_str(" …");
    }
    line
}

/// The usage line, and then a line for each argument.
pub fn describe(tool: &Tool, locale: Locale) -> String {
    locale.language.scope(|| lines_of(tool, locale).join("\n"))
}

fn lines_of(tool: &Tool, locale: Locale) -> Vec<String> {
    let mut parameters = Parameter::root(&tool.spec.schema).parts();
    if parameters.len() > MAX_DESCRIBED {
        parameters.sort_by_key(|parameter| !parameter.is_required);
    }
    let mut lines = vec![say::usage::usage(&usage_line(tool)).text(locale)];
    let shown = parameters.iter().take(MAX_DESCRIBED);
    lines.extend(shown.map(|parameter| argument_line(parameter, locale)));
    if parameters.len() > MAX_DESCRIBED {
        lines.push(say::usage::more_arguments(parameters.len() - MAX_DESCRIBED).text(locale));
    }
    lines
}

fn argument_line(parameter: &Parameter<'_>, locale: Locale) -> String {
    let kind = kind_of(parameter);
    let takes = match parameter.default_value() {
        Some(default) => say::usage::with_default(&kind, &shown_default(default)).text(locale),
        None if parameter.is_required => kind,
        None => say::usage::optional(&kind).text(locale),
    };
    let mut line = format!("• {}: {takes}", brief(parameter.name));
    if let Some(about) = parameter.text_of("description").and_then(first_sentence) {
        line.push_str(&format!(". {about}"));
    }
    line
}

fn shown_default(default: &serde_json::Value) -> String {
    match brief(&spelt(default)) {
        nothing if nothing.is_empty() => say::gate::empty_value().into(),
        shown => shown,
    }
}

/// What a value of it must be, in the current language.
pub(super) fn kind_of(parameter: &Parameter<'_>) -> String {
    match parameter.item() {
        Some(item) => say::usage::kind_list(&kind_of_one(&item).to_string()),
        None => kind_of_one(parameter),
    }
    .into()
}

fn kind_of_one(parameter: &Parameter<'_>) -> Phrase {
    let choices = parameter.choices();
    if !choices.is_empty() {
        let names = choices.iter().map(|choice| brief(&spelt(choice)));
        return say::usage::kind_choice(&listed(names));
    }
    if parameter.takes("string") {
        return match parameter.text_of("pattern") {
            Some(pattern) => say::usage::kind_matching(&brief(pattern)),
            None => say::usage::kind_text(),
        };
    }
    if parameter.takes("number") {
        say::usage::kind_number()
    } else if parameter.takes("integer") {
        say::usage::kind_integer()
    } else if parameter.takes("boolean") {
        say::usage::kind_boolean()
    } else if parameter.takes("object") {
        let parts = parameter.parts();
        if parts.is_empty() {
            return say::usage::kind_map();
        }
        say::usage::kind_object(&listed(parts.iter().map(|part| brief(part.name))))
    } else {
        say::usage::kind_any()
    }
}

fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let is_cut = names.len() > MAX_CHOICES;
    let mut shown: Vec<_> = names.take(MAX_CHOICES).collect();
    if is_cut {
        shown.push("…".to_owned());
    }
    spell::list(&shown).into()
}

/// The first sentence of a description, without its full stop. It is short, and on one line.
pub fn first_sentence(description: &str) -> Option<String> {
    let mut words = Vec::new();
    // A sentence may be wrapped, but a blank line, a list or a heading ends it.
    let mut lines = description.trim().lines().map(str::trim);
    let first = lines.next()?;
    let wrapped = lines.take_while(|line| line.starts_with(char::is_lowercase));
    for word in [first]
        .into_iter()
        .chain(wrapped)
        .flat_map(str::split_whitespace)
    {
        if let Some((end, _)) = word.split_once('。') {
            words.push(end);
            break;
        }
        words.push(word);
        if word.ends_with(['.', '!', '?']) && !["e.g.", "i.e."].iter().any(|it| word.ends_with(it))
        {
            break;
        }
    }
    let sentence = words.join(" ");
    let sentence = first_words(sentence.trim_end_matches('.'), MAX_SENTENCE_CHARS);
    (!sentence.is_empty()).then(|| one_line(&sentence))
}

pub(super) fn brief(text: &str) -> String {
    one_line(&clip(text, MAX_PIECE_CHARS))
}
