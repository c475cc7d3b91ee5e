# Written by `make generate` from charts/fairslot. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fairslot-operator
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [fairslot.dev]
    resources: [engines, reservations, assignments, queryjobs, scheduledqueries, projectoptions, organizationoptions, quotapolicies]
    verbs: [get, list, watch]
  - apiGroups: [fairslot.dev]
    resources:
      - engines/status
      - reservations/status
      - assignments/status
      - queryjobs/status
      - scheduledqueries/status
      - projectoptions/status
      - organizationoptions/status
      - quotapolicies/status
    verbs: [update, patch]
  - apiGroups: [fairslot.dev]
    resources: [queryjobs]
    verbs: [create, patch, delete]
  - apiGroups: [fairslot.dev]
    resources: [logins]
    verbs: [get, list, create, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["fairslot-credentials"]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fairslot-operator
  labels:
    app.kubernetes.io/name: fairslot
  # The CLI finds the operator by this and by the subject's namespace.
  annotations:
    fairslot.dev/service: "https:fairslot:http"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairslot-operator }
subjects:
  - kind: ServiceAccount
    name: fairslot
    namespace: "fairslot-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fairslot]
    verbs: [get, update]
  # The operator creates these two by server-side apply, for which a name limits `create` too.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fairslot-serving-cert]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [fairslot-serving-ca]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot }
subjects:
  - kind: ServiceAccount
    name: fairslot
    namespace: "fairslot-system"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
spec:
  replicas: 1
  # A new pod on another node could not mount the volume until the old one is gone.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: fairslot
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fairslot
    spec:
      serviceAccountName: fairslot
      enableServiceLinks: false
      # Beyond the grace, time to store the last statuses and hand over the Lease.
      terminationGracePeriodSeconds: 45
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: "localhost/fairslot:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - operator
            - --data-dir=/data
            - --listen=:8080
            - "--tls-self-signed=fairslot.fairslot-system.svc,fairslot.fairslot-system.svc.cluster.local,fairslot.fairslot-system,fairslot,localhost,::1,127.0.0.1"
            - --advertise-host=$(POD_IP)
            - --leader-elect
            - --leader-elect-namespace=$(POD_NAMESPACE)
            - --shutdown-grace=30
            - --log-level=info
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: FAIRSLOT_CPU_LIMIT
              valueFrom:
                resourceFieldRef:
                  resource: limits.cpu
                  divisor: "1"
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: HTTPS }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          # Patient, because queries share this pod's CPU and a restart interrupts them all.
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              cpu: 2
              memory: 3Gi
            requests:
              cpu: 500m
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: "fairslot"
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: fairslot
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
spec:
  selector:
    app.kubernetes.io/name: fairslot
  ports:
    - name: http
      port: 8080
      targetPort: http
      appProtocol: https
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fairslot-serving-ca
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [fairslot-serving-ca]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fairslot-serving-ca
  namespace: "fairslot-system"
  labels:
    app.kubernetes.io/name: fairslot
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairslot-serving-ca }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated" }
