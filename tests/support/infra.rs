//! Two tools: `deploy`, a remote write that records each run, and `status`, a read.

use std::sync::Arc;

use assent_gate::*;
use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

/// What the tools have done, and how they behave. A test may change any of it.
#[derive(Default)]
pub struct State {
    /// The `service` of each run of `deploy`, in order.
    pub runs: Vec<String>,
    /// What `deploy` acts on. A change of it makes a parked call stale.
    pub version: u32,
    /// Someone else changes it while `deploy` runs.
    pub changes_meanwhile: bool,
    /// `deploy` of this service fails.
    pub failing: Option<String>,
    /// `deploy` never returns.
    pub hangs: bool,
    /// `deploy` returns only when it is [released](Infra::release).
    pub holds: bool,
    held: Vec<oneshot::Sender<()>>,
    /// What a failing `deploy` prints before its error, and what another returns.
    pub output: String,
    /// What both tools write to their output as they start, piece by piece.
    pub prints: Vec<Vec<u8>>,
    /// The output of the latest call.
    pub latest_output: Output,
    /// What `status` answers.
    pub status: String,
    /// `status` of this service fails.
    pub failing_read: Option<String>,
    /// `status` never returns.
    pub read_hangs: bool,
    /// The `service` of each call of `status`, in order.
    pub reads: Vec<String>,
}

/// Tools that stand for an org's infrastructure.
#[derive(Clone, Default)]
pub struct Infra {
    state: Arc<Mutex<State>>,
    pub hanging: Arc<Notify>,
}

impl Infra {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// How many runs of `deploy` are being held.
    pub fn held(&self) -> usize {
        let mut state = self.state();
        state.held.retain(|release| !release.is_closed());
        state.held.len()
    }

    /// Lets every run that is held return.
    pub fn release(&self) {
        self.state().held.clear();
    }

    fn print(&self, output: &Output) {
        let mut state = self.state();
        state.prints.iter().for_each(|piece| output.write(piece));
        state.latest_output = output.clone();
    }

    pub fn tools(&self) -> Vec<Tool> {
        let properties = json!({ "service": { "type": "string" }, "note": { "type": "string" } });
        let schema = json!({
            "type": "object",
            "properties": properties,
            "required": ["service"],
            "additionalProperties": false,
        });
        let spec = |name: &str| Spec {
            name: name.into(),
            owner: Owner::OPS,
            description: name.into(),
            schema: schema.clone(),
        };
        let tools = [
            ("deploy", Effect::Remote(Box::new(self.clone()))),
            ("status", Effect::Read(Box::new(self.clone()))),
        ];
        tools
            .map(|(name, effect)| Tool::new(spec(name), effect).unwrap())
            .into()
    }
}

#[async_trait]
impl Read for Infra {
    async fn read(&self, _: &Caller, args: Value, output: &Output) -> ToolResult<Value> {
        let service = args["service"].as_str().unwrap().to_owned();
        self.print(output);
        self.state().reads.push(service.clone());
        if self.state().failing_read.as_ref() == Some(&service) {
            return Err(ToolError::failed("no such service"));
        }
        if self.state().read_hangs {
            self.hanging.notify_one();
            std::future::pending::<()>().await;
        }
        Ok(json!({ "status": self.state().status }))
    }
}

#[async_trait]
impl Prepare for Infra {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        let version = self.state().version;
        let preview = Preview::new(format!("Deploy release {version}")).arguments(&args);
        Ok(Prepared {
            args,
            preview,
            version: Some(version.to_string()),
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for Infra {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let service = permit.args::<Value>()?["service"]
            .as_str()
            .unwrap()
            .to_owned();
        self.print(permit.output());
        self.state().runs.push(service.clone());
        if self.state().changes_meanwhile {
            self.state().version += 1;
        }
        if self.state().hangs {
            self.hanging.notify_one();
            std::future::pending::<()>().await;
        }
        if self.state().holds {
            let (release, released) = oneshot::channel();
            self.state().held.push(release);
            let _ = released.await;
        }
        let output = self.state().output.clone();
        if self.state().failing.as_ref() == Some(&service) {
            return Err(ToolError::failed(format!("{output}disk is full")));
        }
        Ok(Done {
            result: json!({ "deployed": service }),
            note: output.into(),
            ..Done::default()
        })
    }
}
