//! The same three messages for every platform, so that each adapter can snapshot what it sends.

use assent_adapter::Text;
use serde::Serialize;
use serde_json::Value;

use crate::{double::Double, rig::Rig};

/// A model's reply that uses each kind of Markdown.
pub const SAMPLE_REPLY: &str = "## Status

The **api** is *up*, and ~~degraded~~ `healthy`: see [the log](https://example.com/log?a=1&b=2).

- load < 5 & rising
- ask @everyone

> Deployed on Monday.

```sh
kubectl get pods
```";

/// A prompt, and the same prompt once it has been answered.
pub const SAMPLE_PROMPTS: [&str; 2] = [
    "acme: Deploy release 7\nservice: <api> & *web*\nReply YES to confirm or NO to cancel.",
    "acme: Deploy release 7\nservice: <api> & *web*\nConfirmed by ana.",
];

/// A double that keeps what it is sent as it was on the wire.
pub trait KeepsPayloads: Double {
    /// The body of each request that has sent or edited a message, oldest first.
    fn payloads(&self) -> Vec<Value>;
}

/// The requests that an adapter made for each sample.
#[derive(Serialize)]
pub struct SamplePayloads {
    markdown_reply: Vec<Value>,
    prompt_with_buttons: Vec<Value>,
    /// This is empty on a platform that cannot edit a message.
    decided_prompt: Vec<Value>,
}

/// Sends the samples to a new person, and returns what reached the platform.
pub async fn sample_payloads(rig: Rig<impl KeepsPayloads>) -> SamplePayloads {
    let place = rig.acquaintance().await.direct;
    let mut taken = 0;
    let mut take_new = || {
        let new = rig.double.payloads().split_off(taken);
        taken += new.len();
        new
    };

    let reply = Text::Markdown(SAMPLE_REPLY.into());
    rig.send(&place, &reply, None).await.unwrap();
    let markdown_reply = take_new();

    let [prompt, decided] = SAMPLE_PROMPTS.map(|text| Text::Plain(text.into()));
    let sent = rig.send(&place, &prompt, Some("k7m2p9")).await.unwrap();
    let prompt_with_buttons = take_new();

    if rig.bot.capabilities().edit_every.is_some() {
        let part = rig.bot.render(&decided).remove(0);
        rig.bot.edit(&place, &sent.id, &part).await.unwrap();
    }
    SamplePayloads {
        markdown_reply,
        prompt_with_buttons,
        decided_prompt: take_new(),
    }
}
