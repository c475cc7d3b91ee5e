# Written by `make generate` from operator/resources. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queryjobs.fairslot.dev
spec:
  group: fairslot.dev
  scope: Namespaced
  names:
    kind: QueryJob
    listKind: QueryJobList
    plural: queryjobs
    singular: queryjob
    shortNames:
      - qj
    categories:
      - fairslot
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: State
          type: string
          jsonPath: .status.state
        - name: Reason
          type: string
          jsonPath: .status.conditions[0].reason
        - name: Reservation
          type: string
          jsonPath: .status.reservation
        - name: Engine
          type: string
          jsonPath: .status.engine
          priority: 1
        - name: Priority
          type: string
          jsonPath: .spec.priority
          priority: 1
        - name: Queue-Ms
          type: integer
          jsonPath: .status.statistics.queueMs
          priority: 1
        - name: Rows
          type: integer
          jsonPath: .status.statistics.totalRows
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[0].message
      selectableFields:
        - jsonPath: .status.state
        - jsonPath: .status.reservation
        - jsonPath: .status.engine
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                engine:
                  description: "The Engine that runs it. Left out: the options' defaultEngine, else \"default\"."
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                query:
                  default: ""
                  description: One or more statements in the engine's own dialect. With the parameters' values, at most 180000
                    characters. Empty in a load, copy or extract job.
                  type: string
                load:
                  description: "In place of query: loads files into a table, all or nothing."
                  type: object
                  properties:
                    sourceUris:
                      minItems: 1
                      maxItems: 1000
                      type: array
                      items:
                        type: string
                        maxLength: 1024
                        pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/(.+)$|^upload:\/\/([-0-9a-f]{36})\/(.+)$
                      description: Each is s3://BUCKET/KEY in the Engine's storage, with at most one * in the key. `fairslot load`
                        writes upload:// ones.
                    destinationTable:
                      type: string
                      maxLength: 255
                      pattern: ^[^.]+([.][^.]+)?$
                      description: The table to write, as table or schema.table.
                    createDisposition:
                      description: "CREATE_NEVER fails if the table does not exist. Left out: CREATE_IF_NEEDED."
                      type: string
                      enum:
                        - CREATE_IF_NEEDED
                        - CREATE_NEVER
                    writeDisposition:
                      description: "If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE replaces them and the columns, and
                        WRITE_APPEND adds to them. Left out: WRITE_APPEND."
                      type: string
                      enum:
                        - WRITE_EMPTY
                        - WRITE_TRUNCATE
                        - WRITE_APPEND
                    sourceFormat:
                      description: "Left out: by the files' extension, else CSV."
                      type: string
                      enum:
                        - CSV
                        - NEWLINE_DELIMITED_JSON
                        - PARQUET
                    schema:
                      description: "The columns of a new table. Left out: those that the files show."
                      minItems: 1
                      maxItems: 500
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            minLength: 1
                            maxLength: 63
                            description: The column's name.
                          type:
                            type: string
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
                            description: Its type.
                        required:
                          - name
                          - type
                    fieldDelimiter:
                      description: "CSV: one character. Left out: a comma, semicolon, tab or bar, as the file shows."
                      type: string
                      pattern: ^[\t -!#-~]$
                    quote:
                      description: "CSV: the character that encloses a value, or an empty string for none. Left out: a double
                        quote."
                      type: string
                      pattern: ^[!-~]?$
                    skipLeadingRows:
                      description: "CSV: the number of lines before the first row, of which the last is the header. Left out: the
                        header is found."
                      type: integer
                      minimum: 0
                      maximum: 10000
                    encoding:
                      description: "CSV and JSON: windows-1252, say. A BOM overrides it. Left out: utf-8."
                      type: string
                      maxLength: 40
                    dateOrder:
                      description: How to read 01/02/2027. Needed only if the file does not show it.
                      type: string
                      enum:
                        - DMY
                        - MDY
                    decimalMark:
                      description: How to read 1,234 and 1.234. Needed only if the file does not show it.
                      type: string
                      enum:
                        - POINT
                        - COMMA
                    twoDigitYearStart:
                      description: "The earliest year that two digits stand for: 1950 reads 50 as 1950, and 49 as 2049. Needed only
                        for such dates."
                      type: integer
                      minimum: 1000
                      maximum: 9900
                    escapeFormulas:
                      description: "CSV: whether the ' that an extract puts before a formula is removed. Left out: true."
                      type: boolean
                  required:
                    - sourceUris
                    - destinationTable
                  x-kubernetes-map-type: atomic
                copy:
                  description: "In place of query: copies one table to another."
                  type: object
                  properties:
                    sourceTable:
                      type: string
                      maxLength: 255
                      pattern: ^[^.]+([.][^.]+)?$
                      description: The table or view to read, as table or schema.table.
                    destinationTable:
                      type: string
                      maxLength: 255
                      pattern: ^[^.]+([.][^.]+)?$
                      description: The table to write, as table or schema.table.
                    createDisposition:
                      description: "CREATE_NEVER fails if the table does not exist. Left out: CREATE_IF_NEEDED."
                      type: string
                      enum:
                        - CREATE_IF_NEEDED
                        - CREATE_NEVER
                    writeDisposition:
                      description: "If the table has rows: WRITE_EMPTY fails, WRITE_TRUNCATE replaces them and the columns, and
                        WRITE_APPEND adds to them. Left out: WRITE_EMPTY."
                      type: string
                      enum:
                        - WRITE_EMPTY
                        - WRITE_TRUNCATE
                        - WRITE_APPEND
                  required:
                    - sourceTable
                    - destinationTable
                  x-kubernetes-map-type: atomic
                extract:
                  description: "In place of query: writes a table to a file."
                  type: object
                  properties:
                    sourceTable:
                      type: string
                      maxLength: 255
                      pattern: ^[^.]+([.][^.]+)?$
                      description: The table or view to read, as table or schema.table.
                    destinationUri:
                      description: "One object in the Engine's storage, as s3://BUCKET/KEY, with no *. Left out: the operator keeps
                        the file for `fairslot extract`."
                      type: string
                      maxLength: 400
                      pattern: ^s3:\/\/([a-z0-9][-_.a-z0-9]{1,62})\/([^*]+)$
                    destinationFormat:
                      description: "Left out: by the extension, else CSV."
                      type: string
                      enum:
                        - CSV
                        - NEWLINE_DELIMITED_JSON
                        - PARQUET
                    fieldDelimiter:
                      description: "CSV: one character. Left out: a tab for .tsv, else a comma."
                      type: string
                      pattern: ^[\t -!#-~]$
                    compression:
                      description: "GZIP compresses a CSV or JSON file, or the pages of a Parquet file. Left out: GZIP for .gz, else
                        NONE."
                      type: string
                      enum:
                        - NONE
                        - GZIP
                    printHeader:
                      description: "CSV: whether the first line names the columns. Left out: true."
                      type: boolean
                    escapeFormulas:
                      description: "CSV: whether a text that a spreadsheet would run as a formula gets a ' before it, which a load
                        removes. Left out: true."
                      type: boolean
                  required:
                    - sourceTable
                  x-kubernetes-map-type: atomic
                priority:
                  default: INTERACTIVE
                  description: BATCH jobs may fill only part of a pool, and may queue in greater numbers and for longer.
                  type: string
                  enum:
                    - INTERACTIVE
                    - BATCH
                parameters:
                  description: Values for the query's placeholders. All have names, or none.
                  maxItems: 1000
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: "Its name. Left out: bound by position."
                        type: string
                        maxLength: 64
                        pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type:
                        description: "Its type. Left out: the engine infers it."
                        type: string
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
                      value:
                        description: "A string or a whole number: put quotes round anything else. BYTES are base64. Left out: NULL."
                        anyOf:
                          - type: integer
                          - type: string
                        x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - rule: self.all(p, has(p.name) == has(self[0].name))
                      message: give every parameter a name, or none
                    - rule: self.all(p, !has(p.value) || type(p.value) != int || (p.value >= -9007199254740991 && p.value <=
                        9007199254740991))
                      message: put quotes round a number this large, so that it keeps every digit
                destinationTable:
                  description: A table for the result, as table or schema.table.
                  type: string
                  maxLength: 255
                  x-kubernetes-validations:
                    - rule: self.matches('^[^.]+([.][^.]+)?$')
                      message: must be table or schema.table
                writeDisposition:
                  description: "If destinationTable has rows: WRITE_EMPTY fails, WRITE_TRUNCATE replaces them and WRITE_APPEND
                    adds to them. Left out: WRITE_EMPTY."
                  type: string
                  enum:
                    - WRITE_EMPTY
                    - WRITE_TRUNCATE
                    - WRITE_APPEND
                dryRun:
                  description: When true, the query is checked and not run.
                  type: boolean
                jobTimeoutMs:
                  description: Stops the job once it has run for this long.
                  type: integer
                  minimum: 1
                  maximum: 604800000
                maximumBytesBilled:
                  description: Fails the job before it runs if it is estimated to process more bytes than this.
                  type: integer
                  minimum: 1
                previewRows:
                  description: "The most rows in status.preview, which also stops at 16 KiB. Left out: 100."
                  type: integer
                  minimum: 0
                  maximum: 10000
                cancel:
                  default: false
                  x-kubernetes-validations:
                    - rule: self || !oldSelf
                      message: "a cancelled job stays cancelled: set cancel to true in its manifest, and create a new QueryJob to
                        run it again"
                  description: Set it to true to stop the job, queued or running. It cannot go back, so leave it out of a
                    manifest that is applied again.
                  type: boolean
                ttlSecondsAfterFinished:
                  description: Deletes the job this long after it ends. Leave it out of a job kept in Git, which would be
                    created and run again.
                  type: integer
                  minimum: 0
                  maximum: 2147483647
              x-kubernetes-validations:
                - rule: "self == oldSelf || (has(self.engine) ? has(oldSelf.engine) && self.engine == oldSelf.engine :
                    !has(oldSelf.engine)) && (has(self.query) ? has(oldSelf.query) && self.query ==
                    oldSelf.query : !has(oldSelf.query)) && (has(self.load) ? has(oldSelf.load) && self.load
                    == oldSelf.load : !has(oldSelf.load)) && (has(self.copy) ? has(oldSelf.copy) && self.copy
                    == oldSelf.copy : !has(oldSelf.copy)) && (has(self.extract) ? has(oldSelf.extract) &&
                    self.extract == oldSelf.extract : !has(oldSelf.extract)) && (has(self.priority) ?
                    has(oldSelf.priority) && self.priority == oldSelf.priority : !has(oldSelf.priority)) &&
                    (has(self.parameters) ? has(oldSelf.parameters) && self.parameters == oldSelf.parameters :
                    !has(oldSelf.parameters)) && (has(self.destinationTable) ? has(oldSelf.destinationTable)
                    && self.destinationTable == oldSelf.destinationTable : !has(oldSelf.destinationTable)) &&
                    (has(self.writeDisposition) ? has(oldSelf.writeDisposition) && self.writeDisposition ==
                    oldSelf.writeDisposition : !has(oldSelf.writeDisposition)) && (has(self.dryRun) ?
                    has(oldSelf.dryRun) && self.dryRun == oldSelf.dryRun : !has(oldSelf.dryRun)) &&
                    (has(self.jobTimeoutMs) ? has(oldSelf.jobTimeoutMs) && self.jobTimeoutMs ==
                    oldSelf.jobTimeoutMs : !has(oldSelf.jobTimeoutMs)) && (has(self.maximumBytesBilled) ?
                    has(oldSelf.maximumBytesBilled) && self.maximumBytesBilled == oldSelf.maximumBytesBilled :
                    !has(oldSelf.maximumBytesBilled)) && (has(self.previewRows) ? has(oldSelf.previewRows) &&
                    self.previewRows == oldSelf.previewRows : !has(oldSelf.previewRows))"
                  message: "only cancel and ttlSecondsAfterFinished can change: to run something else, create a QueryJob with a
                    new name"
                - rule: "oldSelf.hasValue() || (size(self.query) + (has(self.parameters) ? self.parameters.map(p, has(p.value)
                    && type(p.value) == string ? size(p.value) : 0).sum() : 0) <= 180000)"
                  message: "the query and its parameters may hold 180000 characters: move long lists into a table, or split the
                    job"
                  fieldPath: .query
                  optionalOldSelf: true
                - rule: "oldSelf.hasValue() || (self.query != '' ? !has(self.load) && !has(self.copy) && !has(self.extract) :
                    [has(self.load), has(self.copy), has(self.extract)].exists_one(set, set) &&
                    !has(self.parameters) && !has(self.destinationTable) && !has(self.maximumBytesBilled))"
                  message: set exactly one of query, load, copy and extract; parameters, destinationTable and maximumBytesBilled
                    go only with query
                  fieldPath: .query
                  optionalOldSelf: true
                - rule: oldSelf.hasValue() || (!has(self.writeDisposition) || has(self.destinationTable))
                  message: set destinationTable, or remove writeDisposition
                  fieldPath: .writeDisposition
                  optionalOldSelf: true
              description: What to run. Only cancel and ttlSecondsAfterFinished can change.
            status:
              default:
                observedGeneration: -1
                state: PENDING
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status describes. -1 until the operator has written one.
                state:
                  type: string
                  enum:
                    - PENDING
                    - RUNNING
                    - DONE
                  description: A job that failed or was cancelled is DONE too, with an errorResult.
                engine:
                  description: The Engine that it is bound to.
                  type: string
                reservation:
                  description: "The Reservation that it is bound to. Absent: on-demand."
                  type: string
                assignment:
                  description: The Assignment that bound it.
                  type: string
                creationTime:
                  description: When it was submitted.
                  type: string
                  format: date-time
                startTime:
                  description: When it started.
                  type: string
                  format: date-time
                endTime:
                  description: When it ended.
                  type: string
                  format: date-time
                placeInLine:
                  description: Keeps its order among its project's jobs across a restart. It is not a queue position.
                  type: string
                origin:
                  description: "If it came back from a backup: the uid that it had when it ran."
                  type: string
                statement:
                  description: What its SQL appears to do.
                  type: object
                  properties:
                    type:
                      type: string
                      description: BigQuery's statement type, such as SELECT. SCRIPT for several; UNKNOWN if it could not be parsed.
                    read:
                      type: boolean
                      description: Whether it is one SELECT with no write in sight.
                    noRows:
                      description: Whether it is known to return no rows.
                      type: boolean
                    table:
                      description: The table that it writes.
                      type: string
                    sources:
                      description: The first 16 tables and views that it reads.
                      type: array
                      items:
                        type: string
                    mutates:
                      description: The tables in which it changes or removes rows.
                      type: array
                      items:
                        type: string
                    fills:
                      description: The table of each CREATE TABLE AS in a script.
                      type: array
                      items:
                        type: string
                    remote:
                      description: Whether it names one of its Engine's remote functions.
                      type: boolean
                    storage:
                      description: Whether it reads or writes its Engine's object storage.
                      type: boolean
                  required:
                    - type
                    - read
                execution:
                  description: Its latest attempt.
                  type: object
                  properties:
                    operator:
                      type: string
                      description: The operator process that started it.
                    attempt:
                      type: integer
                      description: Counts from 1. It rises when a job that was rolled back by a crash runs again.
                    token:
                      description: Lets the engine say, after a crash, whether the job committed.
                      type: string
                  required:
                    - operator
                    - attempt
                errorResult:
                  description: Why it failed. Absent unless it did.
                  type: object
                  properties:
                    reason:
                      type: string
                      description: One of accessDenied, backendError, bytesBilledLimitExceeded, duplicate, internalError, invalid,
                        invalidQuery, notFound, quotaExceeded, rateLimitExceeded, resourcesExceeded,
                        responseTooLarge, stopped, timeout, ADMISSION_DENIED, outcomeUnknown, queueTimeout.
                    message:
                      type: string
                      description: What went wrong, in the engine's own words if it was the engine's error.
                    code:
                      type: integer
                      description: The reason's HTTP status code.
                  required:
                    - reason
                    - message
                    - code
                statistics:
                  description: What it used. A figure that the engine cannot measure is absent.
                  type: object
                  properties:
                    queueMs:
                      description: Milliseconds from creation to start.
                      type: number
                    totalSlotMs:
                      description: Milliseconds of compute, summed over its threads.
                      type: number
                    totalBytesProcessed:
                      description: Bytes read, or the estimate where the engine does not measure them.
                      type: number
                    totalRows:
                      description: Rows in the whole result.
                      type: number
                    affectedRows:
                      description: Rows inserted, updated or deleted.
                      type: number
                    spilledBytes:
                      description: Bytes written to temporary files.
                      type: number
                    modifiedPartitions:
                      description: Partitions of the destination table that it wrote to.
                      type: number
                    escapedCells:
                      description: Cells of a CSV extract that got a ' so that a spreadsheet does not run them.
                      type: number
                preview:
                  description: The first rows of its result.
                  type: object
                  properties:
                    columns:
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The column's name.
                          type:
                            type: string
                            description: Its type, as the engine names it.
                        required:
                          - name
                          - type
                      description: The result's columns.
                    rows:
                      type: array
                      items:
                        type: array
                        items:
                          nullable: true
                          type: string
                      description: Each value is a string or null, so that no number loses a digit.
                    truncated:
                      type: boolean
                      description: Whether the result holds more than this.
                  required:
                    - columns
                    - rows
                    - truncated
                conditions:
                  description: "The first is the one to read: Reconciling while it waits or runs, saying why; then Complete, or
                    Failed followed by Stalled."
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
                - state
              x-kubernetes-map-type: atomic
          required:
            - spec
          description: A QueryJob is SQL that waits its turn and runs once, with the rights of its namespace. Deleting
            it cancels it.
