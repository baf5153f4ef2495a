//! Memories as turns read them. Once this is warm, a turn costs no statement.

use std::{collections::HashSet, sync::Arc};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::Caller;
use assent_store::{SettingsCache, Store};

use crate::{
    memories::{self, Memory},
    scope::Scope,
};

/// Only the scopes that have memories and have been asked for are held.
pub struct MemoryCache {
    store: Store,
    in_use: SettingsCache<OrgId, HashSet<Scope>>,
    /// By the nearest scope of a caller.
    applying: SettingsCache<(OrgId, Option<Scope>), Vec<Scope>>,
    memories: SettingsCache<(OrgId, Scope), Vec<Memory>>,
}

impl MemoryCache {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            in_use: SettingsCache::new(store),
            applying: SettingsCache::new(store),
            memories: SettingsCache::new(store),
        }
    }

    pub async fn has_any(&self, org: OrgId) -> Result<bool> {
        Ok(!self.scopes_in_use(org).await?.is_empty())
    }

    /// The memories of each scope that applies to the caller: the nearest scope first, and in each
    /// the newest first.
    pub async fn applying_to(&self, caller: &Caller) -> Result<Vec<Arc<Vec<Memory>>>> {
        let org = caller.org();
        let in_use = self.scopes_in_use(org).await?;
        if in_use.is_empty() {
            return Ok(Vec::new());
        }
        let load = || async { Scope::applying(&mut &self.store, caller).await };
        let nearest = Scope::nearest(caller);
        let scopes = self.applying.get((org, nearest), load).await?;
        let mut lists = Vec::new();
        for scope in scopes.iter() {
            if in_use.contains(scope) {
                let load = || async { memories::of(&mut &self.store, org, scope).await };
                lists.push(self.memories.get((org, scope.clone()), load).await?);
            }
        }
        Ok(lists)
    }

    async fn scopes_in_use(&self, org: OrgId) -> Result<Arc<HashSet<Scope>>> {
        let load = || async {
            let scopes = memories::scopes_in_use(&mut &self.store, org).await;
            scopes.map(HashSet::from_iter)
        };
        self.in_use.get(org, load).await
    }
}
