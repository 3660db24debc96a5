//! The request half of an AdmissionReview. kube's type would parse both objects; here they stay
//! text until read.

use std::borrow::Cow;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use sonic_rs::{JsonValueTrait, LazyValue};

use crate::engine::{Request, Revision, Writer};
use crate::k8s::{Extent, Kind, Object, Text, kinds};
use crate::policy::{Operation, Policy};
use crate::text::{clipped, first_line, quoted};

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IncomingReview<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    request: AdmissionRequest<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdmissionRequest<'a> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    kind: GroupKind<'a>,
    resource: Option<Resource<'a>>,
    sub_resource: Option<Text<'a>>,
    name: Option<Text<'a>>,
    namespace: Option<Text<'a>>,
    operation: Operation,
    user_info: UserInfo<'a>,
    object: Option<LazyValue<'a>>,
    old_object: Option<LazyValue<'a>>,
    dry_run: Option<bool>,
    #[serde(default, rename = "options", deserialize_with = "field_manager")]
    field_manager: String,
}

#[derive(Deserialize)]
struct GroupKind<'a> {
    #[serde(borrow, default)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow, default)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    resource: Cow<'a, str>,
}

#[derive(Deserialize)]
struct UserInfo<'a> {
    #[serde(borrow, default)]
    username: Cow<'a, str>,
    #[serde(default, deserialize_with = "bounded")]
    groups: Vec<Text<'a>>,
}

/// Unbounded, a list of empty names takes eight times its size.
const MAX_GROUPS: usize = 10_000;

fn bounded<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Text<'de>>, D::Error> {
    struct Groups;

    impl<'de> Visitor<'de> for Groups {
        type Value = Vec<Text<'de>>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list of groups")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
            let mut groups: Self::Value = Vec::new();
            while let Some(group) = seq.next_element()? {
                if groups.len() == MAX_GROUPS {
                    return Err(Error::custom("the user is in more than 10,000 groups"));
                }
                groups.push(group);
            }
            Ok(groups)
        }
    }

    deserializer.deserialize_any(Groups)
}

/// Reads the field manager from a review's options, whose other fields differ with the operation.
fn field_manager<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let options = LazyValue::deserialize(deserializer)?;
    Ok(options
        .get("fieldManager")
        .as_str()
        .unwrap_or_default()
        .to_owned())
}

fn text<'t>(text: &'t Option<Text<'_>>) -> &'t str {
    text.as_ref().map_or("", |text| &text.0)
}

/// Calls `look` with a review's user and groups. The API server writes them before the objects.
pub fn with_writer<T>(body: &[u8], look: impl FnOnce(&str, &[&str]) -> T) -> Option<T> {
    let json = sonic_rs::get_from_slice(body, ["request", "userInfo"]).ok()?;
    let writer: UserInfo = sonic_rs::from_str(json.as_raw_str()).ok()?;
    Some(look(
        &writer.username,
        &Vec::from_iter(writer.groups.iter().map(|group| &*group.0)),
    ))
}

impl<'a> AdmissionRequest<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, String> {
        let json = std::str::from_utf8(body).map_err(|error| error.to_string())?;
        let review: IncomingReview = sonic_rs::from_str(json)
            .map_err(|error| clipped(&first_line(&error), 300).into_owned())?;
        if review.api_version != API_VERSION || review.kind != KIND {
            return Err(format!(
                "it is a {} of {}",
                quoted(&review.kind),
                quoted(&review.api_version)
            ));
        }
        Ok(review.request)
    }

    pub fn user(&self) -> &str {
        &self.user_info.username
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }

    pub fn groups(&self) -> Vec<&str> {
        self.user_info
            .groups
            .iter()
            .map(|group| &*group.0)
            .collect()
    }

    pub fn request<'r>(&'r self, policy: &'r Policy, writer: Writer<'r>) -> Request<'r> {
        let (subresource, name) = (text(&self.sub_resource), text(&self.name));
        let scaled = match &self.resource {
            Some(resource) if subresource == "scale" => {
                policy.scaled_kind(&resource.group, &resource.resource)
            }
            _ => None,
        };
        let kind = scaled.unwrap_or(Kind {
            name: &self.kind.kind,
            group: &self.kind.group,
        });
        let namespace = match text(&self.namespace) {
            "" if kind == kinds::NAMESPACE => name,
            namespace => namespace,
        };
        Request {
            writer,
            operation: self.operation,
            kind,
            subresource,
            namespace,
            name,
            new: self.object.as_ref().map(LazyValue::as_raw_str),
            old: self.old_object.as_ref().map(LazyValue::as_raw_str),
            field_manager: &self.field_manager,
            is_dry_run: self.is_dry_run(),
            is_rehearsal: false,
            facts: None,
            fresh: None,
            mode: None,
            namespace_object: None,
            revision: Revision::Unread,
        }
    }

    /// The object's name. The review itself has none for an item of a deleted collection, nor
    /// before `generateName` is applied.
    pub fn name(&self) -> Cow<'_, str> {
        if !text(&self.name).is_empty() {
            return Cow::Borrowed(text(&self.name));
        }
        let json = self
            .object
            .as_ref()
            .or(self.old_object.as_ref())
            .map_or("", LazyValue::as_raw_str);
        let object = Object::parse(json, Extent::Metadata).unwrap_or_default();
        let [name, prefix] = ["metadata.name", "metadata.generateName"]
            .map(|keys| object.root().at(keys).peek_text());
        Cow::Owned(name.or(prefix).unwrap_or_default().to_owned())
    }
}
