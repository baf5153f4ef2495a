//! A tool's preview, which runs before its prompt.

use crate::catalogue::Words;

crate::messages! {
    from "dry_runs.ftl";

    fn label();
    fn too_long(limit: usize);
    fn failed(tool: &str, cause: impl Words, output: &str);
}
