//! Makes tools of typed functions, so that a pack handles no JSON itself.
//!
//! - A read is an async function from the pack's state, the caller and its [`Arguments`] to a
//!   `Serialize` struct. Declare it with [`read`].
//! - A write to our own database is a [`Change`]. Declare it with [`write()`].
//! - Any write, a remote one too, reports its result with [`Done::of`].
//!
//! The schema that a model sees is derived from the type of the arguments, so the two cannot drift
//! apart. Doc comments on that type and its fields are part of the schema.
//!
//! ```
//! use assent_gate::{Caller, Owner, ToolResult, typed};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct GreetArgs {
//!     name: String,
//! }
//!
//! #[derive(serde::Serialize)]
//! struct Greeting {
//!     text: String,
//! }
//!
//! async fn greet(word: &'static str, _: Caller, args: GreetArgs) -> ToolResult<Greeting> {
//!     let text = format!("{word}, {}", args.name);
//!     Ok(Greeting { text })
//! }
//!
//! let tool = typed::read(&"Hello", "greet", Owner::OPS, "Greet someone.", greet);
//! assert!(tool.is_ok());
//! ```

use std::marker::PhantomData;

use assent_base::{error::Result, language::Localized};
use assent_store::{Reader, Store, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Call, Caller, Done, Effect, LocalWrite, Output, Owner, Permit, Prepare, Prepared, Preview,
    Read, Spec, Tool, ToolError, ToolResult, parse_args,
};

/// A type that a tool's arguments can be parsed into, and their schema derived from.
pub trait Arguments: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Arguments for T {}

// The arguments of a tool that takes none. A doc comment here would be sent to the model.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArguments {}

/// Declares a tool that runs at once, with no approval. `function` must change nothing.
///
/// Each call gets its own clone of `state`, which is whatever the pack works with.
pub fn read<State, Args, Returned, Fut>(
    state: &State,
    name: &str,
    owner: Owner,
    description: &str,
    function: fn(State, Caller, Args) -> Fut,
) -> Result<Tool>
where
    State: Clone + Send + Sync + 'static,
    Args: Arguments,
    Returned: Serialize,
    Fut: Future<Output = ToolResult<Returned>> + Send + 'static,
{
    let state = state.clone();
    let effect = Effect::Read(Box::new(TypedRead { state, function }));
    Tool::new(Spec::of::<Args>(name, owner, description), effect)
}

/// Declares a tool that makes the change `C` once a person has approved it.
pub fn write<C: Change>(
    state: &C::State,
    store: &Store,
    name: &str,
    owner: Owner,
    description: &str,
) -> Result<Tool> {
    let effect = Effect::Local(Box::new(TypedWrite::<C> {
        state: state.clone(),
        store: store.clone(),
        change: PhantomData,
    }));
    Tool::new(Spec::of::<C::Args>(name, owner, description), effect)
}

/// A write to our own database, worked out in full.
///
/// It is planned for the prompt, and again in the transaction that applies it, so what is shown
/// and what is done come from the same code.
#[async_trait]
pub trait Change: Sized + Send + 'static {
    /// What the pack works with.
    type State: Clone + Send + Sync + 'static;
    type Args: Arguments + Serialize;

    /// The tools that [`counts_as`](Self::counts_as) may name.
    const MAY_COUNT_AS: &'static [&'static str] = &[];

    /// Checks the call, and rewrites `args` so that names become ids and times become instants.
    /// Planning the rewritten arguments must leave them as they are.
    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Self::Args)
    -> ToolResult<Self>;

    /// What the person is asked to approve. It is called once for each language.
    fn preview(&self, caller: &Caller) -> Preview;

    /// The state of what it acts on. If that differs when the YES comes, nothing is applied.
    fn version(&self) -> Option<String>;

    /// Whether [`apply`](Self::apply) returns calls that reverse it.
    fn undoable(&self) -> bool;

    /// The calls of other tools that would have the same effect. Their policies apply too.
    fn counts_as(&self, _: &Caller) -> Vec<Call> {
        Vec::new()
    }

    /// Makes the change, using no network. An error rolls `tx` back.
    async fn apply(self, state: &Self::State, tx: &mut Tx, caller: &Caller) -> ToolResult<Done>;
}

impl Done {
    /// A finished write that returns `result`, with no note and nothing to undo it.
    pub fn of(result: &impl Serialize) -> ToolResult<Self> {
        Ok(Self {
            result: to_json(result)?,
            ..Self::default()
        })
    }

    /// Adds words for the receipt, such as a new id or a link.
    #[must_use]
    pub fn with_note(mut self, note: impl ToString) -> Self {
        self.note = Localized::new(note);
        self
    }

    /// Adds the calls that reverse the write.
    #[must_use]
    pub fn with_undo(mut self, calls: impl IntoIterator<Item = Call>) -> Self {
        self.undo.extend(calls);
        self
    }
}

/// A tool's result or arguments as JSON, for a tool that implements [`Read`] or [`Prepare`] itself.
pub fn to_json(value: &impl Serialize) -> ToolResult<Value> {
    serde_json::to_value(value).map_err(ToolError::failed)
}

struct TypedRead<State, Args, Fut> {
    state: State,
    function: fn(State, Caller, Args) -> Fut,
}

#[async_trait]
impl<State, Args, Returned, Fut> Read for TypedRead<State, Args, Fut>
where
    State: Clone + Send + Sync,
    Args: Arguments,
    Returned: Serialize,
    Fut: Future<Output = ToolResult<Returned>> + Send,
{
    async fn read(&self, caller: &Caller, args: Value, _: &Output) -> ToolResult<Value> {
        let args = parse_args(&args)?;
        let output = (self.function)(self.state.clone(), caller.clone(), args).await?;
        to_json(&output)
    }
}

struct TypedWrite<C: Change> {
    state: C::State,
    store: Store,
    change: PhantomData<fn() -> C>,
}

#[async_trait]
impl<C: Change> Prepare for TypedWrite<C> {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args = parse_args(&args)?;
        let change = C::plan(&mut &self.store, caller, &mut args).await?;
        Ok(Prepared {
            args: to_json(&args)?,
            preview: Preview::from_fn(|| change.preview(caller)),
            version: change.version(),
            undoable: change.undoable(),
        })
    }

    fn may_count_as(&self) -> &'static [&'static str] {
        C::MAY_COUNT_AS
    }

    async fn counts_as(&self, caller: &Caller, args: &Value) -> ToolResult<Vec<Call>> {
        if C::MAY_COUNT_AS.is_empty() {
            return Ok(Vec::new());
        }
        let mut args = parse_args(args)?;
        let change = C::plan(&mut &self.store, caller, &mut args).await?;
        Ok(change.counts_as(caller))
    }
}

#[async_trait]
impl<C: Change> LocalWrite for TypedWrite<C> {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let mut args = permit.args()?;
        let change = C::plan(tx, permit.caller(), &mut args).await?;
        permit.require_version(change.version())?;
        change.apply(&self.state, tx, permit.caller()).await
    }
}
