defaults: {as: shop/flux, in: shop, apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication}
cases:
  - name: triggers call own services, a dependency and outside names
    kind: ScaledObject
    spec:
      triggers:
        - {type: pulsar, metadata: {adminURL: "http://pulsar.shop:8080"}}
        - {type: activemq, metadata: {managementEndpoint: "status.payments.svc:8161"}}
        - {type: elasticsearch, metadata: {addresses: "http://es-0.es.shop:9200,http://es-1.es.shop:9200"}}
        - {type: github-runner, metadata: {githubApiURL: "https://api.github.com"}}
        - {type: metrics-api, metadata: {url: "https://api.payments.example.org/load?of=192.0.2.1,192.0.2.2"}}
  - name: each scaler's own key for an address is read
    kind: ScaledObject
    spec:
      triggers:
        - {type: pulsar, metadata: {adminURL: "http://ledger.payments:8080"}}
        - {type: artemis-queue, metadata: {restApiTemplate: "http://ledger.payments.svc/console"}}
        - {type: cassandra, metadata: {clusterIPAddress: 192.0.2.9}}
        - {type: mongodb, metadata: {connectionString: "mongodb://me:pw@db.shop:27017,db.payments:27017/orders"}}
    deny:
      - isolation/host spec.triggers[0].metadata.adminURL
      - isolation/host spec.triggers[1].metadata.restApiTemplate
      - isolation/host spec.triggers[2].metadata.clusterIPAddress
      - isolation/host spec.triggers[3].metadata.connectionString
  - name: each address of a list is read, with or without a scheme
    kind: ScaledObject
    spec:
      triggers:
        - {type: elasticsearch, metadata: {addresses: "http://es.shop:9200,http://es.payments:9200"}}
        - {type: etcd, metadata: {endpoints: "etcd.payments:2379,http://etcd.shop:2379"}}
        - {type: activemq, metadata: {managementEndpoint: "ledger.payments:80/?next=http://web.shop"}}
    deny:
      - isolation/host spec.triggers[0].metadata.addresses
      - isolation/host spec.triggers[1].metadata.endpoints
      - isolation/host spec.triggers[2].metadata.managementEndpoint
  - name: a trigger that asks each pod takes the second label for the namespace
    kind: ScaledObject
    spec:
      triggers:
        - {type: metrics-api, metadata: {url: "http://web.shop.svc/load", aggregateFromKubeServiceEndpoints: "true"}}
        - type: metrics-api
          metadata: {url: "http://ledger.payments.example.org/load", aggregateFromKubeServiceEndpoints: "true"}
    deny: ["isolation/host spec.triggers[1].metadata.url"]
  - name: a trigger's credentials come from a Secret
    spec: {secretTargetRef: [{parameter: password, name: broker, key: password}]}
  - name: KEDA logs in to the platform's Vault with its own token
    spec:
      hashiCorpVault: &vault
        address: http://vault.vault.svc.cluster.local:8200
        authentication: kubernetes
        role: keda
        mount: kubernetes
        credential: {serviceAccount: /var/run/secrets/kubernetes.io/serviceaccount/token}
  - name: it sends that token to no service of the tenant
    spec: {hashiCorpVault: {<<: *vault, address: "http://web.shop.svc:8200"}}
    deny: [isolation/host spec.hashiCorpVault.address]
    says: [its own credentials]
  - name: nor to an outside name that only a wildcard grants
    as: edge/flux
    in: edge
    spec: {hashiCorpVault: {address: "https://vault.example.org", authentication: kubernetes}}
    deny: [isolation/host spec.hashiCorpVault.address]
  - name: it sends it to a host that the egress names
    as: models/flux
    in: models
    spec: {hashiCorpVault: {<<: *vault, address: "https://vault.example.org"}}
  - name: the token of the tenant's own account goes to the tenant's own Vault
    spec: {hashiCorpVault: {<<: *vault, address: "http://vault.shop:8200", credential: {serviceAccountName: web}}}
  - name: no login calls a neighbour's service
    spec:
      hashiCorpVault: {address: "http://ledger.payments:8200", authentication: token}
      oauth2: {tokenUrl: "http://ledger.payments.svc/token"}
    deny: [isolation/host spec.hashiCorpVault.address, isolation/host spec.oauth2.tokenUrl]
  - name: events go to an own service
    apiVersion: eventing.keda.sh/v1alpha1
    kind: CloudEventSource
    spec: {destination: {http: {uri: "http://events.shop.svc"}}}
  - name: they go to no neighbour's
    apiVersion: eventing.keda.sh/v1alpha1
    kind: CloudEventSource
    spec: {destination: {http: {uri: "http://ledger.payments.svc/refund"}}}
    deny: [isolation/host spec.destination.http.uri]
