# Apply persistent/ first. It is not listed, so that deleting this kustomization keeps all jobs and data.
# default-engine.yaml is not listed, because kubectl cannot create a resource in the same step as its CRD.
# mutating-policies.yaml is not listed, because Kubernetes 1.34 does not serve its kinds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator.yaml
  - access.yaml
