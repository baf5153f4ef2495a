//! Who is offered which tools. It is worked out once for each list of tools, not at each turn.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
};

use assent_ai::ToolDef;
use assent_base::text::clip;
use assent_gate::{Owner, Spec, Tool};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoEnumIterator;

use super::{keywords::Keywords, prompts};

const NAMES_PER_SERVER: usize = 8;
const OVERVIEW_CHARS: usize = 700;

#[derive(Deserialize, JsonSchema)]
pub struct HandOver {
    pub task: String,
    /// True to get the answer back and go on. Otherwise it goes to the person.
    pub more: Option<bool>,
}

pub struct Entry {
    pub def: Arc<ToolDef>,
    pub is_write: bool,
    pub is_model_written: bool,
    pub keywords: Keywords,
}

/// One role's tools.
pub struct Desk {
    /// `None`: the flat agent.
    pub role: Option<Owner>,
    pub entries: Vec<Arc<Entry>>,
    /// The tools' names, in short.
    pub overview: String,
}

pub struct Roster {
    /// Weak, so that a removed server's tools, and with them its connection, are not kept alive
    /// here.
    source: Vec<Weak<Tool>>,
    pub flat: Desk,
    pub supervisor: Desk,
    /// Those that have tools, each with the tool that hands over to it.
    pub specialists: Vec<(Arc<ToolDef>, Desk)>,
}

/// Orgs that are offered the same tools share a roster, and rosters share the entries of the same
/// tools.
#[derive(Default)]
pub struct Rosters(Mutex<Known>);

/// A tool is known by its address, which no other can have while a `Weak` to it is kept.
#[derive(Default)]
struct Known {
    rosters: HashMap<Vec<usize>, Arc<Roster>>,
    entries: HashMap<usize, (Weak<Tool>, Arc<Entry>)>,
    /// How many rosters there may be before those of removed tools are looked for.
    sweep_at: usize,
}

impl Rosters {
    pub fn get(&self, tools: &[Arc<Tool>]) -> Arc<Roster> {
        let address = |tool: &Arc<Tool>| Arc::as_ptr(tool).addr();
        let key: Vec<_> = tools.iter().map(address).collect();
        let Known {
            rosters,
            entries,
            sweep_at,
        } = &mut *self.0.lock();
        if let Some(roster) = rosters.get(&key) {
            return roster.clone();
        }
        if rosters.len() >= *sweep_at {
            rosters.retain(|_, roster| roster.source.iter().all(|tool| tool.strong_count() > 0));
            entries.retain(|_, (tool, _)| tool.strong_count() > 0);
            *sweep_at = 2 * rosters.len();
        }
        let roster = Arc::new(Roster::new(tools, |tool| {
            let make = || (Arc::downgrade(tool), Arc::new(Entry::new(tool)));
            entries.entry(address(tool)).or_insert_with(make).1.clone()
        }));
        rosters.insert(key, roster.clone());
        roster
    }
}

impl Roster {
    fn new(tools: &[Arc<Tool>], mut entry_of: impl FnMut(&Arc<Tool>) -> Arc<Entry>) -> Self {
        let entries: Vec<_> = tools
            .iter()
            .map(|tool| (tool.spec.owner, entry_of(tool)))
            .collect();
        let desk = |role: Option<Owner>| {
            let owned = entries
                .iter()
                .filter(|(owner, _)| role.is_none_or(|role| role == *owner));
            let entries: Vec<_> = owned.map(|(_, entry)| entry.clone()).collect();
            Desk {
                role,
                overview: overview(&entries),
                entries,
            }
        };
        let specialists = Owner::iter()
            .filter(|owner| *owner != Owner::Supervisor)
            .filter_map(|owner| {
                let desk = Some(desk(Some(owner))).filter(|desk| !desk.entries.is_empty())?;
                let about = format!(
                    "Hands over to the specialist for {}. It has {}",
                    prompts::speciality(owner),
                    desk.overview
                );
                Some((own_tool::<HandOver>(&owner.to_string(), &about), desk))
            });
        Self {
            source: tools.iter().map(Arc::downgrade).collect(),
            specialists: specialists.collect(),
            supervisor: desk(Some(Owner::Supervisor)),
            flat: desk(None),
        }
    }

    pub fn specialist(&self, name: &str) -> Option<&Desk> {
        self.specialists
            .iter()
            .find(|(hand_over, _)| hand_over.name() == name)
            .map(|(_, desk)| desk)
    }
}

impl Desk {
    pub fn entry(&self, name: &str) -> Option<&Arc<Entry>> {
        self.entries.iter().find(|entry| entry.def.name() == name)
    }
}

impl Entry {
    fn new(tool: &Tool) -> Self {
        let Spec {
            name,
            description,
            schema,
            ..
        } = &tool.spec;
        let def = Arc::new(ToolDef::new(name, description, schema));
        Self {
            def,
            is_write: tool.is_write(),
            is_model_written: tool.is_model_written(),
            keywords: Keywords::new(name, description),
        }
    }
}

/// A tool that the agent serves itself, and that never reaches the gate.
pub fn own_tool<Args: JsonSchema>(name: &str, description: &str) -> Arc<ToolDef> {
    Arc::new(ToolDef::new(
        name,
        description,
        &Spec::of::<Args>(name, Owner::Supervisor, description).schema,
    ))
}

/// Servers come first, since a model can guess nothing about them.
fn overview(entries: &[Arc<Entry>]) -> String {
    let mut servers = BTreeMap::<_, Vec<_>>::new();
    let mut built_in = Vec::new();
    for name in entries.iter().map(|entry| entry.def.name()) {
        match name.split_once("__") {
            Some((server, tool)) => servers.entry(server).or_default().push(tool),
            None => built_in.push(name.to_owned()),
        }
    }
    let shown = (4 * NAMES_PER_SERVER / servers.len().max(1)).min(NAMES_PER_SERVER);
    let servers = servers.into_iter().map(|(server, tools)| {
        let more = tools
            .len()
            .checked_sub(shown)
            .filter(|more| *more > 0)
            .map(|more| format!("{more} more"));
        let names: Vec<_> = tools
            .into_iter()
            .take(shown)
            .map(str::to_owned)
            .chain(more)
            .collect();
        format!("{server} ({})", names.join(", "))
    });
    clip(
        &servers.chain(built_in).collect::<Vec<_>>().join(", "),
        OVERVIEW_CHARS,
    )
}
