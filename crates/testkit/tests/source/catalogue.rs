//! Holds each `.ftl` file against its declarations, and those against the code that says them.

use std::collections::{BTreeMap, BTreeSet};

use assent_core::catalogue::PREFIX_VARIABLE;
use assent_testkit::tree::{code_in, crates_in, files_in, read, workspace};
use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement};
use regex::Regex;

/// Each message's id, with its variables.
pub type Messages = BTreeMap<String, BTreeSet<String>>;
type Patterns<'a> = BTreeMap<&'a str, Pattern<&'a str>>;

#[test]
fn every_message_is_written_declared_and_said() {
    let program = code_in(&workspace().join("src"));
    let crates = [crates_in("crates"), crates_in("tools")].concat();
    let everything: String = crates.iter().map(|it| code_in(&it.join("src"))).collect();
    let mut checked = 0;
    for folder in &crates {
        let source = folder.join("src");
        let users = if folder.ends_with("core") {
            format!("{program}{everything}")
        } else {
            format!("{program}{}", code_in(&source))
        };
        let modules = files_in(&source, "rs");
        for file in files_in(&folder.join("catalogue/en"), "ftl") {
            let from = format!("from {:?};", file.file_name().unwrap());
            let module = modules.iter().find(|module| read(module).contains(&from));
            let module = module.unwrap_or_else(|| panic!("nothing declares {}", file.display()));
            let name = match module.file_stem().unwrap().to_str().unwrap() {
                "mod" => "say",
                name => name,
            };
            let found = faults(&read(&file), &read(module), name, &users);
            assert!(found.is_empty(), "{}: {found:#?}", file.display());
            checked += 1;
        }
    }
    assert!(checked > 0, "no catalogue was found");
}

#[test]
fn a_missing_unused_undeclared_or_mismatched_message_is_found() {
    let written = "fine = { $prefix }help, { $name }\n\
                   unused = a\n\
                   undeclared = b\n\
                   mismatched = { $other }\n";
    let declared = "fn fine(name: &str); fn unused(); fn missing(); fn mismatched(name: &str);";
    let code = "say::fine(name); say::missing(); say::mismatched(name); say::unused_not();";
    assert_eq!(
        faults(written, declared, "say", code),
        [
            "mismatched has the variables {\"other\"} in its file",
            "missing is missing from its file",
            "unused is never said",
            "undeclared is not declared",
        ]
    );
}

/// What is wrong with a catalogue whose messages `code` says as `MODULE::id`.
fn faults(written: &str, declared: &str, module: &str, code: &str) -> Vec<String> {
    let mut written = written_messages(written);
    let call = Regex::new(&format!(r"{module}::(\w+)")).unwrap();
    let said: BTreeSet<_> = call
        .captures_iter(code)
        .map(|it| it[1].to_owned())
        .collect();
    let mut faults = Vec::new();
    for (id, variables) in declared_messages(declared) {
        match written.remove(&id) {
            None => faults.push(format!("{id} is missing from its file")),
            Some(in_file) if in_file != variables => {
                faults.push(format!("{id} has the variables {in_file:?} in its file"));
            }
            Some(_) => {}
        }
        if !said.contains(&id) {
            faults.push(format!("{id} is never said"));
        }
    }
    faults.extend(written.keys().map(|id| format!("{id} is not declared")));
    faults
}

fn declared_messages(code: &str) -> Messages {
    let declaration = Regex::new(r"fn (\w+)\(([^)]*)\);").unwrap();
    let parameter = Regex::new(r"(\w+): ").unwrap();
    let mut messages = Messages::new();
    for found in declaration.captures_iter(code) {
        let variables = parameter
            .captures_iter(&found[2])
            .map(|it| it[1].to_owned());
        messages.insert(found[1].to_owned(), variables.collect());
    }
    messages
}

/// A message has the variables of those that it refers to, too.
pub fn written_messages(fluent: &str) -> Messages {
    let resource = fluent_syntax::parser::parse(fluent).map_err(|(_, errors)| errors);
    let mut patterns = Patterns::new();
    for entry in resource.unwrap().body {
        let Entry::Message(message) = entry else {
            continue;
        };
        let id = message.id.name;
        let earlier = patterns.insert(id, message.value.unwrap());
        assert!(earlier.is_none(), "{id} is written twice");
    }
    let mut messages = Messages::new();
    for (id, pattern) in &patterns {
        let mut variables = BTreeSet::new();
        add_variables(pattern, &patterns, &mut variables);
        variables.remove(PREFIX_VARIABLE);
        messages.insert((*id).to_owned(), variables);
    }
    messages
}

fn add_variables(pattern: &Pattern<&str>, all: &Patterns<'_>, variables: &mut BTreeSet<String>) {
    for element in &pattern.elements {
        let PatternElement::Placeable { expression } = element else {
            continue;
        };
        let (Expression::Inline(inline)
        | Expression::Select {
            selector: inline, ..
        }) = expression;
        match inline {
            InlineExpression::VariableReference { id } => {
                variables.insert(id.name.to_owned());
            }
            InlineExpression::MessageReference { id, .. } => {
                let other = all.get(id.name);
                let other = other.unwrap_or_else(|| panic!("{} is not written", id.name));
                add_variables(other, all, variables);
            }
            _ => {}
        }
        if let Expression::Select { variants, .. } = expression {
            for variant in variants {
                add_variables(&variant.value, all, variables);
            }
        }
    }
}
