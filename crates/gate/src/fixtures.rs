//! People for this crate's unit tests.

use assent_base::language::Language;
use assent_core::tenancy::{Member, Org, Role};
use jiff::tz::TimeZone;

/// A member of the org `acme`. Their id is made from the first letter of their name.
pub fn member(name: &str, role: Role) -> Member {
    Member {
        id: format!("{}7mq2xw9ab", &name[..1]).parse().unwrap(),
        org: Org {
            id: "k7mq2xw9ab".parse().unwrap(),
            name: "acme".to_owned(),
            timezone: TimeZone::UTC,
            language: Language::ENGLISH,
            frozen: false,
        },
        name: name.to_owned(),
        role,
        timezone: None,
        chosen_language: None,
        groups: Vec::new(),
        is_confirmed: true,
    }
}
