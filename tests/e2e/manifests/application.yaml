apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: "demarc-e2e-${TEAM}", namespace: "${E2E_ARGO_NAMESPACE}", labels: {demarc-e2e/scenario: ""}}
spec:
  sourceRepos: ["http://${ADDRESS}/cgi-bin/git"]
  destinations: [{server: https://kubernetes.default.svc, namespace: demarc-e2e-shared}]
  destinationServiceAccounts: [{server: https://kubernetes.default.svc, namespace: "*", defaultServiceAccount: "${ACCOUNT}"}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: demarc-e2e-${TEAM}
  namespace: ${E2E_ARGO_NAMESPACE}
  labels: {demarc-e2e/scenario: ""}
  annotations: {argocd.argoproj.io/compare-options: "ServerSideDiff=true,IncludeMutationWebhook=true"}
  finalizers: [resources-finalizer.argocd.argoproj.io/foreground]
spec:
  project: demarc-e2e-${TEAM}
  source: {repoURL: "http://${ADDRESS}/cgi-bin/git", targetRevision: main, path: "argo/${TEAM}"}
  destination: {server: https://kubernetes.default.svc, namespace: demarc-e2e-shared}
  syncPolicy:
    automated:
      selfHeal: true
      prune: ${PRUNE}
    syncOptions: [ServerSideApply=true]
