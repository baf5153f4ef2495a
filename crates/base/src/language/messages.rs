//! The messages of one [Fluent](https://projectfluent.org) file.

use std::sync::OnceLock;

use fluent_bundle::{FluentArgs, FluentResource, concurrent::FluentBundle};

/// A Fluent file, which is parsed when the first of its messages is needed.
pub struct Messages {
    /// The tag of its language, which decides its plural forms.
    pub(super) tag: &'static str,
    source: &'static str,
    bundle: OnceLock<FluentBundle<FluentResource>>,
}

impl Messages {
    pub const fn new(tag: &'static str, source: &'static str) -> Self {
        Self {
            tag,
            source,
            bundle: OnceLock::new(),
        }
    }

    /// The words of a message, or `None` if the file lacks it.
    pub fn format(&self, id: &str, arguments: &FluentArgs<'_>) -> Option<String> {
        let bundle = self.bundle();
        let pattern = bundle.get_message(id)?.value()?;
        let words = bundle.format_pattern(pattern, Some(arguments), &mut Vec::new());
        Some(words.into_owned())
    }

    fn bundle(&self) -> &FluentBundle<FluentResource> {
        self.bundle.get_or_init(|| {
            let language = self.tag.parse().unwrap_or_default();
            let mut bundle = FluentBundle::new_concurrent(vec![language]);
            // The marks that isolate a variable are hidden characters, which a prompt must not
            // hold.
            bundle.set_use_isolating(false);
            // A test has parsed the file, so there is no error to pass over.
            let resource = FluentResource::try_new(self.source.to_owned())
                .unwrap_or_else(|(parsed, _)| parsed);
            bundle.add_resource_overriding(resource);
            bundle
        })
    }
}
