//! Merges a later layer's document into an earlier one's.

use super::{Shape, Tree};

impl Tree {
    /// Applies a JSON merge patch, whose values are then of this layer.
    pub fn merge(&mut self, mut patch: Self, layer: usize) {
        let (Shape::Map(entries), Shape::Map(changes)) = (&mut self.shape, &mut patch.shape) else {
            patch.adopt(layer, true);
            return *self = patch;
        };
        self.sorted.take();
        for (key, mut change) in changes.drain(..) {
            let position = entries.iter().position(|(own, _)| own.value == key.value);
            match position.and_then(|position| entries.get_mut(position)) {
                _ if change.is_null() => entries.retain(|(own, _)| own.value != key.value),
                Some((own, value)) => {
                    value.merge(change, layer);
                    if value.layer == layer {
                        *own = key;
                    }
                }
                None => {
                    change.adopt(layer, true);
                    entries.push((key, change));
                }
            }
        }
    }

    /// A patch's null removes, except inside a list.
    pub(super) fn adopt(&mut self, layer: usize, drops_nulls: bool) {
        self.layer = layer;
        match &mut self.shape {
            Shape::Scalar(_) => {}
            Shape::List(items) => items.iter_mut().for_each(|item| item.adopt(layer, false)),
            Shape::Map(entries) => {
                entries.retain(|(_, value)| !(drops_nulls && value.is_null()));
                entries
                    .iter_mut()
                    .for_each(|(_, value)| value.adopt(layer, drops_nulls));
            }
        }
    }
}
