//! An org's own programs and HTTP calls.

use std::collections::{BTreeMap, BTreeSet};

use assent_base::error::Error;
use assent_commands::{
    Definition, Draft, Target, TypedTarget, TypedValue, clean_tool_name,
    tool_sets::{self, StoredSet, ToolSet},
};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::parse_timeout;
use assent_store::Reader;

use super::context::{Context, Named, by_name};
use crate::{
    admin::{self, custom_tools::ReservedNames},
    comms::reserved_names,
    settings_file::{
        fault::{At, Key, Result},
        format::{Length, NamedValues, SecretText, SecretValue, Settings, ToolEntry, split_scheme},
        secrets::{Hidden, written_out},
    },
};

/// A tool or an import as it is stored. `None` if that is damaged.
pub type Stored = (StoredSet, Option<ToolSet>);

/// The org's tools and imports, by their names in lower case.
pub async fn stored(db: &mut impl Reader, org: OrgId) -> Result<BTreeMap<String, Stored>> {
    let mut all = BTreeMap::new();
    for row in tool_sets::all(db, org).await? {
        let set = row.open_if_readable(db, org).await?;
        all.insert(row.name_key.clone(), (row, set));
    }
    Ok(all)
}

/// The one tool of a set that is no import.
pub fn only_tool(set: &ToolSet) -> Option<&Definition> {
    let is_import = set.imported_from.is_some();
    set.definitions.first().filter(|_| !is_import)
}

pub fn entry_of(definition: &Definition) -> Hidden<ToolEntry> {
    let draft = Draft::of(definition);
    let mut marked = definition.marked_secrets().to_vec();
    let values = draft.headers.iter().chain(&draft.env);
    marked.extend(
        values
            .filter(|it| it.is_from_file)
            .map(|it| it.value.clone()),
    );
    let folder = draft.folder.to_string_lossy().into_owned();
    let folder = draft.runs_a_program().then_some(folder);
    let (command, http) = match draft.target {
        TypedTarget::Program(words) => (words, None),
        TypedTarget::Http(call) => (Vec::new(), Some(call)),
    };
    let named = |values: Vec<TypedValue>| -> NamedValues {
        let pair = |typed: TypedValue| (typed.name, SecretValue::plain(typed.value));
        values.into_iter().map(pair).collect()
    };
    let entry = ToolEntry {
        about: draft.about,
        read_only: draft.is_read_only,
        args: draft.arguments.into_iter().map(SecretText::plain).collect(),
        command: command.into_iter().map(SecretText::plain).collect(),
        http: http.map(SecretText::plain),
        body: draft.body.map(SecretText::plain),
        preview: draft.preview.map(SecretText::plain),
        folder,
        timeout: draft.timeout.map(Length),
        headers: named(draft.headers),
        env: named(draft.env),
    };
    Hidden::new(entry, &marked)
}

/// A value that is one marked secret holds no placeholder, like one that a flag reads from a file.
pub fn typed_values(values: &NamedValues, marked: &[String]) -> Vec<TypedValue> {
    let mut all = Vec::new();
    for (name, value) in values {
        let value = value.0.reveal();
        let (_, token) = split_scheme(&value);
        all.push(TypedValue {
            name: name.trim().to_owned(),
            is_from_file: marked.iter().any(|it| *it == value || it == token),
            value,
        });
    }
    all
}

pub fn check_timeout(timeout: Option<Length>, key: &Key) -> Result<()> {
    if let Some(timeout) = timeout {
        parse_timeout(&timeout.to_string()).at(&key.join("timeout"))?;
    }
    Ok(())
}

fn draft_of(name: &str, entry: &ToolEntry, marked: &[String]) -> Draft {
    let words = |texts: &[SecretText]| texts.iter().map(SecretText::reveal).collect::<Vec<_>>();
    Draft {
        name: name.to_owned(),
        about: entry.about.clone(),
        is_read_only: entry.read_only,
        timeout: entry.timeout.map(|length| length.0),
        arguments: words(&entry.args),
        target: match &entry.http {
            Some(call) => TypedTarget::Http(call.reveal()),
            None => TypedTarget::Program(words(&entry.command)),
        },
        preview: entry.preview.as_ref().map(SecretText::reveal),
        headers: typed_values(&entry.headers, marked),
        body: entry.body.as_ref().map(SecretText::reveal),
        env: typed_values(&entry.env, marked),
        folder: entry.folder.clone().unwrap_or_default().into(),
    }
}

/// The names of the file's tools and imports, in lower case.
pub fn names(settings: &Settings) -> Result<BTreeSet<String>> {
    let tools = by_name("tools", &settings.tools, name_key)?;
    let mut names: BTreeSet<_> = tools.into_keys().collect();
    for name in settings.imports.keys() {
        if !names.insert(name.trim().to_lowercase()) {
            let key = Key::of("imports").join(name);
            return Err(key.fault("another tool or import has this name"));
        }
    }
    Ok(names)
}

fn name_key(typed: &str) -> std::result::Result<String, Error> {
    Ok(clean_tool_name(typed)?.to_lowercase())
}

pub async fn apply(context: &mut Context<'_>, settings: &Settings) -> Result<()> {
    let org = context.org();
    let stored = stored(&mut context.tx, org).await?;
    let reserved = reserved_names(context.inventory);
    for (name, named) in by_name("tools", &settings.tools, name_key)? {
        let set = stored.get(&name).and_then(|(_, set)| set.as_ref());
        apply_one(context, &named, set, &reserved).await?;
    }
    Ok(())
}

async fn apply_one(
    context: &mut Context<'_>,
    named: &Named<'_, ToolEntry>,
    stored_set: Option<&ToolSet>,
    reserved: &ReservedNames,
) -> Result<()> {
    let key = &named.key;
    let stored = stored_set.and_then(only_tool);
    let old = stored.map(entry_of);
    let entry = with_folder(context, named)?;
    let given = Hidden::resolve(entry, old.as_ref(), context.references, key)?;
    let draft = draft_of(named.name, &given.entry, &given.marked);
    let name = clean_tool_name(named.name)?;
    let has_same_name = stored.is_some_and(|it| it.name == name);
    let is_stored = |new: &Hidden<ToolEntry>| {
        has_same_name && old.as_ref().is_some_and(|old| old.entry == new.entry)
    };
    // A check looks for the program, which a machine that only applies the file may lack.
    if is_stored(&given) {
        return Ok(());
    }
    let checked = admin::custom_tools::check(&context.admin, reserved, &draft);
    let (mut definition, warnings) = checked.at(key)?;
    definition.mark_secrets(&given.marked);
    let new = entry_of(&definition);
    new.require_hiding(&given, key)?;
    if is_stored(&new) {
        return Ok(());
    }
    if let Some(stored) = stored {
        keep_guard(&mut definition, stored);
    }
    let set = ToolSet::of_one(definition);
    let added = admin::custom_tools::store_in(&context.admin, &mut context.tx, &set).await;
    added.at(key)?;
    context.log.warn(key, warnings);
    context.log.warn(key, written_out(named.entry));
    let old_entry = old.as_ref().map(|old| &old.entry);
    let change = context
        .log
        .record("tools", &name, old_entry, Some(&new.entry));
    change.notes.extend(new.note_since(old.as_ref()));
    if stored_set.is_some() && stored.is_none() {
        let note = "it replaces the import of this name";
        change.notes.push(note.to_owned());
    }
    Ok(())
}

/// The entry with an absolute folder if it runs a program.
fn with_folder(context: &Context<'_>, named: &Named<'_, ToolEntry>) -> Result<ToolEntry> {
    let Named { name, key, entry } = named;
    if entry.http.is_some() != entry.command.is_empty() {
        return Err(key.fault("a tool has either a command or an http call"));
    }
    check_timeout(entry.timeout, key)?;
    let runs_a_program = draft_of(name, entry, &[]).runs_a_program();
    if entry.folder.is_some() && !runs_a_program {
        return Err(key.join("folder").fault("this tool runs no program"));
    }
    let folder = context.references.folder(entry.folder.as_deref());
    Ok(ToolEntry {
        folder: runs_a_program.then_some(folder),
        ..ToolEntry::clone(entry)
    })
}

/// A host that an admin gave stays behind the egress guard, whatever else the file changes.
fn keep_guard(definition: &mut Definition, stored: &Definition) {
    let Target::Http(earlier) = &stored.target else {
        return;
    };
    for target in std::iter::once(&mut definition.target).chain(&mut definition.preview) {
        if let Target::Http(request) = target
            && request.base.origin() == earlier.base.origin()
        {
            request.given_by = earlier.given_by;
        }
    }
}

/// Removes a tool or an import, and returns the work that this ends.
pub async fn remove(context: &mut Context<'_>, stored: &Stored) -> Result<Vec<String>> {
    let (row, set) = stored;
    let org = context.org();
    let tools = set.as_ref().map(ToolSet::tool_names).unwrap_or_default();
    let removals = context.removals;
    let tx = &mut context.tx;
    Ok(removals
        .tool_set_in(tx, Actor::Operator, org, row, tools)
        .await?)
}

pub async fn prune(context: &mut Context<'_>, kept: &BTreeSet<String>) -> Result<()> {
    let org = context.org();
    for (name, stored) in stored(&mut context.tx, org).await? {
        if stored.0.is_import || kept.contains(&name) {
            continue;
        }
        let ended = remove(context, &stored).await?;
        let old = stored.1.as_ref().and_then(only_tool).map(entry_of);
        let old = old.map(|old| old.entry);
        context.log.record("tools", &name, old.as_ref(), None).ended = ended;
    }
    Ok(())
}
