//! Bringing in a list of people, all or nothing. Only the operator may.
//!
//! An import only adds, so the same list can be imported again. That gives a new way in to each
//! person who has never connected, and changes nothing else.

use std::collections::{BTreeMap, HashMap, HashSet};

use assent_adapter::AccountId;
use assent_base::error::{Error, Result};
use assent_core::{
    audit::{self, Actor},
    delivery::bots::Bot,
    say,
    tenancy::{
        Account, GroupName, Member, MemberId, Org, Role, clean_member_name,
        codes::{Code, CodeKind},
        groups, invitations, known_accounts, links, members, name_key, orgs, parse_zone,
    },
};
use assent_store::Tx;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use super::{context::Admin, error::AdminResult, invitations::record_in};

/// Further faults are only counted.
const MAX_FAULTS_SHOWN: usize = 100;

/// One person of the list, as typed. All but the name may be empty.
#[derive(Default)]
pub struct Row {
    /// Where the row starts in its file.
    pub line: u64,
    pub name: String,
    pub role: String,
    pub groups: String,
    pub timezone: String,
    /// Their stable id on the bot's platform.
    pub account: String,
    /// What the file's reader found wrong with the row.
    pub fault: Option<String>,
}

/// What became of one row.
pub struct Imported {
    pub member: Member,
    pub is_new: bool,
    /// `None` for someone who has had an account.
    pub way_in: Option<WayIn>,
}

/// How an imported member gets their first account, and until when.
pub enum WayIn {
    Code(Code, Timestamp),
    /// Their account is sent a code when it writes to the bot.
    Invitation(Timestamp),
}

/// Imports the rows, or fails with the line of each fault. `bot` is the one that accounts are on.
pub async fn run(admin: &Admin<'_>, rows: &[Row], bot: Option<&Bot>) -> AdminResult<Vec<Imported>> {
    let by = admin.authorize_operator()?;
    let org = &admin.org;
    let mut tx = admin.store.begin().await?;
    orgs::lock(&mut tx, org.id).await?;
    let people = Checker::new(&mut tx, org, rows, bot)
        .await?
        .check_all(rows)?;

    let mut imported = Vec::new();
    let mut additions: BTreeMap<GroupName, Vec<String>> = BTreeMap::new();
    for person in people {
        let is_new = person.existing.is_none();
        if let Some(account) = person.account.as_ref().filter(|_| is_new)
            && known_accounts::contains(&mut tx, org.id, account).await?
        {
            let name = &person.name;
            return Err(Error::invalid(format!(
                "nothing was imported: {name}'s account has been in {} before, and they may have \
                 been removed; take their row out, or first run `assent member add`",
                org.name
            ))
            .into());
        }
        let mut member = match person.existing {
            Some(member) => member,
            None => audit::members::add_in(&mut tx, org, by, &person.name, person.role).await?,
        };
        if person.timezone.is_some() {
            member.timezone = person.timezone;
            members::set_timezone(&mut tx, &member, member.timezone.as_ref()).await?;
        }
        for group in person.groups {
            if !member.groups.contains(&group) {
                groups::create(&mut tx, org.id, &group).await?;
                groups::add_member(&mut tx, &group, &member).await?;
                additions
                    .entry(group.clone())
                    .or_default()
                    .push(member.name.clone());
                member.groups.push(group);
                member.is_confirmed = true;
            }
        }
        member.groups.sort();
        let way_in = way_in(&mut tx, by, &member, bot.zip(person.account)).await?;
        imported.push(Imported {
            member,
            is_new,
            way_in,
        });
    }
    for (group, added) in additions {
        let detail = json!({ "name": group, "added": added, "removed": [] });
        audit::record(&mut tx, org.id, by, "group.changed", detail).await?;
    }
    assent_gate::ask_new_seconders(&mut tx, org.id).await?;
    tx.commit().await?;
    Ok(imported)
}

/// Someone who was unlinked gets none, so that an old list does not let them back in.
async fn way_in(
    tx: &mut Tx,
    by: Actor<'_>,
    member: &Member,
    account: Option<(&Bot, AccountId)>,
) -> Result<Option<WayIn>> {
    if links::was_linked(tx, member).await? {
        return Ok(None);
    }
    let Some((bot, id)) = account else {
        // Unlike the operator's own code, one of these cannot link a further account unasked.
        let (code, until) = audit::members::invite(tx, member, by, CodeKind::FirstAccount).await?;
        return Ok(Some(WayIn::Code(code, until)));
    };
    record_in(tx, by, member, &Account { bot: bot.id, id }, &bot.name).await?;
    Ok(Some(WayIn::Invitation(tx.now() + invitations::LIFETIME)))
}

/// A row that has passed every check.
struct Person {
    existing: Option<Member>,
    name: String,
    role: Role,
    groups: Vec<GroupName>,
    timezone: Option<TimeZone>,
    account: Option<AccountId>,
}

/// What rows are checked against: the org as it is, and the rows before. Names are keyed by
/// [`name_key`].
struct Checker {
    members: HashMap<String, Member>,
    groups: HashSet<GroupName>,
    /// Whose each linked account of the bot is.
    owners: HashMap<AccountId, MemberId>,
    /// The members who have an account on the bot.
    connected: HashSet<MemberId>,
    names_in_list: HashSet<String>,
    line_of_name: HashMap<String, u64>,
    line_of_account: HashMap<AccountId, u64>,
}

impl Checker {
    async fn new(tx: &mut Tx, org: &Org, rows: &[Row], bot: Option<&Bot>) -> Result<Self> {
        let everyone = members::all(tx, org.id).await?;
        let mut links = links::list(tx, org.id, None).await?;
        links.retain(|link| bot.is_some_and(|bot| bot.id == link.bot_id));
        Ok(Self {
            members: everyone
                .into_iter()
                .map(|it| (name_key(&it.name), it))
                .collect(),
            groups: groups::all(tx, org.id).await?.into_iter().collect(),
            connected: links.iter().map(|link| link.member_id).collect(),
            owners: links
                .into_iter()
                .map(|it| (it.account, it.member_id))
                .collect(),
            names_in_list: rows.iter().map(|row| name_key(&row.name)).collect(),
            line_of_name: HashMap::new(),
            line_of_account: HashMap::new(),
        })
    }

    fn check_all(mut self, rows: &[Row]) -> Result<Vec<Person>> {
        let mut people = Vec::new();
        let mut faults = Vec::new();
        for row in rows {
            match self.check(row) {
                Ok(person) => people.push(person),
                Err(found) => {
                    faults.extend(found.iter().map(|it| format!("line {}: {it}", row.line)))
                }
            }
        }
        if faults.is_empty() {
            return Ok(people);
        }
        if faults.len() > MAX_FAULTS_SHOWN {
            let more = faults.split_off(MAX_FAULTS_SHOWN).len();
            faults.push(format!("and {more} more"));
        }
        Err(Error::invalid(format!(
            "nobody was imported:\n{}",
            faults.join("\n")
        )))
    }

    /// Fails with every fault of the row.
    fn check(&mut self, row: &Row) -> Result<Person, Vec<Error>> {
        if let Some(fault) = &row.fault {
            return Err(vec![Error::invalid(fault)]);
        }
        let existing = self.members.get(&name_key(&row.name)).cloned();
        let name = self.name(row);
        let role = role(&row.role, existing.as_ref());
        let groups = self.groups(&row.groups);
        let timezone = filled(&row.timezone).map(parse_zone).transpose();
        let account = self.account(row, existing.as_ref()).and_then(|account| {
            self.require_same_person(existing.as_ref(), account.as_ref())?;
            Ok(account)
        });
        match (name, role, groups, timezone, account) {
            (Ok(name), Ok(role), Ok(groups), Ok(timezone), Ok(account)) => Ok(Person {
                existing,
                name,
                role,
                groups,
                timezone,
                account,
            }),
            (name, role, groups, timezone, account) => {
                let faults = [
                    name.err(),
                    role.err(),
                    groups.err(),
                    timezone.err(),
                    account.err(),
                ];
                Err(faults.into_iter().flatten().collect())
            }
        }
    }

    fn name(&mut self, row: &Row) -> Result<String> {
        let typed = filled(&row.name).ok_or_else(|| Error::invalid("the name is missing"))?;
        let name = clean_member_name(typed)?;
        match self.line_of_name.insert(name_key(&name), row.line) {
            Some(line) => Err(Error::invalid(format!("{name} is on line {line} too"))),
            None => Ok(name),
        }
    }

    fn groups(&self, typed: &str) -> Result<Vec<GroupName>> {
        let mut groups = Vec::new();
        for name in typed
            .split([',', ';', '|', '\n', '，', '、'])
            .filter_map(filled)
        {
            let group: GroupName = name.parse()?;
            let key = group.to_string();
            let is_a_member = self.members.contains_key(&key) || self.names_in_list.contains(&key);
            if is_a_member && !self.groups.contains(&group) {
                return Err(Error::invalid(say::people::group_has_members_name(&group)));
            }
            groups.push(group);
        }
        Ok(groups)
    }

    /// A member may have chosen their own name, so it does not show that the row is about them.
    fn require_same_person(
        &self,
        member: Option<&Member>,
        account: Option<&AccountId>,
    ) -> Result<()> {
        let Some(member) = member else {
            return Ok(());
        };
        let name = &member.name;
        if account.is_some_and(|id| self.owners.get(id) == Some(&member.id)) {
            Ok(())
        } else if !member.is_confirmed {
            Err(Error::invalid(format!(
                "someone has joined under the name {name}; \
                 if they are this person, give their account, and otherwise use another name"
            )))
        } else if account.is_some() && self.connected.contains(&member.id) {
            Err(Error::invalid(format!(
                "{name} is already here, with another account"
            )))
        } else {
            Ok(())
        }
    }

    fn account(&mut self, row: &Row, member: Option<&Member>) -> Result<Option<AccountId>> {
        let Some(typed) = filled(row.account.trim_start_matches('\'')) else {
            return Ok(None);
        };
        let is_username = typed.contains('@') && !typed.contains(':');
        if is_username || !typed.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::invalid(format!(
                "{typed:?} is not an account's stable id"
            )));
        }
        if typed.contains("E+") {
            let why =
                format!("the spreadsheet has rounded the id {typed}; format its column as text");
            return Err(Error::invalid(why));
        }
        let id = AccountId::new(typed);
        if let Some(line) = self.line_of_account.insert(id.clone(), row.line) {
            return Err(Error::invalid(format!(
                "the account {id} is on line {line} too"
            )));
        }
        match self.owners.get(&id) {
            Some(owner) if member.is_none_or(|member| member.id != *owner) => Err(Error::invalid(
                format!("the account {id} is linked to another member"),
            )),
            _ => Ok(Some(id)),
        }
    }
}

fn role(typed: &str, existing: Option<&Member>) -> Result<Role> {
    let wanted: Option<Role> = filled(typed).map(str::parse).transpose()?;
    match (existing, wanted) {
        (Some(Member { name, role, .. }), Some(wanted)) if wanted != *role => Err(Error::invalid(
            format!("{name} is already here as {role}; `assent member role` changes that"),
        )),
        _ => Ok(wanted.unwrap_or(Role::Member)),
    }
}

fn filled(cell: &str) -> Option<&str> {
    Some(cell.trim()).filter(|text| !text.is_empty())
}
