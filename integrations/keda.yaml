# Follows KEDA 2.20.
#
# It leaves most scaling to a HorizontalPodAutoscaler, but itself scales a workload to and from zero, up to its minimum,
# and when paused. A ScaledObject's target is in its own namespace, so a tenant cannot aim one at a shared gateway.
apiVersion: demarc.dev/v1
kind: Integration
metadata: {name: keda}
spec:
  summary: Lets KEDA scale a shared gateway, and checks what a tenant's triggers call and a ScaledJob's pod template.
  subjects:
    - {kind: ServiceAccount, namespace: keda, name: keda-operator}
  images: ["*/keda:*", "*/keda@*"]
  owners: [ScaledObject.keda.sh, ScaledJob.keda.sh]
  fieldManagers: [keda]
  inputs:
    - kinds: [ScaledObject.keda.sh, ScaledJob.keda.sh]
      reads:
        fields: ["$.spec.triggers[*].metadata"]
        keys:
          - activeDirectoryEndpoint
          - address
          - addresses
          - adminURL
          - appInsightsResourceURL
          - awsEndpoint
          - azureResourceManagerEndpoint
          - bootstrapServers
          - clusterIPAddress
          - connectionString
          - endpoint
          - endpoints
          - githubApiURL
          - host
          - hosts
          - logAnalyticsResourceURL
          - managementEndpoint
          - metricsURL
          - natsServerMonitoringEndpoint
          - nsqLookupdHTTPAddresses
          - organizationURL
          - prometheusAddress
          - restAPITemplate
          - scalerAddress
          - server
          - serverAddress
          - serverURL
          - solaceSempBaseURL
          - swiftURL
          - url
      use: address
    - kinds: [ScaledObject.keda.sh, ScaledJob.keda.sh]
      reads: {fields: ["$.spec.triggers[?@.type=='metrics-api'].metadata.url"]}
      when: {fields: ["$.spec.triggers[*].metadata.aggregateFromKubeServiceEndpoints"], values: ["t*", "T*", "1"]}
      use: pods
    # Without an account of the tenant's, KEDA logs in to Vault with a token from its own pod.
    - kinds: [TriggerAuthentication.keda.sh]
      reads: {fields: [$.spec.hashiCorpVault.address]}
      when: {fields: [$.spec.hashiCorpVault.authentication], values: [kubernetes]}
      unless: {fields: [$.spec.hashiCorpVault.credential.serviceAccountName], values: ["?*"]}
      use: login
    - kinds: [TriggerAuthentication.keda.sh]
      reads:
        fields:
          - $.spec.azureKeyVault.cloud.activeDirectoryEndpoint
          - $.spec.azureKeyVault.vaultUri
          - $.spec.hashiCorpVault.address
          - $.spec.oauth2.tokenUrl
      use: address
    - kinds: [CloudEventSource.eventing.keda.sh]
      reads: {fields: [$.spec.destination.http.uri, $.spec.destination.azureEventGridTopic.endpoint]}
      use: address
  podTemplates:
    - {kind: ScaledJob.keda.sh, field: spec.jobTargetRef.template}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: replicas}
spec:
  reason: KEDA sets the replicas of a ScaledObject's target through the scale subresource.
  rules: [zone/platform]
  match: {kinds: [Deployment.apps]}
  operations: [UPDATE]
  fields: ["$.spec.replicas"]
