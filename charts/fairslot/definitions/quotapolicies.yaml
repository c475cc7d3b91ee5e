# Written by `make generate` from operator/resources. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quotapolicies.fairslot.dev
spec:
  group: fairslot.dev
  scope: Cluster
  names:
    kind: QuotaPolicy
    listKind: QuotaPolicyList
    plural: quotapolicies
    singular: quotapolicy
    shortNames:
      - qpol
    categories:
      - fairslot
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Assignee
          type: string
          jsonPath: .spec.assignee
        - name: Paused
          type: boolean
          jsonPath: .spec.paused
        - name: Ready
          type: string
          jsonPath: .status.conditions[0].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[0].reason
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
                assignee:
                  type: object
                  properties:
                    project:
                      description: One namespace.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          message: "must be the name of a namespace: lower-case letters, digits and '-'"
                    selector:
                      description: The namespaces whose labels match. Empty, it matches all.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all have these values.
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          maxProperties: 64
                          x-kubernetes-validations:
                            - rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                              message: "must have the keys of labels: letters, digits, '-', '_' and '.', after an optional prefix and '/'"
                        matchExpressions:
                          description: Requirements that must all hold.
                          maxItems: 64
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                maxLength: 317
                                pattern: ^([-a-z0-9.]+\/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                                description: The label's key.
                              operator:
                                type: string
                                enum:
                                  - In
                                  - NotIn
                                  - Exists
                                  - DoesNotExist
                                description: How the label relates to the values.
                              values:
                                description: The values, for In and NotIn.
                                type: array
                                items:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                            required:
                              - key
                              - operator
                            x-kubernetes-validations:
                              - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                                message: give values with In and NotIn, and none with Exists and DoesNotExist
                      x-kubernetes-map-type: atomic
                    organization:
                      description: When true, every namespace.
                      type: boolean
                  x-kubernetes-map-type: atomic
                  x-kubernetes-validations:
                    - rule: "[has(self.project), has(self.selector), has(self.organization)].exists_one(set, set)"
                      message: set exactly one of project, selector and organization; for a second assignee, create a second object
                    - rule: self.?organization.orValue(true)
                      message: "organization can only be true: for fewer namespaces, use project or selector"
                  description: Whose quotas. Each project has the limits to itself. For each limit a project comes before a
                    selector, and a selector before the organization; at one level the older wins.
                limits:
                  description: New limits, each a number or unlimited. One that is left out is inherited.
                  type: object
                  properties:
                    queuedInteractiveJobs:
                      description: "Interactive jobs that wait. Set nowhere: 1,000 jobs."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    queuedBatchJobs:
                      description: "Batch jobs that wait. Set nowhere: 20,000 jobs."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    freeQueryBytesPerMonth:
                      description: "Bytes that on-demand queries process in a month. Set nowhere: unlimited."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    queryBytesPerDay:
                      description: "Bytes that on-demand queries process in a day. Set nowhere: 200 TiB a day."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    queryBytesPerUserPerDay:
                      description: "Bytes that one user's on-demand queries process in a day. Set nowhere: unlimited."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    maximumBytesBilled:
                      description: "Bytes that one query is estimated to process. Set nowhere: unlimited."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    remoteFunctionQueries:
                      description: "Running queries that call remote functions. Set nowhere: 10 jobs."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    createModelStatements:
                      description: "CREATE MODEL statements. Set nowhere: 20,000 statements in 48 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    spillBytes:
                      description: "Temporary files of a pool's running jobs, split equally among its active projects. Set nowhere:
                        unlimited."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    storageBytes:
                      description: "A project's DuckDB database on the operator's volume. Set nowhere: half of the room that the
                        volume has for it."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    queryLength:
                      description: "The length of a job's SQL. Set nowhere: 180,000 characters."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    runTimeMs:
                      description: "The time that a job runs. Set nowhere: 6 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    runningDmlPerTable:
                      description: "UPDATE, DELETE and MERGE statements that run on a table. Set nowhere: 2 statements."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    queuedDmlPerTable:
                      description: "UPDATE, DELETE and MERGE statements that wait for a table. Set nowhere: 20 statements."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    tableUpdateRate:
                      description: "Updates of a table's metadata. Set nowhere: 5 operations in 10 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    partitionedTableUpdateRate:
                      description: "Updates of a partitioned table's metadata. Set nowhere: 50 operations in 10 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    tableModificationsPerDay:
                      description: "Jobs that append to a table or overwrite it. Set nowhere: 1,500 operations in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    partitionModificationsPerDay:
                      description: "Partitions of a table that jobs append to or overwrite. Set nowhere: 30,000 operations in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    loadJobsPerDay:
                      description: "Load jobs. Set nowhere: 100,000 jobs in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    copyJobsPerDay:
                      description: "Copy jobs. Set nowhere: 100,000 jobs in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    extractJobsPerDay:
                      description: "Extract jobs. Set nowhere: 100,000 jobs in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    extractBytesPerDay:
                      description: "Bytes that on-demand extract jobs process. Set nowhere: 50 TiB in 24 h."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    csvWithQuotedNewlinesBytes:
                      description: "One CSV file with quoted newlines. Set nowhere: 4 GB."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    stagedFileBytes:
                      description: "Files of load and extract jobs on the operator's disk. Set nowhere: 10 GB."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    streamingBytesPerSecond:
                      description: "Bytes streamed without insertId. Set nowhere: 300 MB in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    streamingRowsPerSecond:
                      description: "Rows streamed with insertId. Set nowhere: 100,000 rows in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    streamingTableRowsPerSecond:
                      description: "Rows streamed into a table with insertId. Set nowhere: 100,000 rows in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    streamingTableBytesPerSecond:
                      description: "Bytes streamed into a table with insertId. Set nowhere: 100 MB in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    insertAllBytes:
                      description: "The body of one insertAll request. Set nowhere: 10 MB."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    insertAllRows:
                      description: "The rows of one insertAll request. Set nowhere: 50,000 rows."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    tabledataListBytesPerMinute:
                      description: "Bytes read with tabledata.list. Set nowhere: 3.7 GB in 1 min."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+([.][0-9]+)? ?([kKMGTP]i?)?B?)$')"
                          message: must be a number of bytes, a size such as 500Gi or 1TB, or unlimited
                    apiRequestsPerSecond:
                      description: "A user's requests to one API method. Set nowhere: 100 requests in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    concurrentApiRequests:
                      description: "A user's API requests under way. Set nowhere: 300 requests."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                    projectsListPerSecond:
                      description: "A user's projects.list requests. Set nowhere: 10 requests in 1 s."
                      anyOf:
                        - type: integer
                        - type: string
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                        - rule: "type(self) == int ? self >= 0 : self.matches('^(unlimited|[0-9]+)$')"
                          message: must be a whole number from 0 up, or unlimited
                paused:
                  description: When true, running jobs finish, other jobs wait, and streaming is refused. False exempts the
                    assignee from a wider policy's pause.
                  type: boolean
              required:
                - assignee
              description: Whose quotas change, and how.
            status:
              default:
                observedGeneration: -1
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status describes. -1 until the operator has written one.
                notEnforced:
                  description: Where its limits have no effect.
                  type: array
                  items:
                    type: object
                    properties:
                      quota:
                        type: string
                        description: One of this policy's limits.
                      engine:
                        type: string
                        description: An Engine that cannot enforce it.
                      message:
                        type: string
                        description: Why not.
                    required:
                      - quota
                      - engine
                      - message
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
          description: A QuotaPolicy changes quotas, turns them off, or pauses projects. It is cluster-scoped, so that a
            team cannot raise its own.
