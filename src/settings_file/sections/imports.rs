//! APIs that are imported from a description.
//!
//! A description in a file is read each time, since it is reviewed along with the settings. One at
//! an address is read only when its entry changes, so that its owner cannot change the org's tools.

use assent_commands::{
    Definition, Target, TypedValue, clean_import_name,
    openapi::{self, ImportRequest, Source},
    tool_sets::{self, ImportOptions, ToolSet, ToolSetId},
};
use serde_json::{Value, json};
use url::Url;

use super::{
    context::{CHANGED_MEANWHILE, Context, Named, Preparation, by_name},
    tools::{self, Stored, check_timeout, typed_values},
};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{ImportEntry, Length, SecretValue, Settings},
        secrets::{Hidden, MOVED, written_out},
    },
};

/// An import that has been read, and differs from what is stored.
pub struct Plan {
    key: Key,
    stored: Option<ToolSetId>,
    old: Option<ImportEntry>,
    new: ImportEntry,
    set: ToolSet,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// `None` for a set that is no import.
pub fn entry_of(set: &ToolSet) -> Option<Hidden<ImportEntry>> {
    set.imported_from.as_ref()?;
    let first = set.definitions.first()?;
    let Target::Http(request) = &first.target else {
        return None;
    };
    // The others have a place for a value, and came from the description.
    let given = request.headers.iter().filter_map(|header| {
        Some(TypedValue {
            name: header.name.clone(),
            value: header.value.as_literal()?.to_owned(),
            is_from_file: header.is_secret,
        })
    });
    let headers: Vec<_> = given.collect();
    // An earlier version kept neither the whole source nor the patterns.
    let operation = |tool: &Definition| Some(tool.name.split_once("__")?.1.to_owned());
    let options = set.import_options.clone().unwrap_or_else(|| ImportOptions {
        source: String::new(),
        base_url: Some(request.base.clone()),
        only: set.definitions.iter().filter_map(operation).collect(),
        except: Vec::new(),
    });
    let timeout = first.timeout.map(Length);
    Some(hidden(options, &headers, timeout, first.marked_secrets()))
}

fn hidden(
    options: ImportOptions,
    headers: &[TypedValue],
    timeout: Option<Length>,
    marked: &[String],
) -> Hidden<ImportEntry> {
    let mut marked = marked.to_vec();
    let secret = headers.iter().filter(|header| header.is_from_file);
    marked.extend(secret.map(|header| header.value.clone()));
    let pair = |it: &TypedValue| (it.name.clone(), SecretValue::plain(&it.value));
    let source = Some(options.source).filter(|source| !source.is_empty());
    let entry = ImportEntry {
        source: source.map(SecretValue::plain),
        base_url: options.base_url.map(SecretValue::plain),
        only: options.only,
        except: options.except,
        timeout,
        headers: headers.iter().map(pair).collect(),
    };
    Hidden::new(entry, &marked)
}

pub async fn prepare(preparation: &Preparation<'_>, settings: &Settings) -> Result<Vec<Plan>> {
    let mut store = preparation.store;
    let stored = match preparation.org {
        Some(org) if !settings.imports.is_empty() => tools::stored(&mut store, org).await?,
        _ => Default::default(),
    };
    let mut plans = Vec::new();
    for (name, named) in by_name("imports", &settings.imports, clean_import_name)? {
        plans.extend(prepare_one(preparation, &named, stored.get(&name)).await?);
    }
    Ok(plans)
}

async fn prepare_one(
    preparation: &Preparation<'_>,
    named: &Named<'_, ImportEntry>,
    stored: Option<&Stored>,
) -> Result<Option<Plan>> {
    let key = &named.key;
    let old_set = stored.and_then(|(_, set)| set.as_ref());
    let old = old_set.and_then(entry_of);
    let is_stored = |new: &ImportEntry| old.as_ref().is_some_and(|old| old.entry == *new);
    let references = preparation.references;
    let given = Hidden::resolve(named.entry.clone(), old.as_ref(), references, key)?;
    if given.entry.source.is_none() && is_stored(&given.entry) {
        return Ok(None);
    }
    let request = request_of(preparation, named, &given)?;
    let options = ImportOptions {
        source: request.source.in_full()?,
        base_url: request.base_url.clone(),
        only: request.only.clone(),
        except: request.except.clone(),
    };
    let new = hidden(
        options,
        &request.headers,
        given.entry.timeout,
        &given.marked,
    );
    new.require_hiding(&given, key)?;
    let is_file = matches!(&request.source, Source::File(path) if path.exists());
    if is_stored(&new.entry) && !is_file {
        return Ok(None);
    }

    let read = openapi::import(&request, preparation.store.clock()).await;
    let mut read = read.at(key)?;
    let old_set = old_set.filter(|_| old.is_some());
    // A description in a file says where the API is.
    if let Some(kept_at) = &given.kept_at
        && old_set.is_some_and(|old| old.target() != read.set.target())
    {
        return Err(kept_at.fault(MOVED));
    }
    let differences = differences(old_set, &read.set);
    if is_stored(&new.entry) && differences.is_empty() {
        return Ok(None);
    }
    for definition in &mut read.set.definitions {
        definition.mark_secrets(&given.marked);
    }
    let mut notes = differences;
    notes.extend(new.note_since(old.as_ref()));
    if stored.is_some_and(|(row, _)| !row.is_import) {
        notes.push("it replaces the tool of this name".to_owned());
    }
    let mut warnings = read.warnings;
    for skipped in read.skipped {
        let operation = skipped.operation;
        warnings.push(format!("{operation} is left out: {}", skipped.cause));
    }
    warnings.extend(written_out(named.entry));
    Ok(Some(Plan {
        key: key.clone(),
        stored: stored.map(|(row, _)| row.id),
        old: old.map(|old| old.entry),
        new: new.entry,
        set: read.set,
        notes,
        warnings,
    }))
}

fn request_of(
    preparation: &Preparation<'_>,
    named: &Named<'_, ImportEntry>,
    given: &Hidden<ImportEntry>,
) -> Result<ImportRequest> {
    let key = &named.key;
    let entry = &given.entry;
    let references = preparation.references;
    check_timeout(entry.timeout, key)?;
    let Some(source) = entry.source.as_ref().map(|source| source.0.reveal()) else {
        return Err(key.fault("give the source of its description: a file, or an address"));
    };
    let source = match Source::parse(&source) {
        Source::File(_) => {
            let path = references.path(&source);
            references.require_open(&path).at(&key.join("source"))?;
            if path.exists() && !path.is_file() {
                return Err(key.join("source").fault("it is not a regular file"));
            }
            Source::File(path)
        }
        address => address,
    };
    let base_url = entry.base_url.as_ref().map(|it| Url::parse(&it.0.reveal()));
    Ok(ImportRequest {
        name: named.name.to_owned(),
        source,
        base_url: base_url.transpose().at(&key.join("base_url"))?,
        headers: typed_values(&entry.headers, &given.marked),
        only: entry.only.clone(),
        except: entry.except.clone(),
        timeout: entry.timeout.map(|length| length.0),
    })
}

/// A note on the tools that come, go and change.
fn differences(old: Option<&ToolSet>, new: &ToolSet) -> Vec<String> {
    let tools_of = |set: &ToolSet| -> serde_json::Map<String, Value> {
        let described = |tool: &Definition| {
            let mut tool = tool.clone();
            tool.mark_secrets(&[]);
            (tool.name.clone(), json!(tool))
        };
        set.definitions.iter().map(described).collect()
    };
    let old = old.map(tools_of).unwrap_or_default();
    let new = tools_of(new);
    let added = new.keys().filter(|name| !old.contains_key(*name));
    let removed = old.keys().filter(|name| !new.contains_key(*name));
    let differs = |name: &&String| {
        old.get(*name)
            .is_some_and(|old| Some(old) != new.get(*name))
    };
    let kinds: [(&str, Vec<_>); 3] = [
        ("it adds", added.cloned().collect()),
        ("it changes", new.keys().filter(differs).cloned().collect()),
        ("it removes", removed.cloned().collect()),
    ];
    let with_tools = kinds.into_iter().filter(|(_, names)| !names.is_empty());
    with_tools
        .map(|(verb, names)| format!("{verb} {}", names.join(", ")))
        .collect()
}

pub async fn apply(context: &mut Context<'_>, plans: Vec<Plan>) -> Result<()> {
    let org = context.org();
    for plan in plans {
        let Plan { key, set, .. } = &plan;
        let stored = tool_sets::find(&mut context.tx, org, &set.name).await?;
        if stored.map(|row| row.id) != plan.stored {
            return Err(key.fault(CHANGED_MEANWHILE));
        }
        let added = admin::custom_tools::store_in(&context.admin, &mut context.tx, set).await;
        added.at(key)?;
        context.log.warn(key, &plan.warnings);
        let old = plan.old.as_ref();
        let change = context
            .log
            .record("imports", &set.name, old, Some(&plan.new));
        change.notes = plan.notes;
    }
    Ok(())
}

/// Removes each import whose name `is_unwanted`.
pub async fn prune(context: &mut Context<'_>, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let org = context.org();
    for (name, stored) in tools::stored(&mut context.tx, org).await? {
        if !stored.0.is_import || !is_unwanted(&name) {
            continue;
        }
        let ended = tools::remove(context, &stored).await?;
        let old = stored.1.as_ref().and_then(entry_of).map(|old| old.entry);
        context
            .log
            .record("imports", &name, old.as_ref(), None)
            .ended = ended;
    }
    Ok(())
}
