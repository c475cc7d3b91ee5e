# Written by `make generate` from charts/fairslot. Do not edit.
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
