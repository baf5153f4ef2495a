//! What the agent says in its own words, rather than a model's.

crate::messages! {
    from "agent.ftl";

    fn disabled();
    fn step_limit(steps: usize);
    fn deadline(limit: &str);
    fn too_large(tokens: usize);
    fn empty_answer();
    fn no_access(reason: &str);
    fn stopped();
    fn cut_off();
}
