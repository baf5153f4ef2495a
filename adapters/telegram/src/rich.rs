//! A message made of blocks. Its mentions, links and quotes are nodes of a tree, where a plain one
//! has entities.

use serde_json::Value;

/// Its words, a line for each block, less the nodes that `hide` picks.
pub fn text(node: &Value, hide: &impl Fn(&Value) -> bool) -> String {
    match node {
        Value::String(words) => words.clone(),
        Value::Array(pieces) => pieces.iter().map(|piece| text(piece, hide)).collect(),
        _ if hide(node) => String::new(),
        _ => {
            let lists = ["blocks", "items", "cells"]
                .iter()
                .filter_map(|key| node[key].as_array())
                .flatten();
            let lines = lists.map(|block| format!("{}\n", text(block, hide).trim_end()));
            let wordy = [
                "summary",
                "text",
                "caption",
                "alternative_text",
                "expression",
            ];
            let words = wordy
                .iter()
                .filter_map(|key| node.get(key))
                .map(|inner| text(inner, hide));
            let target = node["url"]
                .as_str()
                .filter(|url| node["type"] == "url" && node["text"] != *url);
            let cell_gap = node.get("align").map(|_| " ".to_owned());
            words
                .chain(target.map(|url| format!(" ({url})")))
                .chain(cell_gap)
                .chain(lines)
                .collect()
        }
    }
}

pub fn has(node: &Value, wanted: &impl Fn(&Value) -> bool) -> bool {
    match node {
        Value::Array(nodes) => nodes.iter().any(|inner| has(inner, wanted)),
        Value::Object(fields) => wanted(node) || fields.values().any(|inner| has(inner, wanted)),
        _ => false,
    }
}

pub fn is_quote(node: &Value) -> bool {
    node["type"]
        .as_str()
        .is_some_and(|kind| kind.ends_with("quote"))
}
