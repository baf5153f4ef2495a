//! The agent's specialists, as packs declare them.

use crate::Owner;

/// A role of the agent, to which its supervisor can hand a task.
#[derive(Clone, Copy, Debug)]
pub struct Specialist {
    /// It is offered the tools that have this owner.
    pub owner: Owner,
    /// What it is for. This completes "the specialist for …".
    pub subject: &'static str,
    pub model: ModelTier,
    /// What the supervisor must know before it hands over.
    pub advice: Option<&'static str>,
}

/// Which of an org's models a specialist runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelTier {
    /// The cheap and quick one, which is enough to choose a tool.
    Utility,
    /// The agent's main model, for writing and judgement.
    Main,
}

impl Specialist {
    /// The owner of an org's own tools. It is there whichever packs are.
    pub(super) const OPS: Self = Self {
        owner: Owner::OPS,
        subject: "the team's own systems",
        model: ModelTier::Utility,
        advice: None,
    };
}
