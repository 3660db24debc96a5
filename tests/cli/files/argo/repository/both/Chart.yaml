{apiVersion: v2, name: both, version: 1.0.0}
