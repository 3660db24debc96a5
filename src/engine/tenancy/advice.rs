//! Says why a host is not a tenant's to use, and what to write instead.

use super::{Tenancy, Wanted};
use crate::mesh::{Host, WrittenHost};
use crate::policy::{Team, Zone};
use crate::text::{listed, quoted};

impl<'a> Tenancy<'a> {
    pub fn platform(self) -> &'a Team {
        self.policy.platform()
    }

    /// `tenant payments`, or whoever else has a namespace.
    pub fn owner_of(self, namespace: &str) -> String {
        match self.policy.zone(namespace) {
            Zone::Tenant(team, _) if team.id == self.team.id => {
                format!("your other namespace {}", quoted(namespace))
            }
            Zone::Tenant(team, _) => format!("tenant {team}"),
            Zone::Platform => format!("the platform's namespace {}", quoted(namespace)),
            Zone::Unassigned => format!("namespace {}", quoted(namespace)),
        }
    }

    /// Why a host is not the tenant's to use, and what to do. `wanted` names the grants that would
    /// help here.
    pub fn explain(self, written: &WrittenHost<'_>, wanted: Wanted) -> String {
        let shown = quoted(written.text);
        let here = self.namespace;
        let domain = &self.policy.cluster_domain;
        let name = match &written.host {
            Host::Name(name) => name.as_ref(),
            Host::Addresses(_) if wanted.egress => {
                return format!(
                    "{shown} {} Only a CIDR there covers an address.",
                    self.not_in_egress()
                );
            }
            Host::Invalid(text) if text.starts_with("unix:") => {
                return format!(
                    "{shown} is a socket in the caller's pod, which no grant covers. {}",
                    self.instead(wanted)
                );
            }
            Host::Addresses(_) => {
                return format!("{shown} is an address. {}", self.instead(wanted));
            }
            Host::Invalid(_) => {
                let form = "it has only letters, digits, `-` and dots, and `*` stands only in a \
                     leading `*.`";
                return format!(
                    "{shown} is not a host name: {form}. {}",
                    self.instead(wanted)
                );
            }
        };
        let short = name
            .strip_suffix(".svc")
            .and_then(|rest| rest.rsplit_once('.'));
        let short = short.or_else(|| self.searched_namespace(name).and(name.split_once('.')));
        let short = short.or_else(|| (name != "*" && !name.contains('.')).then_some((name, here)));
        match self.service(name).or(short) {
            Some((service, namespace)) => self.not_usable(name, service, namespace, &shown, wanted),
            None if self.is_cluster_name(written) => {
                format!(
                    "{shown} can match services of other namespaces. {}",
                    self.instead(wanted)
                )
            }
            None if name.contains(".svc.") => {
                format!("{shown} is not of this cluster, whose services end in .svc.{domain}.")
            }
            None if !wanted.public && wanted.own && self.is_public(written) => {
                format!(
                    "{shown} is a public name of yours. Name the Service of namespace {here} \
                     that is behind it."
                )
            }
            None if wanted.public => self.not_public(&written.host, name, &shown, wanted),
            None if wanted.egress => format!("{shown} {}", self.not_in_egress()),
            None => format!("{shown} is outside the cluster. {}", self.instead(wanted)),
        }
    }

    /// Why `name`, which stands for this service, cannot be written here.
    fn not_usable(
        self,
        name: &str,
        service: &str,
        namespace: &str,
        shown: &str,
        wanted: Wanted,
    ) -> String {
        let here = self.namespace;
        let domain = &self.policy.cluster_domain;
        let platform = self.platform();
        let is_usable = (wanted.own && namespace == here)
            || (wanted.sibling && self.shares_with(namespace))
            || (wanted.dependency && self.may_call(namespace, service));
        if is_usable {
            let or_outside = if name.contains('.') {
                ""
            } else {
                " An outside name has a dot in it."
            };
            format!(
                "{shown} is not expanded here. Write the full name, \
                         {service}.{namespace}.svc.{domain}.{or_outside}"
            )
        } else if self.may_call(namespace, service) {
            format!(
                "{shown} is yours to call by that name, but not to alias or publish. {}",
                self.instead(wanted)
            )
        } else if namespace == here {
            format!(
                "{shown} is a name inside the cluster. {}",
                self.instead(wanted)
            )
        } else if wanted.sibling && self.has_namespace(namespace) {
            format!(
                "{shown} is a service of {}. Use only services of namespace {here}, or \
                         ask {platform} to list {namespace}/{service} under your dependencies, \
                         or to set `ownNamespaces: shared`.",
                self.owner_of(namespace)
            )
        } else if wanted.dependency && !service.contains(['*', '.']) {
            format!(
                "{shown} is a service of {}. Use only services of namespace {here}, or \
                         ask {platform} to list {namespace}/{service} under your dependencies.",
                self.owner_of(namespace)
            )
        } else {
            format!(
                "{shown} is a service of {}. {}",
                self.owner_of(namespace),
                self.instead(wanted)
            )
        }
    }

    fn not_public(self, host: &Host<'_>, name: &str, shown: &str, wanted: Wanted) -> String {
        let (hosts, us) = (&self.policy.hosts, self.team.id);
        let is_granted = self.grants(name).next().is_some();
        let other = hosts
            .grantees(name)
            .and_then(|grantees| grantees.other("", Some(""), us))
            .filter(|_| !is_granted);
        match (other.map(|(_, owner)| owner), hosts.reached(name, us)) {
            (Some(owner), _) => {
                format!(
                    "{shown} is served by tenant {}. {}",
                    self.policy.team(owner),
                    self.instead(wanted)
                )
            }
            (_, Some((owner, grant))) => {
                format!(
                    "{shown} also covers {grant} of tenant {}. List your own names one by one.",
                    self.policy.team(*owner)
                )
            }
            _ if is_granted && self.grants_here(name).next().is_none() => {
                let namespaces = listed(self.grants(name).flat_map(|grant| &grant.namespaces));
                let here = self.namespace;
                format!(
                    "{shown} is served only from {namespaces}, and not from {here}. Use \
                     another of your hosts here."
                )
            }
            _ if is_granted && let Some(grant) = self.narrower_grant(host) => {
                format!(
                    "{shown} also covers a host that you have only as {grant}. List your names \
                     one by one."
                )
            }
            _ if let Some(paths) = self.paths(name) => format!(
                "{shown} is yours only under {}, and this takes all of it. Leave this to {}, \
                 and write routes for your paths.",
                listed(paths),
                self.platform()
            ),
            _ => {
                let (own, platform) = (listed(&self.tenant.hosts), self.platform());
                let or_egress = if wanted.egress {
                    ", or to your `egress` if you only call it"
                } else {
                    ""
                };
                format!(
                    "{shown} is not among your hosts ({own}). Ask {platform} to add it to your \
                     `hosts`{or_egress}."
                )
            }
        }
    }

    fn not_in_egress(self) -> String {
        format!(
            "is not within your egress ({}). Ask {} to add it to your `egress`.",
            listed(&self.tenant.egress),
            self.platform()
        )
    }

    fn instead(self, wanted: Wanted) -> String {
        let choices = [
            wanted
                .own
                .then(|| format!("a service of namespace {}", self.namespace)),
            (wanted.public && !self.tenant.hosts.is_empty())
                .then(|| format!("one of your hosts ({})", listed(&self.tenant.hosts))),
            (wanted.egress && !self.tenant.egress.is_empty())
                .then(|| format!("your egress ({})", listed(&self.tenant.egress))),
        ];
        match choices
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", or ")
        {
            choices if choices.is_empty() => format!(
                "You are granted nothing to write here; ask {}.",
                self.platform()
            ),
            choices => format!("Use {choices}."),
        }
    }
}
