//! The hosts and programs that an entry's secrets are given to.

use std::{collections::BTreeSet, path::Path, sync::LazyLock};

use regex::Regex;
use url::Url;

/// These run whatever their arguments say, so those are a part of which program it is.
const LAUNCHERS: [&str; 24] = [
    "bash", "bun", "bunx", "curl", "deno", "docker", "env", "go", "java", "node", "npm", "npx",
    "perl", "php", "pipx", "pnpm", "podman", "python", "ruby", "sh", "ssh", "sudo", "uv", "uvx",
];

static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[A-Za-z][A-Za-z0-9+.-]*://[^\s"']*"#).expect("a valid pattern"));

/// It has no `Debug`, since a program's words may hold a secret.
#[derive(Default)]
pub struct Destinations(BTreeSet<String>);

impl Destinations {
    pub fn is_within(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    /// Adds the host of this one address. A text that is no address adds nothing.
    pub fn add_address(&mut self, address: &str) {
        self.0.extend(host_of(address));
    }

    /// Adds the host of a tool's call. A tool accepts some addresses that do not parse whole, such
    /// as one with a space after its host, so each of those counts as a place of its own.
    pub fn add_call(&mut self, address: &str) {
        let place = host_of(address).unwrap_or_else(|| format!("{address:?}"));
        self.0.insert(place);
    }

    /// Adds the host of each address in a text.
    pub fn add_addresses_in(&mut self, text: &str) {
        for address in ADDRESS.find_iter(text) {
            self.add_address(address.as_str());
        }
    }

    /// Adds a program as `folder` and `path` find it, and each host that its words name.
    pub fn add_program(&mut self, words: &[String], folder: Option<&str>, path: Option<&str>) {
        let Some(program) = words.first() else { return };
        let file = Path::new(program).file_stem().unwrap_or_default();
        let file = file.to_string_lossy();
        let name = file.trim_end_matches(|c: char| c.is_ascii_digit());
        let naming_words = if LAUNCHERS.contains(&name) {
            words
        } else {
            &words[..1]
        };
        self.0
            .insert(format!("{naming_words:?} {folder:?} {path:?}"));
        for word in words {
            self.add_addresses_in(word);
        }
    }
}

fn host_of(address: &str) -> Option<String> {
    let url = Url::parse(address.trim()).ok()?;
    let host = url.host_str()?;
    let port = url.port_or_known_default().unwrap_or_default();
    Some(format!("{}://{host}:{port}", url.scheme()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_call(address: &str) -> Destinations {
        let mut all = Destinations::default();
        all.add_call(address);
        all
    }

    #[test]
    fn a_space_after_a_new_host_does_not_hide_it() {
        let stored = of_call("https://flags.example.org/flags");
        assert!(of_call("https://flags.example.org/v2/{name}").is_within(&stored));
        assert!(!of_call("https://other.example.org/flags").is_within(&stored));
        assert!(!of_call("https://other.example.org /flags").is_within(&stored));
    }
}
