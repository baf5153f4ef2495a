use assent_core::catalogue::{Catalogue, Declaration};
use assent_testkit::catalogue::faults;

#[test]
fn a_missing_unused_undeclared_or_mismatched_message_is_found() {
    static CATALOGUE: Catalogue = Catalogue::new(
        "fine = { $prefix }help, { $name }\nunused = a\nundeclared = b\nmismatched = { $other }\n",
        &[
            Declaration {
                id: "fine",
                variables: &["name"],
            },
            Declaration {
                id: "unused",
                variables: &[],
            },
            Declaration {
                id: "missing",
                variables: &[],
            },
            Declaration {
                id: "mismatched",
                variables: &["name"],
            },
        ],
    );
    let code = "say::fine(name); say::missing(); say::mismatched(name); say::unused_not();";
    assert_eq!(
        faults(&CATALOGUE, "say", code),
        [
            "say::unused is never said",
            "say::missing is missing from its file",
            "say::mismatched has the variables {\"other\"} in its file",
            "say::undeclared is not declared",
        ]
    );
}
