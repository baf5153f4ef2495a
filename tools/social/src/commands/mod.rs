//! Short chat commands, such as `/post`. Each is a call of an ordinary tool.

mod audience;
mod posts;
mod support;
mod views;

use assent_gate::pack::{Command, WhoMayUse};

use crate::say;

pub static ALL: &[Command] = &[
    Command {
        name: "post",
        usage: "[to CHANNEL] WHEN TEXT",
        about: say::commands::about_post,
        who: WhoMayUse::Anyone,
        takes_pictures: true,
        run: |context| Box::pin(posts::post(context)),
    },
    Command {
        name: "posts",
        usage: "[ID]",
        about: say::commands::about_posts,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::posts(context)),
    },
    Command {
        name: "edit",
        usage: "ID TEXT",
        about: say::commands::about_edit,
        who: WhoMayUse::Anyone,
        takes_pictures: true,
        run: |context| Box::pin(posts::edit(context)),
    },
    Command {
        name: "move",
        usage: "ID WHEN",
        about: say::commands::about_move,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::move_to(context)),
    },
    Command {
        name: "delete",
        usage: "ID [live]",
        about: say::commands::about_delete,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::delete(context)),
    },
    Command {
        name: "pasted",
        usage: "ID [LINK]",
        about: say::commands::about_pasted,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::pasted(context)),
    },
    Command {
        name: "draft",
        usage: "[to CHANNEL] [WHEN] TEXT",
        about: say::commands::about_draft,
        who: WhoMayUse::Anyone,
        takes_pictures: true,
        run: |context| Box::pin(posts::draft(context)),
    },
    Command {
        name: "drafts",
        usage: "",
        about: say::commands::about_drafts,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::drafts(context)),
    },
    Command {
        name: "approve",
        usage: "ID [WHEN]",
        about: say::commands::about_approve,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::approve(context)),
    },
    Command {
        name: "reject",
        usage: "ID [NOTE]",
        about: say::commands::about_reject,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(posts::reject(context)),
    },
    Command {
        name: "inbox",
        usage: "[mine | on | off]",
        about: say::commands::about_inbox,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::inbox(context)),
    },
    Command {
        name: "reply",
        usage: "ID TEXT",
        about: say::commands::about_reply,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::reply(context)),
    },
    Command {
        name: "done",
        usage: "ID",
        about: say::commands::about_done,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::done(context)),
    },
    Command {
        name: "stats",
        usage: "[DAYS | best]",
        about: say::commands::about_stats,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::stats(context)),
    },
    Command {
        name: "campaigns",
        usage: "[NAME]",
        about: say::commands::about_campaigns,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::campaigns(context)),
    },
    Command {
        name: "channels",
        usage: "",
        about: say::commands::about_channels,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::channels(context)),
    },
    Command {
        name: "digest",
        usage: "on | off",
        about: say::commands::about_digest,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        run: |context| Box::pin(audience::digest(context)),
    },
];
