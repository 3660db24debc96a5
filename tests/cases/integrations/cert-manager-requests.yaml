defaults: {as: shop/flux, in: shop, apiVersion: cert-manager.io/v1, kind: CertificateRequest}
cases:
  - name: a request for the tenant's host, service and identity
    spec: &own
      issuerRef: &cluster {kind: ClusterIssuer, name: public}
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIeU1JR2xBZ0VBTUJzeEdUQVhCZ05WQkFNTUVITm9iM0F1WlhoaGJYQnNa
        UzVqYjIwd0tqQUZCZ01yWlhBRApJUUNRczNKcWlqV1lMNFViVC9nNnY4VVcrNDZGZGFOZnN6VG9UVFZmMlhQTENLQlhNRlVHQ1NxR1NJYjNE
        UUVKCkRqRklNRVl3UkFZRFZSMFJCRDB3TzRJTWQyVmlMbk5vYjNBdWMzWmpod1IvQUFBQmhpVnpjR2xtWm1VNkx5OWoKYkhWemRHVnlMbXh2
        WTJGc0wyNXpMM05vYjNBdmMyRXZkMlZpTUFVR0F5dGxjQU5CQUcyTEV5M2UrTmk0MjNuUwpyVjRsNjZVZ3ZRMFhwcjFUWnBrZzlpaFNsckVn
        TUpjQnRscEpZWDU0cE5BM0Jxd1RhdFhFRWtUL3RCcFduS0c5CjE3Z1YyQVk9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
  - name: the same request may not be for a CA
    spec: {<<: *own, isCA: true}
    deny: [isolation/host spec.isCA]
  - name: a neighbour's host as the second name
    spec: &foreign
      issuerRef: *cluster
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIT01JR0JBZ0VBTUE4eERUQUxCZ05WQkFvTUJGTm9iM0F3S2pBRkJnTXJa
        WEFESVFDUXMzSnFpaldZTDRVYgpUL2c2djhVVys0NkZkYU5mc3pUb1RUVmYyWFBMQ0tBL01EMEdDU3FHU0liM0RRRUpEakV3TUM0d0xBWURW
        UjBSCkJDVXdJNElRYzJodmNDNWxlR0Z0Y0d4bExtTnZiWUlQY0dGNUxtVjRZVzF3YkdVdVkyOXRNQVVHQXl0bGNBTkIKQUppQW9mQ0pKNmlw
        TVJLZWZSdExqSThkbXYzREwwaDF4QitFMFkyTnE5aTRpUFZWMzVCbExXWUlzRHM2RWg1LwpzY21tSExlejQvQW8vU2h6TTc2ZGZ3cz0KLS0t
        LS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==
    deny: [isolation/host spec.request]
    says: [pay.example.com]
  - name: nor may a driver ask for it on a pod's behalf
    as: cert-manager/cert-manager-csi-driver
    spec: *foreign
    deny: [isolation/host spec.request]
  - name: the tenant's own Issuer signs it
    spec: {<<: *foreign, issuerRef: {kind: Issuer, name: own}}
  - name: cert-manager renews a Certificate that is older than the policy
    as: cert-manager/cert-manager
    spec: *foreign
  - name: a neighbour's host as the common name
    spec:
      issuerRef: *cluster
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHWk1FMENBUUF3R2pFWU1CWUdBMVVFQXd3UGNHRjVMbVY0WVcxd2JHVXVZ
        Mjl0TUNvd0JRWURLMlZ3QXlFQQprTE55YW9vMW1DK0ZHMC80T3IvRkZ2dU9oWFdqWDdNMDZFMDFYOWx6eXdpZ0FEQUZCZ01yWlhBRFFRRENH
        eXI1ClVJQVl2VkVVdHFUNEtxcFp3eHQ1R3ZNcURXT2RneHRoZ0cybkZhYnNYK3I4dllTSXVSR0J3S25CbGxuNy9ESkEKem9KUi9mMUJSNHpG
        UkljRAotLS0tLUVORCBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0K
    deny: [isolation/host spec.request]
    says: [pay.example.com]
  - name: a neighbour's identity
    spec:
      issuerRef: *cluster
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIWk1JR01BZ0VBTUE4eERUQUxCZ05WQkFvTUJGTm9iM0F3S2pBRkJnTXJa
        WEFESVFDUXMzSnFpaldZTDRVYgpUL2c2djhVVys0NkZkYU5mc3pUb1RUVmYyWFBMQ0tCS01FZ0dDU3FHU0liM0RRRUpEakU3TURrd053WURW
        UjBSCkJEQXdMb1lzYzNCcFptWmxPaTh2WTJ4MWMzUmxjaTVzYjJOaGJDOXVjeTl3WVhsdFpXNTBjeTl6WVM5c1pXUm4KWlhJd0JRWURLMlZ3
        QTBFQTg0RTI4VW1rbnJRVWw0Y0FpYzJudVhURmJSQkpmQjAzZm9CV25NdmdrR05HcjV6bAozK1hTV0NBNWk3Mk0zbDdFYVZIaHI4N0QzTXR5
        aU1hQ3NpNGJDUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    deny: [isolation/host spec.request]
    says: [payments]
  - name: an address
    spec:
      issuerRef: *cluster
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHd01HUUNBUUF3RHpFTk1Bc0dBMVVFQ2d3RVUyaHZjREFxTUFVR0F5dGxj
        QU1oQUpDemNtcUtOWmd2aFJ0UAorRHEveFJiN2pvVjFvMSt6Tk9oTk5WL1pjOHNJb0NJd0lBWUpLb1pJaHZjTkFRa09NUk13RVRBUEJnTlZI
        UkVFCkNEQUdod1RBQUFJSk1BVUdBeXRsY0FOQkFLaTV6c2RFVWFhWFVvVWxVZS84WklGbnI0bm9tTXI2eGJub0pSUSsKR0NuTS9WZlhiSE9I
        WEU0MUFoWk9ibzA3alQzWHNUY0NteHpqeUhocnhXY3JoQVU9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    deny: [isolation/host spec.request]
    says: [192.0.2.9]
  - name: an own request with a second one after it
    spec:
      issuerRef: *cluster
      request: |
        LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIeU1JR2xBZ0VBTUJzeEdUQVhCZ05WQkFNTUVITm9iM0F1WlhoaGJYQnNa
        UzVqYjIwd0tqQUZCZ01yWlhBRApJUUNRczNKcWlqV1lMNFViVC9nNnY4VVcrNDZGZGFOZnN6VG9UVFZmMlhQTENLQlhNRlVHQ1NxR1NJYjNE
        UUVKCkRqRklNRVl3UkFZRFZSMFJCRDB3TzRJTWQyVmlMbk5vYjNBdWMzWmpod1IvQUFBQmhpVnpjR2xtWm1VNkx5OWoKYkhWemRHVnlMbXh2
        WTJGc0wyNXpMM05vYjNBdmMyRXZkMlZpTUFVR0F5dGxjQU5CQUcyTEV5M2UrTmk0MjNuUwpyVjRsNjZVZ3ZRMFhwcjFUWnBrZzlpaFNsckVn
        TUpjQnRscEpZWDU0cE5BM0Jxd1RhdFhFRWtUL3RCcFduS0c5CjE3Z1YyQVk9Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQot
        LS0tLUJFR0lOIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQpNSUdaTUUwQ0FRQXdHakVZTUJZR0ExVUVBd3dQY0dGNUxtVjRZVzF3YkdVdVky
        OXRNQ293QlFZREsyVndBeUVBCmtMTnlhb28xbUMrRkcwLzRPci9GRnZ1T2hYV2pYN00wNkUwMVg5bHp5d2lnQURBRkJnTXJaWEFEUVFEQ0d5
        cjUKVUlBWXZWRVV0cVQ0S3FwWnd4dDVHdk1xRFdPZGd4dGhnRzJuRmFic1grcjh2WVNJdVJHQndLbkJsbG43L0RKQQp6b0pSL2YxQlI0ekZS
        SWNECi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
    deny: [isolation/host spec.request]
    says: [cannot be read]
  - name: text that is no request
    spec: {issuerRef: *cluster, request: c2hvcA==}
    deny: [isolation/host spec.request]
    says: [cannot be read]
  - name: cert-manager makes an Order
    as: cert-manager/cert-manager
    apiVersion: acme.cert-manager.io/v1
    kind: Order
    spec: &order {issuerRef: *cluster, dnsNames: [shop.example.com]}
  - name: a tenant makes none
    apiVersion: acme.cert-manager.io/v1
    kind: Order
    spec: *order
    deny: [isolation/host spec.issuerRef]
  - name: nor a Challenge
    apiVersion: acme.cert-manager.io/v1
    kind: Challenge
    spec: &challenge {issuerRef: *cluster, dnsName: shop.example.com, type: DNS-01}
    deny: [isolation/host spec.issuerRef]
  - name: it may take the finalizer off one that is stuck
    apiVersion: acme.cert-manager.io/v1
    kind: Challenge
    old: {metadata: {finalizers: [acme.cert-manager.io/finalizer]}, spec: *challenge}
    change: {metadata: {finalizers: null}}
    warn: [isolation/host]
