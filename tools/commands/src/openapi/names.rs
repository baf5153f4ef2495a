//! Names for operations and their arguments, in the letters that every provider takes.

use std::collections::HashMap;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

const HASH_BYTES: usize = 4;
const MAX_READ_CHARS: usize = 1000;

/// Joins the words of `text` with single underscores.
pub fn respell(text: &str) -> String {
    let text: String = text.chars().take(MAX_READ_CHARS).nfkc().collect();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// Takes each operation's wanted name and its `METHOD path`. A name that is too long, or that
/// several want, ends in a hash of that. So no name depends on the order of the document.
pub fn make_unique(wanted: Vec<(String, String)>, max_chars: usize) -> Vec<String> {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (name, _) in &wanted {
        *uses.entry(name.to_lowercase()).or_default() += 1;
    }
    let unique = |(mut name, route): (String, String)| {
        if name.len() > max_chars || uses[&name.to_lowercase()] > 1 {
            let hash = hex::encode(&Sha256::digest(route)[..HASH_BYTES]);
            name.truncate(max_chars - hash.len() - 1);
            name = format!("{}_{hash}", name.trim_end_matches('_'));
        }
        name
    };
    wanted.into_iter().map(unique).collect()
}
