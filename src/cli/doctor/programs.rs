//! Whether this node has the programs that an org's own tools run.

use anyhow::Result;
use assent_commands::{this_node, tool_sets};
use assent_core::tenancy::Org;
use assent_store::Store;

use super::Finding;

pub async fn findings(mut store: &Store, org: &Org) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for stored in tool_sets::all(&mut store, org.id).await? {
        let check = format!("tool {} of {}", stored.name_key, org.name);
        let Some(set) = stored.open_if_readable(&mut store, org.id).await? else {
            let mend = "Add it again, or remove it.";
            findings.push(Finding::failed(check, "its definition is damaged", mend));
            continue;
        };
        let mut programs = set.definitions.iter().flat_map(|it| it.programs());
        if let Some(lack) = programs.find_map(|it| it.require_on_this_node().err()) {
            let mend = "Put it there, or add the tool again from where the program is now.";
            findings.push(Finding::failed(check, lack, mend));
        } else if set.runs_a_program() {
            let found = format!("{} has {}", this_node(), set.target());
            findings.push(Finding::passed(check, found));
        }
    }
    Ok(findings)
}
