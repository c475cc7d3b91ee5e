# Written by `make generate` from charts/fairslot. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: assignments.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: Assignment
    listKind: AssignmentList
    plural: assignments
    shortNames:
    - asg
    singular: assignment
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.reservation
      name: Reservation
      type: string
    - jsonPath: .status.engine
      name: Engine
      type: string
    - jsonPath: .spec.assignee
      name: Assignee
      type: string
    - jsonPath: .spec.jobType
      name: Type
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An Assignment sends projects' jobs to a Reservation. It is cluster-scoped,
          so that a team cannot assign itself.
        properties:
          spec:
            description: Whose jobs go where.
            properties:
              assignee:
                description: Whose jobs. A project comes before a selector, and a
                  selector before the organization; at one level the older wins.
                properties:
                  organization:
                    description: When true, every namespace.
                    type: boolean
                  project:
                    description: One namespace.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a namespace: lower-case letters,
                        digits and ''-'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                  selector:
                    description: The namespaces whose labels match. Empty, it matches
                      all.
                    properties:
                      matchExpressions:
                        description: Requirements that must all hold.
                        items:
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              pattern: ^([-a-z0-9.]+\/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: How the label relates to the values.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: The values, for In and NotIn.
                              items:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: give values with In and NotIn, and none with
                              Exists and DoesNotExist
                            rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                              && size(self.values) > 0)
                        maxItems: 64
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that must all have these values.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: 'must have the keys of labels: letters, digits,
                            ''-'', ''_'' and ''.'', after an optional prefix and ''/'''
                          rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of project, selector and organization;
                    for a second assignee, create a second object
                  rule: '[has(self.project), has(self.selector), has(self.organization)].exists_one(set,
                    set)'
                - message: 'organization can only be true: for fewer namespaces, use
                    project or selector'
                  rule: self.?organization.orValue(true)
              engine:
                description: 'With the reservation "none", the Engine that it applies
                  to. Left out: "default".'
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              jobType:
                default: QUERY
                description: 'Which jobs: QUERY for queries, PIPELINE for load, copy
                  and extract.'
                enum:
                - QUERY
                - PIPELINE
                type: string
              reservation:
                description: The Reservation that runs the assignee's jobs, or "none"
                  for on-demand.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
            required:
            - reservation
            - assignee
            type: object
            x-kubernetes-validations:
            - fieldPath: .engine
              message: 'remove engine: it goes only with the reservation "none", since
                a Reservation names its own'
              rule: '!has(self.engine) || self.reservation == ''none'''
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              engine:
                description: The Engine that it applies to.
                type: string
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
              placeInLine:
                description: Says which is the older of two that were created in one
                  second.
                type: string
            required:
            - observedGeneration
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.reservation
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: engines.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: Engine
    listKind: EngineList
    plural: engines
    shortNames:
    - eng
    singular: engine
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .status.slots
      name: Slots
      type: number
    - jsonPath: .status.concurrency
      name: Concurrency
      type: integer
    - jsonPath: .status.runningJobs
      name: Running
      type: integer
    - jsonPath: .status.pendingJobs
      name: Pending
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An Engine is a SQL engine that projects share. Deleting it keeps
          its data.
        properties:
          spec:
            description: Where the engine is, and how much it can do.
            properties:
              concurrency:
                description: Bounds on how many jobs the engine runs at once. Equal
                  bounds pin the number.
                properties:
                  max:
                    description: It never goes above this.
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  min:
                    description: It never goes below this, unless the engine cannot
                      take as many.
                    maximum: 1000000
                    minimum: 1
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: min may not be above max
                  rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
              duckdb:
                description: DuckDB inside the operator's pod, with a database for
                  each project on its volume.
                properties:
                  memoryLimitMb:
                    description: 'MiB of memory for all projects together. Left out:
                      a share of the operator''s own limit, at most 60%.'
                    maximum: 100000000
                    minimum: 64
                    type: integer
                  projectMemoryLimitMb:
                    description: 'MiB of memory for one project, past which its queries
                      spill to disk. Left out: a share of memoryLimitMb.'
                    maximum: 100000000
                    minimum: 64
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: projectMemoryLimitMb may not be above memoryLimitMb
                  rule: '!has(self.memoryLimitMb) || !has(self.projectMemoryLimitMb)
                    || self.projectMemoryLimitMb <= self.memoryLimitMb'
              onDemand:
                default:
                  enabled: true
                description: 'Capacity for projects that have no reservation: the
                  slots that are unreserved or idle.'
                properties:
                  enabled:
                    default: true
                    description: When false, a job with no reservation waits for an
                      Assignment.
                    type: boolean
                  maxSlotsPerProject:
                    description: 'The most slots for one on-demand project. Left out:
                      no cap.'
                    maximum: 1000000
                    minimum: 1
                    type: integer
                type: object
              postgres:
                description: A PostgreSQL server.
                properties:
                  ca:
                    description: 'The authority that signed the server''s certificate.
                      Left out: those that Node.js trusts.'
                    properties:
                      configMapName:
                        description: The ConfigMap that holds the certificates.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Kubernetes object: lower-case
                            letters, digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                      key:
                        default: ca.crt
                        description: The key whose value is the certificates, in PEM.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: The namespace of that Secret or ConfigMap.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a namespace: lower-case letters,
                            digits and ''-'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      secretName:
                        description: The Secret that holds the certificates.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Kubernetes object: lower-case
                            letters, digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                    required:
                    - namespace
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of secretName and configMapName
                      rule: '[has(self.secretName), has(self.configMapName)].exists_one(set,
                        set)'
                  credentialsSecretName:
                    default: fairslot-credentials
                    description: The Secret, in each job's own namespace, with the
                      keys username, password and optionally database.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Kubernetes object: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                  database:
                    description: The database, unless a project's Secret names another.
                    maxLength: 255
                    minLength: 1
                    type: string
                  host:
                    description: The server's host name or IP address.
                    maxLength: 253
                    minLength: 1
                    type: string
                    x-kubernetes-validations:
                    - message: must be a host name or an IP address alone, with no
                        scheme, port or path
                      rule: self.matches('^[A-Za-z0-9_.-]+$') || isIP(self)
                  maxConnections:
                    description: 'The most connections that the operator opens to
                      the server. Left out: most of those that are free.'
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  port:
                    default: 5432
                    description: The server's port.
                    maximum: 65535
                    minimum: 1
                    type: integer
                  sslMode:
                    default: verify-full
                    description: verify-full checks the server's certificate and name,
                      require only encrypts, and disable does neither.
                    enum:
                    - verify-full
                    - require
                    - disable
                    type: string
                required:
                - host
                - database
                type: object
                x-kubernetes-validations:
                - message: 'ca is only checked under sslMode verify-full: set that,
                    or remove ca'
                  rule: '!has(self.ca) || self.sslMode == ''verify-full'''
              remoteFunctions:
                description: Functions that call other services, by name. Queries
                  that name one share the quota remoteFunctionQueries.
                items:
                  maxLength: 255
                  minLength: 1
                  type: string
                maxItems: 256
                type: array
              shortReads:
                default: true
                description: Starts a single SELECT that is known to have no effect
                  at once, without storing RUNNING first. When false, every job stores
                  RUNNING first. Neither value lets a job take effect twice.
                type: boolean
              slots:
                description: Threads of compute in the whole engine. Only duckdb may
                  leave it out, for the operator's CPUs.
                maximum: 1000000
                minimum: 1
                type: integer
              stopPolicy:
                default: None
                description: Hold starts nothing new and lets running jobs finish.
                  The status then says Drained.
                enum:
                - None
                - Hold
                type: string
              storage:
                description: 'S3-compatible storage for load and extract jobs. Left
                  out: s3:// URIs are refused.'
                properties:
                  credentialsSecretName:
                    default: fairslot-storage
                    description: The Secret, in each job's own namespace, with the
                      keys accessKeyId, secretAccessKey and optionally sessionToken.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Kubernetes object: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                  endpoint:
                    description: The server, such as https://s3.eu-west-1.amazonaws.com.
                      Buckets are addressed by path.
                    maxLength: 2048
                    pattern: ^https?:\/\/[^/@?# ]+\/?$
                    type: string
                  region:
                    default: us-east-1
                    description: The region for which requests are signed.
                    maxLength: 63
                    pattern: ^[a-z0-9][-a-z0-9]*$
                    type: string
                required:
                - endpoint
                type: object
              trino:
                description: A Trino cluster.
                properties:
                  ca:
                    description: 'The authority that signed the server''s certificate.
                      Left out: those that Node.js trusts.'
                    properties:
                      configMapName:
                        description: The ConfigMap that holds the certificates.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Kubernetes object: lower-case
                            letters, digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                      key:
                        default: ca.crt
                        description: The key whose value is the certificates, in PEM.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: The namespace of that Secret or ConfigMap.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a namespace: lower-case letters,
                            digits and ''-'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      secretName:
                        description: The Secret that holds the certificates.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: 'must be the name of a Kubernetes object: lower-case
                            letters, digits, ''-'' and ''.'''
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                    required:
                    - namespace
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of secretName and configMapName
                      rule: '[has(self.secretName), has(self.configMapName)].exists_one(set,
                        set)'
                  catalog:
                    description: The catalog of table names that give none.
                    maxLength: 255
                    minLength: 1
                    type: string
                  credentialsSecretName:
                    default: fairslot-credentials
                    description: The Secret, in each job's own namespace, with the
                      keys username and optionally password.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a Kubernetes object: lower-case
                        letters, digits, ''-'' and ''.'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                  schema:
                    description: The schema of table names that give none.
                    maxLength: 255
                    minLength: 1
                    type: string
                  url:
                    description: The coordinator's address, such as https://trino.data.svc:8443.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// address with no user,
                        password or query
                      rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: 'ca is only checked for an https:// url: use one, or remove
                    ca'
                  rule: '!has(self.ca) || self.url.startsWith(''https:'')'
            type: object
            x-kubernetes-validations:
            - message: 'set exactly one of duckdb, postgres and trino (for DuckDB''s
                defaults, write duckdb: {})'
              rule: '[has(self.duckdb), has(self.postgres), has(self.trino)].exists_one(set,
                set)'
            - fieldPath: .slots
              message: set slots to the number of threads that the server has for
                queries; only duckdb can leave it out
              rule: has(self.slots) || !(has(self.postgres) || has(self.trino))
            - message: 'an Engine''s type cannot change, since its jobs are written
                in that dialect: create another Engine'
              rule: has(self.duckdb) == has(oldSelf.duckdb) && has(self.postgres)
                == has(oldSelf.postgres)
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              concurrency:
                description: How many jobs it may run at once now.
                type: integer
              concurrencyReason:
                description: Why that number.
                type: string
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
              pendingJobs:
                description: Jobs that are waiting.
                type: integer
              runningJobs:
                description: Jobs that are running.
                type: integer
              slots:
                description: The engine's slots, as given or as found.
                type: number
            required:
            - observedGeneration
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: logins.fairslot.dev
spec:
  group: fairslot.dev
  names:
    kind: Login
    listKind: LoginList
    plural: logins
    shortNames:
    - fslogin
    singular: login
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.username
      name: User
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Login tells the operator who is behind a command of the CLI.
          The CLI creates it, an admission policy checks that it names its creator,
          and the operator deletes it on reading it. It holds no secret.
        properties:
          spec:
            description: Who is calling, and with which key.
            properties:
              extra:
                additionalProperties:
                  items:
                    type: string
                  type: array
                description: Its creator's extra attributes, likewise.
                type: object
              groups:
                description: Its creator's groups, likewise.
                items:
                  type: string
                type: array
              publicKey:
                description: The Ed25519 key that signs its creator's requests, in
                  base64url.
                maxLength: 64
                type: string
              uid:
                description: Its creator's uid, likewise.
                type: string
              username:
                description: Its creator's user name, as a SelfSubjectReview gives
                  it.
                type: string
            required:
            - username
            - publicKey
            type: object
            x-kubernetes-validations:
            - message: a Login cannot change
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: organizationoptions.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: OrganizationOptions
    listKind: OrganizationOptionsList
    plural: organizationoptions
    shortNames:
    - oopt
    singular: organizationoptions
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.engine
      name: Engine
      type: string
    - jsonPath: .spec.defaultInteractiveQueryQueueTimeoutMs
      name: Interactive-Ms
      type: integer
    - jsonPath: .spec.defaultBatchQueryQueueTimeoutMs
      name: Batch-Ms
      type: integer
    - jsonPath: .spec.defaultEngine
      name: Default-Engine
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OrganizationOptions hold the defaults for jobs in every namespace.
        properties:
          spec:
            default: {}
            description: The options. Each one that is left out is inherited.
            properties:
              defaultBatchQueryQueueTimeoutMs:
                description: 'How long a batch job may wait, from 1 ms to 48 hours;
                  -1 fails a job that cannot start at once. Set nowhere: 24 hours.'
                type: integer
                x-kubernetes-validations:
                - message: must be from 1 to 172800000 milliseconds (48 hours), or
                    -1 to turn queueing off
                  rule: self == -1 || (self >= 1 && self <= 172800000)
              defaultEngine:
                description: The Engine of jobs that name none.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              defaultInteractiveQueryQueueTimeoutMs:
                description: 'How long an interactive job may wait, from 1 ms to 48
                  hours; -1 fails a job that cannot start at once. Set nowhere: 6
                  hours.'
                type: integer
                x-kubernetes-validations:
                - message: must be from 1 to 172800000 milliseconds (48 hours), or
                    -1 to turn queueing off
                  rule: self == -1 || (self >= 1 && self <= 172800000)
              engine:
                description: 'The Engine that the timeouts apply to. Left out: every
                  engine.'
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
            required:
            - observedGeneration
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: projectoptions.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: ProjectOptions
    listKind: ProjectOptionsList
    plural: projectoptions
    shortNames:
    - popt
    singular: projectoptions
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.engine
      name: Engine
      type: string
    - jsonPath: .spec.defaultInteractiveQueryQueueTimeoutMs
      name: Interactive-Ms
      type: integer
    - jsonPath: .spec.defaultBatchQueryQueueTimeoutMs
      name: Batch-Ms
      type: integer
    - jsonPath: .spec.defaultEngine
      name: Default-Engine
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProjectOptions hold one namespace's defaults for its jobs. They
          override OrganizationOptions.
        properties:
          spec:
            default: {}
            description: The options. Each one that is left out is inherited.
            properties:
              defaultBatchQueryQueueTimeoutMs:
                description: 'How long a batch job may wait, from 1 ms to 48 hours;
                  -1 fails a job that cannot start at once. Set nowhere: 24 hours.'
                type: integer
                x-kubernetes-validations:
                - message: must be from 1 to 172800000 milliseconds (48 hours), or
                    -1 to turn queueing off
                  rule: self == -1 || (self >= 1 && self <= 172800000)
              defaultEngine:
                description: The Engine of jobs that name none.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              defaultInteractiveQueryQueueTimeoutMs:
                description: 'How long an interactive job may wait, from 1 ms to 48
                  hours; -1 fails a job that cannot start at once. Set nowhere: 6
                  hours.'
                type: integer
                x-kubernetes-validations:
                - message: must be from 1 to 172800000 milliseconds (48 hours), or
                    -1 to turn queueing off
                  rule: self == -1 || (self >= 1 && self <= 172800000)
              engine:
                description: 'The Engine that the timeouts apply to. Left out: every
                  engine.'
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
            required:
            - observedGeneration
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: queryjobs.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: QueryJob
    listKind: QueryJobList
    plural: queryjobs
    shortNames:
    - qj
    singular: queryjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .status.reservation
      name: Reservation
      type: string
    - jsonPath: .status.engine
      name: Engine
      priority: 1
      type: string
    - jsonPath: .spec.priority
      name: Priority
      priority: 1
      type: string
    - jsonPath: .status.statistics.queueMs
      name: Queue-Ms
      priority: 1
      type: integer
    - jsonPath: .status.statistics.totalRows
      name: Rows
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A QueryJob is SQL that waits its turn and runs once, with the
          rights of its namespace. Deleting it cancels it.
        properties:
          spec:
            description: What to run. Only cancel and ttlSecondsAfterFinished can
              change.
            properties:
              cancel:
                default: false
                description: Set it to true to stop the job, queued or running. It
                  cannot go back, so leave it out of a manifest that is applied again.
                type: boolean
                x-kubernetes-validations:
                - message: 'a cancelled job stays cancelled: set cancel to true in
                    its manifest, and create a new QueryJob to run it again'
                  rule: self || !oldSelf
              copy:
                description: 'In place of query: copies one table to another.'
                properties:
                  createDisposition:
                    description: 'CREATE_NEVER fails if the table does not exist.
                      Left out: CREATE_IF_NEEDED.'
                    enum:
                    - CREATE_IF_NEEDED
                    - CREATE_NEVER
                    type: string
                  destinationTable:
                    description: The table to write, as table or schema.table.
                    maxLength: 255
                    pattern: ^[^.]+([.][^.]+)?$
                    type: string
                  sourceTable:
                    description: The table or view to read, as table or schema.table.
                    maxLength: 255
                    pattern: ^[^.]+([.][^.]+)?$
                    type: string
                  writeDisposition:
                    description: 'If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE
                      replaces them and the columns, and WRITE_APPEND adds to them.
                      Left out: WRITE_EMPTY.'
                    enum:
                    - WRITE_EMPTY
                    - WRITE_TRUNCATE
                    - WRITE_APPEND
                    type: string
                required:
                - sourceTable
                - destinationTable
                type: object
                x-kubernetes-map-type: atomic
              destinationTable:
                description: A table for the result, as table or schema.table.
                maxLength: 255
                type: string
                x-kubernetes-validations:
                - message: must be table or schema.table
                  rule: self.matches('^[^.]+([.][^.]+)?$')
              dryRun:
                description: When true, the query is checked and not run.
                type: boolean
              engine:
                description: 'The Engine that runs it. Left out: the options'' defaultEngine,
                  else "default".'
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              extract:
                description: 'In place of query: writes a table to a file.'
                properties:
                  compression:
                    description: 'GZIP compresses a CSV or JSON file, or the pages
                      of a Parquet file. Left out: GZIP for .gz, else NONE.'
                    enum:
                    - NONE
                    - GZIP
                    type: string
                  destinationFormat:
                    description: 'Left out: by the extension, else CSV.'
                    enum:
                    - CSV
                    - NEWLINE_DELIMITED_JSON
                    - PARQUET
                    type: string
                  destinationUri:
                    description: 'One object in the Engine''s storage, as s3://BUCKET/KEY,
                      with no *. Left out: the operator keeps the file for `fairslot
                      extract`.'
                    maxLength: 400
                    pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/([^*]+)$
                    type: string
                  escapeFormulas:
                    description: 'CSV: whether a text that a spreadsheet would run
                      as a formula gets a '' before it, which a load removes. Left
                      out: true.'
                    type: boolean
                  fieldDelimiter:
                    description: 'CSV: one character. Left out: a tab for .tsv, else
                      a comma.'
                    pattern: ^[\t -!#-~]$
                    type: string
                  printHeader:
                    description: 'CSV: whether the first line names the columns. Left
                      out: true.'
                    type: boolean
                  sourceTable:
                    description: The table or view to read, as table or schema.table.
                    maxLength: 255
                    pattern: ^[^.]+([.][^.]+)?$
                    type: string
                required:
                - sourceTable
                type: object
                x-kubernetes-map-type: atomic
              jobTimeoutMs:
                description: Stops the job once it has run for this long.
                maximum: 604800000
                minimum: 1
                type: integer
              load:
                description: 'In place of query: loads files into a table, all or
                  nothing.'
                properties:
                  createDisposition:
                    description: 'CREATE_NEVER fails if the table does not exist.
                      Left out: CREATE_IF_NEEDED.'
                    enum:
                    - CREATE_IF_NEEDED
                    - CREATE_NEVER
                    type: string
                  dateOrder:
                    description: How to read 01/02/2027. Needed only if the file does
                      not show it.
                    enum:
                    - DMY
                    - MDY
                    type: string
                  decimalMark:
                    description: How to read 1,234 and 1.234. Needed only if the file
                      does not show it.
                    enum:
                    - POINT
                    - COMMA
                    type: string
                  destinationTable:
                    description: The table to write, as table or schema.table.
                    maxLength: 255
                    pattern: ^[^.]+([.][^.]+)?$
                    type: string
                  encoding:
                    description: 'CSV and JSON: windows-1252, say. A BOM overrides
                      it. Left out: utf-8.'
                    maxLength: 40
                    type: string
                  escapeFormulas:
                    description: 'CSV: whether the '' that an extract puts before
                      a formula is removed. Left out: true.'
                    type: boolean
                  fieldDelimiter:
                    description: 'CSV: one character. Left out: a comma, semicolon,
                      tab or bar, as the file shows.'
                    pattern: ^[\t -!#-~]$
                    type: string
                  quote:
                    description: 'CSV: the character that encloses a value, or an
                      empty string for none. Left out: a double quote.'
                    pattern: ^[!-~]?$
                    type: string
                  schema:
                    description: 'The columns of a new table. Left out: those that
                      the files show.'
                    items:
                      properties:
                        name:
                          description: The column's name.
                          maxLength: 63
                          minLength: 1
                          type: string
                        type:
                          description: Its type.
                          enum:
                          - STRING
                          - INT64
                          - FLOAT64
                          - NUMERIC
                          - BOOL
                          - DATE
                          - TIME
                          - DATETIME
                          - TIMESTAMP
                          - BYTES
                          - JSON
                          type: string
                      required:
                      - name
                      - type
                      type: object
                    maxItems: 500
                    minItems: 1
                    type: array
                  skipLeadingRows:
                    description: 'CSV: the number of lines before the first row, of
                      which the last is the header. Left out: the header is found.'
                    maximum: 10000
                    minimum: 0
                    type: integer
                  sourceFormat:
                    description: 'Left out: by the files'' extension, else CSV.'
                    enum:
                    - CSV
                    - NEWLINE_DELIMITED_JSON
                    - PARQUET
                    type: string
                  sourceUris:
                    description: Each is s3://BUCKET/KEY in the Engine's storage,
                      with at most one * in the key. `fairslot load` writes upload://
                      ones.
                    items:
                      maxLength: 1024
                      pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/(.+)$|^upload:\/\/([-0-9a-f]{36})\/(.+)$
                      type: string
                    maxItems: 1000
                    minItems: 1
                    type: array
                  twoDigitYearStart:
                    description: 'The earliest year that two digits stand for: 1950
                      reads 50 as 1950, and 49 as 2049. Needed only for such dates.'
                    maximum: 9900
                    minimum: 1000
                    type: integer
                  writeDisposition:
                    description: 'If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE
                      replaces them and the columns, and WRITE_APPEND adds to them.
                      Left out: WRITE_APPEND.'
                    enum:
                    - WRITE_EMPTY
                    - WRITE_TRUNCATE
                    - WRITE_APPEND
                    type: string
                required:
                - sourceUris
                - destinationTable
                type: object
                x-kubernetes-map-type: atomic
              maximumBytesBilled:
                description: Fails the job before it runs if it is estimated to process
                  more bytes than this.
                minimum: 1
                type: integer
              parameters:
                description: Values for the query's placeholders. All have names,
                  or none.
                items:
                  properties:
                    name:
                      description: 'Its name. Left out: bound by position.'
                      maxLength: 64
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    type:
                      description: 'Its type. Left out: the engine infers it.'
                      enum:
                      - STRING
                      - INT64
                      - FLOAT64
                      - NUMERIC
                      - BOOL
                      - DATE
                      - TIME
                      - DATETIME
                      - TIMESTAMP
                      - BYTES
                      - JSON
                      type: string
                    value:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'A string or a whole number: put quotes round anything
                        else. BYTES are base64. Left out: NULL.'
                      x-kubernetes-int-or-string: true
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-validations:
                - message: give every parameter a name, or none
                  rule: self.all(p, has(p.name) == has(self[0].name))
                - message: put quotes round a number this large, so that it keeps
                    every digit
                  rule: self.all(p, !has(p.value) || type(p.value) != int || (p.value
                    >= -9007199254740991 && p.value <= 9007199254740991))
              previewRows:
                description: 'The most rows in status.preview, which also stops at
                  16 KiB. Left out: 100.'
                maximum: 10000
                minimum: 0
                type: integer
              priority:
                default: INTERACTIVE
                description: BATCH jobs may fill only part of a pool, and may queue
                  in greater numbers and for longer.
                enum:
                - INTERACTIVE
                - BATCH
                type: string
              query:
                default: ""
                description: One or more statements in the engine's own dialect. With
                  the parameters' values, at most 180000 characters. Empty in a load,
                  copy or extract job.
                type: string
              ttlSecondsAfterFinished:
                description: Deletes the job this long after it ends. Leave it out
                  of a job kept in Git, which would be created and run again.
                maximum: 2147483647
                minimum: 0
                type: integer
              writeDisposition:
                description: 'If destinationTable has rows: WRITE_EMPTY fails, WRITE_TRUNCATE
                  replaces them and WRITE_APPEND adds to them. Left out: WRITE_EMPTY.'
                enum:
                - WRITE_EMPTY
                - WRITE_TRUNCATE
                - WRITE_APPEND
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'only cancel and ttlSecondsAfterFinished can change: to run
                something else, create a QueryJob with a new name'
              rule: 'self == oldSelf || (has(self.engine) ? has(oldSelf.engine) &&
                self.engine == oldSelf.engine : !has(oldSelf.engine)) && (has(self.query)
                ? has(oldSelf.query) && self.query == oldSelf.query : !has(oldSelf.query))
                && (has(self.load) ? has(oldSelf.load) && self.load == oldSelf.load
                : !has(oldSelf.load)) && (has(self.copy) ? has(oldSelf.copy) && self.copy
                == oldSelf.copy : !has(oldSelf.copy)) && (has(self.extract) ? has(oldSelf.extract)
                && self.extract == oldSelf.extract : !has(oldSelf.extract)) && (has(self.priority)
                ? has(oldSelf.priority) && self.priority == oldSelf.priority : !has(oldSelf.priority))
                && (has(self.parameters) ? has(oldSelf.parameters) && self.parameters
                == oldSelf.parameters : !has(oldSelf.parameters)) && (has(self.destinationTable)
                ? has(oldSelf.destinationTable) && self.destinationTable == oldSelf.destinationTable
                : !has(oldSelf.destinationTable)) && (has(self.writeDisposition) ?
                has(oldSelf.writeDisposition) && self.writeDisposition == oldSelf.writeDisposition
                : !has(oldSelf.writeDisposition)) && (has(self.dryRun) ? has(oldSelf.dryRun)
                && self.dryRun == oldSelf.dryRun : !has(oldSelf.dryRun)) && (has(self.jobTimeoutMs)
                ? has(oldSelf.jobTimeoutMs) && self.jobTimeoutMs == oldSelf.jobTimeoutMs
                : !has(oldSelf.jobTimeoutMs)) && (has(self.maximumBytesBilled) ? has(oldSelf.maximumBytesBilled)
                && self.maximumBytesBilled == oldSelf.maximumBytesBilled : !has(oldSelf.maximumBytesBilled))
                && (has(self.previewRows) ? has(oldSelf.previewRows) && self.previewRows
                == oldSelf.previewRows : !has(oldSelf.previewRows))'
            - fieldPath: .query
              message: 'the query and its parameters may hold 180000 characters: move
                long lists into a table, or split the job'
              optionalOldSelf: true
              rule: 'oldSelf.hasValue() || (size(self.query) + (has(self.parameters)
                ? self.parameters.map(p, has(p.value) && type(p.value) == string ?
                size(p.value) : 0).sum() : 0) <= 180000)'
            - fieldPath: .query
              message: set exactly one of query, load, copy and extract; parameters,
                destinationTable and maximumBytesBilled go only with query
              optionalOldSelf: true
              rule: 'oldSelf.hasValue() || (self.query != '''' ? !has(self.load) &&
                !has(self.copy) && !has(self.extract) : [has(self.load), has(self.copy),
                has(self.extract)].exists_one(set, set) && !has(self.parameters) &&
                !has(self.destinationTable) && !has(self.maximumBytesBilled))'
            - fieldPath: .writeDisposition
              message: set destinationTable, or remove writeDisposition
              optionalOldSelf: true
              rule: oldSelf.hasValue() || (!has(self.writeDisposition) || has(self.destinationTable))
          status:
            default:
              observedGeneration: -1
              state: PENDING
            description: What the operator last observed.
            properties:
              assignment:
                description: The Assignment that bound it.
                type: string
              conditions:
                description: 'The first is the one to read: Reconciling while it waits
                  or runs, saying why; then Complete, or Failed followed by Stalled.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              creationTime:
                description: When it was submitted.
                format: date-time
                type: string
              endTime:
                description: When it ended.
                format: date-time
                type: string
              engine:
                description: The Engine that it is bound to.
                type: string
              errorResult:
                description: Why it failed. Absent unless it did.
                properties:
                  code:
                    description: The reason's HTTP status code.
                    type: integer
                  message:
                    description: What went wrong, in the engine's own words if it
                      was the engine's error.
                    type: string
                  reason:
                    description: One of accessDenied, backendError, bytesBilledLimitExceeded,
                      duplicate, internalError, invalid, invalidQuery, notFound, quotaExceeded,
                      rateLimitExceeded, resourcesExceeded, responseTooLarge, stopped,
                      timeout, ADMISSION_DENIED, outcomeUnknown, queueTimeout.
                    type: string
                required:
                - reason
                - message
                - code
                type: object
              execution:
                description: Its latest attempt.
                properties:
                  attempt:
                    description: Counts from 1. It rises when a job that was rolled
                      back by a crash runs again.
                    type: integer
                  operator:
                    description: The operator process that started it.
                    type: string
                  token:
                    description: Lets the engine say, after a crash, whether the job
                      committed.
                    type: string
                required:
                - operator
                - attempt
                type: object
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
              origin:
                description: 'If it came back from a backup: the uid that it had when
                  it ran.'
                type: string
              placeInLine:
                description: Keeps its order among its project's jobs across a restart.
                  It is not a queue position.
                type: string
              preview:
                description: The first rows of its result.
                properties:
                  columns:
                    description: The result's columns.
                    items:
                      properties:
                        name:
                          description: The column's name.
                          type: string
                        type:
                          description: Its type, as the engine names it.
                          type: string
                      required:
                      - name
                      - type
                      type: object
                    type: array
                  rows:
                    description: Each value is a string or null, so that no number
                      loses a digit.
                    items:
                      items:
                        nullable: true
                        type: string
                      type: array
                    type: array
                  truncated:
                    description: Whether the result holds more than this.
                    type: boolean
                required:
                - columns
                - rows
                - truncated
                type: object
              reservation:
                description: 'The Reservation that it is bound to. Absent: on-demand.'
                type: string
              startTime:
                description: When it started.
                format: date-time
                type: string
              state:
                description: A job that failed or was cancelled is DONE too, with
                  an errorResult.
                enum:
                - PENDING
                - RUNNING
                - DONE
                type: string
              statement:
                description: What its SQL appears to do.
                properties:
                  fills:
                    description: The table of each CREATE TABLE AS in a script.
                    items:
                      type: string
                    type: array
                  mutates:
                    description: The tables in which it changes or removes rows.
                    items:
                      type: string
                    type: array
                  noRows:
                    description: Whether it is known to return no rows.
                    type: boolean
                  read:
                    description: Whether it is one SELECT with no write in sight.
                    type: boolean
                  remote:
                    description: Whether it names one of its Engine's remote functions.
                    type: boolean
                  sources:
                    description: The first 16 tables and views that it reads.
                    items:
                      type: string
                    type: array
                  storage:
                    description: Whether it reads or writes its Engine's object storage.
                    type: boolean
                  table:
                    description: The table that it writes.
                    type: string
                  type:
                    description: BigQuery's statement type, such as SELECT. SCRIPT
                      for several; UNKNOWN if it could not be parsed.
                    type: string
                required:
                - type
                - read
                type: object
              statistics:
                description: What it used. A figure that the engine cannot measure
                  is absent.
                properties:
                  affectedRows:
                    description: Rows inserted, updated or deleted.
                    type: number
                  escapedCells:
                    description: Cells of a CSV extract that got a ' so that a spreadsheet
                      does not run them.
                    type: number
                  modifiedPartitions:
                    description: Partitions of the destination table that it wrote
                      to.
                    type: number
                  queueMs:
                    description: Milliseconds from creation to start.
                    type: number
                  spilledBytes:
                    description: Bytes written to temporary files.
                    type: number
                  totalBytesProcessed:
                    description: Bytes read, or the estimate where the engine does
                      not measure them.
                    type: number
                  totalRows:
                    description: Rows in the whole result.
                    type: number
                  totalSlotMs:
                    description: Milliseconds of compute, summed over its threads.
                    type: number
                type: object
            required:
            - observedGeneration
            - state
            type: object
            x-kubernetes-map-type: atomic
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .status.state
    - jsonPath: .status.reservation
    - jsonPath: .status.engine
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: quotapolicies.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: QuotaPolicy
    listKind: QuotaPolicyList
    plural: quotapolicies
    shortNames:
    - qpol
    singular: quotapolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.assignee
      name: Assignee
      type: string
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A QuotaPolicy changes quotas, turns them off, or pauses projects.
          It is cluster-scoped, so that a team cannot raise its own.
        properties:
          spec:
            description: Whose quotas change, and how.
            properties:
              assignee:
                description: Whose quotas. Each project has the limits to itself.
                  For each limit a project comes before a selector, and a selector
                  before the organization; at one level the older wins.
                properties:
                  organization:
                    description: When true, every namespace.
                    type: boolean
                  project:
                    description: One namespace.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be the name of a namespace: lower-case letters,
                        digits and ''-'''
                      rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                  selector:
                    description: The namespaces whose labels match. Empty, it matches
                      all.
                    properties:
                      matchExpressions:
                        description: Requirements that must all hold.
                        items:
                          properties:
                            key:
                              description: The label's key.
                              maxLength: 317
                              pattern: ^([-a-z0-9.]+\/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                              type: string
                            operator:
                              description: How the label relates to the values.
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              description: The values, for In and NotIn.
                              items:
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: give values with In and NotIn, and none with
                              Exists and DoesNotExist
                            rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                              && size(self.values) > 0)
                        maxItems: 64
                        type: array
                      matchLabels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                        description: Labels that must all have these values.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: 'must have the keys of labels: letters, digits,
                            ''-'', ''_'' and ''.'', after an optional prefix and ''/'''
                          rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of project, selector and organization;
                    for a second assignee, create a second object
                  rule: '[has(self.project), has(self.selector), has(self.organization)].exists_one(set,
                    set)'
                - message: 'organization can only be true: for fewer namespaces, use
                    project or selector'
                  rule: self.?organization.orValue(true)
              limits:
                description: New limits, each a number or unlimited. One that is left
                  out is inherited.
                properties:
                  apiRequestsPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'A user''s requests to one API method. Set nowhere:
                      100 requests in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  concurrentApiRequests:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'A user''s API requests under way. Set nowhere: 300
                      requests.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  copyJobsPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Copy jobs. Set nowhere: 100,000 jobs in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  createModelStatements:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'CREATE MODEL statements. Set nowhere: 20,000 statements
                      in 48 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  csvWithQuotedNewlinesBytes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'One CSV file with quoted newlines. Set nowhere:
                      4 GB.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  extractBytesPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes that on-demand extract jobs process. Set nowhere:
                      50 TiB in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  extractJobsPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Extract jobs. Set nowhere: 100,000 jobs in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  freeQueryBytesPerMonth:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes that on-demand queries process in a month.
                      Set nowhere: unlimited.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  insertAllBytes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'The body of one insertAll request. Set nowhere:
                      10 MB.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  insertAllRows:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'The rows of one insertAll request. Set nowhere:
                      50,000 rows.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  loadJobsPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Load jobs. Set nowhere: 100,000 jobs in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  maximumBytesBilled:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes that one query is estimated to process. Set
                      nowhere: unlimited.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  partitionModificationsPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Partitions of a table that jobs append to or overwrite.
                      Set nowhere: 30,000 operations in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  partitionedTableUpdateRate:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Updates of a partitioned table''s metadata. Set
                      nowhere: 50 operations in 10 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  projectsListPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'A user''s projects.list requests. Set nowhere: 10
                      requests in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  queryBytesPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes that on-demand queries process in a day. Set
                      nowhere: 200 TiB a day.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  queryBytesPerUserPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes that one user''s on-demand queries process
                      in a day. Set nowhere: unlimited.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  queryLength:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'The length of a job''s SQL. Set nowhere: 180,000
                      characters.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  queuedBatchJobs:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Batch jobs that wait. Set nowhere: 20,000 jobs.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  queuedDmlPerTable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'UPDATE, DELETE and MERGE statements that wait for
                      a table. Set nowhere: 20 statements.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  queuedInteractiveJobs:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Interactive jobs that wait. Set nowhere: 1,000 jobs.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  remoteFunctionQueries:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Running queries that call remote functions. Set
                      nowhere: 10 jobs.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  runTimeMs:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'The time that a job runs. Set nowhere: 6 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  runningDmlPerTable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'UPDATE, DELETE and MERGE statements that run on
                      a table. Set nowhere: 2 statements.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  spillBytes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Temporary files of a pool''s running jobs, split
                      equally among its active projects. Set nowhere: unlimited.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  stagedFileBytes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Files of load and extract jobs on the operator''s
                      disk. Set nowhere: 10 GB.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  storageBytes:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'A project''s DuckDB database on the operator''s
                      volume. Set nowhere: half of the room that the volume has for
                      it.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  streamingBytesPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes streamed without insertId. Set nowhere: 300
                      MB in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  streamingRowsPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Rows streamed with insertId. Set nowhere: 100,000
                      rows in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  streamingTableBytesPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes streamed into a table with insertId. Set nowhere:
                      100 MB in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                  streamingTableRowsPerSecond:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Rows streamed into a table with insertId. Set nowhere:
                      100,000 rows in 1 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  tableModificationsPerDay:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Jobs that append to a table or overwrite it. Set
                      nowhere: 1,500 operations in 24 h.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  tableUpdateRate:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Updates of a table''s metadata. Set nowhere: 5 operations
                      in 10 s.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole number from 0 up, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+)$'')'
                  tabledataListBytesPerMinute:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'Bytes read with tabledata.list. Set nowhere: 3.7
                      GB in 1 min.'
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a number of bytes, a size such as 500Gi or
                        1TB, or unlimited
                      rule: 'type(self) == int ? self >= 0 : self.matches(''^(unlimited|[0-9]+([.][0-9]+)?
                        ?([kKMGTP]i?)?B?)$'')'
                type: object
              paused:
                description: When true, running jobs finish, other jobs wait, and
                  streaming is refused. False exempts the assignee from a wider policy's
                  pause.
                type: boolean
            required:
            - assignee
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              notEnforced:
                description: Where its limits have no effect.
                items:
                  properties:
                    engine:
                      description: An Engine that cannot enforce it.
                      type: string
                    message:
                      description: Why not.
                      type: string
                    quota:
                      description: One of this policy's limits.
                      type: string
                  required:
                  - quota
                  - engine
                  - message
                  type: object
                type: array
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
            required:
            - observedGeneration
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: reservations.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: Reservation
    listKind: ReservationList
    plural: reservations
    shortNames:
    - rsv
    singular: reservation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.engine
      name: Engine
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .spec.slotCapacity
      name: Baseline
      type: integer
    - jsonPath: .status.currentSlots
      name: Slots
      type: number
    - jsonPath: .status.concurrency
      name: Concurrency
      type: integer
    - jsonPath: .status.runningJobs
      name: Running
      type: integer
    - jsonPath: .status.pendingJobs
      name: Pending
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.targetJobConcurrency
      name: Target
      priority: 1
      type: integer
    - jsonPath: .status.conditions[0].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A Reservation is a pool of an Engine's slots, shared fairly by
          the projects assigned to it. Deleting it times out its queued jobs and lets
          its running jobs finish.
        properties:
          spec:
            default:
              edition: ENTERPRISE
              engine: default
              ignoreIdleSlots: false
              slotCapacity: 0
              stopPolicy: None
              targetJobConcurrency: 0
            description: Its slots and limits.
            properties:
              autoscale:
                description: Slots beyond the baseline, taken from the engine's unreserved
                  slots while jobs want them.
                properties:
                  maxSlots:
                    description: The most slots to add.
                    maximum: 1000000
                    minimum: 0
                    type: integer
                required:
                - maxSlots
                type: object
              edition:
                default: ENTERPRISE
                description: 'As in BigQuery. Here it decides one thing: STANDARD
                  cannot have a targetJobConcurrency.'
                enum:
                - STANDARD
                - ENTERPRISE
                - ENTERPRISE_PLUS
                type: string
              engine:
                default: default
                description: The Engine whose slots these are. It cannot change.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: 'must be the name of a Kubernetes object: lower-case letters,
                    digits, ''-'' and ''.'''
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
              ignoreIdleSlots:
                default: false
                description: When true it borrows no idle slots. It still lends its
                  own.
                type: boolean
              schedulingPolicy:
                description: Caps on each project in the reservation.
                properties:
                  concurrency:
                    description: 'The most jobs that one project runs at once. 0 or
                      left out: no cap.'
                    maximum: 1000000
                    minimum: 0
                    type: integer
                  maxSlots:
                    description: 'The most slots that one project uses. 0 or left
                      out: no cap.'
                    maximum: 1000000
                    minimum: 0
                    type: integer
                type: object
              slotCapacity:
                default: 0
                description: 'The baseline: slots that it gets whenever it wants them.
                  0: idle slots only.'
                maximum: 1000000
                minimum: 0
                type: integer
              stopPolicy:
                default: None
                description: Hold starts nothing new and lets running jobs finish.
                  The status then says Drained.
                enum:
                - None
                - Hold
                type: string
              targetJobConcurrency:
                default: 0
                description: 'An upper bound on how many jobs it runs at once. Raising
                  it guarantees nothing. 0: dynamic.'
                maximum: 1000000
                minimum: 0
                type: integer
            type: object
            x-kubernetes-validations:
            - fieldPath: .targetJobConcurrency
              message: 'the STANDARD edition cannot have a targetJobConcurrency: remove
                it, or set edition to ENTERPRISE'
              rule: self.edition != 'STANDARD' || self.targetJobConcurrency == 0
            - message: 'a Reservation cannot move to another engine: create another
                Reservation there'
              rule: 'self == oldSelf || (has(self.engine) ? has(oldSelf.engine) &&
                self.engine == oldSelf.engine : !has(oldSelf.engine))'
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              batchConcurrency:
                description: How many of those may be batch jobs.
                type: integer
              concurrency:
                description: How many jobs it may run at once now.
                type: integer
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              currentSlots:
                description: 'Its slots now: baseline, borrowed and autoscaled.'
                type: number
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
              pendingJobs:
                description: Jobs that are waiting.
                type: integer
              runningJobs:
                description: Jobs that are running.
                type: integer
            required:
            - observedGeneration
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'choose another name: in an Assignment, the reservation "none"
            means on-demand'
          rule: self.metadata.name != 'none'
    selectableFields:
    - jsonPath: .spec.engine
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: fairslot
  name: scheduledqueries.fairslot.dev
spec:
  group: fairslot.dev
  names:
    categories:
    - fairslot
    kind: ScheduledQuery
    listKind: ScheduledQueryList
    plural: scheduledqueries
    shortNames:
    - sq
    singular: scheduledquery
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .spec.timeZone
      name: Zone
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[0].reason
      name: Reason
      type: string
    - jsonPath: .status.activeJobs
      name: Active
      type: integer
    - jsonPath: .status.lastResult.reason
      name: Last-Result
      type: string
    - jsonPath: .status.nextStartTime
      name: Next
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A ScheduledQuery creates one QueryJob for each due time. Deleting
          it deletes its jobs, and so cancels them.
        properties:
          spec:
            description: What to run, and when.
            properties:
              concurrencyPolicy:
                default: Forbid
                description: 'If an earlier job has not ended: Forbid waits for it,
                  Allow starts beside it (10 at most), and Replace cancels it.'
                enum:
                - Forbid
                - Allow
                - Replace
                type: string
              failedJobsHistoryLimit:
                default: 3
                description: How many jobs that failed or were cancelled are kept.
                maximum: 100
                minimum: 0
                type: integer
              jitterSeconds:
                default: 60
                description: 'Jobs start up to this long after their due time, by
                  a delay that the namespace and name fix. 0: on time.'
                maximum: 86400
                minimum: 0
                type: integer
              job:
                description: The spec of each QueryJob. A change applies to later
                  jobs.
                properties:
                  copy:
                    description: 'In place of query: copies one table to another.'
                    properties:
                      createDisposition:
                        description: 'CREATE_NEVER fails if the table does not exist.
                          Left out: CREATE_IF_NEEDED.'
                        enum:
                        - CREATE_IF_NEEDED
                        - CREATE_NEVER
                        type: string
                      destinationTable:
                        description: The table to write, as table or schema.table.
                        maxLength: 255
                        pattern: ^[^.]+([.][^.]+)?$
                        type: string
                      sourceTable:
                        description: The table or view to read, as table or schema.table.
                        maxLength: 255
                        pattern: ^[^.]+([.][^.]+)?$
                        type: string
                      writeDisposition:
                        description: 'If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE
                          replaces them and the columns, and WRITE_APPEND adds to
                          them. Left out: WRITE_EMPTY.'
                        enum:
                        - WRITE_EMPTY
                        - WRITE_TRUNCATE
                        - WRITE_APPEND
                        type: string
                    required:
                    - sourceTable
                    - destinationTable
                    type: object
                    x-kubernetes-map-type: atomic
                  destinationTable:
                    description: A table for the result, as table or schema.table.
                    maxLength: 255
                    type: string
                    x-kubernetes-validations:
                    - message: must be table or schema.table
                      rule: self.matches('^[^.]+([.][^.]+)?$')
                  dryRun:
                    description: When true, the query is checked and not run.
                    type: boolean
                  engine:
                    description: 'The Engine that runs it. Left out: the options''
                      defaultEngine, else "default".'
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  extract:
                    description: 'In place of query: writes a table to a file.'
                    properties:
                      compression:
                        description: 'GZIP compresses a CSV or JSON file, or the pages
                          of a Parquet file. Left out: GZIP for .gz, else NONE.'
                        enum:
                        - NONE
                        - GZIP
                        type: string
                      destinationFormat:
                        description: 'Left out: by the extension, else CSV.'
                        enum:
                        - CSV
                        - NEWLINE_DELIMITED_JSON
                        - PARQUET
                        type: string
                      destinationUri:
                        description: 'One object in the Engine''s storage, as s3://BUCKET/KEY,
                          with no *. Left out: the operator keeps the file for `fairslot
                          extract`.'
                        maxLength: 400
                        pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/([^*]+)$
                        type: string
                      escapeFormulas:
                        description: 'CSV: whether a text that a spreadsheet would
                          run as a formula gets a '' before it, which a load removes.
                          Left out: true.'
                        type: boolean
                      fieldDelimiter:
                        description: 'CSV: one character. Left out: a tab for .tsv,
                          else a comma.'
                        pattern: ^[\t -!#-~]$
                        type: string
                      printHeader:
                        description: 'CSV: whether the first line names the columns.
                          Left out: true.'
                        type: boolean
                      sourceTable:
                        description: The table or view to read, as table or schema.table.
                        maxLength: 255
                        pattern: ^[^.]+([.][^.]+)?$
                        type: string
                    required:
                    - sourceTable
                    type: object
                    x-kubernetes-map-type: atomic
                  jobTimeoutMs:
                    description: Stops the job once it has run for this long.
                    maximum: 604800000
                    minimum: 1
                    type: integer
                  load:
                    description: 'In place of query: loads files into a table, all
                      or nothing.'
                    properties:
                      createDisposition:
                        description: 'CREATE_NEVER fails if the table does not exist.
                          Left out: CREATE_IF_NEEDED.'
                        enum:
                        - CREATE_IF_NEEDED
                        - CREATE_NEVER
                        type: string
                      dateOrder:
                        description: How to read 01/02/2027. Needed only if the file
                          does not show it.
                        enum:
                        - DMY
                        - MDY
                        type: string
                      decimalMark:
                        description: How to read 1,234 and 1.234. Needed only if the
                          file does not show it.
                        enum:
                        - POINT
                        - COMMA
                        type: string
                      destinationTable:
                        description: The table to write, as table or schema.table.
                        maxLength: 255
                        pattern: ^[^.]+([.][^.]+)?$
                        type: string
                      encoding:
                        description: 'CSV and JSON: windows-1252, say. A BOM overrides
                          it. Left out: utf-8.'
                        maxLength: 40
                        type: string
                      escapeFormulas:
                        description: 'CSV: whether the '' that an extract puts before
                          a formula is removed. Left out: true.'
                        type: boolean
                      fieldDelimiter:
                        description: 'CSV: one character. Left out: a comma, semicolon,
                          tab or bar, as the file shows.'
                        pattern: ^[\t -!#-~]$
                        type: string
                      quote:
                        description: 'CSV: the character that encloses a value, or
                          an empty string for none. Left out: a double quote.'
                        pattern: ^[!-~]?$
                        type: string
                      schema:
                        description: 'The columns of a new table. Left out: those
                          that the files show.'
                        items:
                          properties:
                            name:
                              description: The column's name.
                              maxLength: 63
                              minLength: 1
                              type: string
                            type:
                              description: Its type.
                              enum:
                              - STRING
                              - INT64
                              - FLOAT64
                              - NUMERIC
                              - BOOL
                              - DATE
                              - TIME
                              - DATETIME
                              - TIMESTAMP
                              - BYTES
                              - JSON
                              type: string
                          required:
                          - name
                          - type
                          type: object
                        maxItems: 500
                        minItems: 1
                        type: array
                      skipLeadingRows:
                        description: 'CSV: the number of lines before the first row,
                          of which the last is the header. Left out: the header is
                          found.'
                        maximum: 10000
                        minimum: 0
                        type: integer
                      sourceFormat:
                        description: 'Left out: by the files'' extension, else CSV.'
                        enum:
                        - CSV
                        - NEWLINE_DELIMITED_JSON
                        - PARQUET
                        type: string
                      sourceUris:
                        description: Each is s3://BUCKET/KEY in the Engine's storage,
                          with at most one * in the key. `fairslot load` writes upload://
                          ones.
                        items:
                          maxLength: 1024
                          pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/(.+)$|^upload:\/\/([-0-9a-f]{36})\/(.+)$
                          type: string
                        maxItems: 1000
                        minItems: 1
                        type: array
                      twoDigitYearStart:
                        description: 'The earliest year that two digits stand for:
                          1950 reads 50 as 1950, and 49 as 2049. Needed only for such
                          dates.'
                        maximum: 9900
                        minimum: 1000
                        type: integer
                      writeDisposition:
                        description: 'If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE
                          replaces them and the columns, and WRITE_APPEND adds to
                          them. Left out: WRITE_APPEND.'
                        enum:
                        - WRITE_EMPTY
                        - WRITE_TRUNCATE
                        - WRITE_APPEND
                        type: string
                    required:
                    - sourceUris
                    - destinationTable
                    type: object
                    x-kubernetes-map-type: atomic
                  maximumBytesBilled:
                    description: Fails the job before it runs if it is estimated to
                      process more bytes than this.
                    minimum: 1
                    type: integer
                  parameters:
                    description: Values for the query's placeholders. All have names,
                      or none.
                    items:
                      properties:
                        from:
                          description: 'In place of a value: the run''s due time as
                            a TIMESTAMP, or its DATE in timeZone.'
                          enum:
                          - DueTime
                          - DueDate
                          type: string
                        name:
                          description: 'Its name. Left out: bound by position.'
                          maxLength: 64
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                        type:
                          description: 'Its type. Left out: the engine infers it.'
                          enum:
                          - STRING
                          - INT64
                          - FLOAT64
                          - NUMERIC
                          - BOOL
                          - DATE
                          - TIME
                          - DATETIME
                          - TIMESTAMP
                          - BYTES
                          - JSON
                          type: string
                        value:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'A string or a whole number: put quotes round
                            anything else. BYTES are base64. Left out: NULL.'
                          x-kubernetes-int-or-string: true
                      type: object
                      x-kubernetes-validations:
                      - message: set from or value, not both
                        rule: '!has(self.from) || !has(self.value)'
                    maxItems: 1000
                    type: array
                    x-kubernetes-validations:
                    - message: give every parameter a name, or none
                      rule: self.all(p, has(p.name) == has(self[0].name))
                    - message: put quotes round a number this large, so that it keeps
                        every digit
                      rule: self.all(p, !has(p.value) || type(p.value) != int || (p.value
                        >= -9007199254740991 && p.value <= 9007199254740991))
                  previewRows:
                    description: 'The most rows in status.preview, which also stops
                      at 16 KiB. Left out: 100.'
                    maximum: 10000
                    minimum: 0
                    type: integer
                  priority:
                    default: INTERACTIVE
                    description: BATCH jobs may fill only part of a pool, and may
                      queue in greater numbers and for longer.
                    enum:
                    - INTERACTIVE
                    - BATCH
                    type: string
                  query:
                    default: ""
                    description: One or more statements in the engine's own dialect.
                      With the parameters' values, at most 180000 characters. Empty
                      in a load, copy or extract job.
                    type: string
                  ttlSecondsAfterFinished:
                    description: Deletes each job this long after it ends, even within
                      the history limits.
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  writeDisposition:
                    description: 'If destinationTable has rows: WRITE_EMPTY fails,
                      WRITE_TRUNCATE replaces them and WRITE_APPEND adds to them.
                      Left out: WRITE_EMPTY.'
                    enum:
                    - WRITE_EMPTY
                    - WRITE_TRUNCATE
                    - WRITE_APPEND
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .query
                  message: 'the query and its parameters may hold 180000 characters:
                    move long lists into a table, or split the job'
                  rule: 'size(self.query) + (has(self.parameters) ? self.parameters.map(p,
                    has(p.value) && type(p.value) == string ? size(p.value) : 0).sum()
                    : 0) <= 180000'
                - fieldPath: .query
                  message: set exactly one of query, load, copy and extract; parameters,
                    destinationTable and maximumBytesBilled go only with query
                  rule: 'self.query != '''' ? !has(self.load) && !has(self.copy) &&
                    !has(self.extract) : [has(self.load), has(self.copy), has(self.extract)].exists_one(set,
                    set) && !has(self.parameters) && !has(self.destinationTable) &&
                    !has(self.maximumBytesBilled)'
                - fieldPath: .writeDisposition
                  message: set destinationTable, or remove writeDisposition
                  rule: '!has(self.writeDisposition) || has(self.destinationTable)'
              missedRuns:
                default: RunAll
                description: 'If several due times have passed: RunAll gives each
                  a job, oldest first, and RunLatest only the last. Replace implies
                  RunLatest.'
                enum:
                - RunAll
                - RunLatest
                type: string
              runNow:
                description: Change it to run once, now, with this as the due time.
                  A value that it is created with does nothing. A change is refused
                  until the previous run has its job.
                format: date-time
                pattern: ^[12][-0-9]{9}T[:0-9]{8}([.][0-9]+)?(Z|[-+][01][0-9]:[0-5][0-9])$
                type: string
              schedule:
                description: When it is due, in cron's five fields or as @hourly,
                  @daily, @weekly, @monthly or @yearly.
                maxLength: 200
                type: string
                x-kubernetes-validations:
                - message: must be five cron fields (minute, hour, day, month, weekday),
                    or @hourly, @daily, @weekly, @monthly or @yearly
                  rule: self.trim().matches('^(@(hourly|daily|weekly|monthly|yearly)|[-*,/0-9]+([[:space:]]+[-*,/?#0-9A-Za-z]+){4})$')
              successfulJobsHistoryLimit:
                default: 3
                description: How many jobs that succeeded are kept.
                maximum: 100
                minimum: 0
                type: integer
              suspend:
                description: While true, due times pass without a job, for good. Active
                  jobs finish, and runNow works.
                type: boolean
              timeZone:
                default: UTC
                description: The IANA time zone in which schedule is read.
                maxLength: 64
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be an IANA time zone, such as Europe/Oslo
                  rule: '!self.contains('':'') && timestamp(''2000-01-01T00:00:00Z'').getHours(self)
                    >= 0'
            required:
            - schedule
            - job
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last observed.
            properties:
              activeJobs:
                description: Its jobs that are waiting or running.
                type: integer
              conditions:
                description: Ready comes first, and says what is wrong if anything
                  is.
                items:
                  properties:
                    lastTransitionTime:
                      description: When its status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, for people.
                      type: string
                    observedGeneration:
                      description: The metadata.generation that it describes.
                      type: integer
                    reason:
                      description: Why, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
              handledUntil:
                description: No due time up to this one gets a job again.
                format: date-time
                type: string
              lastJob:
                description: The QueryJob that it created last.
                type: string
              lastResult:
                description: The job that ended last.
                properties:
                  endTime:
                    description: When it ended.
                    format: date-time
                    type: string
                  job:
                    description: The QueryJob's name.
                    type: string
                  reason:
                    description: Succeeded, or the reason for which it failed.
                    type: string
                required:
                - job
                - reason
                - endTime
                type: object
              lastRunNow:
                description: The spec.runNow that was dealt with last.
                format: date-time
                type: string
              lastSuccessfulTime:
                description: When a job last succeeded.
                format: date-time
                type: string
              manualRuns:
                description: How many jobs spec.runNow has asked for. It numbers their
                  names.
                type: integer
              nextStartTime:
                description: When the next job starts, jitter included.
                format: date-time
                type: string
              observedGeneration:
                description: The metadata.generation that this status describes. -1
                  until the operator has written one.
                type: integer
              timetable:
                description: 'The schedule and zone in force. Absent: none is.'
                type: string
            required:
            - observedGeneration
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'choose a name of at most 63 characters: it becomes a label on
            its jobs'
          rule: size(self.metadata.name) <= 63
        - message: 'the previous change of runNow has not been handled yet: wait until
            status.lastRunNow shows it, or remove runNow to withdraw its run'
          rule: '!has(self.spec.runNow) || (has(oldSelf.spec.runNow) ? self.spec.runNow
            == oldSelf.spec.runNow || (has(oldSelf.status.lastRunNow) && oldSelf.status.lastRunNow
            == oldSelf.spec.runNow) : !has(oldSelf.status.lastRunNow) || oldSelf.status.lastRunNow
            != self.spec.runNow)'
    served: true
    storage: true
    subresources:
      status: {}
