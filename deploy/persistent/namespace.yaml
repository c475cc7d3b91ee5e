apiVersion: v1
kind: Namespace
metadata:
  name: fairslot-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # It holds the volume.
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
