# yaml-language-server: $schema=../schema/policy.json
#
# A Tenant is a team with namespaces of its own. It may route its own services;
# whatever reaches further must be granted here.
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: shop
spec:
  contact: "#shop"
  repository: https://git.example.com/shop/deploy

  # Its zone: names or globs. Every service account in these namespaces acts as shop too.
  namespaces: [shop, "shop-pr-*"]
  subjects:
    - {kind: ServiceAccount, namespace: shop, name: flux}
    - {kind: Group, name: shop-developers}

  # The public names that it serves, and the shared gateways that it may serve them on.
  hosts: [shop.example.com, "*.shop.example.com"]
  gateways: [istio-ingress/public]

  # What it may call: names and CIDRs outside the cluster, and other tenants' services.
  egress: [api.partner.example]
  dependencies: [payments/api]

  # In ambient mode, the waypoints outside its namespaces that it may use.
  # waypoints: [istio-egress/waypoint]

  # It overrides no rule, so a route without a timeout is refused. Compare payments.yaml.
