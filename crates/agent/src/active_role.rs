//! The role that is at work in a turn: what it is told, which tools it has, and what it is shown.

use std::sync::Arc;

use assent_ai::{Capacity, ToolDef};
use assent_base::error::Result;
use assent_gate::{Caller, Owner};

use crate::{
    guidance,
    loaded_tools::LoadedTools,
    prompts,
    record::ShownTo,
    role_tools::{HAND_BACK_TOOL, RoleTools, ToolsByRole},
    roles::AgentRole,
    services::Services,
    turn_state::TurnState,
    window::Task,
};

/// Where a role stands among those of its turn.
#[derive(Clone, Copy)]
pub enum Position<'a> {
    Flat,
    Supervisor,
    Specialist(&'a RoleTools),
    /// There is no other specialist, so it has every tool and does the supervisor's job too.
    SoleSpecialist(&'a AgentRole),
}

pub struct ActiveRole<'a> {
    position: Position<'a>,
    pub role: &'a AgentRole,
    pub tools_by_role: &'a ToolsByRole,
    pub loaded: LoadedTools<'a>,
    /// What assent and the org's admins tell it.
    pub own_instructions: String,
    /// The guidance that came from outside with its tools.
    guidance: String,
    /// What the role before it has passed on.
    pub task: Option<Task>,
    /// Its words are the reply, so they are shown as they come.
    pub is_replying: bool,
}

impl<'a> ActiveRole<'a> {
    pub async fn new(
        services: &Services,
        caller: &Caller,
        tools_by_role: &'a ToolsByRole,
        position: Position<'a>,
        capacity: Capacity,
        state: &mut TurnState,
    ) -> Result<Self> {
        let tools = match position {
            Position::Flat | Position::SoleSpecialist(_) => &tools_by_role.flat,
            Position::Supervisor => &tools_by_role.supervisor,
            Position::Specialist(tools) => tools,
        };
        let role = match position {
            Position::SoleSpecialist(role) => role,
            _ => tools.role.as_ref(),
        };
        let brief = brief(services, caller, role, position).await?;
        let additions = additions(services, caller).await?;
        Ok(Self {
            position,
            role,
            tools_by_role,
            loaded: LoadedTools::new(tools, capacity, &state.history),
            own_instructions: prompts::instructions(&brief, &additions),
            guidance: guidance_of(tools, capacity, state),
            task: None,
            is_replying: false,
        })
    }

    /// Fits its tools and their guidance to a smaller context.
    pub fn refit(&mut self, capacity: Capacity, state: &mut TurnState) {
        let tools = self.loaded.all;
        self.loaded = LoadedTools::new(tools, capacity, &state.history);
        self.guidance = guidance_of(tools, capacity, state);
    }

    pub fn instructions(&self) -> String {
        [self.own_instructions.as_str(), &self.guidance].concat()
    }

    /// Its loaded tools, and then those by which it passes the turn on.
    pub fn tools(&self) -> Vec<Arc<ToolDef>> {
        let mut tools = self.loaded.definitions();
        match self.position {
            Position::Supervisor => tools.extend_from_slice(&self.tools_by_role.hand_overs),
            Position::Specialist(_) => tools.push(HAND_BACK_TOOL.clone()),
            Position::Flat | Position::SoleSpecialist(_) => {}
        }
        tools
    }

    /// Which of the turn's rounds it is shown.
    pub fn sees(&self) -> ShownTo {
        match self.position {
            Position::Supervisor => ShownTo::Supervisor,
            _ => ShownTo::Workers,
        }
    }
}

/// The org's template for the role, or else the role's built-in text.
async fn brief(
    services: &Services,
    caller: &Caller,
    role: &AgentRole,
    position: Position<'_>,
) -> Result<String> {
    let org = caller.org();
    let template = services.ai.template(org, role.name()).await?;
    if !matches!(position, Position::SoleSpecialist(_)) {
        return Ok(template.as_deref().unwrap_or(&role.instructions).to_owned());
    }
    // The built-in texts of both only divide the work, which is not divided here.
    let of_supervisor = services.ai.template(org, Owner::SUPERVISOR.0).await?;
    let templates: Vec<_> = of_supervisor.into_iter().chain(template).collect();
    Ok(templates.join("\n"))
}

/// What the packs and the room tell every role.
async fn additions(services: &Services, caller: &Caller) -> Result<Vec<String>> {
    let group = services.gate.group_settings(caller).await?;
    let mut added = Vec::new();
    if !group.as_ref().is_some_and(|group| group.is_closed()) {
        added = services.inventory.instructions(caller.org()).await?;
    }
    added.extend(group.and_then(|group| group.instructions.as_deref().map(prompts::of_room)));
    Ok(added)
}

fn guidance_of(tools: &RoleTools, capacity: Capacity, state: &mut TurnState) -> String {
    let guidance = guidance::present(&tools.guidance, capacity.input / 16);
    if !guidance.is_empty() {
        state.record.known_addresses.add_outside(&guidance);
    }
    guidance
}
