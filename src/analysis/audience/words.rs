//! Keeps other tenants out of free text: the engine's messages, and what the platform has written.

use super::{ANOTHER_TENANT, Audience, Place, WITHHELD};
use crate::engine::Finding;
use crate::gitops::Loops;
use crate::policy::Zone;

/// The longest name that is looked for within a longer one, in characters. A namespace has no more.
const MAX_NAME: usize = 63;

impl Audience<'_> {
    /// Whether a text has another tenant's name, namespace, host or path, even as part of a name
    /// like `allow-payments`.
    pub fn names_another(&self, text: &str) -> bool {
        self.only.is_some()
            && text
                .split(is_separator)
                .any(|word| self.hides_within(trimmed(word)))
    }

    /// A text of the platform's, without the words that name another tenant.
    pub fn text(&self, text: &str) -> String {
        withhold_words(text, |word| self.names_another(word))
    }

    /// The name of a platform's object, as `KIND NAMESPACE/NAME`. The number keeps withheld names
    /// apart.
    pub fn name_of_object(&self, object: &str, number: usize) -> String {
        match object.split_once('/') {
            Some((start, name)) if self.names_another(name) => {
                format!("{start}/(withheld {})", number + 1)
            }
            _ => object.to_owned(),
        }
    }

    /// Whether a gateway that the tenant is not granted may be named, as `NAMESPACE/NAME`.
    pub fn sees_gateway_name(&self, gateway: &str) -> bool {
        let Some((namespace, name)) = gateway.split_once('/') else {
            return false;
        };
        self.place(namespace) != Place::Foreign && !self.names_another(name)
    }

    /// Rewords the findings on one of the tenant's objects. What the object itself says, in `json`,
    /// stays.
    pub fn reword(&self, findings: &mut [Finding], json: &str, loops: &Loops) {
        if self.only.is_none() || findings.is_empty() {
            return;
        }
        let phrases = self.phrases(loops);
        for finding in findings {
            for (phrase, stand_in) in &phrases {
                finding.message = replace_whole(&finding.message, phrase, stand_in);
            }
            finding.message =
                withhold_words(&finding.message, |word| self.hides_in_message(word, json));
        }
    }

    /// How messages call other tenants and their loops, each with its stand-in. The longest comes
    /// first.
    fn phrases(&self, loops: &Loops) -> Vec<(String, String)> {
        let mut phrases = Vec::new();
        for team in self
            .policy
            .teams()
            .iter()
            .filter(|team| !self.knows(team.id))
        {
            phrases.push((format!("tenant {team}"), ANOTHER_TENANT.to_owned()));
            phrases.push((format!("of {}", team.name), format!("of {ANOTHER_TENANT}")));
            if team.contact.is_some() || team.repository.is_some() {
                phrases.push((team.to_string(), ANOTHER_TENANT.to_owned()));
            }
        }
        for one in loops
            .all
            .iter()
            .filter(|one| one.running.is_some() && !self.sees_loop(one))
        {
            phrases.push((one.label.clone(), "another team's loop".to_owned()));
        }
        for exception in self.policy.exceptions.written() {
            if self.name_of_exception(exception) == WITHHELD {
                phrases.push((
                    format!("Exception {}", exception.name),
                    "An Exception".to_owned(),
                ));
            }
        }
        phrases.sort_by_key(|(phrase, _)| std::cmp::Reverse(phrase.len()));
        phrases
    }

    fn hides_in_message(&self, word: &str, json: &str) -> bool {
        let is_own_object = word
            .split_once('/')
            .is_some_and(|(namespace, _)| self.place(namespace) == Place::Own);
        if is_own_object || json.contains(word) {
            return false;
        }
        self.is_foreign_path(word)
            || word.split(['/', ':']).any(|part| {
                !json.contains(part) && (self.hides_name(part) || self.hides_host(part))
            })
    }

    fn hides_within(&self, word: &str) -> bool {
        let mut above = word
            .match_indices('/')
            .filter_map(|(slash, _)| word.get(..slash))
            .chain([word]);
        above.any(|path| self.is_foreign_path(path))
            || word
                .split(['/', ':', '@'])
                .any(|part| self.hides_part(&part.to_ascii_lowercase()))
    }

    fn hides_part(&self, part: &str) -> bool {
        if self.sees_host(part) && part.contains('.')
            || self.place(part) == Place::Own
            || self.is_dependency(part)
        {
            return false;
        }
        self.hides_host(part) || spans(part).into_iter().any(|span| self.hides_name(span))
    }

    /// Whether it is the name of an unknown tenant, or one of another tenant's namespaces.
    fn hides_name(&self, name: &str) -> bool {
        match self.policy.team_named(name) {
            Some(team) => !self.knows(team.id),
            None => {
                matches!(self.policy.zone(name), Zone::Tenant(team, _) if !self.includes(team.id))
            }
        }
    }

    fn hides_host(&self, host: &str) -> bool {
        if self.sees_host(host) || self.is_dependency(host) {
            return false;
        }
        match self.service(host) {
            Some((_, namespace)) => self.place(namespace) == Place::Foreign,
            None => self
                .policy
                .hosts
                .grantees(host)
                .is_some_and(|grantees| grantees.name != "*"),
        }
    }

    fn is_dependency(&self, host: &str) -> bool {
        let (Some((_, tenant)), Some((name, namespace))) = (self.only, self.service(host)) else {
            return false;
        };
        tenant.depends_on(namespace, name)
    }
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && !".*_-~/:@".contains(c)
}

/// A word without the punctuation of its sentence.
fn trimmed(word: &str) -> &str {
    word.trim_end_matches(['.', ':'])
}

/// The runs of whole pieces of a name: `a`, `a-b` and `b` for `a-b`.
fn spans(name: &str) -> Vec<&str> {
    let joints = Vec::from_iter(
        name.match_indices(['-', '.', '_', '*'])
            .map(|(position, _)| position),
    );
    let ends = Vec::from_iter(joints.iter().copied().chain([name.len()]));
    let starts = [0].into_iter().chain(joints.iter().map(|joint| joint + 1));
    let mut spans = Vec::new();
    for (skipped, start) in starts.enumerate() {
        let near = ends
            .iter()
            .skip(skipped)
            .take_while(|end| **end <= start + MAX_NAME);
        spans.extend(near.filter_map(|end| name.get(start..*end)));
    }
    spans
}

fn withhold_words(text: &str, is_hidden: impl Fn(&str) -> bool) -> String {
    let mut shown = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = trimmed(piece.trim_end_matches(is_separator));
        if !word.is_empty() && is_hidden(word) {
            shown += &piece.replacen(word, WITHHELD, 1);
        } else {
            shown += piece;
        }
    }
    shown
}

/// Replaces a phrase where no name continues it, so that `tenant shop` is not found in `tenant
/// shopping`.
fn replace_whole(text: &str, phrase: &str, stand_in: &str) -> String {
    let mut shown = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(phrase) {
        let is_whole = !before.ends_with(is_of_name) && !after.starts_with(is_of_name);
        shown += before;
        shown += if is_whole { stand_in } else { phrase };
        rest = after;
    }
    shown + rest
}

fn is_of_name(c: char) -> bool {
    c.is_alphanumeric() || c == '-'
}
