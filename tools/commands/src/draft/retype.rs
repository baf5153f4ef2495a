//! Writes a [`Definition`] as it could have been typed.

use super::{Draft, TypedTarget};
use crate::{
    definition::{Definition, Target},
    http::{Body, Request},
    named_value::{NamedValue, TypedValue},
    program::Program,
};

impl Draft {
    /// The draft that [`check`](Self::check) makes this definition of. It holds its secrets.
    pub fn of(definition: &Definition) -> Self {
        let arguments = &definition.arguments;
        let names: Vec<_> = arguments.iter().map(|it| it.name.as_str()).collect();
        let retype = |values: &[NamedValue]| -> Vec<TypedValue> {
            values.iter().map(|it| typed_value(it, &names)).collect()
        };
        let request = match &definition.target {
            Target::Program(_) => None,
            Target::Http(request) => Some(request),
        };
        let program = definition.programs().next();
        Self {
            name: definition.name.clone(),
            about: definition.about.clone(),
            is_read_only: definition.is_read_only,
            timeout: definition.timeout,
            arguments: arguments.iter().map(|it| it.to_string()).collect(),
            target: match &definition.target {
                Target::Program(program) => TypedTarget::Program(words(program, &names)),
                Target::Http(request) => TypedTarget::Http(call(request, &names)),
            },
            preview: definition.preview.as_ref().map(|preview| match preview {
                Target::Program(program) => command_line(&words(program, &names)),
                Target::Http(request) => call(request, &names),
            }),
            headers: request.map(|it| retype(&it.headers)).unwrap_or_default(),
            body: match request.and_then(|it| it.body.as_ref()) {
                Some(Body::Template(_, body)) => Some(body.as_typed(&names)),
                _ => None,
            },
            env: program.map(|it| retype(&it.env)).unwrap_or_default(),
            folder: program.map(|it| it.folder.clone()).unwrap_or_default(),
        }
    }
}

fn typed_value(stored: &NamedValue, names: &[&str]) -> TypedValue {
    let secret = stored.value.as_literal().filter(|_| stored.is_secret);
    TypedValue {
        name: stored.name.clone(),
        value: secret.map_or_else(|| stored.value.as_typed(names), str::to_owned),
        is_from_file: secret.is_some(),
    }
}

fn words(program: &Program, names: &[&str]) -> Vec<String> {
    let args = program.args.iter().map(|word| word.as_typed(names));
    std::iter::once(program.name.clone()).chain(args).collect()
}

/// Only a word that would otherwise be read as something else gets quotes.
fn command_line(words: &[String]) -> String {
    let quote = |word: &String| {
        if shlex::split(word).is_some_and(|read| read == [word.as_str()]) {
            return word.clone();
        }
        format!("'{}'", word.replace('\'', r"'\''"))
    };
    words.iter().map(quote).collect::<Vec<_>>().join(" ")
}

fn call(request: &Request, names: &[&str]) -> String {
    let base = request.base.as_str().trim_end_matches('/');
    let mut line = format!("{} {base}", request.method);
    for segment in &request.path {
        line.push('/');
        line.push_str(&segment.as_typed(names));
    }
    let query = request.query.as_typed(names);
    if !query.is_empty() {
        line.push('?');
        line.push_str(&query);
    }
    line
}
