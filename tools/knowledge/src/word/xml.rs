//! Finds things in Word's XML by their local names, which its two dialects share.

use roxmltree::Node;

pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub fn children<'a, 'input>(
    node: Node<'a, 'input>,
    wanted: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(move |child| name(*child) == wanted)
}

/// The first element at a path of names.
pub fn find<'a, 'input>(node: Node<'a, 'input>, path: &[&'static str]) -> Option<Node<'a, 'input>> {
    path.iter()
        .try_fold(node, |node, step| children(node, step).next())
}

pub fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    let found = node.attributes().find(|it| it.name() == wanted)?;
    Some(found.value())
}

/// The `val` of the element at a path, which is how Word writes a property.
pub fn value<'a>(node: Node<'a, '_>, path: &[&'static str]) -> Option<&'a str> {
    attribute(find(node, path)?, "val")
}

pub fn number(node: Node<'_, '_>, path: &[&'static str]) -> Option<u32> {
    value(node, path)?.parse().ok()
}

/// A flag is on if its element is there, unless its value says otherwise.
pub fn is_on(node: Node<'_, '_>, path: &[&'static str]) -> bool {
    find(node, path)
        .is_some_and(|flag| !matches!(attribute(flag, "val"), Some("0" | "false" | "off")))
}
