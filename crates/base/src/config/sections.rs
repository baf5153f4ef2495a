//! Settings that a crate further up defines, and that [`Config`](super::Config) only carries.

use std::{any::Any, collections::HashMap, sync::Arc};

use serde::de::DeserializeOwned;

/// One table of the settings file. Give the type `#[serde(deny_unknown_fields)]`, so that a
/// misspelt setting is refused.
pub trait Section: DeserializeOwned + Clone + Send + Sync + 'static {
    /// The name `x` of the table `[x]` and of the variables `ASSENT_X__*`.
    const NAME: &'static str;
}

/// The sections that the operator has set, each found by its type.
#[derive(Clone, Debug, Default)]
pub struct Sections(HashMap<&'static str, Arc<dyn Any + Send + Sync>>);

impl Sections {
    /// Returns `None` if the operator set nothing in this section.
    pub fn get<S: Section>(&self) -> Option<&S> {
        self.0.get(S::NAME)?.downcast_ref()
    }

    pub fn get_or_default<S: Section + Default>(&self) -> S {
        self.get::<S>().cloned().unwrap_or_default()
    }

    pub fn set<S: Section>(&mut self, section: S) {
        self.0.insert(S::NAME, Arc::new(section));
    }

    pub fn remove<S: Section>(&mut self) {
        self.0.remove(S::NAME);
    }
}
