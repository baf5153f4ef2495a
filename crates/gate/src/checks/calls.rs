//! Taking one call: a read runs at once, and a write comes back as a step to park.

use std::{iter::once, sync::Arc};

use assent_base::{error::Result, language::Localized, text::clip};
use assent_core::{
    audit,
    catalogue::Locale,
    delivery::{Conversation, bots},
    say,
    tenancy::{MemberId, OrgId, identity, members, tokens},
};
use assent_store::{Reader, Store};
use async_trait::async_trait;
use serde_json::{Value, json};

use super::{
    asked_read, dry_run,
    org_rules::{OrgRules, RuleReader},
    rooms::RoomReader,
    seconders,
};
use crate::{
    action::{Step, is_settings_tool},
    caller::{Caller, Mode, Writes},
    keeper::OutputKeeper,
    output::Extent,
    secrets::{SecretSource, Secrets},
    time_limit,
    tool::{Prepared, Read, Tool},
    tool_error::{ErrorCode, ToolError, ToolResult},
};

const MAX_ARGUMENT_BYTES: usize = 256 * 1024;
const MAX_NAME_CHARS: usize = 100;
const MAX_LOGGED_CHARS: usize = 1000;
const PREVIEW_WOULD_FETCH: &str = "not run: it holds an address that no person and no result gave, \
                                   and this tool's preview would use that before any YES. Ask the \
                                   person to write the address themselves";
const NOBODY_TO_ASK: &str = "not run: it holds an address that no person and no result gave, and \
                             nobody is there to confirm it";

/// Looks at a write's arguments before they are prepared, so that the person confirms what will
/// really be sent.
#[async_trait]
pub trait WriteFilter: Send + Sync {
    /// May change the arguments, or refuse them. Returns warnings for the prompt.
    async fn filter(&self, org: OrgId, args: &mut Value) -> ToolResult<Vec<Localized>>;
}

/// What became of a call that passed the checks.
#[expect(
    clippy::large_enum_variant,
    reason = "it is matched at once, and never kept"
)]
pub enum Called {
    /// It was a read, and this is its result.
    Read(Value),
    /// It has not run, and cannot until it is parked and confirmed.
    Write(Step),
}

/// What becomes of a call that turns out to be a read.
#[derive(Clone, Copy)]
pub enum Reads {
    RunAtOnce,
    /// Its arguments could carry data out, so it waits for a YES like a write.
    Asked,
}

/// Checks calls against who makes them and the org's rules.
#[derive(Clone)]
pub struct Checks {
    store: Store,
    pub rules: RuleReader,
    pub rooms: RoomReader,
    pub settings_tools: Arc<[Arc<Tool>]>,
    pub write_filter: Option<Arc<dyn WriteFilter>>,
    pub secrets: Arc<dyn SecretSource>,
    pub outputs: OutputKeeper,
}

impl Checks {
    pub fn new(store: &Store, rules: &RuleReader) -> Self {
        Self {
            store: store.clone(),
            rules: rules.clone(),
            rooms: RoomReader::new(store),
            settings_tools: Arc::default(),
            write_filter: None,
            secrets: Arc::new(Arc::new(Secrets::default())),
            outputs: OutputKeeper::new(store),
        }
    }

    pub async fn call(
        &self,
        caller: &Caller,
        name: &str,
        args: Value,
        reads: Reads,
    ) -> ToolResult<Called> {
        let org = caller.org();
        let (caller, rules) = self
            .caller_and_rules(&mut self.store.reads(), &caller.mode, org, caller.member.id)
            .await?;
        let caller = &caller;
        let admitted = self
            .admit(&rules, caller, caller.conversation(), name, &args)
            .await;
        let step = match admitted {
            Ok(tool) => match (tool.as_read(&args), reads) {
                (Some(read), Reads::RunAtOnce) => {
                    self.audit_call(caller, name, Ok(Some(&args))).await?;
                    let reading = self.run_read(caller, &tool, read, args);
                    return Box::pin(reading).await.map(Called::Read);
                }
                (Some(_), Reads::Asked) if can_be_asked(&caller.mode) => {
                    Ok(asked_read::step(&tool, args))
                }
                (Some(_), Reads::Asked) => Err(ToolError::forbidden(NOBODY_TO_ASK)),
                (None, Reads::Asked) if tool.dry_run().is_some() => {
                    Err(ToolError::forbidden(PREVIEW_WOULD_FETCH))
                }
                (None, _) => self.prepare_step(caller, &tool, args).await,
            },
            Err(refusal) => Err(refusal),
        };
        // A write's arguments are audited when it is parked, as the write filter left them.
        self.audit_call(caller, name, step.as_ref().map(|_| None))
            .await?;
        step.map(Called::Write)
    }

    /// Runs a read within its time limit, and adds what it printed to its result or its error.
    async fn run_read(
        &self,
        caller: &Caller,
        tool: &Tool,
        read: &dyn Read,
        args: Value,
    ) -> ToolResult<Value> {
        let output = self.outputs.new_output();
        let limit = time_limit::of_read(tool);
        let reading = read.read(caller, args, &output);
        let result = self.store.clock().timeout(limit, reading).await;
        let result = result.unwrap_or_else(|| Err(time_limit::exceeded(ErrorCode::Failed, limit)));
        let secrets = self.secrets.load().await?;
        let result = secrets.redact_result(caller.org(), result);
        if result.is_err() {
            output.break_off();
        }
        let finishing = self
            .outputs
            .finish(&output, caller, tool.name(), Extent::ANSWER, secrets);
        match (result, finishing.await) {
            (result, None) => result,
            (Ok(value), Some(printed)) => Ok(printed.add_to(value)),
            (Err(mut error), Some(printed)) => {
                error.output = Some(Box::new(printed));
                Err(error)
            }
        }
    }

    /// The member as they are at this moment, if they may still come in that way.
    pub async fn caller_now(
        &self,
        mode: &Mode,
        org: OrgId,
        member: MemberId,
    ) -> ToolResult<Caller> {
        self.find_caller(&mut &self.store, mode, org, member).await
    }

    /// [The member](Self::caller_now) and [their org's rules](RuleReader::current), in one round
    /// trip.
    pub async fn caller_and_rules(
        &self,
        reads: &mut assent_store::Reads<'_>,
        mode: &Mode,
        org: OrgId,
        member: MemberId,
    ) -> ToolResult<(Caller, OrgRules)> {
        let rules = self.rules.current_later(reads, org).await?;
        let caller = self.find_caller(reads, mode, org, member).await?;
        Ok((caller, rules.get().await?))
    }

    async fn find_caller(
        &self,
        db: &mut impl Reader,
        mode: &Mode,
        org: OrgId,
        member: MemberId,
    ) -> ToolResult<Caller> {
        if let Mode::Mcp(grant) = mode
            && !tokens::is_live(&self.store, org, grant.token).await?
        {
            return Err(ToolError::forbidden(say::gate_rules::token_revoked()));
        }
        let found = match mode.conversation() {
            Some(asked_in) => {
                let identity = identity::identify(db, &asked_in.account, None).await?;
                identity.in_org(org).cloned()
            }
            None => members::get(db, org, member).await?,
        };
        match found.filter(|found| found.id == member) {
            Some(member) => Ok(Caller {
                member,
                mode: mode.clone(),
            }),
            None => Err(ToolError::forbidden(say::gate_rules::account_unlinked())),
        }
    }

    /// Finds a tool, if this caller may call it now with these arguments. A refusal is worded for
    /// the `chat` in which it will be read.
    pub async fn admit(
        &self,
        rules: &OrgRules,
        caller: &Caller,
        chat: Option<&Conversation>,
        name: &str,
        args: &Value,
    ) -> ToolResult<Arc<Tool>> {
        // The firewall, policies and a freeze do not cover changes of settings, and these tools
        // check the role themselves.
        if let Some(tool) = self.settings_tools.iter().find(|tool| tool.name() == name) {
            return Ok(tool.clone());
        }
        let tool = rules.tool(name).ok_or_else(|| no_such_tool(name))?;
        rules.admit(caller, tool, Some(args))?;
        self.rooms.admit(rules, caller, tool, Some(args)).await?;
        let org = &caller.member.org;
        if tool.as_read(args).is_none() && org.frozen {
            let locale = match chat {
                Some(chat) => {
                    // The refusal must stand even if its wording cannot be looked up.
                    let locale =
                        bots::locale(&mut &self.store, chat.account.bot, org.language).await;
                    locale.unwrap_or_default()
                }
                None => Locale::default(),
            };
            let refusal = say::gate_rules::org_is_frozen(&org.name);
            return Err(ToolError::forbidden(
                refusal.with_prefix(locale.command_prefix),
            ));
        }
        if args.to_string().len() > MAX_ARGUMENT_BYTES {
            let limit = MAX_ARGUMENT_BYTES / 1024;
            return Err(ToolError::invalid(say::gate_rules::arguments_too_large(
                limit,
            )));
        }
        tool.check_schema(args)?;
        Ok(tool.clone())
    }

    /// Filters and prepares a write, and checks it again with the arguments that it would run with.
    async fn prepare_step(
        &self,
        caller: &Caller,
        tool: &Tool,
        mut args: Value,
    ) -> ToolResult<Step> {
        // A change of settings is parked by its own way in, never by a call.
        if is_settings_tool(tool.name()) {
            return Err(no_such_tool(tool.name()));
        }
        let as_given = args.clone();
        let warnings = match &self.write_filter {
            Some(filter) => filter.filter(caller.org(), &mut args).await?,
            None => Vec::new(),
        };
        let is_flagged = args != as_given || !warnings.is_empty();
        let mut prepared = tool.prepare(caller, args).await?;
        for warning in warnings {
            prepared.preview = prepared.preview.field(say::gate::warning_label(), warning);
        }
        // Read after preparing, which may have taken a while.
        let rules = self.rules.current(caller.org()).await?;
        let chat = caller.conversation();
        self.admit(&rules, caller, chat, tool.name(), &prepared.args)
            .await?;
        let counts_as = match tool.as_write() {
            Some(write) => write.counts_as(caller, &prepared.args).await?,
            None => Vec::new(),
        };
        let mut step = Step {
            is_built_in: tool.is_built_in && !tool.is_always_asked,
            is_flagged,
            is_personal: (tool.is_personal)(caller, &prepared.args),
            counts_as,
            ..Step::new(tool.name(), prepared)
        };
        rules.admit_steps(&caller.member, once(&step))?;
        self.rooms.admit_steps(&rules, caller, &[&step]).await?;
        // A routine's owner is not its requester, and may well be the one who seconds it.
        if !matches!(caller.mode, Mode::Routine(_)) {
            let quorums = rules.quorums(once(&step));
            seconders::require_enough(&self.store, &caller.member, &quorums).await?;
        }
        // Last, so that nothing runs for a call that is refused.
        self.add_dry_run(caller, tool, &mut step.prepared, None)
            .await?;
        Ok(step)
    }

    pub async fn add_dry_run(
        &self,
        caller: &Caller,
        tool: &Tool,
        prepared: &mut Prepared,
        shown: Option<&Prepared>,
    ) -> ToolResult<()> {
        dry_run::add_to(prepared, shown, tool, caller, &self.store, &*self.secrets).await
    }

    /// Audits a call if another agent made it, with its arguments or its refusal.
    async fn audit_call(
        &self,
        caller: &Caller,
        tool: &str,
        outcome: Result<Option<&Value>, &ToolError>,
    ) -> Result<()> {
        let Mode::Mcp(grant) = &caller.mode else {
            return Ok(());
        };
        let mut detail = json!({ "client": grant.client, "tool": clip(tool, MAX_NAME_CHARS) });
        match outcome {
            Ok(Some(args)) => detail["args"] = clip(&args.to_string(), MAX_LOGGED_CHARS).into(),
            Ok(None) => {}
            Err(refusal) => detail["refused"] = clip(&refusal.message, MAX_LOGGED_CHARS).into(),
        }
        let mut tx = self.store.begin().await?;
        let by = (&caller.member).into();
        audit::record(&mut tx, caller.org(), by, "tool.called", detail).await?;
        tx.commit().await
    }
}

fn no_such_tool(name: &str) -> ToolError {
    ToolError::not_found(say::gate_rules::no_such_tool(&clip(name, MAX_NAME_CHARS)))
}

fn can_be_asked(mode: &Mode) -> bool {
    match mode {
        Mode::Comms(_) | Mode::User(_) | Mode::Routine(_) => true,
        Mode::Mcp(grant) => grant.writes != Writes::Refused,
        Mode::Headless | Mode::ConnectCode => false,
    }
}
