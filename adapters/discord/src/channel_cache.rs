//! A cache of what a message does not say: whether its channel is a thread, and which role is the
//! bot's own.

use std::{collections::HashMap, hash::Hash};

use assent_adapter::{Place, Result, RoomId, TopicId, unless_refused};
use serde::Deserialize;
use serenity::all::{ChannelId, GuildId, RoleId, UserId};
use tokio::sync::Mutex;

use crate::{api::Api, route::Route, wire::Channel};

/// A table is emptied when it reaches this many entries.
const CAPACITY: usize = 10_000;

#[derive(Default)]
pub struct ChannelCache {
    /// The parent of each channel that is a thread, and `None` for any other channel.
    parents: Mutex<HashMap<ChannelId, Option<ChannelId>>>,
    /// Whether each role is the bot's own.
    roles: Mutex<HashMap<RoleId, bool>>,
}

#[derive(Deserialize)]
struct Role {
    id: RoleId,
    tags: Option<RoleTags>,
}

#[derive(Deserialize)]
struct RoleTags {
    bot_id: Option<UserId>,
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

    /// Finds the bot's own role among these. It has the bot's name, so people often mention it in
    /// the bot's place.
    pub async fn own_role(
        &self,
        api: &Api,
        me: UserId,
        guild_id: GuildId,
        among: &[RoleId],
    ) -> Result<Option<RoleId>> {
        for id in among {
            if !self.roles.lock().await.contains_key(id) {
                let roles: Option<Vec<Role>> =
                    unless_refused(api.get(Route::GuildRoles { guild_id }).await)?;
                insert_bounded(&self.roles, *id, false).await;
                for role in roles.into_iter().flatten() {
                    insert_bounded(
                        &self.roles,
                        role.id,
                        role.tags.is_some_and(|tags| tags.bot_id == Some(me)),
                    )
                    .await;
                }
            }
            if self.roles.lock().await.get(id) == Some(&true) {
                return Ok(Some(*id));
            }
        }
        Ok(None)
    }
}

async fn insert_bounded<K: Eq + Hash, V>(table: &Mutex<HashMap<K, V>>, key: K, value: V) {
    let mut table = table.lock().await;
    if table.len() >= CAPACITY {
        table.clear();
    }
    table.insert(key, value);
}
