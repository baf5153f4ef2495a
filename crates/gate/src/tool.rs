//! What a tool is. The gate knows nothing else of any tool.

use std::{sync::Arc, time::Duration};

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{say, tenancy::OrgId};
use assent_store::Tx;
use async_trait::async_trait;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Caller, Output, Preview, ToolError, ToolResult, WorkStatus, schema::Validator};

/// In a step's version, this is followed by a hash of its [`DryRun`], and whom that ran for.
pub(super) const DRY_RUN_VERSION: &str = "\ndry run ";

/// What the gate's checks need of the [`Inventory`](crate::pack::Inventory), which is the one list
/// of an org's tools.
#[async_trait]
pub trait ToolSource: Send + Sync {
    /// A tool is the same `Arc` for as long as it is unchanged, so that callers can cache what they
    /// derive from it.
    async fn tools(&self, org: OrgId) -> Result<Arc<[Arc<Tool>]>>;

    /// The names of those with nothing behind them, such as a provider or a channel.
    async fn unconfigured(&self, org: OrgId) -> Result<Vec<&'static str>>;

    /// The ids and names, each as its [`alias_key`](super::alias_key), of the org's things that
    /// `value` names by either. A `*` in it stands for anything.
    async fn aliases(&self, org: OrgId, value: &str) -> Result<Vec<String>>;

    /// See [`Pack::work_status`](crate::pack::Pack::work_status).
    async fn work_status(&self, _: OrgId, _tool: &str, _result: &Value) -> Result<Vec<WorkStatus>> {
        Ok(Vec::new())
    }
}

/// The role of the agent that a tool is offered to: the supervisor, or a pack's specialist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(pub &'static str);

impl Owner {
    pub const SUPERVISOR: Self = Self("supervisor");
    /// The specialist that has an org's own tools.
    pub const OPS: Self = Self("ops");
}

impl std::fmt::Display for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

/// What a model or a client is told of a tool.
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: String,
    pub owner: Owner,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

impl Spec {
    /// A tool whose arguments are an `Args`. Its fields' doc comments are what the model reads.
    pub fn of<Args: JsonSchema>(name: &str, owner: Owner, description: &str) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<Args>();
        schema.remove("title");
        // MCP clients pass a schema on to their own vendor, and OpenAI refuses one without this.
        let fields = schema.ensure_object();
        fields.entry("properties").or_insert(serde_json::json!({}));
        Self {
            name: name.to_owned(),
            owner,
            description: description.to_owned(),
            schema: schema.to_value(),
        }
    }
}

/// Advice on using some tools, which came from outside with them.
#[derive(Debug, PartialEq)]
pub struct Guidance {
    /// Who gave it, such as `the MCP server infra`.
    pub source: String,
    pub text: String,
}

/// A tool's declaration, and the code that runs it.
pub struct Tool {
    pub spec: Spec,
    /// A model that is offered this tool is given this too, as data.
    pub guidance: Option<Arc<Guidance>>,
    /// It is a chat command under its own name. Values with no name fill its arguments in the
    /// order of its schema.
    pub is_command: bool,
    /// It works in an org that has set nothing up, so it is no sign that the org needs its owner.
    /// An org that needs only one specialist gives it to that one.
    pub needs_no_set_up: bool,
    /// How long one call may take, if not the default.
    pub timeout: Option<Duration>,
    validator: Validator,
    pub(super) effect: Effect,
    pub(super) is_built_in: bool,
    pub(super) is_always_asked: bool,
    pub(super) is_personal: fn(&Caller, &Value) -> bool,
}

/// Whether a tool reads or writes, which decides how the gate runs it.
pub enum Effect {
    /// Runs at once.
    Read(Box<dyn Read>),
    /// A write to our own database. It commits with the ledger, so its outcome is never unknown.
    Local(Box<dyn LocalWrite>),
    /// A write to anything else. It runs with no transaction open, and is never retried.
    Remote(Box<dyn RemoteWrite>),
}

impl Tool {
    /// Fails if the schema is not a valid one, or refers to anything outside itself.
    pub fn new(spec: Spec, effect: Effect) -> Result<Self> {
        let unusable =
            |cause| Error::invalid(format!("the schema of {} is unusable: {cause}", spec.name));
        let validator = Validator::compile(&spec.schema).map_err(unusable)?;
        Ok(Self {
            spec,
            guidance: None,
            is_command: false,
            needs_no_set_up: false,
            timeout: None,
            validator,
            effect,
            is_built_in: false,
            is_always_asked: false,
            is_personal: |_, _| false,
        })
    }

    /// Marks it as assent's own, which a token may be allowed to run unasked.
    #[must_use]
    pub fn built_in(self) -> Self {
        Self {
            is_built_in: true,
            ..self
        }
    }

    /// No token runs it unasked, although it is built in.
    #[must_use]
    pub fn always_asked(self) -> Self {
        Self {
            is_always_asked: true,
            ..self
        }
    }

    /// Names the prepared calls whose values are for their caller's eyes alone. Not even an admin
    /// sees them in the ledger, the audit log does not keep them, and nobody is asked to second
    /// them.
    #[must_use]
    pub fn personal_when(self, is_personal: fn(&Caller, &Value) -> bool) -> Self {
        Self {
            is_personal,
            ..self
        }
    }

    #[must_use]
    pub fn with_guidance(self, guidance: Option<Arc<Guidance>>) -> Self {
        Self { guidance, ..self }
    }

    #[must_use]
    pub fn with_command(self) -> Self {
        Self {
            is_command: true,
            ..self
        }
    }

    #[must_use]
    pub fn needing_no_set_up(self) -> Self {
        Self {
            needs_no_set_up: true,
            ..self
        }
    }

    #[must_use]
    pub fn with_timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn is_write(&self) -> bool {
        !matches!(self.effect, Effect::Read(_))
    }

    /// See [`Read::is_model_written`].
    pub fn is_model_written(&self) -> bool {
        self.as_read(&serde_json::json!({}))
            .is_some_and(Read::is_model_written)
    }

    /// See [`Read::works_for`].
    pub(super) fn works_for(&self, caller: &Caller) -> bool {
        !matches!(&self.effect, Effect::Read(read) if !read.works_for(caller))
    }

    /// The other tools whose policies some calls of this one come under.
    pub fn may_count_as(&self) -> &'static [&'static str] {
        self.as_write().map_or(&[], Prepare::may_count_as)
    }

    pub(super) fn as_write(&self) -> Option<&dyn Prepare> {
        match &self.effect {
            Effect::Read(_) => None,
            Effect::Local(write) => Some(&**write),
            Effect::Remote(write) => Some(&**write),
        }
    }

    pub(super) fn dry_run(&self) -> Option<&dyn DryRun> {
        self.as_write()?.dry_run()
    }

    /// What serves a call with these arguments, or `None` if that call is a write.
    pub(super) fn as_read(&self, args: &Value) -> Option<&dyn Read> {
        match &self.effect {
            Effect::Read(read) => Some(&**read),
            Effect::Local(_) => None,
            Effect::Remote(write) => write.as_read(args),
        }
    }

    pub(super) async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        match self.as_write() {
            Some(write) => write.prepare(caller, args).await,
            None => Err(ToolError::failed(say::gate_rules::no_longer_a_write(
                self.name(),
            ))),
        }
    }

    pub(super) fn check_schema(&self, args: &Value) -> ToolResult<()> {
        self.validator.check(self.name(), &self.spec.schema, args)
    }
}

/// A tool that changes nothing, and so runs without a YES.
#[async_trait]
pub trait Read: Send + Sync {
    async fn read(&self, caller: &Caller, args: Value, output: &Output) -> ToolResult<Value>;

    /// A model writes its result, so an address in that is as made up as one in a call.
    fn is_model_written(&self) -> bool {
        false
    }

    /// Whether it can do anything from where this caller is. If not, their model is not offered it.
    fn works_for(&self, _: &Caller) -> bool {
        true
    }
}

/// The part of a write that runs before its YES, and works out what to show.
#[async_trait]
pub trait Prepare: Send + Sync {
    /// Checks all that can be checked now, and resolves defaults, names and times. It changes
    /// nothing. Just before the run it is called again with the arguments it returned, and must
    /// then return them unchanged.
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared>;

    /// What shows this write's effect beforehand, if anything does.
    fn dry_run(&self) -> Option<&dyn DryRun> {
        None
    }

    /// The tools that [`counts_as`](Self::counts_as) may name.
    fn may_count_as(&self) -> &'static [&'static str] {
        &[]
    }

    /// The calls of other tools that would have the same effect as these prepared arguments. Their
    /// policies apply too.
    async fn counts_as(&self, _: &Caller, _args: &Value) -> ToolResult<Vec<Call>> {
        Ok(Vec::new())
    }
}

/// Prints what a write would do. The gate runs it only for prepared arguments that have passed
/// every check, and shows the output in the prompt. It runs it again after the YES, and runs
/// nothing if the output differs.
#[async_trait]
pub trait DryRun: Send + Sync {
    /// `asked_by` names a member. It is the same both times, also if another takes the request up.
    async fn print(&self, asked_by: &str, args: &Value, output: &Output) -> ToolResult<()>;
}

/// A write to assent's own database, which runs inside the ledger's transaction.
#[async_trait]
pub trait LocalWrite: Prepare {
    /// Uses no network. An error rolls `tx` back.
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done>;
}

/// A write to anything outside assent's database. It is called at most once for each YES.
#[async_trait]
pub trait RemoteWrite: Prepare {
    /// Fails with [`OutcomeUnknown`](super::ErrorCode::OutcomeUnknown) unless it is sure that
    /// nothing happened.
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done>;

    /// For a tool that writes only with some arguments: what serves the others. It gets no permit.
    fn as_read(&self, _args: &Value) -> Option<&dyn Read> {
        None
    }
}

/// A write as it is shown, parked and run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prepared {
    /// The exact arguments. They must fit the tool's schema too.
    pub args: Value,
    pub preview: Preview,
    /// The state of what it acts on. If that differs when the YES comes, nothing runs.
    pub version: Option<String>,
    /// Its [`Done`] will have an `undo`. Otherwise the prompt warns that it cannot be undone.
    pub undoable: bool,
}

/// What a write that succeeded reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    /// For the model or the client.
    pub result: Value,
    /// For the receipt, beside the action's main values: a new id, a link. May be empty.
    pub note: Localized,
    /// The calls that reverse it, for `/undo`.
    pub undo: Vec<Call>,
}

/// A tool's name, and the arguments to call it with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    pub args: Value,
}

/// Permission to run one write, once, with the arguments that were approved. Only the gate can make
/// one, because its fields are private:
///
/// ```compile_fail,E0451
/// use assent_gate::{Caller, Output, Permit, Prepared};
///
/// fn forge<'a>(caller: &'a Caller, approved: &'a Prepared, output: &'a Output) -> Permit<'a> {
///     Permit { caller, approved, output }
/// }
/// ```
///
/// The same paths compile where a permit is only used:
///
/// ```
/// use assent_gate::{Caller, Output, Permit, Prepared};
///
/// fn caller_of<'a>(permit: &Permit<'a>, _: &Prepared, _: &Output) -> &'a Caller {
///     permit.caller()
/// }
/// ```
pub struct Permit<'a> {
    pub(super) caller: &'a Caller,
    pub(super) approved: &'a Prepared,
    pub(super) output: &'a Output,
}

impl<'a> Permit<'a> {
    pub fn caller(&self) -> &'a Caller {
        self.caller
    }

    /// Where the write prints while it runs.
    pub fn output(&self) -> &'a Output {
        self.output
    }

    /// The arguments that were approved.
    pub fn args<Args: DeserializeOwned>(&self) -> ToolResult<Args> {
        parse_args(&self.approved.args)
    }

    /// Fails unless the target is as it was shown. A local write checks this inside its
    /// transaction.
    pub fn require_version(&self, now: Option<String>) -> ToolResult<()> {
        let approved = self.approved.version.as_deref();
        if now.as_deref() == approved.and_then(|it| it.split(DRY_RUN_VERSION).next()) {
            Ok(())
        } else {
            Err(ToolError::stale())
        }
    }
}

/// Reads a call's arguments into a type. A failure is an argument error that a model can correct.
pub fn parse_args<Args: DeserializeOwned>(args: &Value) -> ToolResult<Args> {
    Args::deserialize(args).map_err(ToolError::invalid)
}
