//! What the bot knows of its rooms and who is in them.

use assent_adapter::{AccountId, Host, Place, Result, RoomId, unless_refused};
use matrix_sdk::{
    Client, Room, RoomMemberships,
    ruma::{OwnedRoomId, OwnedUserId, UserId},
};

use crate::{errors, future::SdkFuture};

pub fn user_id(account: &AccountId) -> Result<OwnedUserId> {
    account
        .as_str()
        .try_into()
        .map_err(|_| errors::refused("that is not a Matrix account"))
}

pub fn find(client: &Client, place: &Place) -> Result<Room> {
    let id = OwnedRoomId::try_from(place.room.as_str()).ok();
    id.and_then(|id| client.get_room(&id))
        .ok_or_else(errors::not_in_room)
}

pub async fn is_encrypted(room: &Room) -> Result<bool> {
    Ok(room
        .latest_encryption_state()
        .await
        .map_err(errors::sdk)?
        .is_encrypted())
}

pub async fn display_name(room: &Room, user: &UserId) -> Result<Option<String>> {
    let member = room.get_member_no_sync(user).await.map_err(errors::sdk)?;
    Ok(member.and_then(|member| member.display_name().map(str::to_owned)))
}

/// Whether the room holds only the bot and this person. Someone who is invited counts, since they
/// can read what is said before they join.
pub async fn is_alone_with(room: &Room, person: &UserId) -> Result<bool> {
    // Spares loading the members of a large room.
    if room.active_members_count() > 2 {
        return Ok(false);
    }
    let members = room
        .members(RoomMemberships::ACTIVE)
        .await
        .map_err(errors::sdk)?;
    let mut others = members
        .iter()
        .map(|member| member.user_id())
        .filter(|user| *user != room.own_user_id());
    Ok(others.next() == Some(person) && others.next().is_none())
}

/// Prefers an encrypted room, and then always the same one. A new one is encrypted.
pub fn find_or_create_direct<'a>(client: &'a Client, person: &'a UserId) -> SdkFuture<'a, Place> {
    Box::pin(async move {
        let mut rooms = client.joined_rooms();
        rooms.retain(|room| room.is_public() != Some(true) && room.successor_room().is_none());
        rooms.sort_by_cached_key(|room| {
            (
                !room.encryption_state().is_encrypted(),
                room.room_id().to_owned(),
            )
        });
        for room in rooms {
            if unless_refused(is_alone_with(&room, person).await)? == Some(true) {
                return Ok(Place::room(room.room_id()));
            }
        }
        let created = client.create_dm(person).await.map_err(errors::sdk)?;
        Ok(Place::room(created.room_id()))
    })
}

/// Tells the gateway if a room that the bot has just joined is the upgrade of another. Anyone can
/// claim a predecessor, so the old room must say so too.
pub async fn follow_upgrade(room: &Room, host: &dyn Host) -> Result<()> {
    let predecessor = room.predecessor_room();
    let Some(old) = predecessor.and_then(|old| room.client().get_room(&old.room_id)) else {
        return Ok(());
    };
    let is_confirmed = old
        .successor_room()
        .is_some_and(|new| new.room_id == room.room_id());
    if !is_confirmed {
        return Ok(());
    }
    host.room_moved(RoomId::new(old.room_id()), RoomId::new(room.room_id()))
        .await
}
