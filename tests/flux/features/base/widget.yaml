apiVersion: example.org/v1
kind: Widget
metadata: {name: web, labels: {team: base}}
spec:
  size: 1
  containers: [{name: web, image: 'web:0'}, {name: helper, image: 'helper:0'}]
