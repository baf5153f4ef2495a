//! Holds each file in `languages/` against the English catalogues.

use std::{collections::BTreeSet, path::Path};

use assent_base::language::Language;
use assent_core::{say, spell};
use assent_testkit::tree::{crates_in, files_in, read, workspace};

use crate::catalogue::{Messages, written_messages};

/// What starts the id of an entry that translates no English message.
const OWN_ENTRIES: [&str; 3] = ["language-", "words-", "shared-"];

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// Every English message, by the id that it has in a language's file.
fn english() -> Messages {
    let mut all = Messages::new();
    for folder in [crates_in("crates"), crates_in("tools")].concat() {
        for file in files_in(&folder.join("catalogue/en"), "ftl") {
            for (id, variables) in written_messages(&read(&file)) {
                all.insert(format!("{}-{}-{id}", stem(&folder), stem(&file)), variables);
            }
        }
    }
    all
}

fn faults(translated: &Messages, english: &Messages) -> Vec<String> {
    let mut faults = Vec::new();
    for (id, variables) in translated {
        match english.get(id) {
            Some(expected) if expected != variables => {
                faults.push(format!("{id} must have the variables {expected:?}"));
            }
            None if !OWN_ENTRIES.iter().any(|start| id.starts_with(start)) => {
                faults.push(format!("{id} translates no message"));
            }
            _ => {}
        }
    }
    faults
}

#[test]
fn every_translation_has_the_variables_of_its_message() {
    let english = english();
    let files = files_in(&workspace().join("languages"), "ftl");
    assert_eq!(files.len(), Language::others().count());
    for file in files {
        let found = faults(&written_messages(&read(&file)), &english);
        assert!(found.is_empty(), "{}: {found:#?}", file.display());
    }
}

#[test]
fn japanese_has_every_message() {
    let japanese = written_messages(&read(&workspace().join("languages/ja.ftl")));
    let mut missing: BTreeSet<_> = english().into_keys().collect();
    missing.retain(|id| !japanese.contains_key(id));
    assert!(missing.is_empty(), "languages/ja.ftl lacks {missing:#?}");
}

#[test]
fn a_stray_or_mismatched_translation_is_found() {
    let english = written_messages("core-a-fine = { $name }\ncore-a-short = { $name }\n");
    let translated = written_messages(
        "shared-name = { $name }\n\
         core-a-fine = { shared-name }\n\
         core-a-short = x\n\
         core-a-stray = x\n",
    );
    assert_eq!(
        faults(&translated, &english),
        [
            "core-a-short must have the variables {\"name\"}",
            "core-a-stray translates no message",
        ]
    );
}

/// A model's imitation of the question is found by these parts.
#[test]
fn each_languages_question_holds_its_parts() {
    for language in Language::all() {
        let question = language.show(say::gate::question()).to_lowercase();
        for part in language.scope(|| spell::items_of(say::gate::question_parts())) {
            assert!(question.contains(&part), "{language}: {part}");
        }
    }
}
