//! A call, once it has passed the checks: a read runs at once, and a write comes back as a step to
//! park.

use assent_base::{error::Result, text::clip};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{MemberId, OrgId, identity, members, tokens},
};
use serde_json::{Value, json};

use super::{Caller, Gate, Mode, Step, ToolError, ToolResult, Writes, asked_read};

const MAX_LOGGED_CHARS: usize = 1000;
const NOBODY_TO_ASK: &str = "not run: it holds an address that no person and no result gave, and \
                             nobody is there to confirm it";

#[derive(Clone, Copy)]
enum Reads {
    AtOnce,
    Asked,
}

#[expect(
    clippy::large_enum_variant,
    reason = "it is matched at once, and never kept"
)]
pub enum Called {
    Read(Value),
    /// It has not run, and cannot until it is parked and confirmed.
    Write(Step),
}

impl Gate {
    /// Runs a read. Checks and prepares a write, refusing now whatever would be refused after its
    /// YES.
    pub async fn call(&self, caller: &Caller, name: &str, args: Value) -> ToolResult<Called> {
        self.take_call(caller, name, args, Reads::AtOnce).await
    }

    /// The same for arguments that could carry data out: a read comes back as a step too.
    pub async fn call_asking(
        &self,
        caller: &Caller,
        name: &str,
        args: Value,
    ) -> ToolResult<Called> {
        self.take_call(caller, name, args, Reads::Asked).await
    }

    async fn take_call(
        &self,
        caller: &Caller,
        name: &str,
        args: Value,
        reads: Reads,
    ) -> ToolResult<Called> {
        let caller = &self
            .caller_now(&caller.mode, caller.org(), caller.member.id)
            .await?;
        let admitted = self.admit(&self.rules(caller.org()).await?, caller, name, &args);
        let step = match admitted {
            Ok(tool) => match (tool.as_read(&args), reads) {
                (Some(read), Reads::AtOnce) => {
                    self.log_call(caller, name, Ok(Some(&args))).await?;
                    let result = read.read(caller, args).await;
                    return self
                        .secrets
                        .load()
                        .await?
                        .strike_result(caller.org(), result)
                        .map(Called::Read);
                }
                (Some(_), Reads::Asked) if can_be_asked(&caller.mode) => {
                    Ok(asked_read::step(&tool, args))
                }
                (Some(_), Reads::Asked) => Err(ToolError::forbidden(NOBODY_TO_ASK)),
                (None, _) => self.step(caller, &tool, args).await,
            },
            Err(refusal) => Err(refusal),
        };
        // A write's arguments are logged when it is parked, as the screen left them.
        self.log_call(caller, name, step.as_ref().map(|_| None))
            .await?;
        step.map(Called::Write)
    }

    /// A member as they are at this moment, if they may still come in that way.
    pub async fn caller_now(
        &self,
        mode: &Mode,
        org: OrgId,
        member: MemberId,
    ) -> ToolResult<Caller> {
        let mut store = &self.store;
        if let Mode::Mcp(grant) = mode
            && !tokens::is_live(store, org, grant.token).await?
        {
            return Err(ToolError::forbidden(
                "the token that asked for it has been revoked, or has expired",
            ));
        }
        let found = match mode.conversation() {
            Some(asked_in) => identity::identify(&mut store, &asked_in.account, None)
                .await?
                .in_org(org)
                .cloned(),
            None => members::get(&mut store, org, member).await?,
        };
        let found = found.filter(|found| found.id == member);
        let member = found.ok_or_else(|| {
            ToolError::forbidden("the account that asked for it is no longer linked")
        })?;
        Ok(Caller {
            member,
            mode: mode.clone(),
        })
    }

    /// Another agent's calls are all audited.
    async fn log_call(
        &self,
        caller: &Caller,
        tool: &str,
        taken: Result<Option<&Value>, &ToolError>,
    ) -> Result<()> {
        let Mode::Mcp(grant) = &caller.mode else {
            return Ok(());
        };
        let mut detail = json!({ "client": grant.client, "tool": clip(tool, 100) });
        match taken {
            Ok(Some(args)) => detail["args"] = clip(&args.to_string(), MAX_LOGGED_CHARS).into(),
            Ok(None) => {}
            Err(refusal) => detail["refused"] = clip(&refusal.message, MAX_LOGGED_CHARS).into(),
        }
        let mut tx = self.store.begin().await?;
        audit::record(
            &mut tx,
            caller.org(),
            Actor::Member(&caller.member.name),
            "tool.called",
            detail,
        )
        .await?;
        tx.commit().await
    }
}

fn can_be_asked(mode: &Mode) -> bool {
    match mode {
        Mode::Comms(_) | Mode::User(_) => true,
        Mode::Mcp(grant) => grant.writes != Writes::Refused,
        Mode::Headless | Mode::ConnectCode => false,
    }
}
