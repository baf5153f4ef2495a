//! The words by which a tool is found.

use std::collections::HashSet;

use unicode_segmentation::UnicodeSegmentation;

/// A word in a tool's name says more than one in its description.
const NAME_WEIGHT: f64 = 3.0;

/// The stems of a tool's name and description.
pub struct Keywords {
    name: HashSet<String>,
    description: HashSet<String>,
}

impl Keywords {
    pub fn new(name: &str, description: &str) -> Self {
        Self {
            name: stems(name),
            description: stems(description),
        }
    }

    pub fn weight(&self, word: &str) -> f64 {
        if self.name.contains(word) {
            NAME_WEIGHT
        } else {
            f64::from(self.description.contains(word))
        }
    }
}

/// The words of prose, `snake_case` or `camelCase`, in lower case and less a plural's s.
pub fn stems(text: &str) -> HashSet<String> {
    let mut spaced = String::new();
    for (c, before) in text.chars().zip(" ".chars().chain(text.chars())) {
        if c.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    spaced
        .to_lowercase()
        .unicode_words()
        .map(|word| word.strip_suffix('s').unwrap_or(word).to_owned())
        .collect()
}
