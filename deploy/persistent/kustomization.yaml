# What holds users' jobs and data. It is apart from the operator's kustomization because `kubectl delete -k`
# deletes everything that a kustomization lists.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - crds.yaml
  - volume.yaml
