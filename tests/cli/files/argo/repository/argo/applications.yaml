apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: directory}
spec:
  project: teams
  destination: {name: in-cluster, namespace: shop}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: directory
    directory: {recurse: true, include: "{*.{yaml,json},*[0-9].yml}", exclude: "{old/*,*-draft.yaml}"}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: fallback}
spec:
  project: platform
  destination: {name: in-cluster, namespace: shop}
  syncPolicy: {automated: {}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: plain}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: namespace}
spec:
  project: teams
  destination: {name: in-cluster, namespace: made}
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
    managedNamespaceMetadata: {labels: {istio-injection: enabled}, annotations: {team: made}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: plain}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: kustomize}
spec:
  project: teams
  destination: {name: in-cluster, namespace: shop}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: overlay
    kustomize:
      namespace: payments
      namePrefix: a-
      nameSuffix: -z
      components: [../components/listed, ../components/added, ../components/absent]
      ignoreMissingComponents: true
      images: ["web:2", "proxy=*:3", "job=example/other:*", "init=example/$ARGOCD_APP_NAME:4"]
      replicas: [{name: web, count: "3"}]
      commonLabels: {tier: $ARGOCD_APP_NAMESPACE}
      forceCommonLabels: true
      commonAnnotations: {app: "${ARGOCD_APP_NAME}"}
      commonAnnotationsEnvsubst: true
      patches:
        - target: {kind: Deployment}
          patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 5}]'
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: labels}
spec:
  project: teams
  destination: {name: in-cluster, namespace: cart}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: overlay
    kustomize:
      commonLabels: {team: cart}
      labelWithoutSelector: true
      labelIncludeTemplates: true
      commonAnnotations: {kept: $ARGOCD_APP_NAME}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: helm}
spec:
  project: teams
  destination: {name: in-cluster, namespace: payments}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: charts/web
    helm:
      releaseName: named
      valueFiles: [/values/z.yaml, "../../values/*.yaml", "values-$ARGOCD_APP_NAMESPACE.yaml", absent.yaml]
      ignoreMissingValueFiles: true
      values: "inline: text"
      parameters:
        - {name: number, value: "7"}
        - {name: text, value: "7", forceString: true}
        - {name: commas, value: 'a,b\,c'}
        - {name: list, value: "{a,b}"}
        - {name: variables, value: "$ARGOCD_APP_PROJECT_NAME ${ARGOCD_APP_SOURCE_PATH} $$5 $UNSET."}
      fileParameters: [{name: file, path: values-payments.yaml}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: object}
spec:
  project: teams
  destination: {name: in-cluster, namespace: cart}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: charts/web
    helm:
      values: "unread: text"
      valuesObject: {nested: {a: null, c: 3}}
      skipCrds: true
      namespace: other
      apiVersions: [example.com/v9]
      kubeVersion: 1.30.0
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: umbrella}
spec:
  project: teams
  destination: {name: in-cluster, namespace: search}
  syncPolicy: {automated: {}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: charts/umbrella, helm: {skipCrds: true}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: both}
spec:
  project: teams
  destination: {name: in-cluster, namespace: search}
  syncPolicy: {automated: {}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: both}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: overridden}
spec:
  project: teams
  destination: {name: in-cluster, namespace: search}
  syncPolicy: {automated: {}}
  source: {repoURL: "git://127.0.0.1:18418/deploy", path: overridden, kustomize: {namePrefix: spec-, nameSuffix: -spec}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: sources}
spec:
  project: teams
  destination: {name: in-cluster, namespace: search}
  syncPolicy: {automated: {}}
  sources:
    - {repoURL: "git://127.0.0.1:18418/deploy", ref: own}
    - {repoURL: "git://127.0.0.1:18418/deploy", path: charts/web, helm: {valueFiles: ["$own/values/a.yaml"], skipCrds: true}}
    - {repoURL: "git://127.0.0.1:18418/deploy", path: plain}
    - {repoURL: "git://127.0.0.1:18418/deploy", path: later}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: unset, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}
spec:
  project: teams
  destination: {name: in-cluster, namespace: cart}
  syncPolicy: {automated: {}}
  source:
    repoURL: "git://127.0.0.1:18418/deploy"
    path: charts/web
    helm: {valuesObject: {nested: {a: null}}, skipCrds: true}
