apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: list}
spec:
  generators:
    - list: {elements: [{team: shop, values: {size: s}}, {team: closed}]}
      selector: {matchExpressions: [{key: team, operator: NotIn, values: [closed]}]}
    - list:
        elements: [{team: cart, values: {size: m}}]
        template: {metadata: {labels: {own: "{{team}}"}}, spec: {project: platform, destination: {}}}
  template:
    metadata: {name: "list-{{ team }}", annotations: {seen: '{{values.size}} {{unknown}} {{.team}}'}}
    spec:
      project: teams
      destination: {name: in-cluster, namespace: "{{team}}"}
      syncPolicy: {automated: {}}
      source: {repoURL: "git://127.0.0.1:18418/deploy", path: "base", kustomize: {namePrefix: "list-{{ team }}-"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: folders}
spec:
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
    - git:
        repoURL: "git://127.0.0.1:18418/deploy"
        revision: HEAD
        directories: [{path: "teams/[a-z]*"}, {path: teams/closed, exclude: true}]
        values: {first: "{{path[0]}}"}
  template:
    metadata: {name: "folder-{{path.basenameNormalized}}", annotations: {seen: '{{path}} {{path.basename}} {{values.first}}'}}
    spec:
      project: teams
      destination: {name: in-cluster, namespace: "shop"}
      syncPolicy: {automated: {}}
      source: {repoURL: "git://127.0.0.1:18418/deploy", path: "base", kustomize: {namePrefix: "folder-{{path.basenameNormalized}}-"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: files}
spec:
  generators:
    - git:
        repoURL: "git://127.0.0.1:18418/deploy"
        revision: HEAD
        pathParamPrefix: at
        files: [{path: "teams/*.json"}, {path: "teams/closed/*", exclude: true}]
  template:
    metadata: {name: "file-{{team.name}}", annotations: {seen: '{{at.path}} {{at.path.filename}} {{team.size}} {{team.tags.0}}'}}
    spec:
      project: teams
      destination: {name: in-cluster, namespace: "{{team.name}}"}
      syncPolicy: {automated: {}}
      source: {repoURL: "git://127.0.0.1:18418/deploy", path: "base", kustomize: {namePrefix: "file-{{team.name}}-"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: matrix}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - git: {repoURL: "git://127.0.0.1:18418/deploy", revision: HEAD, files: [{path: "teams/shop/*.json"}], values: {at: "{{ .path.basename }}"}}
          - list: {elements: [], elementsYaml: "{{ .stages | toJson }}"}
  template:
    metadata: {name: "{{ .team.name }}-{{ .stage | normalize }}", annotations: {seen: '{{ index .path.segments 1 | upper }} {{ .values.at }} {{ add .team.size 1 }}'}}
    spec:
      project: teams
      destination: {name: in-cluster, namespace: "{{ .team.name }}"}
      syncPolicy: {automated: {}}
      source: {repoURL: "git://127.0.0.1:18418/deploy", path: "base", kustomize: {namePrefix: "{{ .team.name }}-{{ .stage | normalize }}-"}}
  templatePatch: |
    {{- if eq .stage "Live_1" }}
    spec: {project: platform, source: {kustomize: {replicas: [{name: web, count: {{ .team.size }}}]}}}
    {{- end }}
    metadata: {labels: {patched: "yes"}}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: merge}
spec:
  generators:
    - merge:
        mergeKeys: [team]
        generators:
          - matrix:
              generators:
                - list: {elements: [{team: shop}, {team: cart}]}
                - git: {repoURL: "git://127.0.0.1:18418/deploy", revision: HEAD, directories: [{path: "teams/{{team}}*"}]}
          - list: {elements: [{team: cart, path: replaced}, {team: absent, path: unused}]}
  template:
    metadata: {name: "merged-{{team}}", annotations: {seen: '{{path}}'}}
    spec:
      project: teams
      destination: {name: in-cluster, namespace: "{{team}}"}
      syncPolicy: {automated: {}}
      source: {repoURL: "git://127.0.0.1:18418/deploy", path: "base", kustomize: {namePrefix: "merged-{{team}}-"}}
