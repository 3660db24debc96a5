//! The forms that Kubernetes allows for keys and names, and whether a glob can match one.

use crate::k8s::{Kind, kinds, names};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    LabelKey,
    AnnotationKey,
    LabelValue,
    /// A key in a ConfigMap or Secret.
    DataKey,
    Namespace,
    /// The name of a Service, container or volume.
    ShortName,
    /// The name of most objects.
    Name,
    /// The name of an object whose kind asks no more than that it fits in a URL.
    LooseName,
    /// `NAMESPACE:NAME`, with which the user name of a service account ends.
    Account,
}

impl Spelling {
    pub fn of_name(kind: Kind<'_>) -> Self {
        let is_loose_group = [
            "rbac.authorization.k8s.io",
            "certificates.k8s.io",
            "apiregistration.k8s.io",
        ]
        .contains(&kind.group)
            || kind.group.ends_with(".openshift.io");
        match kind {
            kinds::NAMESPACE => Self::Namespace,
            kinds::SERVICE => Self::ShortName,
            _ if is_loose_group
                || matches!(kind.name, "IPAddress" | "PodDisruptionBudget" | "Event") =>
            {
                Self::LooseName
            }
            _ => Self::Name,
        }
    }

    pub fn allows(self, text: &str) -> bool {
        match self {
            Self::LabelKey => names::is_label_key(text),
            Self::AnnotationKey => names::is_annotation_key(text),
            Self::LabelValue => names::is_label_value(text),
            Self::DataKey => names::is_data_key(text),
            Self::Namespace | Self::ShortName => names::is_dns_label(text),
            Self::Name => names::is_dns_subdomain(text),
            Self::LooseName => names::is_url_segment(text),
            Self::Account => text.split_once(':').is_some_and(|(namespace, name)| {
                names::is_dns_label(namespace) && names::is_dns_subdomain(name)
            }),
        }
    }

    /// Whether the glob matches any text of this form. A letter fits wherever any character does,
    /// so it is enough to try letters for the wildcards, and each wildcard in turn as the one
    /// separator.
    pub fn allows_glob(self, glob: &str) -> bool {
        let separator = if self == Self::Account { ":" } else { "/" };
        let mut candidates = vec![glob.to_owned()];
        for (position, wildcard) in glob.match_indices(['*', '?']) {
            let filler = if wildcard == "*" {
                format!("*{separator}*")
            } else {
                separator.to_owned()
            };
            let mut candidate = glob.to_owned();
            candidate.replace_range(position..=position, &filler);
            candidates.push(candidate);
        }
        candidates.iter().any(|it| {
            ["a", ""]
                .iter()
                .any(|star| self.allows(&it.replace('*', star).replace('?', "a")))
        })
    }

    /// What it is the form of, and the rule in words.
    pub fn describe(self) -> (&'static str, &'static str) {
        const KEY: &str = "A key is an optional DNS name and `/`, and then up to 63 letters, \
            digits, `-`, `_` and `.`, \
            with a letter or digit at each end.";
        const SHORT: &str = "Its name has up to 63 of a-z, 0-9 and `-`, with no `-` at either end.";
        match self {
            Self::LabelKey => ("label's key", KEY),
            Self::AnnotationKey => ("annotation's key", KEY),
            Self::LabelValue => (
                "label's value",
                "A value has up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit \
                 at each end.",
            ),
            Self::DataKey => (
                "key of a ConfigMap or Secret",
                "A key has up to 253 letters, digits, `-`, `_` and `.`.",
            ),
            Self::Namespace => ("namespace", SHORT),
            Self::ShortName => ("such name", SHORT),
            Self::Name => (
                "such name",
                "It has up to 253 of a-z, 0-9, `-` and `.`, with a letter or digit at each end.",
            ),
            Self::LooseName => ("object's name", "A name has no `/` and no `%`."),
            Self::Account => (
                "service account",
                "Write system:serviceaccount:NAMESPACE:NAME, in lower case.",
            ),
        }
    }
}
