//! A team's own scripts and endpoints: `assent tool` and `assent mcp import`.

mod adding;
mod command_line;
mod endpoints;
mod gitea;
mod mcp_import;
mod openapi;
mod other_orgs;
mod previews;
mod programs;
mod values;

use std::{
    os::unix::fs::PermissionsExt,
    path::Path,
    sync::{Arc, Mutex},
};

use assent::{
    admin::{self, Admin, AdminResult},
    comms::reserved_names,
};
use assent_commands::{Draft, TypedTarget, TypedValue};
use assent_gate::pack::Inventory;
use assent_testkit::loopback::listen;
use axum::{
    Router,
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use tempfile::TempDir;

use crate::support::{TestApp, cli::assent};

/// A folder with `deploy.sh`, which adds its arguments to the file `ran`, one a line.
struct Scripts(TempDir);

impl Scripts {
    fn new() -> Self {
        let scripts = Self(TempDir::new().unwrap());
        scripts.script("deploy.sh", r#"printf '%s\n' "$@" >> ran"#);
        scripts
    }

    /// Another process writes it. A file that this one has open cannot be run while a test beside
    /// it is starting a program.
    fn script(&self, name: &str, code: &str) {
        let written = std::process::Command::new("/bin/sh")
            .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0""#, name, code])
            .current_dir(self.path())
            .status();
        assert!(written.unwrap().success());
        std::fs::set_permissions(self.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap_or_default()
    }

    /// The tool `ship`, which runs this command line here.
    fn tool(&self, arguments: &[&str], line: &str) -> Draft {
        Draft {
            target: TypedTarget::Program(shlex::split(line).unwrap()),
            folder: self.path().to_owned(),
            ..http_tool(arguments, "")
        }
    }

    /// Runs `assent LINE` here, split as a shell would. Returns its output, or else its errors.
    async fn assent(&self, line: &str) -> Result<String, String> {
        let words = shlex::split(line).unwrap();
        let mut command = assent(self.path(), &words[0]);
        command.env("PATH", "/usr/bin:/bin").args(&words[1..]);
        command.env("TEAM_TOKEN", "from-the-environment");
        let output = command.output().await.unwrap();
        if output.status.success() {
            Ok(String::from_utf8(output.stdout).unwrap())
        } else {
            Err(String::from_utf8(output.stderr).unwrap())
        }
    }
}

/// The tool `ship`, which makes this call.
fn http_tool(arguments: &[&str], call: &str) -> Draft {
    Draft {
        name: "ship".into(),
        about: None,
        is_read_only: false,
        timeout: None,
        arguments: arguments.iter().map(|it| it.to_string()).collect(),
        target: TypedTarget::Http(call.into()),
        preview: None,
        headers: Vec::new(),
        body: None,
        env: Vec::new(),
        folder: "/".into(),
    }
}

fn named(name: &str, value: &str) -> TypedValue {
    TypedValue {
        name: name.into(),
        value: value.into(),
        is_from_file: false,
    }
}

/// Adds a tool as the operator, and returns the warnings.
async fn try_add(world: &TestApp, draft: &Draft) -> AdminResult<Vec<String>> {
    let admin = Admin::operator(&world.store, &world.acme);
    let reserved = reserved_names(&Inventory::empty(&world.store));
    let added = admin::custom_tools::add(&admin, &reserved, draft).await?;
    world.settle().await;
    Ok(added.warnings)
}

async fn add(world: &TestApp, draft: &Draft) {
    assert_eq!(try_add(world, draft).await.unwrap(), [""; 0]);
}

/// A request, as an [`Endpoint`] got it.
#[derive(Clone, Debug)]
struct Received {
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
}

impl Received {
    fn line(&self) -> String {
        format!("{} {}", self.method, self.uri)
    }
}

/// A server on loopback that keeps each request.
struct Endpoint {
    url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Endpoint {
    async fn start() -> Self {
        Self::answering(|_| (StatusCode::OK, "all is well").into_response()).await
    }

    async fn answering(
        answer: impl Fn(&Received) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let kept = received.clone();
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let request = Received {
                method,
                uri,
                headers,
                body,
            };
            let response = answer(&request);
            kept.lock().unwrap().push(request);
            async { response }
        };
        let url = listen(Router::new().fallback(handler)).await;
        Self { url, received }
    }

    /// The requests since the last call of this.
    fn take(&self) -> Vec<Received> {
        std::mem::take(&mut self.received.lock().unwrap())
    }

    fn take_lines(&self) -> Vec<String> {
        self.take().iter().map(Received::line).collect()
    }
}
