//! Holds a `.ftl` file against its declarations, and those against the code.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use assent_core::catalogue::{Catalogue, PREFIX_VARIABLE};
use fluent_syntax::ast::{Entry, Expression, InlineExpression, Pattern, PatternElement};

/// What is wrong with a catalogue whose messages `code` says as `MODULE::id`. Nothing, if the list
/// is empty.
pub fn faults(catalogue: &Catalogue, module: &str, code: &str) -> Vec<String> {
    let resource = match fluent_syntax::parser::parse(catalogue.source) {
        Ok(resource) => resource,
        Err((_, errors)) => {
            return errors
                .iter()
                .map(|error| format!("{module}: {error:?}"))
                .collect();
        }
    };
    let mut faults = Vec::new();
    let mut written = BTreeMap::new();
    for entry in &resource.body {
        let Entry::Message(message) = entry else {
            continue;
        };
        let mut variables = BTreeSet::new();
        if let Some(pattern) = &message.value {
            add_pattern_variables(pattern, &mut variables);
        }
        variables.remove(PREFIX_VARIABLE);
        if written.insert(message.id.name, variables).is_some() {
            faults.push(format!("{module}::{} is written twice", message.id.name));
        }
    }
    for declared in catalogue.declared {
        let name = format!("{module}::{}", declared.id);
        match written.remove(declared.id) {
            None => faults.push(format!("{name} is missing from its file")),
            Some(variables) if variables != declared.variables.iter().copied().collect() => {
                faults.push(format!(
                    "{name} has the variables {variables:?} in its file"
                ));
            }
            Some(_) => {}
        }
        if !is_named(&name, code) {
            faults.push(format!("{name} is never said"));
        }
    }
    faults.extend(
        written
            .keys()
            .map(|id| format!("{module}::{id} is not declared")),
    );
    faults
}

/// All the Rust source under a folder.
pub fn code_in(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| code_in(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "rs") => {
            std::fs::read_to_string(path).unwrap()
        }
        Err(_) => String::new(),
    }
}

fn is_named(name: &str, code: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|next: char| next == '_' || next.is_alphanumeric());
    code.match_indices(name)
        .any(|(at, _)| !goes_on(&code[at + name.len()..]))
}

fn add_pattern_variables<'a>(pattern: &Pattern<&'a str>, variables: &mut BTreeSet<&'a str>) {
    for element in &pattern.elements {
        let PatternElement::Placeable { expression } = element else {
            continue;
        };
        let (Expression::Inline(inline)
        | Expression::Select {
            selector: inline, ..
        }) = expression;
        if let InlineExpression::VariableReference { id } = inline {
            variables.insert(id.name);
        }
        if let Expression::Select { variants, .. } = expression {
            for variant in variants {
                add_pattern_variables(&variant.value, variables);
            }
        }
    }
}
