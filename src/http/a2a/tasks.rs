//! Tasks, as they are stored.

use assent_base::error::Result;
use assent_core::tenancy::{OrgId, tokens::Bearer};
use assent_gate::ActionId;
use assent_store::{Reader, Sealed, Store, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use serde_json::Value;

id!(TaskId);

/// How far a task has got. Once it is submitted, its action says the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum TaskPhase {
    Working,
    /// Its writes are with the gate, or on their way there, so only the gate can still stop them.
    Submitted,
    Completed,
    Failed,
    Canceled,
}

stored_as_text!(TaskPhase);

record! {
    #[derive(Clone)]
    pub struct Task {
        pub id: TaskId,
        pub org_id: OrgId,
        pub context: String,
        pub phase: TaskPhase,
        parts: Option<Sealed>,
        pub action_id: Option<ActionId>,
        pub updated_at: Timestamp,
    }
}

/// The task that this message starts, and whether it is new.
pub async fn open(
    store: &Store,
    bearer: &Bearer,
    message_id: &str,
    context: &str,
) -> Result<(Task, bool)> {
    let id = TaskId::generate();
    let org = bearer.member.org.id;
    let mut tx = store.begin().await?;
    let context = if context.is_empty() {
        id.to_string()
    } else {
        context.to_owned()
    };
    let upsert = tx.sql(
        "INSERT INTO a2a_tasks (id, org_id, token_id, context, message_id, phase, updated_at) \
         VALUES ($1, $2, $3, $4, $5, $6, $7) \
         ON CONFLICT (token_id, message_id) DO UPDATE SET org_id = $2 RETURNING *",
    );
    let upsert = upsert
        .bind(id)
        .bind(org)
        .bind(bearer.id)
        .bind(context)
        .bind(message_id);
    let task: Task = upsert
        .bind(TaskPhase::Working)
        .bind(store.clock().now())
        .one()
        .await?;
    tx.commit().await?;
    let is_new = task.id == id;
    Ok((task, is_new))
}

pub async fn find(store: &Store, bearer: &Bearer, id: TaskId) -> Result<Option<Task>> {
    let select =
        store.read("SELECT * FROM a2a_tasks WHERE org_id = $1 AND token_id = $2 AND id = $3");
    select
        .bind(bearer.member.org.id)
        .bind(bearer.id)
        .bind(id)
        .optional()
        .await
}

impl Task {
    /// What it has answered, as A2A parts.
    pub fn parts(&self, store: &Store) -> Result<Vec<Value>> {
        self.parts.as_ref().map_or(Ok(Vec::new()), |parts| {
            store.vault().open(&self.binding(), parts)
        })
    }

    /// Returns false, and changes nothing, if it is no longer in the phase `from`.
    pub async fn change_phase(
        &self,
        store: &Store,
        from: TaskPhase,
        to: TaskPhase,
    ) -> Result<bool> {
        let mut tx = store.begin().await?;
        let update = tx.sql(
            "UPDATE a2a_tasks SET phase = $4, updated_at = $5 WHERE org_id = $1 AND id = $2 AND \
             phase = $3",
        );
        let changed = update
            .bind(self.org_id)
            .bind(self.id)
            .bind(from)
            .bind(to)
            .bind(store.clock().now())
            .run()
            .await?;
        tx.commit().await.map(|()| changed == 1)
    }

    /// Keeps what came of it, unless it was cancelled meanwhile.
    pub async fn conclude(
        &self,
        tx: &mut Tx,
        phase: TaskPhase,
        parts: &[Value],
        action: Option<ActionId>,
    ) -> Result<()> {
        let parts = tx.store().vault().seal(&self.binding(), &parts)?;
        let now = tx.now();
        let update = tx.sql(
            "UPDATE a2a_tasks SET phase = $3, parts = $4, action_id = $5, updated_at = $6 WHERE \
             org_id = $1 AND id = $2 AND phase <> $7",
        );
        let update = update
            .bind(self.org_id)
            .bind(self.id)
            .bind(phase)
            .bind(parts)
            .bind(action)
            .bind(now);
        update.bind(TaskPhase::Canceled).run().await.map(drop)
    }

    /// The actions in its context whose end the agent has not been told of.
    pub async fn actions_not_noted(&self, store: &Store, bearer: &Bearer) -> Result<Vec<ActionId>> {
        let select = store.read(
            "SELECT action_id FROM a2a_tasks WHERE org_id = $1 AND token_id = $2 AND context = $3 \
             AND action_id IS NOT NULL AND NOT noted ORDER BY updated_at",
        );
        select
            .bind(self.org_id)
            .bind(bearer.id)
            .bind(&self.context)
            .all()
            .await
    }

    /// Returns whether it had not been noted before.
    pub async fn note(&self, tx: &mut Tx, bearer: &Bearer, action: ActionId) -> Result<bool> {
        let update = tx.sql(
            "UPDATE a2a_tasks SET noted = TRUE WHERE org_id = $1 AND token_id = $2 AND action_id \
             = $3 AND NOT noted",
        );
        Ok(update
            .bind(self.org_id)
            .bind(bearer.id)
            .bind(action)
            .run()
            .await?
            == 1)
    }

    fn binding(&self) -> String {
        format!("task:{}", self.id)
    }
}
