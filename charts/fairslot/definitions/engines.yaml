# Written by `make generate` from operator/resources. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: engines.fairslot.dev
spec:
  group: fairslot.dev
  scope: Cluster
  names:
    kind: Engine
    listKind: EngineList
    plural: engines
    singular: engine
    shortNames:
      - eng
    categories:
      - fairslot
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[0].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[0].reason
        - name: Slots
          type: number
          jsonPath: .status.slots
        - name: Concurrency
          type: integer
          jsonPath: .status.concurrency
        - name: Running
          type: integer
          jsonPath: .status.runningJobs
        - name: Pending
          type: integer
          jsonPath: .status.pendingJobs
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[0].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                slots:
                  description: Threads of compute in the whole engine. Only duckdb may leave it out, for the operator's CPUs.
                  type: integer
                  minimum: 1
                  maximum: 1000000
                concurrency:
                  description: Bounds on how many jobs the engine runs at once. Equal bounds pin the number.
                  type: object
                  properties:
                    min:
                      description: It never goes below this, unless the engine cannot take as many.
                      type: integer
                      minimum: 1
                      maximum: 1000000
                    max:
                      description: It never goes above this.
                      type: integer
                      minimum: 1
                      maximum: 1000000
                  x-kubernetes-validations:
                    - rule: "!has(self.min) || !has(self.max) || self.min <= self.max"
                      message: min may not be above max
                onDemand:
                  default:
                    enabled: true
                  description: "Capacity for projects that have no reservation: the slots that are unreserved or idle."
                  type: object
                  properties:
                    enabled:
                      default: true
                      description: When false, a job with no reservation waits for an Assignment.
                      type: boolean
                    maxSlotsPerProject:
                      description: "The most slots for one on-demand project. Left out: no cap."
                      type: integer
                      minimum: 1
                      maximum: 1000000
                stopPolicy:
                  default: None
                  description: Hold starts nothing new and lets running jobs finish. The status then says Drained.
                  type: string
                  enum:
                    - None
                    - Hold
                shortReads:
                  default: true
                  description: Starts a single SELECT that is known to have no effect at once, without storing RUNNING first.
                    When false, every job stores RUNNING first. Neither value lets a job take effect twice.
                  type: boolean
                remoteFunctions:
                  description: Functions that call other services, by name. Queries that name one share the quota
                    remoteFunctionQueries.
                  maxItems: 256
                  type: array
                  items:
                    type: string
                    minLength: 1
                    maxLength: 255
                storage:
                  description: "S3-compatible storage for load and extract jobs. Left out: s3:// URIs are refused."
                  type: object
                  properties:
                    endpoint:
                      type: string
                      maxLength: 2048
                      pattern: ^https?:\/\/[^/@?# ]+\/?$
                      description: The server, such as https://s3.eu-west-1.amazonaws.com. Buckets are addressed by path.
                    region:
                      default: us-east-1
                      description: The region for which requests are signed.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9][-a-z0-9]*$
                    credentialsSecretName:
                      default: fairslot-storage
                      description: The Secret, in each job's own namespace, with the keys accessKeyId, secretAccessKey and
                        optionally sessionToken.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                          message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                  required:
                    - endpoint
                duckdb:
                  description: DuckDB inside the operator's pod, with a database for each project on its volume.
                  type: object
                  properties:
                    memoryLimitMb:
                      description: "MiB of memory for all projects together. Left out: a share of the operator's own limit, at most
                        60%."
                      type: integer
                      minimum: 64
                      maximum: 100000000
                    projectMemoryLimitMb:
                      description: "MiB of memory for one project, past which its queries spill to disk. Left out: a share of
                        memoryLimitMb."
                      type: integer
                      minimum: 64
                      maximum: 100000000
                  x-kubernetes-validations:
                    - rule: "!has(self.memoryLimitMb) || !has(self.projectMemoryLimitMb) || self.projectMemoryLimitMb <=
                        self.memoryLimitMb"
                      message: projectMemoryLimitMb may not be above memoryLimitMb
                postgres:
                  description: A PostgreSQL server.
                  type: object
                  properties:
                    host:
                      type: string
                      minLength: 1
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z0-9_.-]+$') || isIP(self)
                          message: must be a host name or an IP address alone, with no scheme, port or path
                      description: The server's host name or IP address.
                    port:
                      default: 5432
                      description: The server's port.
                      type: integer
                      minimum: 1
                      maximum: 65535
                    database:
                      type: string
                      minLength: 1
                      maxLength: 255
                      description: The database, unless a project's Secret names another.
                    sslMode:
                      default: verify-full
                      description: verify-full checks the server's certificate and name, require only encrypts, and disable does
                        neither.
                      type: string
                      enum:
                        - verify-full
                        - require
                        - disable
                    ca:
                      type: object
                      properties:
                        secretName:
                          description: The Secret that holds the certificates.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                              message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                        configMapName:
                          description: The ConfigMap that holds the certificates.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                              message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                        namespace:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                              message: "must be the name of a namespace: lower-case letters, digits and '-'"
                          description: The namespace of that Secret or ConfigMap.
                        key:
                          default: ca.crt
                          description: The key whose value is the certificates, in PEM.
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                        - namespace
                      x-kubernetes-validations:
                        - rule: "[has(self.secretName), has(self.configMapName)].exists_one(set, set)"
                          message: set exactly one of secretName and configMapName
                      description: "The authority that signed the server's certificate. Left out: those that Node.js trusts."
                    credentialsSecretName:
                      default: fairslot-credentials
                      description: The Secret, in each job's own namespace, with the keys username, password and optionally
                        database.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                          message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                    maxConnections:
                      description: "The most connections that the operator opens to the server. Left out: most of those that are
                        free."
                      type: integer
                      minimum: 1
                      maximum: 1000000
                  required:
                    - host
                    - database
                  x-kubernetes-validations:
                    - rule: "!has(self.ca) || self.sslMode == 'verify-full'"
                      message: "ca is only checked under sslMode verify-full: set that, or remove ca"
                trino:
                  description: A Trino cluster.
                  type: object
                  properties:
                    url:
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                          message: must be an http:// or https:// address with no user, password or query
                      description: The coordinator's address, such as https://trino.data.svc:8443.
                    catalog:
                      description: The catalog of table names that give none.
                      type: string
                      minLength: 1
                      maxLength: 255
                    schema:
                      description: The schema of table names that give none.
                      type: string
                      minLength: 1
                      maxLength: 255
                    ca:
                      type: object
                      properties:
                        secretName:
                          description: The Secret that holds the certificates.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                              message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                        configMapName:
                          description: The ConfigMap that holds the certificates.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                              message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                        namespace:
                          type: string
                          maxLength: 63
                          x-kubernetes-validations:
                            - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                              message: "must be the name of a namespace: lower-case letters, digits and '-'"
                          description: The namespace of that Secret or ConfigMap.
                        key:
                          default: ca.crt
                          description: The key whose value is the certificates, in PEM.
                          type: string
                          minLength: 1
                          maxLength: 253
                      required:
                        - namespace
                      x-kubernetes-validations:
                        - rule: "[has(self.secretName), has(self.configMapName)].exists_one(set, set)"
                          message: set exactly one of secretName and configMapName
                      description: "The authority that signed the server's certificate. Left out: those that Node.js trusts."
                    credentialsSecretName:
                      default: fairslot-credentials
                      description: The Secret, in each job's own namespace, with the keys username and optionally password.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                          message: "must be the name of a Kubernetes object: lower-case letters, digits, '-' and '.'"
                  required:
                    - url
                  x-kubernetes-validations:
                    - rule: "!has(self.ca) || self.url.startsWith('https:')"
                      message: "ca is only checked for an https:// url: use one, or remove ca"
              x-kubernetes-validations:
                - rule: "[has(self.duckdb), has(self.postgres), has(self.trino)].exists_one(set, set)"
                  message: "set exactly one of duckdb, postgres and trino (for DuckDB's defaults, write duckdb: {})"
                - rule: has(self.slots) || !(has(self.postgres) || has(self.trino))
                  message: set slots to the number of threads that the server has for queries; only duckdb can leave it out
                  fieldPath: .slots
                - rule: has(self.duckdb) == has(oldSelf.duckdb) && has(self.postgres) == has(oldSelf.postgres)
                  message: "an Engine's type cannot change, since its jobs are written in that dialect: create another Engine"
              description: Where the engine is, and how much it can do.
            status:
              default:
                observedGeneration: -1
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status describes. -1 until the operator has written one.
                slots:
                  description: The engine's slots, as given or as found.
                  type: number
                concurrency:
                  description: How many jobs it may run at once now.
                  type: integer
                concurrencyReason:
                  description: Why that number.
                  type: string
                runningJobs:
                  description: Jobs that are running.
                  type: integer
                pendingJobs:
                  description: Jobs that are waiting.
                  type: integer
                conditions:
                  description: Ready comes first, and says what is wrong if anything is.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, in one word.
                      message:
                        type: string
                        description: Why, for people.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When its status last changed.
                      observedGeneration:
                        description: The metadata.generation that it describes.
                        type: integer
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
              required:
                - observedGeneration
          required:
            - spec
          description: An Engine is a SQL engine that projects share. Deleting it keeps its data.
