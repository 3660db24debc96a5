apiVersion: v2
name: umbrella
version: 1.0.0
dependencies:
  - {name: helpers, version: 1.0.0, repository: 'file://../helpers'}
  - {name: web, alias: front, version: 1.0.0, repository: 'file://../web'}
  - {name: hooked, version: 1.0.0, repository: 'file://../hooked', condition: hooked.enabled}
