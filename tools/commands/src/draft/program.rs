//! Reads a program and its arguments.

use assent_base::{
    error::{Error, Result},
    text::one_line,
};

use super::{Draft, interpreters, placeholders::Placeholders};
use crate::{
    named_value::NamedValue,
    program::{MEMBER_VARIABLE, Program, this_node},
    template::Template,
};

/// Words that a shell would act on, and that a program would be given as they are.
const SHELL_OPERATORS: &[&str] = &["|", "||", "&&", ">", ">>", "<", "2>&1"];

/// Splits a command line as a shell would, and expands nothing.
pub fn split(line: &str) -> Result<Vec<String>> {
    shlex::split(line).ok_or_else(|| Error::invalid("the preview has a quote that is not closed"))
}

pub fn read(
    draft: &Draft,
    words: &[String],
    placeholders: &mut Placeholders<'_>,
) -> Result<Program> {
    let Some(name) = words.first().filter(|name| !name.is_empty()) else {
        return Err(Error::invalid("name the program to run"));
    };
    let mut templates = Vec::new();
    for word in words {
        if SHELL_OPERATORS.contains(&word.as_str()) {
            placeholders.warn(format!(
                "there is no shell, so {name} is given {word} as an argument; put a pipeline in a \
                 script"
            ));
        }
        let is_all_in_braces = word.starts_with('{') && word.find('}') == Some(word.len() - 1);
        templates.push(if is_all_in_braces && !interpreters::uses_braces(name) {
            placeholders.parse_strictly(word)?
        } else {
            placeholders.parse(word)
        });
    }
    if templates
        .first()
        .is_some_and(|it| it.as_literal().is_none())
    {
        return Err(Error::invalid(
            "a value cannot be part of the program's own name; add a tool for each program",
        ));
    }
    for position in interpreters::code_positions(words) {
        refuse_text_in_code(&templates[position], placeholders)?;
    }
    let program = Program {
        name: name.clone(),
        args: templates.split_off(1),
        env: read_env(draft, placeholders)?,
        folder: draft.folder.clone(),
        added_on: this_node(),
        marked: Vec::new(),
    };
    require_found(&program)?;
    Ok(program)
}

/// A number, a flag and a choice are safe anywhere. A pattern is as safe as its author made it.
fn refuse_text_in_code(code: &Template, placeholders: &mut Placeholders<'_>) -> Result<()> {
    for name in code.placeholders() {
        let Some(argument) = placeholders.argument(name).filter(|it| it.is_open_text()) else {
            continue;
        };
        if argument.pattern().is_none() {
            return Err(Error::invalid(format!(
                "{{{name}}} would be run as code, so whoever calls the tool could run anything. \
                 Pass it as an argument of its own, as in: sh -c 'echo \"$1\"' sh {{{name}}}. Or \
                 narrow it to choices or a pattern (on the command line: --arg \
                 '{name}:/[a-z0-9-]+/'). For the text {{{name}}} itself, write {{{{{name}}}}}"
            )));
        }
        placeholders.warn(format!(
            "{{{name}}} is run as code, so its pattern must allow no quote, space or other syntax"
        ));
    }
    Ok(())
}

fn read_env(draft: &Draft, placeholders: &mut Placeholders<'_>) -> Result<Vec<NamedValue>> {
    let mut env = Vec::new();
    for typed in &draft.env {
        let variable = placeholders.parse_value(typed);
        if variable.name == MEMBER_VARIABLE {
            return Err(Error::invalid(format!(
                "assent sets {MEMBER_VARIABLE} itself, to whoever asked"
            )));
        }
        if variable.name == "PATH" && variable.value.as_literal().is_none() {
            return Err(Error::invalid(
                "a value cannot be part of PATH, since it would choose the program",
            ));
        }
        env.push(variable);
    }
    Ok(env)
}

fn require_found(program: &Program) -> Result<()> {
    if program.is_found() {
        return Ok(());
    }
    let name = one_line(&program.name);
    let is_in_folder = program.folder.join(&program.name).is_file();
    Err(Error::invalid(match (program.is_path(), is_in_folder) {
        (true, true) => format!("{name} is not executable; run: chmod +x {name}"),
        (false, true) => format!("{name} is not in PATH; for the file here, write ./{name}"),
        _ if name.contains(' ') => format!(
            "there is no program named “{name}”; give the program and each of its arguments as \
             words of their own, with no quotes around them all"
        ),
        (true, false) => format!("there is no {name} in {}", program.folder.display()),
        (false, false) => format!("there is no program named {name} in PATH"),
    }))
}
