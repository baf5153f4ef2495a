//! The words of a request's card in a room, of proposals and questions, and of a standing YES.

use std::fmt::Display;

use crate::{
    catalogue::{Phrase, Words},
    messages,
};

messages! {
    from "gate_cards.ftl";

    fn asks(requester: &str, id: &dyn Display);
    fn proposes(proposer: &str, id: &dyn Display);
    fn nobody_to_ask();
    fn as_proposal();
    fn will_be_shown_in(room: &str);
    fn approved_so_far(given: usize, total: usize, names: &str);
    fn needs_more(count: usize, who: &str);
    fn needs_yes(count: usize, who: &str);
    fn how_to_answer(id: &dyn Display);
    fn needs_approval_on_card(id: &dyn Display, needed: impl Words);
    fn only_requester_so_far(requester: &str);
    fn not_among_approvers(needed: impl Words);
    fn may_not_call(cause: impl Words);
    fn needed_to_second();
    fn waits_out_freeze(cause: Phrase);
    fn say_which_card(id: &dyn Display);
    fn before_the_card();
    fn operators_script();
    fn members_script(member: &str);
    fn question_headline();
    fn question_label();
    fn question_answered(names: &str);
    fn notice(asker: impl Words, quote: &str);
    fn standing_granted(until: impl Words, tool: &str);
    fn standing_used(tool: &str, until: impl Words);
    fn standing_ended();
    fn standing_listed(tool: &str, until: impl Words);
    fn standing_not_allowed();
    fn standing_too_long(limit: impl Words);
    fn standing_for_one_tool();
    fn standing_for_own_request();
}
