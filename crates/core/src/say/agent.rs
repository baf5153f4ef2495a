//! What the agent says in its own words, rather than a model's.

use crate::catalogue::Words;

crate::messages! {
    from "agent.ftl";

    fn disabled();
    fn step_limit(steps: usize);
    fn deadline(limit: impl Words);
    fn too_large(tokens: usize);
    fn empty_answer();
    fn no_access(reason: impl Words);
    fn stopped();
    fn cut_off();
}
