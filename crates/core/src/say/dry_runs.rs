//! A tool's preview, which runs before its prompt.

crate::messages! {
    from "dry_runs.ftl";

    fn label();
    fn too_long(limit: usize);
    fn failed(tool: &str, cause: &str, output: &str);
}
