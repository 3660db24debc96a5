//! Ownership in its plainest terms. Each pattern comes with the list of places that it covers, so the model walks
//! no tree and matches no path.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub const AUTHORITIES: [&str; 3] = ["high", "middle", "low"];
pub const TEAMS: [&str; 5] = ["high", "middle", "low", "tenant-a", "tenant-b"];

/// `items.p.name` stands for the entry `p` itself. `pick` is the label that selectors read.
pub const PLACES: [&str; 14] = [
    "labels.a/x",
    "labels.a/y",
    "labels.b/x",
    "labels.pick",
    "size",
    "map.x",
    "map.y",
    "map.deep.x",
    "items.p.name",
    "items.p.x",
    "items.p.y",
    "items.q.name",
    "items.q.x",
    "items.q.y",
];

/// Places that no generated object fills, but that claims can still overlap on. `items` is the list's order.
const OTHER_PLACES: [&str; 12] = [
    "items",
    "other",
    "other.x",
    "size.x",
    "labels.other",
    "labels.a/other",
    "labels.other/x",
    "map.other",
    "map.deep.other",
    "items.r.x",
    "items.r.y",
    "items.x.x",
];

/// A key of the Claim, its value, and the places that it covers. One that ends in `…` is a prefix.
pub type Pattern = (&'static str, &'static str, &'static [&'static str]);

pub const PATTERNS: [Pattern; 13] = [
    ("labels", "*", &["labels.…"]),
    ("labels", "a/*", &["labels.a/…"]),
    (
        "labels",
        "*/x",
        &["labels.a/x", "labels.b/x", "labels.other/x"],
    ),
    ("labels", "a/y", &["labels.a/y"]),
    ("fields", "$.spec", &["size…", "map…", "items…", "other…"]),
    ("fields", "$.spec.size", &["size…"]),
    ("fields", "$.spec.map", &["map…"]),
    ("fields", "$.spec.map.x", &["map.x"]),
    ("fields", "$.spec.map['deep']", &["map.deep…"]),
    ("fields", "$.spec.items", &["items…"]),
    (
        "fields",
        "$.spec.items[*].x",
        &["items.p.x", "items.q.x", "items.r.x", "items.x.x"],
    ),
    ("fields", "$.spec.items[?@.name=='p']", &["items.p.…"]),
    ("fields", "$.spec.items[?@.name=='q'].y", &["items.q.y"]),
];

#[derive(Clone, Debug)]
pub struct Claim {
    pub owner: &'static str,
    pub names: &'static str,
    /// The value that its selector wants of the label `pick`.
    pub selects: Option<&'static str>,
    pub covers: Vec<Pattern>,
    pub excepts: Vec<Pattern>,
    pub restores: bool,
}

impl Claim {
    pub fn spec(&self) -> Value {
        let lists = |patterns: &[Pattern]| -> Value {
            let under = |key: &str| {
                patterns
                    .iter()
                    .filter(|it| it.0 == key)
                    .map(|it| it.1)
                    .collect::<Vec<_>>()
            };
            ["labels", "fields"]
                .into_iter()
                .filter(|key| !under(key).is_empty())
                .map(|key| (key, under(key)))
                .collect()
        };
        let mut spec = lists(&self.covers);
        let selector = self
            .selects
            .map(|value| json!({"matchLabels": {"pick": value}}));
        spec["authority"] = self.owner.into();
        spec["match"] =
            json!({"kinds": ["Widget.example.com"], "names": [self.names], "selector": selector});
        spec["except"] = lists(&self.excepts);
        spec["onConflict"] = if self.restores { "restore" } else { "deny" }.into();
        spec
    }

    pub fn rank(&self) -> usize {
        AUTHORITIES
            .iter()
            .position(|name| *name == self.owner)
            .unwrap_or(AUTHORITIES.len())
    }

    fn matches(&self, name: &str, pick: Option<&str>) -> bool {
        wildmatch::WildMatch::new(self.names).matches(name)
            && (self.selects.is_none() || self.selects == pick)
    }

    fn covers(&self, place: &str) -> bool {
        let fits = |listed: &&str| {
            listed
                .strip_suffix('…')
                .map_or(*listed == place, |start| place.starts_with(start))
        };
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.2.iter().any(fits));
        (any(&self.covers) && !any(&self.excepts))
            || (place == "labels.pick" && self.selects.is_some())
    }
}

/// The owner of a place in the object `web`, and whether its claims restore.
pub fn owner(
    claims: &[Claim],
    place: &str,
    old: &Flat,
    new: &Flat,
) -> Option<(&'static str, bool)> {
    let applies = |claim: &Claim| {
        [old, new]
            .iter()
            .any(|flat| claim.matches("web", flat.get("labels.pick").map(String::as_str)))
    };
    let covering = || {
        claims
            .iter()
            .filter(|claim| applies(claim) && claim.covers(place))
    };
    let owner = covering().min_by_key(|claim| claim.rank())?.owner;
    Some((
        owner,
        covering()
            .filter(|claim| claim.owner == owner)
            .all(|claim| claim.restores),
    ))
}

pub fn overlap(a: &Claim, b: &Claim) -> bool {
    let mut objects = ["web", "db"]
        .into_iter()
        .flat_map(|name| [None, Some("1"), Some("2")].map(|pick| (name, pick)));
    objects.any(|(name, pick)| a.matches(name, pick) && b.matches(name, pick))
        && PLACES
            .iter()
            .chain(&OTHER_PLACES)
            .any(|place| a.covers(place) && b.covers(place))
}

pub type Flat = BTreeMap<&'static str, String>;

/// One value or none for each of [`PLACES`]. An entry with no name is not there.
pub fn flat(values: &[Option<&str>]) -> Flat {
    let given: BTreeMap<&str, &str> = PLACES
        .into_iter()
        .zip(values)
        .filter_map(|(place, value)| Some((place, (*value)?)))
        .collect();
    let value = |(place, value): (&&'static str, &&str)| match place.split('.').collect::<Vec<_>>()
        [..]
    {
        ["items", entry, "name"] => Some((*place, entry.to_owned())),
        ["items", entry, _] if !given.contains_key(format!("items.{entry}.name").as_str()) => None,
        _ => Some((*place, (*value).to_owned())),
    };
    given.iter().filter_map(value).collect()
}

pub fn has_same_entries(old: &Flat, new: &Flat) -> bool {
    ["items.p.name", "items.q.name"]
        .iter()
        .all(|entry| old.get(entry) == new.get(entry))
}

fn keys(place: &str) -> Vec<&str> {
    [if place.starts_with("labels.") {
        "metadata"
    } else {
        "spec"
    }]
    .into_iter()
    .chain(place.split('.'))
    .collect()
}

pub fn object(flat: &Flat, reverses: bool) -> Value {
    let mut object = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "web", "namespace": "free"}});
    for (place, value) in flat {
        *keys(place)
            .into_iter()
            .fold(&mut object, |parent, key| &mut parent[key]) = value.as_str().into();
    }
    if let Some(items) = object.pointer_mut("/spec/items") {
        let mut entries: Vec<Value> = items.as_object().unwrap().values().cloned().collect();
        if reverses {
            entries.reverse();
        }
        *items = entries.into();
    }
    object
}

pub fn flatten(object: &Value) -> Flat {
    let find = |place: &'static str| {
        let value = keys(place)
            .into_iter()
            .try_fold(object, |parent, key| match parent {
                Value::Array(entries) => entries.iter().find(|entry| entry["name"] == key),
                _ => parent.get(key),
            });
        Some((place, value?.as_str()?.to_owned()))
    };
    PLACES.into_iter().filter_map(find).collect()
}

pub fn order(object: &Value) -> Vec<&Value> {
    object["spec"]["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|entry| &entry["name"])
        .collect()
}
