//! Policy fails closed, and two people are two people. The API's and the console's sides of it are
//! tested with them.

mod accounts;
mod conditions;
mod late_seconders;
mod misfits;
mod posts;
mod second_person;

use assent_gate::policy::Rule;

/// The requester and one admin.
pub fn two_people() -> Rule {
    Rule {
        approvals: 2,
        ..Rule::default()
    }
}

/// What a prompt says of a write that policy covers.
const NEEDS_SECOND: &str = "one more person must approve";

/// The connect code in a message, if it has one. The placeholder in a hint is none.
pub fn code_in(text: &str) -> Option<String> {
    let code = regex::Regex::new(r"\b[A-Z2-9]{4}-[A-Z2-9]{4}\b").unwrap();
    let found = code.find(text)?.as_str();
    (found != "XXXX-XXXX").then(|| found.to_owned())
}
