apiVersion: v1
kind: ConfigMap
metadata: {name: left-behind, namespace: old-staging}
