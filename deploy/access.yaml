# Written by `make generate` from charts/fairslot. Do not edit.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-admin
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [create]
  - apiGroups: [fairslot.dev]
    resources: [jobrecords]
    verbs: [list]
  - apiGroups: [fairslot.dev]
    resources: [engines, reservations, assignments, projectoptions, organizationoptions, quotapolicies, queryjobs, scheduledqueries, projectdata]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-job-user
  labels:
    app.kubernetes.io/name: fairslot
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [create]
  - apiGroups: [fairslot.dev]
    resources: [jobrecords]
    verbs: [list]
  - apiGroups: [fairslot.dev]
    resources: [projectoptions]
    verbs: [get, list, watch]
  - apiGroups: [fairslot.dev]
    resources: [queryjobs, scheduledqueries]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-project-admin
  labels:
    app.kubernetes.io/name: fairslot
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [fairslot.dev]
    resources: [projectoptions]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-resource-editor
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [create]
  - apiGroups: [fairslot.dev]
    resources: [jobrecords]
    verbs: [list]
  - apiGroups: [fairslot.dev]
    resources: [engines, projectoptions, organizationoptions, quotapolicies]
    verbs: [get, list, watch]
  - apiGroups: [fairslot.dev]
    resources: [reservations, assignments]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-resource-viewer
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [create]
  - apiGroups: [fairslot.dev]
    resources: [jobrecords]
    verbs: [list]
  - apiGroups: [fairslot.dev]
    resources: [engines, reservations, assignments, projectoptions, organizationoptions, quotapolicies]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-view
  labels:
    app.kubernetes.io/name: fairslot
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [fairslot.dev]
    resources: [engines, reservations, assignments, projectoptions, organizationoptions, quotapolicies]
    verbs: [get, list, watch]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fairslot-creator
  labels:
    app.kubernetes.io/name: fairslot
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [fairslot.dev]
        apiVersions: ["*"]
        resources: [queryjobs, scheduledqueries]
        operations: [CREATE, UPDATE]
  variables:
    - name: claimed
      expression: object.metadata.?annotations[?'fairslot.dev/created-by']
    - name: recorded
      expression: "oldObject == null ? optional.none() : oldObject.metadata.?annotations[?'fairslot.dev/created-by']"
    # A schedule's jobs take its creator, so whoever edits it becomes that.
    - name: authoring
      expression: oldObject == null || (request.resource.resource == 'scheduledqueries' && object.spec != oldObject.spec)
    - name: trusted
      expression: "request.userInfo.username in [\"system:serviceaccount:fairslot-system:fairslot\"]"
  validations:
    - expression: >-
        !variables.authoring || variables.trusted ||
        variables.claimed.orValue(request.userInfo.username) == request.userInfo.username
      messageExpression: >-
        'the annotation fairslot.dev/created-by must be your own user name, "' +
        request.userInfo.username + '": correct it, or remove it'
      reason: Forbidden
    - expression: variables.authoring || variables.claimed == variables.recorded
      message: the annotation fairslot.dev/created-by cannot be added, changed or removed afterwards
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fairslot-creator
  labels:
    app.kubernetes.io/name: fairslot
spec:
  policyName: fairslot-creator
  validationActions: [Deny]

---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-cli
  labels:
    app.kubernetes.io/name: fairslot
rules:
  # It names the operator's namespace and Service.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    resourceNames: [fairslot-operator]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairslot-cli
  labels:
    app.kubernetes.io/name: fairslot
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairslot-cli }
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairslot-cli
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
rules:
  # Only a way in: the operator then checks each caller's own rights.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:fairslot:http"]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairslot-cli
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot-cli }
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fairslot-login
  labels:
    app.kubernetes.io/name: fairslot
spec:
  failurePolicy: Fail
  matchConstraints:
    # The spec cannot change afterwards. Nobody is exempt: the operator checks that its own false Login is refused.
    resourceRules:
      - apiGroups: [fairslot.dev]
        apiVersions: ["*"]
        resources: [logins]
        operations: [CREATE]
  validations:
    - expression: >-
        object.spec.username == request.userInfo.username &&
        object.spec.?uid.orValue('') == request.userInfo.?uid.orValue('') &&
        object.spec.?groups.orValue([]) == request.userInfo.?groups.orValue([]) &&
        object.spec.?extra.orValue({}) == request.userInfo.?extra.orValue({})
      message: a Login must describe its creator exactly as a SelfSubjectReview does
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fairslot-login
  labels:
    app.kubernetes.io/name: fairslot
spec:
  policyName: fairslot-login
  validationActions: [Deny]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-metrics-reader
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - nonResourceURLs: [/metrics]
    verbs: [get]
