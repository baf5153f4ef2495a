//! A cache of what a message does not say: whether its channel is a thread, and what the roles
//! that it mentions are.

use std::{collections::HashMap, hash::Hash};

use assent_adapter::{Place, Result, RoomId, TopicId, unless_refused};
use serenity::all::{ChannelId, GuildId, RoleId};
use tokio::sync::Mutex;

use crate::{
    api::Api,
    route::Route,
    wire::{Channel, Role},
};

/// A table is emptied when it reaches this many entries.
const CAPACITY: usize = 10_000;

#[derive(Default)]
pub struct ChannelCache {
    /// The parent of each channel that is a thread, and `None` for any other channel.
    parents: Mutex<HashMap<ChannelId, Option<ChannelId>>>,
    /// `None` for a role that Discord would not tell of.
    roles: Mutex<HashMap<RoleId, Option<Role>>>,
}

impl ChannelCache {
    pub async fn insert_channel(&self, channel: &Channel) {
        insert_bounded(&self.parents, channel.id, channel.thread_of()).await;
    }

    /// A thread is a channel to Discord. Here it is a topic of its parent, so that what holds for a
    /// room holds in its threads. `None`: the channel is gone.
    pub async fn place(&self, api: &Api, channel_id: ChannelId) -> Result<Option<Place>> {
        let known = self.parents.lock().await.get(&channel_id).copied();
        let parent = match known {
            Some(parent) => parent,
            None => {
                let Some(channel) = unless_refused(api.get(Route::Channel { channel_id }).await)?
                else {
                    return Ok(None);
                };
                self.insert_channel(&channel).await;
                channel.thread_of()
            }
        };
        Ok(Some(Place {
            room: RoomId::new(parent.unwrap_or(channel_id)),
            topic: parent.map(|_| TopicId::new(channel_id)),
        }))
    }

    /// The roles with these ids, as far as Discord tells of them.
    pub async fn roles(&self, api: &Api, guild_id: GuildId, ids: &[RoleId]) -> Result<Vec<Role>> {
        let mut found = Vec::new();
        for id in ids {
            if !self.roles.lock().await.contains_key(id) {
                let roles: Option<Vec<Role>> =
                    unless_refused(api.get(Route::GuildRoles { guild_id }).await)?;
                insert_bounded(&self.roles, *id, None).await;
                for role in roles.into_iter().flatten() {
                    insert_bounded(&self.roles, role.id, Some(role)).await;
                }
            }
            found.extend(self.roles.lock().await.get(id).cloned().flatten());
        }
        Ok(found)
    }
}

async fn insert_bounded<K: Eq + Hash, V>(table: &Mutex<HashMap<K, V>>, key: K, value: V) {
    let mut table = table.lock().await;
    if table.len() >= CAPACITY {
        table.clear();
    }
    table.insert(key, value);
}
