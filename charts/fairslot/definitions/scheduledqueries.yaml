# Written by `make generate` from operator/resources. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scheduledqueries.fairslot.dev
spec:
  group: fairslot.dev
  scope: Namespaced
  names:
    kind: ScheduledQuery
    listKind: ScheduledQueryList
    plural: scheduledqueries
    singular: scheduledquery
    shortNames:
      - sq
    categories:
      - fairslot
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Schedule
          type: string
          jsonPath: .spec.schedule
        - name: Zone
          type: string
          jsonPath: .spec.timeZone
        - name: Ready
          type: string
          jsonPath: .status.conditions[0].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[0].reason
        - name: Active
          type: integer
          jsonPath: .status.activeJobs
        - name: Last-Result
          type: string
          jsonPath: .status.lastResult.reason
        - name: Next
          type: string
          jsonPath: .status.nextStartTime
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
                schedule:
                  type: string
                  maxLength: 200
                  x-kubernetes-validations:
                    - rule: self.trim().matches('^(@(hourly|daily|weekly|monthly|yearly)|[-*,/0-9]+([[:space:]]+[-*,/?#0-9A-Za-z]+){4})$')
                      message: must be five cron fields (minute, hour, day, month, weekday), or @hourly, @daily, @weekly, @monthly
                        or @yearly
                  description: When it is due, in cron's five fields or as @hourly, @daily, @weekly, @monthly or @yearly.
                timeZone:
                  default: UTC
                  description: The IANA time zone in which schedule is read.
                  type: string
                  minLength: 1
                  maxLength: 64
                  x-kubernetes-validations:
                    - rule: "!self.contains(':') && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0"
                      message: must be an IANA time zone, such as Europe/Oslo
                jitterSeconds:
                  default: 60
                  description: "Jobs start up to this long after their due time, by a delay that the namespace and name fix. 0:
                    on time."
                  type: integer
                  minimum: 0
                  maximum: 86400
                concurrencyPolicy:
                  default: Forbid
                  description: "If an earlier job has not ended: Forbid waits for it, Allow starts beside it (10 at most), and
                    Replace cancels it."
                  type: string
                  enum:
                    - Forbid
                    - Allow
                    - Replace
                missedRuns:
                  default: RunAll
                  description: "If several due times have passed: RunAll gives each a job, oldest first, and RunLatest only the
                    last. Replace implies RunLatest."
                  type: string
                  enum:
                    - RunAll
                    - RunLatest
                suspend:
                  description: While true, due times pass without a job, for good. Active jobs finish, and runNow works.
                  type: boolean
                runNow:
                  description: Change it to run once, now, with this as the due time. A value that it is created with does
                    nothing. A change is refused until the previous run has its job.
                  type: string
                  pattern: ^[12][-0-9]{9}T[:0-9]{8}([.][0-9]+)?(Z|[-+][01][0-9]:[0-5][0-9])$
                  format: date-time
                successfulJobsHistoryLimit:
                  default: 3
                  description: How many jobs that succeeded are kept.
                  type: integer
                  minimum: 0
                  maximum: 100
                failedJobsHistoryLimit:
                  default: 3
                  description: How many jobs that failed or were cancelled are kept.
                  type: integer
                  minimum: 0
                  maximum: 100
                job:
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
                          from:
                            description: "In place of a value: the run's due time as a TIMESTAMP, or its DATE in timeZone."
                            type: string
                            enum:
                              - DueTime
                              - DueDate
                        x-kubernetes-validations:
                          - rule: "!has(self.from) || !has(self.value)"
                            message: set from or value, not both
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
                    ttlSecondsAfterFinished:
                      description: Deletes each job this long after it ends, even within the history limits.
                      type: integer
                      minimum: 0
                      maximum: 2147483647
                  x-kubernetes-validations:
                    - rule: "size(self.query) + (has(self.parameters) ? self.parameters.map(p, has(p.value) && type(p.value) ==
                        string ? size(p.value) : 0).sum() : 0) <= 180000"
                      message: "the query and its parameters may hold 180000 characters: move long lists into a table, or split the
                        job"
                      fieldPath: .query
                    - rule: "self.query != '' ? !has(self.load) && !has(self.copy) && !has(self.extract) : [has(self.load),
                        has(self.copy), has(self.extract)].exists_one(set, set) && !has(self.parameters) &&
                        !has(self.destinationTable) && !has(self.maximumBytesBilled)"
                      message: set exactly one of query, load, copy and extract; parameters, destinationTable and maximumBytesBilled
                        go only with query
                      fieldPath: .query
                    - rule: "!has(self.writeDisposition) || has(self.destinationTable)"
                      message: set destinationTable, or remove writeDisposition
                      fieldPath: .writeDisposition
                  description: The spec of each QueryJob. A change applies to later jobs.
              required:
                - schedule
                - job
              description: What to run, and when.
            status:
              default:
                observedGeneration: -1
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The metadata.generation that this status describes. -1 until the operator has written one.
                nextStartTime:
                  description: When the next job starts, jitter included.
                  type: string
                  format: date-time
                activeJobs:
                  description: Its jobs that are waiting or running.
                  type: integer
                lastJob:
                  description: The QueryJob that it created last.
                  type: string
                lastResult:
                  description: The job that ended last.
                  type: object
                  properties:
                    job:
                      type: string
                      description: The QueryJob's name.
                    reason:
                      type: string
                      description: Succeeded, or the reason for which it failed.
                    endTime:
                      type: string
                      format: date-time
                      description: When it ended.
                  required:
                    - job
                    - reason
                    - endTime
                lastSuccessfulTime:
                  description: When a job last succeeded.
                  type: string
                  format: date-time
                lastRunNow:
                  description: The spec.runNow that was dealt with last.
                  type: string
                  format: date-time
                manualRuns:
                  description: How many jobs spec.runNow has asked for. It numbers their names.
                  type: integer
                handledUntil:
                  description: No due time up to this one gets a job again.
                  type: string
                  format: date-time
                timetable:
                  description: "The schedule and zone in force. Absent: none is."
                  type: string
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
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: "choose a name of at most 63 characters: it becomes a label on its jobs"
            - rule: "!has(self.spec.runNow) || (has(oldSelf.spec.runNow) ? self.spec.runNow == oldSelf.spec.runNow ||
                (has(oldSelf.status.lastRunNow) && oldSelf.status.lastRunNow == oldSelf.spec.runNow) :
                !has(oldSelf.status.lastRunNow) || oldSelf.status.lastRunNow != self.spec.runNow)"
              message: "the previous change of runNow has not been handled yet: wait until status.lastRunNow shows it, or
                remove runNow to withdraw its run"
          description: A ScheduledQuery creates one QueryJob for each due time. Deleting it deletes its jobs, and so
            cancels them.
