apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
data:
  application.sync.impersonation.enabled: "true"
  application.sync.impersonation.enforced: "false"
  globalProjects: |
    - projectName: global
      labelSelector: {matchLabels: {tier: tenant}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: global, namespace: argocd}
spec:
  destinationServiceAccounts: [{server: "*", namespace: "*", defaultServiceAccount: inherited}]
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: platform, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  destinationServiceAccounts: [{server: "*", namespace: argocd, defaultServiceAccount: root}]
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: teams, namespace: argocd, labels: {tier: tenant}}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
  destinationServiceAccounts:
    - {server: "https://elsewhere.example", namespace: "*", defaultServiceAccount: remote}
    - {server: "https://kubernetes.default.svc", namespace: "{shop,cart}", defaultServiceAccount: deployer}
    - {server: "*", namespace: "pay[a-z]ents", defaultServiceAccount: "argocd:payments"}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: root, namespace: argocd}
spec:
  project: platform
  destination: {name: in-cluster, namespace: argocd}
  syncPolicy: {automated: {}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: argo}
