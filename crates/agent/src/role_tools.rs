//! Who is offered which tools. It is worked out once for each list of tools, not at each turn.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, LazyLock, OnceLock, Weak},
    time::Duration,
};

use assent_ai::ToolDef;
use assent_base::{error::Result, text::clip};
use assent_core::tenancy::OrgId;
use assent_gate::{Guidance, Owner, Tool, ToolSource, firewall};
use assent_store::Store;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    arguments::OwnSchema,
    keywords::Keywords,
    roles::{AgentRole, AgentRoles},
};

const NAMES_PER_SERVER: usize = 8;
const OVERVIEW_CHARS: usize = 700;

pub static HAND_OVER: LazyLock<OwnSchema<HandOver>> = LazyLock::new(OwnSchema::derive);
pub static HAND_BACK: LazyLock<OwnSchema<HandBack>> = LazyLock::new(OwnSchema::derive);
/// Every specialist has it, however it came to the turn, so that its requests all start alike.
pub static HAND_BACK_TOOL: LazyLock<Arc<ToolDef>> = LazyLock::new(|| {
    let about = "Hands back to the supervisor, who can reach every other tool. Call it alone.";
    HAND_BACK.tool(Owner::SUPERVISOR.0, about)
});

#[derive(Deserialize, JsonSchema)]
pub struct HandOver {
    pub task: String,
    /// True to get the answer back and go on. Otherwise it goes to the person.
    pub more: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct HandBack {
    /// What you have found, and what is still needed.
    pub note: Option<String>,
}

/// A tool, as a model is offered it.
pub struct OfferedTool {
    pub def: Arc<ToolDef>,
    pub is_write: bool,
    pub is_model_written: bool,
    pub timeout: Option<Duration>,
    pub keywords: Keywords,
    /// Few tools are ever called, so this is parsed at the first call.
    schema: OnceLock<Value>,
}

/// One role's tools.
pub struct RoleTools {
    pub role: Arc<AgentRole>,
    pub tools: Vec<Arc<OfferedTool>>,
    /// The tools' names, in short.
    pub overview: String,
    /// What came with the tools, without repeats.
    pub guidance: Vec<Arc<Guidance>>,
    /// The tool that searches them, once they have been too many for a request.
    pub search: OnceLock<Arc<ToolDef>>,
}

/// One list of tools, divided among the roles.
pub struct ToolsByRole {
    /// Weak, so that a removed server's tools, and with them its connection, are not kept alive
    /// here.
    source: Vec<Weak<Tool>>,
    pub flat: RoleTools,
    pub supervisor: RoleTools,
    /// The specialists that have tools.
    pub specialists: Vec<RoleTools>,
    /// The supervisor's tool for handing over to each of them.
    pub hand_overs: Vec<Arc<ToolDef>>,
    /// If only one specialist is needed, it is offered every tool, and there is no hand-over.
    pub sole_specialist: Option<Arc<AgentRole>>,
}

/// Orgs that are offered the same tools share one division, and divisions share the same tool's
/// [`OfferedTool`].
pub struct ToolsByRoleCache {
    pub roles: AgentRoles,
    cached: Mutex<Cached>,
}

/// A tool is known by its address, which no other can have while a `Weak` to it is kept.
#[derive(Default)]
struct Cached {
    divisions: HashMap<Vec<usize>, Arc<ToolsByRole>>,
    offered: HashMap<usize, (Weak<Tool>, Arc<OfferedTool>)>,
    /// How many divisions there may be before those of removed tools are looked for.
    clean_up_at: usize,
}

impl ToolsByRoleCache {
    pub fn new(roles: AgentRoles) -> Self {
        Self {
            roles,
            cached: Mutex::default(),
        }
    }

    pub fn get(&self, tools: &[Arc<Tool>]) -> Arc<ToolsByRole> {
        let key: Vec<_> = tools.iter().map(address).collect();
        let mut cached = self.cached.lock();
        if let Some(division) = cached.divisions.get(&key) {
            return division.clone();
        }
        cached.forget_removed_tools();
        let offered: Vec<_> = tools.iter().map(|tool| cached.offer(tool)).collect();
        let division = Arc::new(ToolsByRole::new(&self.roles, tools, &offered));
        cached.divisions.insert(key, division.clone());
        division
    }
}

impl Cached {
    fn forget_removed_tools(&mut self) {
        if self.divisions.len() < self.clean_up_at {
            return;
        }
        let is_live = |tool: &Weak<Tool>| tool.strong_count() > 0;
        self.divisions
            .retain(|_, division| division.source.iter().all(is_live));
        self.offered.retain(|_, (tool, _)| is_live(tool));
        self.clean_up_at = 2 * self.divisions.len();
    }

    fn offer(&mut self, tool: &Arc<Tool>) -> Arc<OfferedTool> {
        let make = || (Arc::downgrade(tool), Arc::new(OfferedTool::new(tool)));
        let (_, offered) = self.offered.entry(address(tool)).or_insert_with(make);
        offered.clone()
    }
}

fn address(tool: &Arc<Tool>) -> usize {
    Arc::as_ptr(tool).addr()
}

impl ToolsByRole {
    fn new(roles: &AgentRoles, tools: &[Arc<Tool>], offered: &[Arc<OfferedTool>]) -> Self {
        let tools_of = |role: &Arc<AgentRole>| {
            let mut own = Vec::new();
            let mut guidance = Vec::new();
            for (tool, offered) in tools.iter().zip(offered) {
                if role.owner.is_none_or(|owner| owner == tool.spec.owner) {
                    own.push(offered.clone());
                    guidance.extend(tool.guidance.clone());
                }
            }
            // The tools of one source are listed together.
            guidance.dedup();
            RoleTools {
                role: role.clone(),
                overview: overview(&own),
                tools: own,
                guidance,
                search: OnceLock::new(),
            }
        };
        let mut specialists: Vec<_> = roles.specialists.iter().map(tools_of).collect();
        specialists.retain(|specialist| !specialist.tools.is_empty());
        Self {
            source: tools.iter().map(Arc::downgrade).collect(),
            flat: tools_of(&roles.flat),
            supervisor: tools_of(&roles.supervisor),
            hand_overs: specialists.iter().map(hand_over_to).collect(),
            specialists,
            sole_specialist: sole_specialist(roles, tools),
        }
    }

    /// The specialist that the hand-over of this name leads to.
    pub fn specialist(&self, name: &str) -> Option<&RoleTools> {
        self.specialists.iter().find(|it| it.role.name() == name)
    }
}

impl RoleTools {
    pub fn find(&self, name: &str) -> Option<&OfferedTool> {
        let found = self.tools.iter().find(|tool| tool.def.name() == name);
        found.map(Arc::as_ref)
    }
}

impl OfferedTool {
    fn new(tool: &Tool) -> Self {
        let spec = &tool.spec;
        Self {
            def: Arc::new(ToolDef::new(&spec.name, &spec.description, &spec.schema)),
            is_write: tool.is_write(),
            is_model_written: tool.is_model_written(),
            timeout: tool.timeout,
            keywords: Keywords::new(&spec.name, &spec.description),
            schema: OnceLock::new(),
        }
    }

    /// The schema that the model is offered.
    pub fn schema(&self) -> &Value {
        self.schema.get_or_init(|| self.def.schema())
    }
}

/// Tools that need no set-up are there in every org, so they alone make no specialist needed.
fn sole_specialist(roles: &AgentRoles, tools: &[Arc<Tool>]) -> Option<Arc<AgentRole>> {
    let is_needed = |role: &&Arc<AgentRole>| {
        let mut own = tools
            .iter()
            .filter(|tool| Some(tool.spec.owner) == role.owner);
        own.any(|tool| !tool.needs_no_set_up)
    };
    let needed: Vec<_> = roles.specialists.iter().filter(is_needed).collect();
    let mut all = roles.specialists.iter();
    match needed[..] {
        [] => all.find(|role| role.owner == Some(Owner::OPS)).cloned(),
        [only] => Some(only.clone()),
        _ => None,
    }
}

fn hand_over_to(specialist: &RoleTools) -> Arc<ToolDef> {
    let about = format!(
        "Hands over to the specialist for {}. It has {}",
        specialist.role.subject, specialist.overview
    );
    HAND_OVER.tool(specialist.role.name(), &about)
}

/// Every tool that an org's models may be offered, with the org's own first.
pub async fn tools_of_org(
    mut store: &Store,
    source: &dyn ToolSource,
    org: OrgId,
) -> Result<Vec<Arc<ToolDef>>> {
    let unconfigured = source.unconfigured(org).await?;
    let mut tools = source.tools(org).await?.to_vec();
    let rules = firewall::list(&mut store, org).await?;
    tools.retain(|tool| !unconfigured.contains(&tool.name()));
    tools.retain(|tool| firewall::permits(&rules, tool.name()));
    tools.sort_by_key(|tool| tool.spec.owner != Owner::OPS);
    Ok(tools
        .iter()
        .map(|tool| OfferedTool::new(tool).def)
        .collect())
}

/// Names the tools in a few words. Servers come first, since a model can guess nothing about them.
fn overview(tools: &[Arc<OfferedTool>]) -> String {
    let mut servers = BTreeMap::<_, Vec<_>>::new();
    let mut built_in = Vec::new();
    for name in tools.iter().map(|tool| tool.def.name()) {
        match name.split_once("__") {
            Some((server, tool)) => servers.entry(server).or_default().push(tool),
            None => built_in.push(name.to_owned()),
        }
    }
    let shown = (4 * NAMES_PER_SERVER / servers.len().max(1)).min(NAMES_PER_SERVER);
    let mut parts = Vec::new();
    for (server, tools) in servers {
        let mut names: Vec<_> = tools.iter().take(shown).map(ToString::to_string).collect();
        if tools.len() > shown {
            names.push(format!("{} more", tools.len() - shown));
        }
        parts.push(format!("{server} ({})", names.join(", ")));
    }
    parts.extend(built_in);
    clip(&parts.join(", "), OVERVIEW_CHARS)
}
