//! One namespace as ztunnel and the waypoints would see it, before a write or after it.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::index::{self, Relatives};
use crate::engine::modes::{Modes, mode_in};
use crate::engine::request::Request;
use crate::gitops;
use crate::k8s::ObjectId;
use crate::k8s::kinds::*;
use crate::mesh::relative::{Binding, Relative, Shape, Target, Traffic, WaypointName};
use crate::mesh::waypoint;
use crate::policy::{Policy, Zone};

pub struct Scene<'a> {
    pub policy: &'a Policy,
    pub index: &'a Relatives,
    pub namespace: &'a str,
    pub modes: Modes,
    /// Whether the objects are already there, so that no write can be blamed.
    pub is_stored: bool,
    /// Whether a loop writes. It applies a commit in an order of its own, and stops at a refusal.
    pub is_of_loop: bool,
    /// The kinds of which `latest` has every object in the namespace.
    read_kinds: &'a [Kind<'static>],
    /// What is newer than the index. `None` is an object that is not there.
    latest: HashMap<&'a ObjectId, Option<&'a Relative>>,
    by_kind: OnceCell<HashMap<Kind<'a>, Vec<&'a Relative>>>,
    fronts: OnceCell<Vec<Front<'a>>>,
    /// By Service: a route that sends it calls from a gateway.
    from_gateways: OnceCell<HashMap<&'a ObjectId, &'a ObjectId>>,
}

/// A Service or ServiceEntry, with the waypoint that takes its calls.
pub struct Front<'a> {
    pub object: &'a Relative,
    pub waypoint: Option<&'a WaypointName>,
}

impl Front<'_> {
    /// Whether it picks pods, other than a Gateway's.
    pub fn has_pods(&self) -> bool {
        let labels = &self.object.selector.0;
        !labels.is_empty() && !labels.contains_key(waypoint::GATEWAY_NAME_LABEL)
    }

    pub fn is_behind(&self, gateway: &ObjectId) -> bool {
        let is_it =
            |it: &WaypointName| it.name == gateway.name && it.namespace == gateway.namespace;
        self.waypoint.is_some_and(is_it) && gateway.kind() == GATEWAY
    }
}

/// Why calls pass no waypoint.
#[derive(Clone, Copy)]
pub enum Unserved<'a> {
    /// No label names one.
    Unnamed,
    /// The Service has no address.
    Headless,
    Missing(&'a WaypointName),
    /// Its `istio.io/waypoint-for` leaves this traffic out.
    OtherTraffic(&'a WaypointName),
    /// Its listener admits only its own namespace.
    NotShared(&'a WaypointName),
    /// istiod keeps the ServiceEntry to its namespace, and the waypoint is in another.
    Hidden(&'a WaypointName),
}

impl Unserved<'_> {
    /// The cause and its cure, to follow "since".
    pub fn explain(self) -> String {
        match self {
            Self::Unnamed => format!(
                "no label `{}` on it or its Namespace names one. Add that label, and a Gateway of \
                 class `{}` with that name",
                waypoint::USE_LABEL,
                waypoint::CLASS
            ),
            Self::Headless => {
                "calls to a headless Service go straight to its pods. Use one with a cluster IP"
                    .to_owned()
            }
            Self::Missing(name) => format!(
                "there is no waypoint {name}. Correct the name, or add a Gateway of class `{}`",
                waypoint::CLASS
            ),
            Self::OtherTraffic(name) => format!(
                "the waypoint {name} is for other traffic. Set its label `istio.io/waypoint-for` \
                 to `all`"
            ),
            Self::NotShared(name) => format!(
                "the waypoint {name} admits only its own namespace. Use one in this namespace, or \
                 widen its `allowedRoutes`"
            ),
            Self::Hidden(name) => format!(
                "istiod keeps a ServiceEntry to its namespace, and the waypoint {name} is in \
                 another. Use one in this namespace"
            ),
        }
    }
}

impl<'a> Scene<'a> {
    /// The request's namespace, as its facts have it.
    pub fn of(policy: &'a Policy, request: &Request<'a>) -> Self {
        let (read_kinds, read) = request.read_relatives();
        Self {
            policy,
            index: request.relatives(),
            namespace: request.namespace,
            modes: Modes::of(policy, request),
            is_stored: !request.has_writer(),
            is_of_loop: gitops::is_loops_manager(request.field_manager),
            read_kinds,
            latest: read.iter().map(|it| (&it.id, Some(it))).collect(),
            by_kind: OnceCell::new(),
            fronts: OnceCell::new(),
            from_gateways: OnceCell::new(),
        }
    }

    /// The same with one object as given, or without it.
    pub fn with(mut self, id: &'a ObjectId, object: Option<&'a Relative>) -> Self {
        self.latest.insert(id, object);
        if id.kind() == NAMESPACE {
            let mode = object.and_then(mode_in);
            self.modes = Modes::of_namespace(self.policy, self.namespace, mode);
        }
        self
    }

    fn is_outdated(&self, id: &ObjectId) -> bool {
        id.namespace == self.namespace
            && (self.latest.contains_key(id) || self.read_kinds.contains(&id.kind()))
    }

    pub fn get(&self, id: &ObjectId) -> Option<&'a Relative> {
        if self.is_outdated(id) {
            *self.latest.get(id)?
        } else {
            self.index.get(id)
        }
    }

    /// The objects of the namespace, by name.
    pub fn members(&self) -> Vec<&'a Relative> {
        let indexed = self.index.in_namespace(self.namespace);
        let mut all = Vec::from_iter(indexed.filter(|it| !self.is_outdated(&it.id)));
        all.extend(self.latest.values().flatten());
        all.sort_by_key(|it| &it.id);
        all
    }

    pub fn of_kind(&self, kind: Kind<'a>) -> &[&'a Relative] {
        let by_kind = self.by_kind.get_or_init(|| {
            let mut by_kind: HashMap<Kind<'a>, Vec<&Relative>> = HashMap::new();
            for member in self.members() {
                by_kind.entry(member.id.kind()).or_default().push(member);
            }
            by_kind
        });
        by_kind.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn fronts(&self) -> &[Front<'a>] {
        self.fronts.get_or_init(|| {
            let all = self
                .of_kind(SERVICE)
                .iter()
                .chain(self.of_kind(SERVICE_ENTRY));
            let front = |object: &&'a Relative| Front {
                object,
                waypoint: self.waypoint_of(object).ok(),
            };
            all.map(front).collect()
        })
    }

    /// A route of this namespace that sends calls from a gateway to the Service.
    pub fn gateway_route_to(&self, service: &ObjectId) -> Option<&'a ObjectId> {
        let routes = self.from_gateways.get_or_init(|| {
            let mut by_backend = HashMap::new();
            for member in self.members() {
                if let Shape::Routes(routes) = &member.shape
                    && routes.is_on_gateway
                {
                    let delegates = routes.delegates.iter().filter_map(|(id, _)| self.get(id));
                    let backends = delegates.chain([member]).flat_map(backends);
                    by_backend.extend(backends.map(|id| (id, &member.id)));
                }
            }
            by_backend
        });
        routes.get(service).copied()
    }

    /// The Namespace object, if the facts have it.
    pub fn home(&self) -> Option<&'a Relative> {
        self.get(&ObjectId::new(NAMESPACE, "", self.namespace))
    }

    /// The ServiceEntries of this namespace that have a host for which `target` stands.
    pub fn entries_for(&self, target: &Target) -> impl Iterator<Item = &'a Relative> {
        let entries = self.of_kind(SERVICE_ENTRY).iter().copied();
        entries.filter(|it| index::hosts(it).any(|(_, host)| target.covers(host)))
    }

    /// The labels that hold for a Service or ServiceEntry: its own, or else its Namespace's.
    pub fn binding(&self, object: &'a Relative) -> &'a Binding {
        let inherited = self.home().filter(|_| !object.binding.is_own);
        &inherited.unwrap_or(object).binding
    }

    /// Whether gateways send their calls to a Service through its waypoint.
    pub fn binds_gateways(&self, service: &Relative) -> bool {
        let inherited = || self.home()?.binding.binds_gateways;
        service.binding.binds_gateways.or_else(inherited) == Some(true)
    }

    /// The waypoint that takes the calls to a Service or ServiceEntry.
    pub fn waypoint_of(&self, object: &'a Relative) -> Result<&'a WaypointName, Unserved<'a>> {
        if object.binding.is_headless {
            return Err(Unserved::Headless);
        }
        let waypoints = &self.binding(object).waypoints;
        let name = waypoints.first().ok_or(Unserved::Unnamed)?;
        if self.hides(&object.id, name) {
            return Err(Unserved::Hidden(name));
        }
        self.serving(name, Traffic::Service)
    }

    /// Whether istiod keeps this ServiceEntry from that waypoint.
    pub fn hides(&self, id: &ObjectId, waypoint: &WaypointName) -> bool {
        id.kind() == SERVICE_ENTRY
            && self.index.hides_entries == Some(true)
            && waypoint.namespace != id.namespace
            && matches!(self.policy.zone(&id.namespace), Zone::Tenant(..))
    }

    /// The waypoint, if it takes such calls for this namespace. One in a namespace of which nothing
    /// is known is taken to.
    pub fn serving<'n>(
        &self,
        name: &'n WaypointName,
        traffic: Traffic,
    ) -> Result<&'n WaypointName, Unserved<'n>> {
        let is_here = name.namespace == self.namespace;
        let found = self.get(&ObjectId::new(GATEWAY, &name.namespace, &name.name));
        match found.map(|it| &it.shape) {
            Some(Shape::Gateway(gateway)) if gateway.is_waypoint => {
                if !gateway.serves(traffic) {
                    Err(Unserved::OtherTraffic(name))
                } else if !is_here && !gateway.is_shared {
                    Err(Unserved::NotShared(name))
                } else {
                    Ok(name)
                }
            }
            None if !is_here && self.index.namespace(&name.namespace).is_none() => Ok(name),
            _ => Err(Unserved::Missing(name)),
        }
    }

    /// The names of the namespace's Gateways that are waypoints, or of those that are not.
    pub fn gateways(&self, are_waypoints: bool) -> Vec<&'a str> {
        let all = self.of_kind(GATEWAY).iter().filter(|it| match &it.shape {
            Shape::Gateway(gateway) => gateway.is_waypoint == are_waypoints,
            _ => false,
        });
        all.map(|it| it.id.name.as_str()).collect()
    }
}

fn backends(route: &Relative) -> impl Iterator<Item = &ObjectId> {
    let backends = match &route.shape {
        Shape::Routes(routes) => routes.backends.as_slice(),
        _ => &[],
    };
    backends.iter().map(|(id, _)| id)
}
