use crate::engine::prelude::*;
use crate::engine::rules::baseline::{pod_settings, proxy};

pub static RULE: Rule = Rule {
    spec: RuleSpec {
        id: "baseline/privileges",
        summary: "No pod has the privileges to undo the redirection to its proxy, or to reach its node.",
        mode: Mode::Enforce,
        kinds: WORKLOADS,
        ..RuleSpec::CONTENT
    },
    explanation: r#"
The containers of a pod share one network, so any of them that can clear its firewall rules takes the whole pod out of
the mesh. Refuses, in each container, init container and ephemeral container of a Pod or pod template:

- `privileged: true`;
- the added capabilities `NET_ADMIN`, `NET_RAW` and `BPF`, which change or go round those rules;
- `SYS_ADMIN`, `SYS_MODULE`, `SYS_RAWIO`, `SYS_BOOT`, `DAC_READ_SEARCH` and `ALL`, which lead to the node;
- `SYS_PTRACE`, where the container sees the proxy's processes.

It also refuses `hostPID`, `hostIPC` and `hostPath` volumes. The node holds the processes, tokens and keys of every team's
pods, and even a read-only mount can open a socket. A `hostPort` is refused because it takes everyone's calls to that port of the node. Istio's injector adds none of these.

Capabilities are compared as runtimes read them: in any case, with or without `CAP_`. Others, such as `NET_BIND_SERVICE`
and `IPC_LOCK`, are left to Pod Security.

A Pod arrives after injection, so on a Pod it accepts the containers that `baseline/proxy` takes for the injector's, such as
`istio-init`, unless they have a `command`. The injector writes none.
"#,
    check: Check::Tenant(check, AlreadyThere::Key),
};

const REFUSED: [&str; 9] = [
    "ALL",
    "BPF",
    "DAC_READ_SEARCH",
    "NET_ADMIN",
    "NET_RAW",
    "SYS_ADMIN",
    "SYS_BOOT",
    "SYS_MODULE",
    "SYS_RAWIO",
];

fn check(scan: &Scan<'_>, _: Tenancy<'_>) {
    check_node_access(scan);
    for container in pod::containers(scan.pod_template()) {
        let context = container.get("securityContext");
        if !context.exists() || is_injected(scan, container) {
            continue;
        }
        let privileged = context.get("privileged");
        if privileged.is_true() {
            report(scan, privileged, "a privileged container");
        }
        for node in context.get("capabilities").each("add") {
            let written = node.text().unwrap_or_default();
            if is_refused(scan, container, written) {
                report(scan, node, &format!("a container with {}", quoted(written)));
            }
        }
    }
}

fn check_node_access(scan: &Scan<'_>) {
    let spec = scan.pod_template().get("spec");
    let refuse = |at: Node<'_>, what: &str| {
        let message = format!(
            "this opens the node's {what} to the pod, and with them other teams' pods. Remove it, \
             or ask {} for an Exception.",
            scan.policy.platform()
        );
        scan.report(at, message);
    };
    for (key, what) in [
        ("hostPID", "processes"),
        ("hostIPC", "shared memory and queues"),
    ] {
        if spec.get(key).is_true() {
            refuse(spec.get(key), what);
        }
    }
    for volume in spec.each("volumes") {
        if volume.get("hostPath").exists() {
            refuse(volume.get("hostPath"), "files");
        }
    }
    let ports = pod::containers(scan.pod_template()).flat_map(|it| it.each("ports"));
    // On the host's network, which `baseline/injection` refuses, the API server fills these in.
    for port in ports
        .map(|it| it.get("hostPort"))
        .filter(|_| !spec.get("hostNetwork").is_true())
    {
        if port.number().is_some_and(|number| number != 0.0) {
            let message = "this takes every team's calls to that port of the node. Remove it, and \
                publish through a Service or a gateway.";
            scan.report(port, message);
        }
    }
}

fn is_injected(scan: &Scan<'_>, container: Node<'_>) -> bool {
    pod_settings::could_be_injected(scan, container)
        && pod_settings::has_proxy_image(container, scan.settings_of(&proxy::RULE.spec))
        && !container.get("command").has_items()
}

fn is_refused(scan: &Scan<'_>, container: Node<'_>, written: &str) -> bool {
    let upper = written.to_uppercase();
    let capability = upper.strip_prefix("CAP_").unwrap_or(&upper);
    REFUSED.contains(&capability) || (capability == "SYS_PTRACE" && sees_proxy(scan, container))
}

/// Whether the container is in one process namespace with the proxy.
fn sees_proxy(scan: &Scan<'_>, container: Node<'_>) -> bool {
    let spec = scan.pod_template().get("spec");
    spec.get("shareProcessNamespace").is_true()
        || spec.get("hostPID").is_true()
        || container.get("targetContainerName").text() == Some("istio-proxy")
}

fn report(scan: &Scan<'_>, at: Node<'_>, subject: &str) {
    let message = format!(
        "{subject} can take the pod's traffic round its proxy. Remove this, or ask {} for an \
         Exception.",
        scan.policy.platform()
    );
    scan.report(at, message);
}
