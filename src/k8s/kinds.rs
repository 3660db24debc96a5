//! What demarc knows about Kubernetes kinds without asking a cluster.

use std::fmt::{self, Display, Formatter};

const ISTIO_NETWORKING: &str = "networking.istio.io";
const ISTIO_SECURITY: &str = "security.istio.io";
pub const GATEWAY_API: &str = "gateway.networking.k8s.io";
const GATEWAY_API_EXPERIMENTAL: &str = "gateway.networking.x-k8s.io";
const RBAC: &str = "rbac.authorization.k8s.io";

/// A registration cannot say `*.istio.io`, so it names these.
pub const MESH_GROUPS: [&str; 7] = [
    ISTIO_NETWORKING,
    ISTIO_SECURITY,
    "extensions.istio.io",
    "telemetry.istio.io",
    "install.istio.io",
    GATEWAY_API,
    GATEWAY_API_EXPERIMENTAL,
];

/// A kind in any version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind<'a> {
    pub name: &'a str,
    pub group: &'a str,
}

const fn kind(name: &'static str, group: &'static str) -> Kind<'static> {
    Kind { name, group }
}

pub const VIRTUAL_SERVICE: Kind = kind("VirtualService", ISTIO_NETWORKING);
pub const DESTINATION_RULE: Kind = kind("DestinationRule", ISTIO_NETWORKING);
pub const SERVICE_ENTRY: Kind = kind("ServiceEntry", ISTIO_NETWORKING);
pub const ISTIO_GATEWAY: Kind = kind("Gateway", ISTIO_NETWORKING);
pub const SIDECAR: Kind = kind("Sidecar", ISTIO_NETWORKING);
pub const AUTHORIZATION_POLICY: Kind = kind("AuthorizationPolicy", ISTIO_SECURITY);
pub const PEER_AUTHENTICATION: Kind = kind("PeerAuthentication", ISTIO_SECURITY);
pub const REQUEST_AUTHENTICATION: Kind = kind("RequestAuthentication", ISTIO_SECURITY);
pub const GATEWAY: Kind = kind("Gateway", GATEWAY_API);
pub const GATEWAY_CLASS: Kind = kind("GatewayClass", GATEWAY_API);
pub const LISTENER_SET: Kind = kind("ListenerSet", GATEWAY_API);
pub const X_LISTENER_SET: Kind = kind("XListenerSet", GATEWAY_API_EXPERIMENTAL);
pub const HTTP_ROUTE: Kind = kind("HTTPRoute", GATEWAY_API);
pub const GRPC_ROUTE: Kind = kind("GRPCRoute", GATEWAY_API);
pub const TCP_ROUTE: Kind = kind("TCPRoute", GATEWAY_API);
pub const TLS_ROUTE: Kind = kind("TLSRoute", GATEWAY_API);
pub const REFERENCE_GRANT: Kind = kind("ReferenceGrant", GATEWAY_API);
pub const NAMESPACE: Kind = kind("Namespace", "");
pub const SERVICE: Kind = kind("Service", "");
pub const ENDPOINTS: Kind = kind("Endpoints", "");
pub const ENDPOINT_SLICE: Kind = kind("EndpointSlice", "discovery.k8s.io");
pub const CONFIG_MAP: Kind = kind("ConfigMap", "");
pub const SECRET: Kind = kind("Secret", "");
pub const RESOURCE_QUOTA: Kind = kind("ResourceQuota", "");
pub const LIMIT_RANGE: Kind = kind("LimitRange", "");
pub const POD: Kind = kind("Pod", "");
pub const REPLICATION_CONTROLLER: Kind = kind("ReplicationController", "");
pub const DEPLOYMENT: Kind = kind("Deployment", "apps");
pub const STATEFUL_SET: Kind = kind("StatefulSet", "apps");
pub const DAEMON_SET: Kind = kind("DaemonSet", "apps");
pub const REPLICA_SET: Kind = kind("ReplicaSet", "apps");
pub const JOB: Kind = kind("Job", "batch");
pub const CRON_JOB: Kind = kind("CronJob", "batch");
pub const INGRESS: Kind = kind("Ingress", "networking.k8s.io");
pub const INGRESS_CLASS: Kind = kind("IngressClass", "networking.k8s.io");
pub const NETWORK_POLICY: Kind = kind("NetworkPolicy", "networking.k8s.io");
pub const ROLE: Kind = kind("Role", RBAC);
pub const ROLE_BINDING: Kind = kind("RoleBinding", RBAC);
pub const CLUSTER_ROLE: Kind = kind("ClusterRole", RBAC);
pub const CLUSTER_ROLE_BINDING: Kind = kind("ClusterRoleBinding", RBAC);
pub const FLUX_KUSTOMIZATION: Kind = kind("Kustomization", "kustomize.toolkit.fluxcd.io");
pub const FLUX_HELM_RELEASE: Kind = kind("HelmRelease", "helm.toolkit.fluxcd.io");
pub const POLICY_CLAIM: Kind = kind("Claim", "demarc.dev");
pub const POLICY_EXCEPTION: Kind = kind("Exception", "demarc.dev");
pub const FLUX_HELM_CHART: Kind = kind("HelmChart", "source.toolkit.fluxcd.io");
pub const ARGO_PROJECT: Kind = kind("AppProject", "argoproj.io");
pub const ARGO_APPLICATION: Kind = kind("Application", "argoproj.io");

/// The mesh kinds that any tenant may write. All others are platform-only.
pub const TENANT_KINDS: [Kind; 9] = [
    VIRTUAL_SERVICE,
    DESTINATION_RULE,
    SERVICE_ENTRY,
    AUTHORIZATION_POLICY,
    HTTP_ROUTE,
    GRPC_ROUTE,
    TCP_ROUTE,
    TLS_ROUTE,
    REFERENCE_GRANT,
];

/// The kinds that Flux applies manifests from.
pub const FLUX_LOOPS: [Kind; 2] = [FLUX_KUSTOMIZATION, FLUX_HELM_RELEASE];

/// Pods, and the kinds that hold a template for one.
pub const WORKLOADS: &[Kind] = &[
    DEPLOYMENT,
    STATEFUL_SET,
    DAEMON_SET,
    REPLICA_SET,
    REPLICATION_CONTROLLER,
    JOB,
    CRON_JOB,
    POD,
];

/// The built-in kinds that have a `scale` subresource.
pub const SCALABLE: [Kind; 4] = [
    DEPLOYMENT,
    STATEFUL_SET,
    REPLICA_SET,
    REPLICATION_CONTROLLER,
];

const WITH_STATUS: &str = "\
    APIService CertificateSigningRequest CronJob CustomResourceDefinition DaemonSet Deployment FlowSchema \
    HorizontalPodAutoscaler Ingress Job Namespace PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget \
    PriorityLevelConfiguration ReplicaSet ReplicationController ResourceClaim ResourceQuota Service ServiceCIDR \
    StatefulSet VolumeAttachment";

/// An API group and the names of its kinds, with spaces between them.
struct KnownGroup {
    group: &'static str,
    namespaced: &'static str,
    cluster_scoped: &'static str,
}

const KNOWN: [KnownGroup; 24] = [
    KnownGroup {
        group: "",
        namespaced: "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate \
         ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        cluster_scoped: "Namespace Node PersistentVolume",
    },
    KnownGroup {
        group: "apps",
        namespaced: "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "batch",
        namespaced: "CronJob Job",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "autoscaling",
        namespaced: "HorizontalPodAutoscaler",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "policy",
        namespaced: "PodDisruptionBudget",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "networking.k8s.io",
        namespaced: "Ingress NetworkPolicy",
        cluster_scoped: "IngressClass IPAddress ServiceCIDR",
    },
    KnownGroup {
        group: "rbac.authorization.k8s.io",
        namespaced: "Role RoleBinding",
        cluster_scoped: "ClusterRole ClusterRoleBinding",
    },
    KnownGroup {
        group: "discovery.k8s.io",
        namespaced: "EndpointSlice",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "coordination.k8s.io",
        namespaced: "Lease",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "events.k8s.io",
        namespaced: "Event",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "storage.k8s.io",
        namespaced: "CSIStorageCapacity",
        cluster_scoped: "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    },
    KnownGroup {
        group: "scheduling.k8s.io",
        namespaced: "",
        cluster_scoped: "PriorityClass",
    },
    KnownGroup {
        group: "node.k8s.io",
        namespaced: "",
        cluster_scoped: "RuntimeClass",
    },
    KnownGroup {
        group: "resource.k8s.io",
        namespaced: "ResourceClaim ResourceClaimTemplate",
        cluster_scoped: "DeviceClass ResourceSlice",
    },
    KnownGroup {
        group: "certificates.k8s.io",
        namespaced: "",
        cluster_scoped: "CertificateSigningRequest",
    },
    KnownGroup {
        group: "flowcontrol.apiserver.k8s.io",
        namespaced: "",
        cluster_scoped: "FlowSchema PriorityLevelConfiguration",
    },
    KnownGroup {
        group: "apiextensions.k8s.io",
        namespaced: "",
        cluster_scoped: "CustomResourceDefinition",
    },
    KnownGroup {
        group: "apiregistration.k8s.io",
        namespaced: "",
        cluster_scoped: "APIService",
    },
    KnownGroup {
        group: "admissionregistration.k8s.io",
        namespaced: "",
        cluster_scoped: "MutatingWebhookConfiguration ValidatingWebhookConfiguration \
            ValidatingAdmissionPolicy \
         ValidatingAdmissionPolicyBinding",
    },
    KnownGroup {
        group: ISTIO_NETWORKING,
        namespaced: "DestinationRule EnvoyFilter Gateway ProxyConfig ServiceEntry Sidecar \
            VirtualService \
         WorkloadEntry \
         WorkloadGroup",
        cluster_scoped: "",
    },
    KnownGroup {
        group: ISTIO_SECURITY,
        namespaced: "AuthorizationPolicy PeerAuthentication RequestAuthentication",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "telemetry.istio.io",
        namespaced: "Telemetry",
        cluster_scoped: "",
    },
    KnownGroup {
        group: "extensions.istio.io",
        namespaced: "TrafficExtension WasmPlugin",
        cluster_scoped: "",
    },
    KnownGroup {
        group: GATEWAY_API,
        namespaced: "BackendTLSPolicy Gateway GRPCRoute HTTPRoute ListenerSet ReferenceGrant \
            TCPRoute \
         TLSRoute UDPRoute",
        cluster_scoped: "GatewayClass",
    },
];

/// Every kind of Kubernetes, Istio and the Gateway API that is known by name.
pub fn known<'a>() -> impl Iterator<Item = Kind<'a>> {
    KNOWN.iter().flat_map(|it| {
        it.namespaced
            .split_whitespace()
            .chain(it.cluster_scoped.split_whitespace())
            .map(|name| Kind {
                name,
                group: it.group,
            })
    })
}

/// Whether the keys of the map under this key are its writer's to choose, so that a key says
/// nothing about its value.
pub(super) fn is_map_of_text(key: &str) -> bool {
    matches!(
        key,
        "data"
            | "stringData"
            | "binaryData"
            | "labels"
            | "annotations"
            | "matchLabels"
            | "selector"
            | "nodeSelector"
            | "parameters"
            | "options"
            | "volumeAttributes"
    )
}

impl<'a> Kind<'a> {
    /// Reads `Kind` or `Kind.group`.
    pub fn parse(text: &'a str) -> Self {
        let (name, group) = text.split_once('.').unwrap_or((text, ""));
        Self { name, group }
    }

    pub fn of(api_version: &'a str, name: &'a str) -> Self {
        Self {
            name,
            group: api_version.split_once('/').map_or("", |(group, _)| group),
        }
    }

    pub fn is_istio(self) -> bool {
        self.group.ends_with(".istio.io")
    }

    pub fn is_mesh(self) -> bool {
        self.is_istio() || MESH_GROUPS.contains(&self.group)
    }

    pub fn is_platform_only(self) -> bool {
        self.is_mesh() && !TENANT_KINDS.contains(&self)
    }

    pub fn is_known(self) -> bool {
        known().any(|kind| kind == self)
    }

    /// Whether the API server has it without a CRD. This is asked of every value, so it goes by the
    /// group alone.
    pub fn is_built_in(self) -> bool {
        !self.is_mesh() && KNOWN.iter().any(|it| it.group == self.group)
    }

    /// The cluster needs these to recover, or calls no webhook for them.
    pub fn is_never_reviewed(self) -> bool {
        self.is_known()
            && (matches!(self.name, "Lease" | "Event" | "Node")
                || self.group == "admissionregistration.k8s.io")
    }

    /// Whether it is built in and has a `status` subresource. Those let metadata through; a custom
    /// kind's does not.
    pub fn has_status(self) -> bool {
        self.is_known()
            && !self.is_mesh()
            && WITH_STATUS.split_whitespace().any(|name| name == self.name)
    }

    /// An unknown kind is taken to be namespaced, unless its name says otherwise, as
    /// `ClusterIssuer` does.
    pub fn is_cluster_scoped(self) -> bool {
        match KNOWN.iter().find(|it| it.group == self.group) {
            Some(known) => known
                .cluster_scoped
                .split_whitespace()
                .any(|name| name == self.name),
            None => self
                .name
                .strip_prefix("Cluster")
                .is_some_and(|rest| !rest.is_empty()),
        }
    }

    /// The name of the resource: right for every known kind, a guess for the others.
    pub fn plural(self) -> String {
        let name = self.name.to_lowercase();
        match name.strip_suffix('y') {
            _ if name == "endpoints" => name,
            Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "ch", "sh"]
                .iter()
                .any(|ending| name.ends_with(ending)) =>
            {
                format!("{name}es")
            }
            _ => format!("{name}s"),
        }
    }
}

impl Display for Kind<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.group {
            "" => f.write_str(self.name),
            group => write!(f, "{}.{group}", self.name),
        }
    }
}
