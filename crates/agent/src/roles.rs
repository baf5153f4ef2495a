//! The roles that a model can have in a turn: the flat agent, the supervisor, or a specialist.

use std::sync::Arc;

use assent_ai::CallScope;
use assent_gate::{
    Owner,
    pack::{Inventory, ModelTier},
};

use crate::prompts;

/// One role, with what it is told and which model plays it.
pub struct AgentRole {
    /// The owner of its tools. The flat agent has none, and is offered every tool.
    pub owner: Option<Owner>,
    /// What a specialist is for. It is empty for the other roles.
    pub subject: String,
    /// Its instructions, unless the org has a template of its name.
    pub instructions: String,
    pub scope: CallScope,
}

impl AgentRole {
    /// The name of its template, and of the tool that hands over to it.
    pub fn name(&self) -> &'static str {
        self.owner.map_or("agent", |owner| owner.0)
    }
}

/// Every role that this program's packs give rise to.
pub struct AgentRoles {
    pub flat: Arc<AgentRole>,
    pub supervisor: Arc<AgentRole>,
    pub specialists: Vec<Arc<AgentRole>>,
}

impl AgentRoles {
    /// A specialist that several packs declare is one role, for all of their subjects.
    pub fn of(inventory: &Inventory) -> Self {
        let declared = inventory.specialists();
        let mut specialists: Vec<Arc<AgentRole>> = Vec::new();
        for specialist in &declared {
            let owner = specialist.owner;
            if specialists.iter().any(|role| role.owner == Some(owner)) {
                continue;
            }
            let shared = declared.iter().filter(|other| other.owner == owner);
            let subjects: Vec<_> = shared.map(|other| other.subject).collect();
            let subject = subjects.join(" and ");
            specialists.push(Arc::new(AgentRole {
                owner: Some(owner),
                instructions: prompts::specialist(owner, &subject),
                subject,
                scope: match specialist.model {
                    ModelTier::Utility => CallScope::Utility,
                    ModelTier::Main => CallScope::Agent,
                },
            }));
        }
        let advice = declared.iter().filter_map(|specialist| specialist.advice);
        Self {
            flat: Arc::new(AgentRole {
                owner: None,
                subject: String::new(),
                instructions: String::new(),
                scope: CallScope::Agent,
            }),
            supervisor: Arc::new(AgentRole {
                owner: Some(Owner::SUPERVISOR),
                subject: String::new(),
                instructions: prompts::supervisor(advice),
                scope: CallScope::Utility,
            }),
            specialists,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &AgentRole> {
        let all = [&self.flat, &self.supervisor]
            .into_iter()
            .chain(&self.specialists);
        all.map(Arc::as_ref)
    }
}
