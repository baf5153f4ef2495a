//! What the sections work with.

use std::collections::BTreeMap;

use assent_core::tenancy::OrgId;
use assent_gate::pack::Inventory;
use assent_store::{Store, Tx};

use crate::{
    admin::Admin,
    removal::Removals,
    settings_file::{
        changes::Log,
        fault::{At, Key, Result},
        secrets::References,
    },
};

pub const CHANGED_MEANWHILE: &str = "someone has just changed it; apply the file again";

/// For the work that needs the network, and so comes before the transaction.
pub struct Preparation<'a> {
    pub store: &'a Store,
    /// `None` if the org is yet to be created.
    pub org: Option<OrgId>,
    pub references: &'a References<'a>,
    pub is_dry_run: bool,
}

/// The one transaction, and what has changed in it so far.
pub struct Context<'a> {
    pub tx: Tx,
    pub admin: Admin<'a>,
    pub inventory: &'a Inventory,
    pub removals: &'a Removals,
    pub references: &'a References<'a>,
    /// What the file lacks is removed.
    pub prunes: bool,
    pub log: Log,
}

impl Context<'_> {
    pub fn org(&self) -> OrgId {
        self.admin.org().id
    }
}

/// One entry of a section.
pub struct Named<'a, T> {
    /// As the file has it.
    pub name: &'a str,
    pub key: Key,
    pub entry: &'a T,
}

/// A section's entries under the names that `clean` makes of theirs. No two may be the same.
pub fn by_name<'a, T, N: Ord, E: std::fmt::Display>(
    section: &str,
    entries: &'a BTreeMap<String, T>,
    clean: impl Fn(&str) -> std::result::Result<N, E>,
) -> Result<BTreeMap<N, Named<'a, T>>> {
    let mut all = BTreeMap::new();
    for (name, entry) in entries {
        let key = Key::of(section).join(name);
        let cleaned = clean(name).at(&key)?;
        let named = Named {
            name,
            key: key.clone(),
            entry,
        };
        if let Some(twin) = all.insert(cleaned, named) {
            return Err(key.fault(format!("{} is the same name", twin.name)));
        }
    }
    Ok(all)
}

/// `None` for the default, which a file leaves out.
pub fn unless_default<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}
