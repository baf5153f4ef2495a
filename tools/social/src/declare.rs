//! Makes tools of typed functions.

use std::marker::PhantomData;

use assent_base::error::Result;
use assent_gate::{
    Call, Caller, Done, Effect, LocalWrite, Owner, Permit, Prepare, Prepared, Preview, Read, Spec,
    Tool, ToolResult, parse_args,
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::Social;

pub trait Arguments: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Arguments for T {}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Serialize, serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub key: String,
    pub value: String,
}

/// A write to our own database, worked out in full. It is planned once for the prompt, and again in
/// the transaction that applies it, so what is shown and what is done come from the same code.
#[async_trait]
pub trait Change: Sized + Send + 'static {
    type Args: Arguments + Serialize;

    /// The tools that [`counts_as`](Self::counts_as) may name.
    const MAY_COUNT_AS: &'static [&'static str] = &[];

    /// Checks the call, and rewrites `args` so that they name ids and instants.
    async fn plan(db: &mut impl Reader, caller: &Caller, args: &mut Self::Args)
    -> ToolResult<Self>;

    fn preview(&self, caller: &Caller) -> Preview;

    /// The state of what it acts on.
    fn version(&self) -> Option<String>;

    fn undoable(&self) -> bool;

    /// The calls of other tools that would have the same effect. Their policies apply too.
    fn counts_as(&self, _: &Caller) -> Vec<Call> {
        Vec::new()
    }

    async fn apply(self, social: &Social, tx: &mut Tx, caller: &Caller) -> ToolResult<Done>;
}

impl Social {
    pub(super) fn read_tool<Args, Answer>(
        &self,
        name: &str,
        owner: Owner,
        description: &str,
        read: fn(Social, Caller, Args) -> Answer,
    ) -> Result<Tool>
    where
        Args: Arguments,
        Answer: Future<Output = ToolResult<Value>> + Send + 'static,
    {
        Tool::new(
            Spec::of::<Args>(name, owner, description),
            Effect::Read(Box::new(Reading(self.clone(), read))),
        )
    }

    pub(super) fn write_tool<C: Change>(&self, name: &str, description: &str) -> Result<Tool> {
        let effect = Effect::Local(Box::new(Changing::<C>(self.clone(), PhantomData)));
        Tool::new(Spec::of::<C::Args>(name, Owner::Ops, description), effect)
    }
}

struct Reading<Args, Answer>(Social, fn(Social, Caller, Args) -> Answer);

#[async_trait]
impl<Args: Arguments, Answer: Future<Output = ToolResult<Value>> + Send> Read
    for Reading<Args, Answer>
{
    async fn read(&self, caller: &Caller, args: Value) -> ToolResult<Value> {
        self.1(self.0.clone(), caller.clone(), parse_args(&args)?).await
    }
}

struct Changing<C>(Social, PhantomData<fn() -> C>);

#[async_trait]
impl<C: Change> Prepare for Changing<C> {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args = parse_args(&args)?;
        let change = C::plan(&mut &self.0.store, caller, &mut args).await?;
        let preview = change.preview(caller);
        let version = change.version();
        let undoable = change.undoable();
        Ok(Prepared {
            args: json!(args),
            preview,
            version,
            undoable,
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
        Ok(C::plan(&mut &self.0.store, caller, &mut args)
            .await?
            .counts_as(caller))
    }
}

#[async_trait]
impl<C: Change> LocalWrite for Changing<C> {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let mut args = permit.args()?;
        let change = C::plan(tx, permit.caller(), &mut args).await?;
        permit.require_version(change.version())?;
        change.apply(&self.0, tx, permit.caller()).await
    }
}
