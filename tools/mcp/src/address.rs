//! How an MCP server is reached: at a URL, or by running a program.

use std::path::PathBuf;

use assent_base::egress::GivenBy;
use serde::{Deserialize, Serialize};
use url::Url;

/// How a server is reached. Any part of it may be a secret, so it is stored sealed and has no
/// `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub enum ServerAddress {
    /// Streamable HTTP.
    Http {
        url: Url,
        headers: Vec<(String, String)>,
        given_by: GivenBy,
    },
    /// A program on the gateway's machine, spoken to over stdio. Only the operator may give one.
    Command {
        program: String,
        args: Vec<String>,
        env: Vec<(String, String)>,
        folder: PathBuf,
    },
}

impl ServerAddress {
    /// Whether both lead to the same URL or command, whatever their headers and variables.
    pub(super) fn is_same_server(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Http { url, .. }, Self::Http { url: other, .. }) => url == other,
            (
                Self::Command {
                    program,
                    args,
                    folder,
                    ..
                },
                Self::Command {
                    program: other_program,
                    args: other_args,
                    folder: other_folder,
                    ..
                },
            ) => (program, args, folder) == (other_program, other_args, other_folder),
            _ => false,
        }
    }

    pub(super) fn with_token(&self, token: &str) -> Self {
        let mut address = self.clone();
        if let Self::Http { headers, .. } = &mut address {
            headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
            headers.push(("Authorization".to_owned(), format!("Bearer {token}")));
        }
        address
    }
}

/// The origin, or the program: the part that is safe to show.
impl std::fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Http { url, .. } => f.write_str(&url.origin().ascii_serialization()),
            Self::Command { program, .. } => f.write_str(program),
        }
    }
}
