# Seven of demarc's rules, for the HTTP routes of a VirtualService. OPA answers `POST /` with `system.main`.
package system

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": response,
}

response := {"uid": input.request.uid, "allowed": true} if {
	count(deny) == 0
} else := {
	"uid": input.request.uid,
	"allowed": false,
	"status": {"code": 403, "reason": "Forbidden", "message": concat("\n", deny)},
}

default deny := set()

deny := problems if {
	input.request.kind.kind == "VirtualService"
	input.request.operation != "DELETE"
}

# A tenant is found by key, so no rule scans the tenants.
tenant := data.tenants[name] if {
	name := data.namespaces[input.request.namespace]
} else := data.tenants[data.preview_prefixes[prefix]] if {
	[prefix, _] := split(input.request.namespace, "-pr-")
}

own_suffix := concat("", [".", input.request.namespace, ".svc.cluster.local"])

writer_is_tenant if input.request.userInfo.username in tenant.users

writer_is_tenant if strings.any_prefix_match(input.request.userInfo.groups, tenant.group_prefixes)

own(host) if endswith(host, own_suffix)

own(host) if {
	not contains(host, ".")
	host != "*"
}

public(host) if host in tenant.hosts

public(host) if {
	some grant in tenant.hosts
	startswith(grant, "*.")
	endswith(host, trim_prefix(grant, "*"))
}

bounded(timeout) if {
	nanoseconds := time.parse_duration_ns(timeout)
	nanoseconds > 0
	nanoseconds <= 300000000000
}

problems contains "[zone/tenant] The writer is not this namespace's tenant." if not writer_is_tenant

problems contains sprintf("[isolation/host] %s is not this tenant's.", [host]) if {
	some host in input.request.object.spec.hosts
	not public(host)
	not own(host)
}

problems contains sprintf("[isolation/gateway] %s is not granted.", [gateway]) if {
	some gateway in input.request.object.spec.gateways
	not gateway in tenant.gateways
	contains(gateway, "/")
	not startswith(gateway, concat("", [input.request.namespace, "/"]))
}

problems contains sprintf("[isolation/destination] %s is in another namespace.", [host]) if {
	host := input.request.object.spec.http[_].route[_].destination.host
	not own(host)
}

problems contains sprintf("[route/timeout] Route %d needs a timeout of at most 5m.", [index]) if {
	some index, route in input.request.object.spec.http
	route.route
	not bounded(object.get(route, "timeout", "0s"))
}

problems contains sprintf("[route/weight] %d is above 100.", [weight]) if {
	weight := input.request.object.spec.http[_].route[_].weight
	weight > 100
}

problems contains sprintf("[route/retries] %d is above 10.", [attempts]) if {
	attempts := input.request.object.spec.http[_].retries.attempts
	attempts > 10
}
