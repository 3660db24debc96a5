//! What an offer needs to know of a denial.

use crate::k8s::Node;

const MAX_VALUES: usize = 16;
const MAX_VALUE_LENGTH: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Liftable {
    /// The offending values, with the empty text for an absent one. There are none where they are
    /// too long to list, or not what the rule is about.
    pub(super) values: Vec<String>,
    /// In a rehearsal: the value of the rule's `default` that would put the denial right.
    pub(super) default: Option<String>,
}

impl Liftable {
    pub(super) fn note_values(&mut self, node: Node<'_>) {
        let mut nodes = vec![node];
        while let Some(node) = nodes.pop() {
            nodes.extend(node.children().take(MAX_VALUES + 1));
            if node.children().next().is_none() {
                self.values.push(node.plain().unwrap_or_default());
            }
            if self.values.len() > MAX_VALUES
                || self
                    .values
                    .last()
                    .is_some_and(|it| it.len() > MAX_VALUE_LENGTH)
            {
                return self.values.clear();
            }
        }
    }
}
