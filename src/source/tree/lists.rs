//! Opens a list of documents, such as `kubectl get` prints, into its items.

use std::cell::OnceCell;

use serde_json::Value;
use serde_saphyr::Spanned;

use super::{Shape, Tree};

impl Tree {
    fn set_if_absent(&mut self, key: &str, text: &str) {
        let at = self.start();
        let is_absent = self.get(key).is_none();
        if is_absent && let Shape::Map(entries) = &mut self.shape {
            entries.push((
                Spanned::new(key.to_owned(), at, at),
                Self {
                    at,
                    shape: Shape::Scalar(text.into()),
                    layer: 0,
                    sorted: OnceCell::new(),
                },
            ));
            self.sorted.take();
        }
    }

    pub fn open_lists(self, documents: &mut Vec<Self>) {
        // A custom kind may be called AllowList too, but an object has a name and a list has none.
        let is_named = self
            .get("metadata")
            .is_some_and(|metadata| metadata.get("name").is_some());
        let of_kind = self
            .text("kind")
            .and_then(|kind| kind.strip_suffix("List"))
            .filter(|kind| kind.is_empty() || !is_named);
        let inherited = of_kind
            .filter(|kind| !kind.is_empty())
            .zip(self.text("apiVersion"));
        let inherited = inherited.map(|(kind, version)| {
            [
                ("kind", kind.to_owned()),
                ("apiVersion", version.to_owned()),
            ]
        });
        let is_list = of_kind.is_some() && self.get("items").is_some();
        match self.shape {
            Shape::Scalar(Value::Null) => {}
            Shape::List(items) => items
                .into_iter()
                .for_each(|item| item.open_lists(documents)),
            Shape::Map(entries) if is_list => {
                let first = documents.len();
                let items = entries.into_iter().filter(|(key, _)| key.value == "items");
                items.for_each(|(_, items)| items.open_lists(documents));
                // The API server leaves these out of the items of a typed list.
                for item in documents.iter_mut().skip(first) {
                    inherited
                        .iter()
                        .flatten()
                        .for_each(|(key, value)| item.set_if_absent(key, value));
                }
            }
            _ => documents.push(self),
        }
    }
}
