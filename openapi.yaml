openapi: 3.1.0
info:
  title: Espalier
  version: 0.1.0
  summary: Turns hierarchy tables into checked ancestor-descendant tables in PostgreSQL.
  description: |
    Submit a job that reads files or tables, joins them and expands a hierarchy; then page through its
    outputs, browse the tree, or query the results with SQL.

    JSON is UTF-8 with snake_case names, and times are RFC 3339 in UTC. Node ids are always strings. Decimals
    are JSON numbers written with their exact digits. An unknown field or query parameter is refused, with the
    nearest valid spelling. Every error is `application/problem+json` (RFC 9457) with a stable `code`. Every
    `GET` also answers `HEAD`, and every reply carries an `X-Request-Id`: the request's own, if it sent one.
servers:
  - url: /
security:
  - bearer: []
  - {}
tags:
  - {name: Jobs, description: "Submitting work, waiting for it and removing it."}
  - {name: Specs, description: Specs that are kept under a name.}
  - {name: Results, description: "What a job stored, and what it found wrong with the data."}
  - {name: Browsing, description: Look-ups in a job's hierarchy.}
  - {name: Lineage, description: Where each column comes from.}
  - {name: Uploads, description: Files that jobs can read.}
  - {name: Connections, description: The PostgreSQL databases that the operator has named.}
  - {name: Service, description: "Health, metrics, reference and the console."}

paths:
  /v1/jobs:
    post:
      tags: [Jobs]
      operationId: submitJob
      summary: Submit a job
      description: |
        The body is a JSON spec, or multipart with a `spec` part and file parts that `read` steps name in
        `file`. Without `filename`, a body that starts with `{` is a spec whatever its content type.

        The short form has no `steps`: just the job's own fields and the options of one `read` and one
        `expand`, flat, as JSON fields, form fields or query parameters. A list repeats its parameter. Its file
        is the part `file`, or the raw body when `filename` is given.

        The job is durable before the reply is sent.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/SubmitFormat"
        - name: filename
          in: query
          description: Makes the raw body the job's file, under this name.
          schema: {type: string}
        - name: name
          in: query
          description: The job's name.
          schema: {$ref: "#/components/schemas/JobName"}
        - name: options
          in: query
          description: The other fields of the short form, and each `param.NAME`, as parameters of their own.
          style: form
          explode: true
          schema: {type: object, additionalProperties: true}
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/Spec"
                - $ref: "#/components/schemas/ShortForm"
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/ShortForm"}
          multipart/form-data:
            schema:
              type: object
              description: Other parts are files if they have a filename, and else fields of the short form.
              properties:
                spec: {$ref: "#/components/schemas/Spec"}
                file: {$ref: "#/components/schemas/Bytes"}
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/SucceededJob"}
        "202": {$ref: "#/components/responses/AcceptedJob"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Jobs]
      operationId: listJobs
      summary: List jobs, newest first
      parameters:
        - name: state
          in: query
          description: Only jobs in this state.
          schema: {$ref: "#/components/schemas/JobState"}
        - name: name
          in: query
          description: Only jobs of this name.
          schema: {$ref: "#/components/schemas/JobName"}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of jobs, without their `spec` and `steps`.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs, next_cursor]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Jobs]
      operationId: showJob
      summary: Show a job, or wait for it
      description: 200 in any state. With `wait`, it answers as a waiting submit does.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/JsonOrText"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "202": {$ref: "#/components/responses/AcceptedJob"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Jobs]
      operationId: deleteJob
      summary: Delete a job with its results, and the files that came with it
      description: Fails with `wrong_state` while the job runs, and `in_use` while a view or an unfinished job reads its results.
      responses:
        "204": {description: The job is gone.}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/cancel:
    parameters:
      - $ref: "#/components/parameters/Job"
    post:
      tags: [Jobs]
      operationId: cancelJob
      summary: Cancel a job
      description: >-
        Waits up to two seconds for a running job to stop. Cancelling twice is fine. Fails with `wrong_state`
        once the job has succeeded, failed or begun to commit its targets.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/outputs/{name}:
    parameters:
      - $ref: "#/components/parameters/Job"
      - name: name
        in: path
        required: true
        description: A key of the job's `outputs`.
        schema: {type: string}
    get:
      tags: [Results]
      operationId: readOutput
      summary: Page through an output, or download it
      description: With `where` or `sort`, the whole output is read before the first row is sent.
      parameters:
        - name: where
          in: query
          description: Only the rows on which this expression is true, as in a `filter` step.
          schema: {type: string}
        - name: sort
          in: query
          description: >-
            Columns to sort by, repeated or with commas between them. `-name` descends. Nulls come last, and rows
            that tie keep their order.
          schema: {$ref: "#/components/schemas/Strings"}
        - name: columns
          in: query
          description: The columns to send, in this order, repeated or with commas between them.
          schema: {$ref: "#/components/schemas/Strings"}
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/cycles:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Results]
      operationId: listCycles
      summary: The cycle report
      description: >-
        One entry for each group of nodes that all reach one another, whether or not a root reaches it. A job
        that failed over its data serves it too, by its id.
      parameters:
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/JsonOrText"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200":
          description: A page of cycles, sorted by their first node.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [total, cycles, next_cursor]
                properties:
                  total: {$ref: "#/components/schemas/Count"}
                  cycles: {type: array, items: {$ref: "#/components/schemas/Cycle"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/problems:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Results]
      operationId: listProblems
      summary: Every defect found in the data
      description: >-
        Rows of `kind`, `node_id`, `parent_id`, `step`, `source`, `row` and `hint`, and then of any `by` columns,
        `valid_from` and `valid_to`. A job that failed over its data serves them too, by its id.
      parameters:
        - name: kind
          in: query
          description: Only problems of this kind.
          schema: {$ref: "#/components/schemas/ProblemKind"}
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/nodes:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Browsing]
      operationId: findNodes
      summary: Find nodes
      description: >-
        Rows of `nodes`, chosen by one of `id`, `parent`, `roots` and `search`. Here and in the other look-ups, the
        input's columns and a guessed label are there only if the job has the `nodes` port as an output.
      parameters:
        - name: id
          in: query
          description: The node with this id.
          schema: {type: string}
        - name: parent
          in: query
          description: All children of this node, in sibling order, each with that edge's columns.
          schema: {type: string}
        - name: roots
          in: query
          description: The tops.
          schema: {type: boolean}
        - name: search
          in: query
          description: >-
            Words that the id or label must hold, in any order, whatever their letter case, accents and kind of
            apostrophe. An exact id comes first, then an exact label.
          schema: {type: string}
        - $ref: "#/components/parameters/Trail"
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/AsOf"
        - $ref: "#/components/parameters/By"
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/descendants:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Browsing]
      operationId: listDescendants
      summary: Everything below a node
      description: >-
        Rows of `nodes` with `distance`, without the node itself. A node with several parents has the `parent_id`,
        `trail` and input row of the link that was followed down to it.
      parameters:
        - $ref: "#/components/parameters/Node"
        - $ref: "#/components/parameters/MaxDistance"
        - $ref: "#/components/parameters/Trail"
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/AsOf"
        - $ref: "#/components/parameters/By"
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/ancestors:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Browsing]
      operationId: listAncestors
      summary: Everything above a node
      description: >-
        Rows of `nodes` with `distance`, nearest first, without the node itself. In a list of edges that is no
        forest, each has the input row of the link that was followed up to it.
      parameters:
        - $ref: "#/components/parameters/Node"
        - $ref: "#/components/parameters/MaxDistance"
        - $ref: "#/components/parameters/Trail"
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/AsOf"
        - $ref: "#/components/parameters/By"
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/common_ancestors:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Browsing]
      operationId: listCommonAncestors
      summary: What is above all of several nodes
      description: >-
        Rows of `nodes`, nearest first, with the `distance` to the furthest of the given nodes. A node counts as
        its own ancestor here, so a manager and a report meet at the manager.
      parameters:
        - name: node
          in: query
          required: true
          description: The nodes' ids, each as a parameter of its own.
          schema: {type: array, items: {type: string}, minItems: 2, maxItems: 100}
        - $ref: "#/components/parameters/Trail"
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/AsOf"
        - $ref: "#/components/parameters/By"
        - $ref: "#/components/parameters/RowFormat"
        - $ref: "#/components/parameters/EscapeFormulas"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200": {$ref: "#/components/responses/Rows"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/tree:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Browsing]
      operationId: showTree
      summary: The hierarchy, nested
      description: >-
        Filled a level at a time until `depth` or `limit` is reached. A node with several parents is under each,
        and cut edges are not followed.
      parameters:
        - name: node
          in: query
          description: The node to start from, in place of the tops.
          schema: {type: string}
        - name: depth
          in: query
          description: How many levels to show below the start. No reply has more than 200.
          schema: {type: integer, minimum: 0, default: 200}
        - name: limit
          in: query
          description: The most nodes in the reply.
          schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}
        - $ref: "#/components/parameters/Step"
        - $ref: "#/components/parameters/AsOf"
        - $ref: "#/components/parameters/By"
        - $ref: "#/components/parameters/JsonOrText"
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200":
          description: The nodes, in sibling order.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [nodes, total, truncated]
                properties:
                  nodes: {type: array, items: {$ref: "#/components/schemas/TreeNode"}}
                  total: {$ref: "#/components/schemas/Count", description: How many `nodes` would have with no limit.}
                  truncated: {type: boolean, description: Whether any node was left out.}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/jobs/{job}/lineage:
    parameters:
      - $ref: "#/components/parameters/Job"
    get:
      tags: [Lineage]
      operationId: showJobLineage
      summary: Column lineage of a job's outputs
      parameters:
        - name: format
          in: query
          description: The form of the reply.
          schema: {type: string, enum: [json, csv, xlsx, mermaid, dot, openlineage], default: json}
        - $ref: "#/components/parameters/IfNoneMatch"
      responses:
        "200":
          description: The lineage. A job's steps are its tools.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Lineage"
                  - $ref: "#/components/schemas/OpenLineageEvent"
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
            text/vnd.graphviz: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema: {$ref: "#/components/schemas/Bytes"}
        "304": {$ref: "#/components/responses/NotModified"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/specs:
    get:
      tags: [Specs]
      operationId: listSpecs
      summary: List saved specs, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The newest version of each, without its `spec`.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [specs, next_cursor]
                properties:
                  specs: {type: array, items: {$ref: "#/components/schemas/SavedSpec"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/specs/{name}:
    parameters:
      - $ref: "#/components/parameters/SpecName"
    put:
      tags: [Specs]
      operationId: saveSpec
      summary: Check a spec and save it
      description: It becomes a new version, unless it is the same as the newest.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SpecToSave"}
      responses:
        "200": {$ref: "#/components/responses/SavedSpec"}
        "201": {$ref: "#/components/responses/SavedSpec"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Specs]
      operationId: showSpec
      summary: Show a saved spec
      parameters:
        - $ref: "#/components/parameters/SpecVersion"
      responses:
        "200": {$ref: "#/components/responses/SavedSpec"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Specs]
      operationId: deleteSpec
      summary: Delete a saved spec with all its versions
      responses:
        "204": {description: The spec is gone. Its jobs stay.}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/specs/{name}/versions:
    parameters:
      - $ref: "#/components/parameters/SpecName"
    get:
      tags: [Specs]
      operationId: listSpecVersions
      summary: List a spec's versions, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: Each version, without its `spec`.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [versions, next_cursor]
                properties:
                  versions: {type: array, items: {$ref: "#/components/schemas/SavedSpec"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/specs/{name}/jobs:
    parameters:
      - $ref: "#/components/parameters/SpecName"
    post:
      tags: [Specs]
      operationId: runSpec
      summary: Run a saved spec
      description: >-
        The job has the spec's name and records its version. Files, parameters and fields that the spec leaves
        out, such as `dry_run`, are sent as for any job.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - $ref: "#/components/parameters/SpecVersion"
        - $ref: "#/components/parameters/SubmitFormat"
        - $ref: "#/components/parameters/Filename"
        - name: options
          in: query
          description: Each `param.NAME`, and fields of the job, as parameters of their own.
          style: form
          explode: true
          schema: {type: object, additionalProperties: {type: [string, number, boolean]}}
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, additionalProperties: {type: string}}
          multipart/form-data:
            schema:
              type: object
              description: Parts are files if they have a filename, and else fields.
              additionalProperties: {type: string}
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
      responses:
        "200": {$ref: "#/components/responses/SucceededJob"}
        "202": {$ref: "#/components/responses/AcceptedJob"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/workflows/lineage:
    post:
      tags: [Lineage]
      operationId: traceWorkflow
      summary: Column lineage of an Alteryx workflow or package
      description: Nothing is stored.
      parameters:
        - name: format
          in: query
          description: The form of the reply.
          schema: {type: string, enum: [json, csv, xlsx, mermaid, dot], default: json}
        - $ref: "#/components/parameters/Filename"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
          multipart/form-data:
            schema:
              type: object
              description: Further file parts are the macros that the workflow calls.
              required: [file]
              properties:
                file: {$ref: "#/components/schemas/Bytes"}
              additionalProperties: {$ref: "#/components/schemas/Bytes"}
      responses:
        "200":
          description: The lineage.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Lineage"}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
            text/vnd.graphviz: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
              schema: {$ref: "#/components/schemas/Bytes"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/uploads:
    post:
      tags: [Uploads]
      operationId: createUpload
      summary: Store a file
      description: Stores the raw body, or the multipart part `file`, unchanged.
      parameters:
        - $ref: "#/components/parameters/Filename"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {$ref: "#/components/schemas/Bytes"}
          multipart/form-data:
            schema:
              type: object
              additionalProperties: false
              required: [file]
              properties:
                file: {$ref: "#/components/schemas/Bytes"}
      responses:
        "201":
          description: The file is stored.
          headers:
            Location: {$ref: "#/components/headers/Location"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Upload"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    get:
      tags: [Uploads]
      operationId: listUploads
      summary: List uploads, newest first
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of uploads.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [uploads, next_cursor]
                properties:
                  uploads: {type: array, items: {$ref: "#/components/schemas/Upload"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/uploads/{id}:
    parameters:
      - $ref: "#/components/parameters/Upload"
    get:
      tags: [Uploads]
      operationId: showUpload
      summary: Show an upload
      responses:
        "200":
          description: The upload.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Upload"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}
    delete:
      tags: [Uploads]
      operationId: deleteUpload
      summary: Delete an upload
      description: Fails with `in_use` while an unfinished job needs it.
      responses:
        "204": {description: The upload is gone.}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/uploads/{id}/preview:
    parameters:
      - $ref: "#/components/parameters/Upload"
    get:
      tags: [Uploads]
      operationId: previewUpload
      summary: See how a file would be read
      parameters:
        - name: limit
          in: query
          description: How many rows to show.
          schema: {type: integer, minimum: 0, maximum: 1000, default: 20}
        - name: options
          in: query
          description: >-
            The options of `read` for a file, such as `sheet`, `header_row` and `encoding`, each as a parameter
            of its own. A list repeats its parameter.
          style: form
          explode: true
          schema: {type: object, additionalProperties: true}
      responses:
        "200":
          description: What was detected, and the first rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Preview"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/connections:
    get:
      tags: [Connections]
      operationId: listConnections
      summary: List connections
      description: Never shows a URL or a password. `default` is Espalier's own database.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of connections.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [connections, next_cursor]
                properties:
                  connections: {type: array, items: {$ref: "#/components/schemas/Connection"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/connections/{name}/tables:
    parameters:
      - name: name
        in: path
        required: true
        description: The connection's name.
        schema: {type: string}
    get:
      tags: [Connections]
      operationId: listTables
      summary: List the tables and views that a connection may read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of tables, by name.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [tables, next_cursor]
                properties:
                  tables: {type: array, items: {$ref: "#/components/schemas/SourceTable"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/storage:
    get:
      tags: [Service]
      operationId: showStorage
      summary: What takes the room in the database
      parameters:
        - name: limit
          in: query
          description: The length of each list.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 20}
      responses:
        "200":
          description: The totals, and the largest names, jobs and uploads.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Storage"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /v1/steps:
    get:
      tags: [Service]
      operationId: listSteps
      summary: Every step, with its options and ports
      security: []
      responses:
        "200":
          description: The tables that specs are checked by.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reference"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /healthz:
    get:
      tags: [Service]
      operationId: checkAlive
      summary: Whether the process is alive
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /readyz:
    get:
      tags: [Service]
      operationId: checkReady
      summary: Whether it can take jobs
      description: 503 while the database is away or the daemon is shutting down.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /metrics:
    get:
      tags: [Service]
      operationId: readMetrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: Prometheus's text format, version 0.0.4.
          content:
            text/plain: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /openapi.yaml:
    get:
      tags: [Service]
      operationId: readOpenApi
      summary: This description
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /:
    get:
      tags: [Service]
      operationId: showConsole
      summary: The web console
      security: []
      responses:
        "200":
          description: The console's page.
          content:
            text/html: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /console/{name}:
    parameters:
      - name: name
        in: path
        required: true
        description: The file's name.
        schema: {type: string}
    get:
      tags: [Service]
      operationId: readConsoleFile
      summary: A file of the web console
      security: []
      responses:
        "200":
          description: A script, a style sheet or an image.
          content:
            text/html: {schema: {type: string}}
            text/javascript: {schema: {type: string}}
            text/css: {schema: {type: string}}
            image/svg+xml: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

  /console/{folder}/{name}:
    parameters:
      - name: folder
        in: path
        required: true
        description: The folder's name.
        schema: {type: string}
      - name: name
        in: path
        required: true
        description: The file's name.
        schema: {type: string}
    get:
      tags: [Service]
      operationId: readConsoleFolderFile
      summary: A file in a folder of the web console
      security: []
      responses:
        "200":
          description: A script or a style sheet.
          content:
            text/javascript: {schema: {type: string}}
            text/css: {schema: {type: string}}
        4XX: {$ref: "#/components/responses/Problem"}
        5XX: {$ref: "#/components/responses/Problem"}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: >-
        Needed once the operator sets `TOKENS` or `READ_TOKENS`. A read token sees jobs, their results and the
        metrics, but not uploads, connections or the source values in a job's record, and changes nothing.

  parameters:
    Job:
      name: job
      in: path
      required: true
      description: >-
        A job's id; or a name, which means the newest succeeded job of that name; or `name@previous`, the one
        before that; or `name@latest`, the newest in any state. A dry run is found by its id alone.
      schema: {type: string}
    Upload:
      name: id
      in: path
      required: true
      description: The upload's id.
      schema: {$ref: "#/components/schemas/Id"}
    SpecName:
      name: name
      in: path
      required: true
      description: The saved spec's name, which its jobs get too.
      schema: {$ref: "#/components/schemas/JobName"}
    SpecVersion:
      name: version
      in: query
      description: An earlier version, in place of the newest.
      schema: {type: integer, minimum: 1}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >-
        The same key gives the same job. With another spec or other file contents it gives
        `idempotency_mismatch`. A job that failed or was cancelled with nothing published gives its key up.
      schema: {type: string, minLength: 1, maxLength: 255}
    Wait:
      name: wait
      in: query
      description: >-
        Seconds to wait for the job, or `end` to wait however long it takes. The reply is 200 if the job
        succeeded in time, its error (with `job_id` and any `warnings`) if it failed or was cancelled, and else 202.
      schema:
        anyOf:
          - {type: number, minimum: 0}
          - {type: string, const: end}
    Limit:
      name: limit
      in: query
      description: The most items on a page.
      schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}
    Cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before. It stays with the job that it started on.
      schema: {type: string}
    Filename:
      name: filename
      in: query
      description: The file's name.
      schema: {type: string}
    RowFormat:
      name: format
      in: query
      description: "`json` is paged, and `text` aligns the first `limit` rows (50) for a terminal. The others send all the rows."
      schema: {type: string, enum: [json, csv, ndjson, xlsx, text], default: json}
    SubmitFormat:
      name: format
      in: query
      description: "`text` words the reply for a terminal. Any other value is the short form's `format` of the file."
      schema: {type: string}
    JsonOrText:
      name: format
      in: query
      description: "`text` is for a terminal, and words errors too."
      schema: {type: string, enum: [json, text], default: json}
    EscapeFormulas:
      name: escape_formulas
      in: query
      description: In CSV, whether text that a spreadsheet would run as a formula gets a leading `'`.
      schema: {type: boolean, default: true}
    Step:
      name: step
      in: query
      description: Which `expand` step is meant, when the job has several.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: The `ETag` of an earlier reply.
      schema: {type: string}
    AsOf:
      name: as_of
      in: query
      description: In a dated hierarchy, the date, time or period to look at.
      schema: {type: string, default: today}
    By:
      name: by
      in: query
      description: >-
        Chooses one of the step's hierarchies, with a parameter `by.COLUMN` for each column of its `by`. An empty
        value is null, and `""` is the empty text.
      style: form
      explode: true
      schema: {type: object, propertyNames: {pattern: "^by[.]"}, additionalProperties: {type: string}}
    Node:
      name: node
      in: query
      required: true
      description: The node's id.
      schema: {type: string}
    MaxDistance:
      name: max_distance
      in: query
      description: Reach no further than this many edges.
      schema: {type: integer, minimum: 0}
    Trail:
      name: trail
      in: query
      description: Adds `trail`, the `{node_id, label}`s from the top down, for breadcrumbs.
      schema: {type: boolean, default: false}

  headers:
    ETag:
      description: Once the job has ended. Send it as `If-None-Match` to get 304 while the reply would be the same.
      schema: {type: string}
    Location:
      description: The path of the job or upload.
      schema: {type: string}

  responses:
    Job:
      description: The job.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/WholeJob"}
        text/plain: {schema: {type: string}}
    SavedSpec:
      description: One version of a saved spec.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/SavedSpec"}
    SucceededJob:
      description: The job succeeded within `wait`.
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/WholeJob"}
        text/plain: {schema: {type: string}}
    AcceptedJob:
      description: The job was not waited for, or did not end within `wait`.
      headers:
        Location: {$ref: "#/components/headers/Location"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/WholeJob"}
        text/plain: {schema: {type: string}}
    Rows:
      description: A page of rows as JSON, or all of them as a download. In xlsx, text is always a string cell.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/RowPage"}
        text/csv: {schema: {type: string}}
        text/plain: {schema: {type: string}}
        application/x-ndjson: {schema: {type: string}}
        application/vnd.openxmlformats-officedocument.spreadsheetml.sheet:
          schema: {$ref: "#/components/schemas/Bytes"}
    NotModified:
      description: The reply would be that which `If-None-Match` names.
      headers:
        ETag: {$ref: "#/components/headers/ETag"}
    Health:
      description: All is well.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [status, version]
            properties:
              status: {type: string, enum: [alive, ready]}
              version: {type: string}
    Problem:
      description: What went wrong, where, and what to try.
      headers:
        Retry-After:
          description: With 429 and 503, the seconds to wait.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
        text/plain: {schema: {type: string, description: With `format=text`.}}

  # Generators make a property with a `default` required, so in what is sent the description gives it.
  schemas:
    Id: {type: string, format: uuid, pattern: "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"}
    Count: {type: integer, minimum: 0}
    Bytes: {type: string, contentMediaType: application/octet-stream}
    Strings: {type: array, items: {type: string}}
    Time: {type: string, format: date-time, pattern: "Z$"}
    TimeOrNull: {type: [string, "null"], format: date-time, pattern: "Z$"}
    NextCursor: {type: [string, "null"], description: Null on the last page.}
    JobName: {type: string, pattern: "^[a-z][a-z0-9_]{0,39}$"}
    JobState: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
    ColumnType: {type: string, enum: [text, integer, decimal, float, boolean, date, timestamp]}
    ProblemKind:
      type: string
      enum: [missing_id, self_parent, orphan, duplicate_id, duplicate_edge, multiple_parents, cycle,
             below_cycle, unreached, invalid_period]

    Columns:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [name, type]
        properties:
          name: {type: string}
          type:
            anyOf:
              - $ref: "#/components/schemas/ColumnType"
              - {const: json, description: Only the `trail` of a node.}
          sql_name: {type: string, description: "Its name in the relation, where the database refuses or folds `name`."}

    Rows:
      type: array
      items:
        type: object
        description: A value for each column, by name. `trail` is a list.
        additionalProperties:
          anyOf:
            - type: [string, number, boolean, "null"]
            - $ref: "#/components/schemas/Trail"

    Trail:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [node_id, label]
        properties:
          node_id: {type: string}
          label: {type: [string, "null"]}

    TreeNode:
      type: object
      description: The node's columns, as `/nodes` gives them, and its children.
      required: [node_id, children]
      additionalProperties: true
      properties:
        node_id: {type: string}
        parent_id: {type: [string, "null"]}
        label: {type: [string, "null"]}
        child_count: {$ref: "#/components/schemas/Count"}
        children: {type: array, items: {$ref: "#/components/schemas/TreeNode"}}
        truncated: {const: true, description: It has more children than are shown.}

    RowPage:
      type: object
      additionalProperties: false
      required: [columns, rows, total, next_cursor]
      properties:
        columns: {$ref: "#/components/schemas/Columns"}
        rows: {$ref: "#/components/schemas/Rows"}
        total: {type: [integer, "null"], minimum: 0, description: The rows on all pages together.}
        next_cursor: {$ref: "#/components/schemas/NextCursor"}

    Spec:
      type: object
      additionalProperties: false
      required: [steps]
      properties:
        name: {$ref: "#/components/schemas/JobName"}
        steps:
          type: array
          minItems: 1
          maxItems: 500
          description: A step's input is an earlier step's name, or `step.port` for one of its other ports.
          items: {$ref: "#/components/schemas/Step"}
        outputs:
          type: object
          maxProperties: 100
          description: What to store, by name. Without it, the last step's default ports are stored.
          additionalProperties: {$ref: "#/components/schemas/OutputSpec"}
        params:
          type: object
          maxProperties: 100
          description: >-
            Values that are given with each job. An expression reads one as `param.NAME`, and any option's value
            may be `{"param": "NAME"}`.
          additionalProperties: {$ref: "#/components/schemas/Parameter"}
        notify:
          type: [array, string]
          items: {type: string}
          description: The webhooks that are told when the job ends.
        keep_runs:
          type: integer
          minimum: 1
          description: Once the job has succeeded, deletes the jobs of its name that are older than this many succeeded ones.
        shape:
          type: string
          enum: [auto, parent, links, levels, paths, codes, indented]
          description: >-
            Beside one `read` and one `expand`, as in the short form: how the table draws its hierarchy. The job's
            `spec` then has the steps that were guessed, and no `shape`.
        engine:
          type: string
          description: >-
            A Trino connection that may be written. The steps are compiled to SQL and run there, and the outputs
            are tables there.
        dry_run:
          type: boolean
          description: Runs the steps and checks the targets, but publishes nothing. Each step shows a sample.
        check_keys: {type: boolean, description: Stops a dry run at the first join's key check.}
        fail_on_warnings:
          description: Any warning, or one with a listed code, fails the job with `check_failed`.
          oneOf:
            - {type: boolean}
            - {type: string}
            - {type: array, items: {type: string}}
        timeout_seconds: {type: integer, minimum: 0, description: Lowers the server's time limit.}
        max_rows: {type: integer, minimum: 0, description: Lowers the server's row limit.}

    Parameter:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {$ref: "#/components/schemas/ColumnType"}
        description: {type: string}
        default: {type: [string, number, boolean, "null"]}
        value: {type: [string, number, boolean, "null"], description: What this job was given.}

    SpecToSave:
      type: object
      additionalProperties: true
      description: 'A spec or a short form, in which any option may be `{"param": "NAME"}`.'

    SavedSpec:
      type: object
      additionalProperties: false
      required: [name, version, created_at, saved_at]
      properties:
        name: {$ref: "#/components/schemas/JobName"}
        version: {type: integer, minimum: 1}
        created_at: {$ref: "#/components/schemas/Time"}
        saved_at: {$ref: "#/components/schemas/Time", description: Of this version.}
        spec: {$ref: "#/components/schemas/SpecToSave", description: As it was sent. Not in lists.}

    Storage:
      type: object
      additionalProperties: false
      required: [database_bytes, jobs, result_bytes, upload_bytes, record_bytes, names, largest_jobs, largest_uploads]
      properties:
        database_bytes: {$ref: "#/components/schemas/Count", description: "All of it, with the targets on `default`."}
        jobs: {$ref: "#/components/schemas/Count"}
        result_bytes: {$ref: "#/components/schemas/Count", description: "Jobs' tables, with their indexes."}
        upload_bytes: {$ref: "#/components/schemas/Count"}
        record_bytes: {$ref: "#/components/schemas/Count", description: "The records of jobs, specs and notices."}
        names:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, jobs, result_bytes]
            properties:
              name: {type: [string, "null"]}
              jobs: {$ref: "#/components/schemas/Count"}
              result_bytes: {$ref: "#/components/schemas/Count"}
        largest_jobs:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, name, finished_at, result_bytes]
            properties:
              id: {$ref: "#/components/schemas/Id"}
              name: {type: [string, "null"]}
              finished_at: {$ref: "#/components/schemas/Time"}
              result_bytes: {$ref: "#/components/schemas/Count"}
        largest_uploads:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [id, filename, size, jobs]
            properties:
              id: {$ref: "#/components/schemas/Id"}
              filename: {type: [string, "null"]}
              size: {$ref: "#/components/schemas/Count"}
              jobs: {$ref: "#/components/schemas/Count", description: Those that read it.}

    ShortForm:
      type: object
      description: The fields of a spec without `steps`, and the options of one `read` and one `expand`.
      additionalProperties: true
      properties:
        name: {$ref: "#/components/schemas/JobName"}
        steps: false

    ParameterUse:
      type: object
      description: In place of an option's value, that of one of the spec's `params`.
      additionalProperties: false
      required: [param]
      properties:
        param: {type: string, description: The parameter's name.}

    OutputSpec:
      oneOf:
        - {type: string, description: "`step` or `step.port`."}
        - type: object
          additionalProperties: false
          required: [from]
          properties:
            from: {type: string, description: "`step` or `step.port`."}
            store: {type: string, description: "`table` forces plain rows for a closure."}
            index:
              type: boolean
              description: Whether a closure is indexed by ancestor and by descendant, as it is by default.
            target:
              oneOf:
                - {type: string, description: The table's name.}
                - $ref: "#/components/schemas/Target"

    Target:
      type: object
      description: Also publishes an output under a name of the caller's. A missing table is created.
      additionalProperties: false
      required: [table]
      properties:
        table:
          anyOf: [{type: string}, {$ref: "#/components/schemas/ParameterUse"}]
          description: '`name` or `schema.name`.'
        connection:
          anyOf: [{type: string}, {$ref: "#/components/schemas/ParameterUse"}]
          description: 'Default: `default`.'
        as:
          anyOf: [{type: string, enum: [table, view, live]}, {$ref: "#/components/schemas/ParameterUse"}]
          description: 'Default: `table`. Views exist on `default` only.'
        mode:
          anyOf: [{type: string, enum: [create, replace, append, upsert, sync, history]}, {$ref: "#/components/schemas/ParameterUse"}]
          description: 'Default: `create`.'
        keys:
          anyOf: [{type: [array, string], items: {type: string}}, {$ref: "#/components/schemas/ParameterUse"}]
          description: For `upsert`, `sync` and `history`, the columns that identify a row.
        within:
          anyOf: [{type: [array, string], items: {type: string}}, {$ref: "#/components/schemas/ParameterUse"}]
          description: Confines `replace`, `sync` and `history` to the rows that have one of the output's values in these columns.
        at:
          anyOf: [{type: string}, {$ref: "#/components/schemas/ParameterUse"}]
          description: For `history`, the date or time from which the rows hold. The default is when the job was submitted.
        new_columns:
          anyOf: [{type: string, enum: [fail, add]}, {$ref: "#/components/schemas/ParameterUse"}]
          description: When the output has a column that the target lacks, fail with `target_mismatch` (the default), or add it there.
        min_rows:
          anyOf: [{type: integer, minimum: 0}, {$ref: "#/components/schemas/ParameterUse"}]
          description: Fewer rows fail the job with `too_few_rows`. The default is 1 for `replace`, `sync` and `history`.
        missing_columns:
          anyOf: [{type: string, enum: [fail, default]}, {$ref: "#/components/schemas/ParameterUse"}]
          description: When the output lacks a column that the last publish filled, fail with `target_mismatch` (the default), or let it take its default.

    Job:
      type: object
      additionalProperties: false
      required: [id, name, state, attempt, created_at, started_at, finished_at, progress, outputs, cycles,
                 problems, warnings, error]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: [string, "null"]}
        spec_version: {type: [integer, "null"], description: Of the saved spec that it ran.}
        state: {$ref: "#/components/schemas/JobState"}
        dry_run: {type: boolean}
        redacted:
          const: true
          description: >-
            Set for a read token. Inline `rows`, samples and the values in summaries are left out, and so are the
            `detail` and `hint` of errors and warnings that may quote a source.
        attempt: {$ref: "#/components/schemas/Count"}
        created_at: {$ref: "#/components/schemas/Time"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        progress: {$ref: "#/components/schemas/Progress"}
        spec: {$ref: "#/components/schemas/Spec", description: "As run, with every guess filled in."}
        steps: {type: array, items: {$ref: "#/components/schemas/StepReport"}}
        read_jobs:
          type: object
          description: For each id or name in a `read` step's `job`, the id of the job that it meant. Not in lists.
          additionalProperties: {$ref: "#/components/schemas/Id"}
        outputs: {type: object, additionalProperties: {$ref: "#/components/schemas/Output"}}
        cycles: {type: [integer, "null"], minimum: 0, description: The entries in the cycle report.}
        problems:
          type: object
          description: How many problems there are of each kind.
          propertyNames: {$ref: "#/components/schemas/ProblemKind"}
          additionalProperties: {$ref: "#/components/schemas/Count"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        error:
          oneOf:
            - type: "null"
            - $ref: "#/components/schemas/Problem"

    WholeJob:
      allOf:
        - $ref: "#/components/schemas/Job"
        - type: object
          required: [spec, steps]
          properties:
            spec: {$ref: "#/components/schemas/Spec"}
            steps: {type: array, items: {$ref: "#/components/schemas/StepReport"}}

    Progress:
      type: [object, "null"]
      additionalProperties: false
      required: [step, phase, rows, fraction]
      properties:
        step: {type: [string, "null"]}
        phase: {type: [string, "null"], enum: [read, run, store, index, publish, null]}
        rows: {$ref: "#/components/schemas/Count"}
        fraction: {type: number, minimum: 0, maximum: 1, description: Of the whole job.}
        waiting_for_lock:
          type: object
          description: Only while another session's lock holds the job up, or if the job ended that way.
          additionalProperties: false
          required: [connection, table, seconds, blocked_by]
          properties:
            connection: {type: string}
            table: {type: string}
            seconds: {type: integer, minimum: 0, description: That this attempt has waited.}
            blocked_by: {type: array, items: {type: integer}, description: "The process ids of up to 8 sessions in its way, where they are known."}

    StepReport:
      type: object
      additionalProperties: false
      required: [name, op, rows, seconds, columns, summary]
      properties:
        name: {type: string}
        op: {type: string}
        rows: {type: [integer, "null"], minimum: 0, description: Null when they were not counted.}
        seconds: {type: number, minimum: 0}
        columns: {$ref: "#/components/schemas/Columns"}
        summary: {type: object, additionalProperties: true, description: Figures that depend on the kind of step.}
        ports:
          type: object
          description: The rows of each port that was computed.
          additionalProperties: {type: [integer, "null"], minimum: 0}
        guesses: {type: object, additionalProperties: true, description: "In a dry run, the options that were guessed."}
        sample: {$ref: "#/components/schemas/Rows", description: "In a dry run, the first 20 rows. Needs a full token."}
        sql: {type: string, description: "In a dry run, the query of a step that is compiled. Needs a full token."}
        statements:
          type: array
          items: {type: string}
          description: In a dry run, what the step ran on the engine, each cut to 64 KiB. Needs a full token.

    Output:
      type: object
      additionalProperties: false
      required: [rows, columns]
      properties:
        rows: {type: [integer, "null"], minimum: 0}
        columns: {$ref: "#/components/schemas/Columns"}
        relation:
          type: [string, "null"]
          description: Its name for SQL clients, as `schema.name`, or `catalog.schema.name` on an engine. Null for a live view.
        url: {type: string, description: The path that serves its rows.}
        published:
          type: object
          additionalProperties: false
          required: [connection, table, as, mode, rows]
          properties:
            connection: {type: string}
            table: {type: string}
            as: {type: string, enum: [table, view, live]}
            mode: {type: string, enum: [create, replace, append, upsert, sync, history]}
            rows: {type: [integer, "null"], minimum: 0, description: Null for a live view.}
            inserted: {type: integer, minimum: 0, description: "For `sync` and `history`, like the next three: keys that are new."}
            updated: {type: integer, minimum: 0, description: Keys whose values changed.}
            deleted: {type: integer, minimum: 0, description: "Keys that have gone, whose rows were deleted or closed."}
            unchanged: {type: integer, minimum: 0, description: Keys whose rows were not touched.}

    Cycle:
      type: object
      description: >-
        Each list holds at most 1,000 entries; `/problems` has every node. The other fields are the step's `by`
        columns, and `valid_from` and `valid_to` if it is dated.
      additionalProperties: true
      required: [step, size, nodes, loop, reachable, nodes_below, edges]
      properties:
        step: {type: string}
        size: {type: integer, minimum: 1}
        nodes: {$ref: "#/components/schemas/Strings", description: Sorted by bytes.}
        loop:
          $ref: "#/components/schemas/Strings"
          description: A shortest loop through the first node, from parent to child.
        reachable: {type: boolean, description: Whether a root reaches the group.}
        nodes_below: {$ref: "#/components/schemas/Count"}
        truncated: {type: boolean}
        edges:
          type: array
          description: The group's inner edges, cut ones first.
          items:
            type: object
            additionalProperties: false
            required: [parent_id, child_id, cut, source, row]
            properties:
              parent_id: {type: string}
              child_id: {type: string}
              child_label: {type: string, description: If the step has a `label`.}
              cut: {type: boolean}
              source: {type: [string, "null"], description: The `read` step whose row gave the parent.}
              row: {type: [integer, "null"], description: The row or line number that the file's user sees.}

    Upload:
      type: object
      additionalProperties: false
      required: [id, filename, size, sha256, created_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        filename: {type: [string, "null"]}
        size: {$ref: "#/components/schemas/Count"}
        sha256: {type: string, pattern: "^[0-9a-f]{64}$"}
        created_at: {$ref: "#/components/schemas/Time"}

    Preview:
      type: object
      additionalProperties: false
      required: [sheets, read, columns, rows, row_count, readings, warnings]
      properties:
        sheets: {$ref: "#/components/schemas/Strings"}
        read: {type: object, additionalProperties: true, description: "The options that were used, detected ones included."}
        columns: {$ref: "#/components/schemas/Columns"}
        rows: {$ref: "#/components/schemas/Rows"}
        row_count: {$ref: "#/components/schemas/Count"}
        readings:
          type: array
          description: The ways in which the table can be read as a hierarchy, best first.
          items: {$ref: "#/components/schemas/Reading"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Reading:
      type: object
      additionalProperties: false
      required: [shape, evidence, wins, read, steps]
      properties:
        shape: {type: string, enum: [parent, links, levels, paths, codes, indented]}
        evidence: {type: string, description: What in the table speaks for it.}
        wins: {type: boolean, description: Whether the short form would take it.}
        read: {type: object, additionalProperties: true, description: The further options that its `read` needs.}
        steps:
          type: array
          description: The steps that follow a `read` called `source`.
          items: {$ref: "#/components/schemas/Step"}

    Connection:
      type: object
      additionalProperties: false
      required: [name, writable]
      properties:
        name: {type: string}
        writable: {type: boolean, description: Whether jobs may publish to it.}

    SourceTable:
      type: object
      additionalProperties: false
      required: [name, kind, columns]
      properties:
        name: {type: string, description: As `read` takes it in `table`.}
        kind: {type: string, enum: [table, view]}
        columns:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [name, type, sql_type]
            properties:
              name: {type: string}
              type: {$ref: "#/components/schemas/ColumnType"}
              sql_type: {type: string}

    Lineage:
      type: object
      additionalProperties: false
      required: [tools, connections, flow_count, flows, lineage, warnings]
      properties:
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}
        connections:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [from, from_port, to, to_port]
            properties:
              from: {type: string}
              from_port: {type: string}
              to: {type: string}
              to_port: {type: string}
              loop: {type: boolean, description: True when it leads back to an earlier tool.}
        flow_count: {type: integer, minimum: 0, description: All the routes that data can take.}
        flows:
          type: array
          maxItems: 1000
          description: The first of those routes, each a list of tools.
          items: {$ref: "#/components/schemas/Strings"}
        lineage: {type: array, items: {$ref: "#/components/schemas/FieldLineage"}}
        warnings: {$ref: "#/components/schemas/Warnings"}

    Tool:
      type: object
      additionalProperties: false
      required: [id, kind, order, action, selection, understood, outputs]
      properties:
        id: {type: string, description: "A tool inside a macro is `CALL/ID`; a job's output is `output:NAME`."}
        kind: {type: string}
        name: {type: string}
        container: {type: string, description: The caption of the container that holds it.}
        inside: {type: string, description: The id of the macro call that it belongs to.}
        order: {type: [integer, "null"]}
        action: {type: string}
        selection:
          type: string
          enum: [all, all_except, listed]
          description: Which incoming fields the tool lets through.
        understood: {type: boolean}
        outputs:
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            required: [fields, complete]
            properties:
              fields: {$ref: "#/components/schemas/Strings"}
              via:
                type: array
                description: >-
                  On a tool with several inputs: for each field, which of the `connections` into the tool brought
                  it, counted from 0. Null if several or none did.
                items: {type: [integer, "null"], minimum: 0}
              complete: {type: boolean, description: False when the port's fields depend on data.}

    FieldLineage:
      type: object
      additionalProperties: false
      required: [tool, field, origins, influences, steps]
      properties:
        tool: {type: string}
        field: {type: string}
        origins: {$ref: "#/components/schemas/ToolFields", description: These supply the field's value.}
        influences: {$ref: "#/components/schemas/ToolFields", description: These only decide which rows arrive.}
        deciding_origins: {$ref: "#/components/schemas/ToolFields", description: "The `origins` that also decide which rows arrive, if any do."}
        steps:
          type: array
          description: Backwards from the output, without the tools that do nothing to the field.
          items:
            type: object
            additionalProperties: false
            required: [tool, action, field, from]
            properties:
              tool: {type: string}
              action: {type: string}
              field: {type: string}
              from: {$ref: "#/components/schemas/Strings"}
              detail: {type: string, description: The formula or aggregate.}

    ToolFields:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [tool, field]
        properties:
          tool: {type: string}
          field: {type: string}

    OpenLineageEvent:
      type: object
      description: An OpenLineage run event, with the `columnLineage` facet on each output.
      required: [eventTime, producer, schemaURL, run, job]
      properties:
        eventType: {type: string}
        eventTime: {type: string, format: date-time}
        producer: {type: string}
        schemaURL: {type: string}
        run: {type: object, additionalProperties: true}
        job: {type: object, additionalProperties: true}
        inputs: {type: array, items: {type: object, additionalProperties: true}}
        outputs: {type: array, items: {type: object, additionalProperties: true}}

    Reference:
      type: object
      additionalProperties: false
      required: [steps, job, output]
      properties:
        steps:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [op, doc, options, ports]
            properties:
              op: {type: string}
              doc: {type: string}
              options: {$ref: "#/components/schemas/Options"}
              ports:
                type: array
                items:
                  type: object
                  additionalProperties: false
                  required: [name, doc, default]
                  properties:
                    name: {type: string}
                    doc: {type: string}
                    default: {type: boolean}
        job: {$ref: "#/components/schemas/Options"}
        output: {$ref: "#/components/schemas/Options"}

    Options:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [name, kind, doc, required, list]
        properties:
          name: {type: string}
          kind:
            type: string
            enum: [text, column, count, boolean, choice, expression, input, hierarchy, record, any]
          doc: {type: string}
          required: {type: boolean}
          list: {type: boolean}
          choices: {$ref: "#/components/schemas/Strings", description: The first is the default.}
          most: {type: integer}
          fields: {$ref: "#/components/schemas/Options"}
          shorthand: {type: string, description: The field that a string in place of the record stands for.}
          schema: {type: object, additionalProperties: true, description: "For the kind `any`, its JSON Schema."}

    Location:
      type: object
      description: A place in the data.
      additionalProperties: false
      properties:
        file: {type: string}
        sheet: {type: string}
        row: {type: integer, minimum: 1}
        column: {type: string}

    Warnings:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [code, detail]
        properties:
          code: {type: string}
          detail: {type: string}
          hint: {type: string}
          step: {type: string}
          location: {$ref: "#/components/schemas/Location"}
          more: {type: integer, minimum: 1, description: How many more of this code were left out.}

    Problem:
      type: object
      additionalProperties: false
      required: [status, title, code, detail]
      properties:
        status: {type: integer, minimum: 400, maximum: 599}
        title: {type: string}
        code: {$ref: "#/components/schemas/ErrorCode"}
        detail: {type: string}
        hint: {type: string}
        pointer: {type: string, description: A JSON Pointer into the spec.}
        step: {type: string}
        location: {$ref: "#/components/schemas/Location"}
        job_id: {$ref: "#/components/schemas/Id"}
        warnings: {$ref: "#/components/schemas/Warnings"}
        errors:
          type: array
          description: When several things are wrong at once.
          items:
            type: object
            additionalProperties: false
            required: [code, detail]
            properties:
              code: {$ref: "#/components/schemas/ErrorCode"}
              detail: {type: string}
              hint: {type: string}
              pointer: {type: string}

    ErrorCode:
      type: string
      enum:
        - malformed_request
        - malformed_json
        - unknown_parameter
        - invalid_parameter
        - invalid_cursor
        - unauthorized
        - forbidden
        - foreign_host
        - foreign_origin
        - not_found
        - unknown_node
        - method_not_allowed
        - slow_client
        - wrong_state
        - in_use
        - cancelled
        - upload_too_large
        - spec_too_large
        - too_many_parts
        - unsupported_media_type
        - invalid_spec
        - unknown_option
        - unknown_step
        - unknown_column
        - unknown_sheet
        - unknown_upload
        - unknown_connection
        - unknown_webhook
        - unknown_table
        - unknown_job
        - ambiguous_columns
        - ambiguous_hierarchy
        - ambiguous_periods
        - duplicate_column
        - idempotency_mismatch
        - invalid_expression
        - type_mismatch
        - invalid_value
        - overflow
        - division_by_zero
        - malformed_file
        - ambiguous_file
        - unsupported_file
        - invalid_encoding
        - encrypted_file
        - empty_file
        - locked_workflow
        - repeated_keys
        - several_matches
        - columns_differ
        - no_start_nodes
        - hierarchy_problems
        - invalid_adopter
        - invalid_weight
        - routes_over_loop
        - listings_differ
        - unmatched_facts
        - counted_twice
        - check_failed
        - permission_denied
        - source_failed
        - unsupported_on_engine
        - engine_failed
        - target_exists
        - target_mismatch
        - target_failed
        - constraint_violated
        - too_few_rows
        - superseded
        - row_limit
        - memory_limit
        - storage_limit
        - time_limit
        - query_timeout
        - step_limit
        - column_limit
        - cell_limit
        - id_limit
        - row_too_wide
        - expression_limit
        - regex_limit
        - unpack_limit
        - sheet_limit
        - workflow_limit
        - queue_full
        - internal
        - worker_lost
        - database_unavailable
        - disk_full
        - busy
        - shutting_down
      x-enumDescriptions:
        malformed_request: The address, a header or the form cannot be parsed.
        malformed_json: The body is not valid JSON. `location` has the line.
        unknown_parameter: The route has no such query parameter or form field.
        invalid_parameter: A parameter's value is wrong, or one that is needed is missing.
        invalid_cursor: The cursor is not one that this list gave.
        unauthorized: The request has no token, or one that the daemon does not know.
        forbidden: A read token was sent to a route that needs a full one.
        foreign_host: A daemon without tokens was called by a name other than a loopback one.
        foreign_origin: A web page called from an origin that `CORS_ORIGINS` does not list.
        not_found: There is no such route, job, spec, output, upload or connection.
        unknown_node: The hierarchy has no node with that id, or no root reaches it.
        method_not_allowed: The route does not take that method. `Allow` lists those that it does.
        slow_client: The body arrived too slowly.
        wrong_state: The job's state does not allow it, such as deleting one that runs.
        in_use: An unfinished job or a view still needs what was to be deleted.
        cancelled: Someone cancelled the job.
        upload_too_large: The request's files are past `MAX_UPLOAD_MB`.
        spec_too_large: The spec, or the form's fields together, are past 16 MB.
        too_many_parts: The form has over 100 files or 1,000 fields.
        unsupported_media_type: The body is no spec or form and has no `filename`, or its encoding is not gzip.
        invalid_spec: An option is missing, has the wrong kind of value, or contradicts another.
        unknown_option: A step, an output or the spec has an option that does not exist.
        unknown_step: There is no such `op`, or no earlier step or port of that name.
        unknown_column: The input has no column of that name.
        unknown_sheet: The workbook has no sheet of that name.
        unknown_upload: There is no upload with that id. It may have been deleted.
        unknown_connection: The operator has named no such database.
        unknown_webhook: The operator has named no such webhook.
        unknown_table: The database has no such table or view.
        unknown_job: A step reads a job or an output that is not there.
        ambiguous_columns: The columns to use cannot be guessed, and must be named.
        ambiguous_hierarchy: The rows draw a hierarchy in more than one way. The hint has the options to paste.
        ambiguous_periods: The rows do not show whether a period includes its end. State `end`.
        duplicate_column: Two columns would have one name.
        idempotency_mismatch: The `Idempotency-Key` was used before, with another spec or other files.
        invalid_expression: An expression cannot be parsed, or misuses a function.
        type_mismatch: A column or value is used as a type that it does not have.
        invalid_value: A value cannot be cast or computed.
        overflow: A number has grown past what its type holds.
        division_by_zero: An expression divides by zero.
        malformed_file: The file is damaged, or breaks the rules of its format.
        ambiguous_file: The file can be read in more than one way. The hint names the option that settles it.
        unsupported_file: The file is of a kind that cannot be read.
        invalid_encoding: The file's bytes are not text in the chosen encoding.
        encrypted_file: The workbook has a password.
        empty_file: The file or sheet has nothing to read.
        locked_workflow: The Alteryx workflow is locked, so its tools cannot be read.
        repeated_keys: A join's keys repeat where its `expect` says that they do not.
        several_matches: Several rows or parents offer different values where one is needed.
        columns_differ: A union's inputs have different columns, which its `on_mismatch` forbids.
        no_start_nodes: The hierarchy has no root, or `start` holds for no node.
        hierarchy_problems: The hierarchy has faults that `fail_on` lists, or that would change what it feeds.
        invalid_adopter: The node in `adopt_into` is missing, or is an orphan or below one.
        invalid_weight: An edge has no usable weight, or is on several rows and `duplicate_weights` is not stated.
        routes_over_loop: A measure over routes was asked of a loop, where routes have no end.
        listings_differ: An indented list gives one assembly twice, with different lines.
        unmatched_facts: Some facts of a roll-up name no node, and would be lost.
        counted_twice: A roll-up's facts seem to hold subtotals, or to repeat a shared node's value.
        check_failed: A rule of a `check` step is broken, or a warning that `fail_on_warnings` lists was given.
        permission_denied: A named database refused access.
        source_failed: Reading from a named database failed.
        unsupported_on_engine: A step, option or expression does not compile to SQL, for an `engine` or a live view.
        engine_failed: Trino refused a statement. The detail has its words.
        target_exists: The target is there already, and its `mode` or kind does not let the job write it.
        target_mismatch: The output's columns do not fit the target's.
        target_failed: Writing the target failed.
        constraint_violated: The rows break a key or another constraint of the target.
        too_few_rows: The output has fewer rows than the target's `min_rows`.
        superseded: A job that was submitted later has written the target already.
        row_limit: A step or output has more rows than `MAX_ROWS` or the spec's `max_rows`.
        memory_limit: The job or request needs more than `JOB_MEMORY_MB`.
        storage_limit: The job would store more than `JOB_STORE_MB`.
        time_limit: The job ran past its time limit.
        query_timeout: A request's query ran past `QUERY_TIMEOUT_SECONDS`.
        step_limit: The spec has too many steps or outputs.
        column_limit: A table has too many columns.
        cell_limit: A value is too long.
        id_limit: A node's id is too long.
        row_too_wide: A row is too wide for PostgreSQL to store.
        expression_limit: An expression is too long or too deeply nested.
        regex_limit: A regular expression takes too much work.
        unpack_limit: A compressed file unpacks to too much.
        sheet_limit: The rows or values do not fit an Excel sheet. Download CSV instead.
        workflow_limit: The workflow is too large to trace.
        queue_full: "`MAX_QUEUED` jobs are waiting already. Try again later."
        internal: A fault of Espalier's. The log has more under the request's or job's id.
        worker_lost: The job's worker stopped on each of its attempts.
        database_unavailable: Espalier's own database cannot be reached. Try again.
        disk_full: The database's disk has no room left.
        busy: The daemon has too many requests of this kind at once. Try again.
        shutting_down: The daemon is stopping. Try again, or try another.

    # BEGIN generated steps
    Step:
      description: A lone value is also taken where a list is described.
      oneOf:
      - {$ref: '#/components/schemas/ReadStep'}
      - {$ref: '#/components/schemas/FilterStep'}
      - {$ref: '#/components/schemas/CheckStep'}
      - {$ref: '#/components/schemas/SelectStep'}
      - {$ref: '#/components/schemas/JoinStep'}
      - {$ref: '#/components/schemas/UnionStep'}
      - {$ref: '#/components/schemas/SummarizeStep'}
      - {$ref: '#/components/schemas/DistinctStep'}
      - {$ref: '#/components/schemas/SortStep'}
      - {$ref: '#/components/schemas/SplitStep'}
      - {$ref: '#/components/schemas/UnpivotStep'}
      - {$ref: '#/components/schemas/PivotStep'}
      - {$ref: '#/components/schemas/ExpandStep'}
      - {$ref: '#/components/schemas/NestStep'}
      - {$ref: '#/components/schemas/RollupStep'}
      - {$ref: '#/components/schemas/CascadeStep'}
      - {$ref: '#/components/schemas/DiffStep'}
      discriminator:
        propertyName: op
        mapping: {read: '#/components/schemas/ReadStep', filter: '#/components/schemas/FilterStep', check: '#/components/schemas/CheckStep',
          select: '#/components/schemas/SelectStep', join: '#/components/schemas/JoinStep', union: '#/components/schemas/UnionStep',
          summarize: '#/components/schemas/SummarizeStep', distinct: '#/components/schemas/DistinctStep', sort: '#/components/schemas/SortStep',
          split: '#/components/schemas/SplitStep', unpivot: '#/components/schemas/UnpivotStep', pivot: '#/components/schemas/PivotStep',
          expand: '#/components/schemas/ExpandStep', nest: '#/components/schemas/NestStep', rollup: '#/components/schemas/RollupStep',
          cascade: '#/components/schemas/CascadeStep', diff: '#/components/schemas/DiffStep'}
    ReadStep:
      description: Reads a table from a file, from PostgreSQL, from an earlier job or from the spec itself.
      type: object
      additionalProperties: false
      required: [op, name]
      properties:
        op: {const: read}
        name: {type: string}
        upload:
          description: The id of an uploaded file.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        file:
          description: The name of a file part of the same request.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        table:
          description: A table or view, as `name` or `schema.name`, or on a Trino also `catalog.schema.name`.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        connection:
          description: 'The connection that has `table`. Default: `default`.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        rows:
          description: The rows themselves, as a list of objects.
          type: array
          items: {type: object, additionalProperties: true}
        job:
          description: The id or name of an earlier job.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        output:
          description: The output of `job` to read.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        columns:
          description: 'The columns to keep, in this order. Default: all.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        types:
          description: 'Declares columns'' types: `{"code": "text", "amount": "decimal"}`.'
          type: object
          additionalProperties:
            enum: [text, integer, decimal, float, boolean, date, timestamp]
        where:
          description: Keeps the rows for which this is true. It may read columns that are not kept.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        format:
          description: 'The kind of file. Default: detected from its bytes.'
          anyOf:
          - type: string
            enum: [csv, xlsx, xls, ods, json, ndjson]
          - {$ref: '#/components/schemas/ParameterUse'}
        sheet:
          description: 'A workbook''s sheet; `*` stacks all visible ones and adds a column `sheet`. Default: the
            first visible one with data.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        header_row:
          description: 'The row with the columns'' names, from 1; 0 means none. Default: detected.'
          anyOf:
          - {type: integer, minimum: 0, maximum: 4294967295}
          - {$ref: '#/components/schemas/ParameterUse'}
        first_row:
          description: 'The first row of data, to skip a row of units. Default: the one below the header.'
          anyOf:
          - {type: integer, minimum: 0, maximum: 4294967295}
          - {$ref: '#/components/schemas/ParameterUse'}
        last_row:
          description: 'The last row of data, to skip totals or notes. Default: the file''s last.'
          anyOf:
          - {type: integer, minimum: 0, maximum: 4294967295}
          - {$ref: '#/components/schemas/ParameterUse'}
        odd_rows:
          description: 'What to do with rows that look like totals, notes, units or headings. Default: skip those
            that plainly are, and refuse the file over a doubtful one.'
          anyOf:
          - type: string
            enum: [keep, skip]
          - {$ref: '#/components/schemas/ParameterUse'}
        names:
          description: Names for the first columns, in order.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        delimiter:
          description: 'The character between cells; or `tab`, `spaces` for any run of them, or `none` for one column.
            Default: detected.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        decimal_mark:
          description: 'Default: detected for each column.'
          anyOf:
          - type: string
            enum: [., ',']
          - {$ref: '#/components/schemas/ParameterUse'}
        date_order:
          description: 'Whether 03/04/2024 starts with its day. Default: detected for each column.'
          anyOf:
          - type: string
            enum: [dmy, mdy]
          - {$ref: '#/components/schemas/ParameterUse'}
        encoding:
          description: 'A text file''s encoding, such as `windows-1252` or `utf-16`. Default: UTF-8.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        null_values:
          description: Values that mean null, beside the empty cell. An empty list keeps empty cells as empty text.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        trim:
          description: 'Whether the spaces around a value go. Default: true.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        indent:
          description: 'The column of an indented list, or true to look for one. Its spaces, tabs, indent format
            or grouped rows give a last column `depth`. Default: false.'
          anyOf:
          - type: [string, boolean]
          - {$ref: '#/components/schemas/ParameterUse'}
        fill_down:
          description: Columns in which an empty cell takes the value above it.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        flatten:
          description: 'Whether a hierarchy in JSON becomes rows of `node_id`, `parent_id` and `label`. Default:
            true.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        rows_key:
          description: 'In JSON that is one object, the key that holds the rows; `*` if its keys are the names of
            nodes. Default: detected.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        children_key:
          description: 'The keys under which JSON objects have their children. Default: detected.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        parents_key:
          description: 'The key under which JSON objects have their parents. Default: detected.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        id_key:
          description: 'The key that gives `node_id`. Default: detected for each object.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        label_key:
          description: 'The key that gives `label`. Default: detected for each object.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
    FilterStep:
      description: Keeps the rows on which a condition is true.
      type: object
      additionalProperties: false
      required: [op, name, input, condition]
      properties:
        op: {const: filter}
        name: {type: string}
        input:
          description: The rows to test.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        condition:
          description: A row is kept if this is true.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
    CheckStep:
      description: Holds every row to rules. A broken one fails the job before any target is written, or warns.
      type: object
      additionalProperties: false
      required: [op, name, input, rules]
      properties:
        op: {const: check}
        name: {type: string}
        input:
          description: The rows to check.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        rules:
          description: What must hold.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: object
                additionalProperties: false
                required: [name, condition]
                properties:
                  name:
                    description: What messages and `failures` call the rule.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  condition:
                    description: Must be true on every row. False and null break the rule.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  level:
                    description: Whether a broken rule fails the job (`error`, the default) or only warns.
                    anyOf:
                    - type: string
                      enum: [error, warn]
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    SelectStep:
      description: Picks, orders, renames, computes and casts columns. Every expression reads the input's columns.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: select}
        name: {type: string}
        input:
          description: The table to take columns from.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        columns:
          description: 'The result''s columns, in order: each a column''s name, or an object.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: [object, string]
                additionalProperties: false
                required: [name]
                properties:
                  name:
                    description: The column's name in the result.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  value:
                    description: 'An expression, which may call window functions; just a column renames that column.
                      Default: the input''s column called `name`.'
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  type:
                    description: 'Casts the value to this type. Default: the value''s own.'
                    anyOf:
                    - type: string
                      enum: [text, integer, decimal, float, boolean, date, timestamp]
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        keep_others:
          description: 'Appends the input''s columns that are not listed, renamed or replaced, whatever they turn
            out to be. Default: false, or true with `drop`.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        drop:
          description: Columns that `keep_others` leaves out.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        on_missing:
          description: 'When an entry of `columns` or `drop` names a column that the input lacks: `error` (the default),
            or `drop`, which leaves the entry out and warns.'
          anyOf:
          - type: string
            enum: [error, drop]
          - {$ref: '#/components/schemas/ParameterUse'}
    JoinStep:
      description: Matches the rows of two tables, as SQL's `JOIN … ON keys AND condition` does.
      type: object
      additionalProperties: false
      required: [op, name, left, right]
      properties:
        op: {const: join}
        name: {type: string}
        left:
          description: The table whose columns and row order come first.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        right:
          description: The table to match it with.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        type:
          description: 'Which rows stay when they have no match: those of the `left` (the default), none with `inner`,
            those of the `right`, or both with `full`. `lookup` is a left join that never repeats a row.'
          anyOf:
          - type: string
            enum: [left, inner, right, full, lookup]
          - {$ref: '#/components/schemas/ParameterUse'}
        pick:
          description: 'What a `lookup` takes from several matches: the `first` in the right''s order, or each column''s
            `lowest` value, which can mix rows. Default: matches that differ fail the job with `several_matches`.'
          anyOf:
          - type: string
            enum: [first, lowest]
          - {$ref: '#/components/schemas/ParameterUse'}
        order_by:
          description: 'Columns of the right, as in a `sort`. Of each left row''s matches, only the first in this
            order counts, with any that tie; `pick` chooses among those. Default: all count.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: [object, string]
                additionalProperties: false
                required: [column]
                properties:
                  column:
                    description: The column to sort by.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  descending:
                    description: 'Puts the highest value first. Default: false.'
                    anyOf:
                    - {type: boolean}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  nulls:
                    description: 'Where nulls go, whatever the direction. Default: `last`.'
                    anyOf:
                    - type: string
                      enum: [last, first]
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        keys:
          description: 'The columns that must be equal: each a name that both sides have, or `[left name, right
            name]`. An empty list joins on the condition alone. Default: they are guessed, and the job warns.'
          anyOf:
          - type: array
            items:
              anyOf:
              - oneOf:
                - {type: string}
                - type: array
                  items: {type: string}
                  minItems: 2
                  maxItems: 2
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        condition:
          description: What else a pair of rows must meet to match, as in SQL's ON. It reads `left.x` and `right.x`,
            or a bare name that only one side has.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        nulls_match:
          description: 'Lets a null key match a null key. Default: false.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        expect:
          description: 'Fails the job with `repeated_keys` if a key repeats on a side that is called `one`. With
            a `condition` or `order_by`, it fails if a row matches several on that side. Default: no check.'
          anyOf:
          - type: string
            enum: [one_to_one, many_to_one, one_to_many]
          - {$ref: '#/components/schemas/ParameterUse'}
        on_near_miss:
          description: 'What to do when a left key has no match but for letter case, outer spaces or how a number
            is written. Default: `fail` if the join feeds a target, a `rollup` or a `diff` and `left_unmatched`
            is not used; else `ignore`, which warns.'
          anyOf:
          - type: string
            enum: [fail, ignore]
          - {$ref: '#/components/schemas/ParameterUse'}
    UnionStep:
      description: Stacks tables, keeping every row. Where their types differ, a column widens from integer to decimal
        to float and from date to timestamp, else to text.
      type: object
      additionalProperties: false
      required: [op, name, inputs]
      properties:
        op: {const: union}
        name: {type: string}
        inputs:
          description: The tables to stack, from the top down.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        align:
          description: 'Which columns go together: those with one `name`, whatever its letter case (the default);
            those at one `position`; or, with `manual`, those that `mapping` lists.'
          anyOf:
          - type: string
            enum: [name, position, manual]
          - {$ref: '#/components/schemas/ParameterUse'}
        mapping:
          description: 'For each column of the result, a list with a column or null for each input: `{"parent":
            [null, "Division"]}`. It implies `manual`.'
          anyOf:
          - type: object
            minProperties: 1
            additionalProperties:
              type: array
              items:
                type: [string, 'null']
          - {$ref: '#/components/schemas/ParameterUse'}
        columns:
          description: Keeps `all` columns, with nulls where an input lacks one (the default), or only those `common`
            to every input.
          anyOf:
          - type: string
            enum: [all, common]
          - {$ref: '#/components/schemas/ParameterUse'}
        on_mismatch:
          description: 'When an input lacks a column that another has: `warn`, `error` or `ignore`. The code is
            `columns_differ`. A null in a mapping is no mismatch. Default: `error` if two names look like one misspelled
            and the union feeds a target, a `rollup` or a `diff`; else `warn`.'
          anyOf:
          - type: string
            enum: [warn, error, ignore]
          - {$ref: '#/components/schemas/ParameterUse'}
        source_column:
          description: Adds a last column of this name, which says what input a row came from.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
    SummarizeStep:
      description: Groups rows and works out measures for each group, as SQL's GROUP BY does.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: summarize}
        name: {type: string}
        input:
          description: The rows to group.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: The columns that make a group. Without any, the result is always one row.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        measures:
          description: What to work out for each group.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: object
                additionalProperties: false
                required: [name, aggregate]
                properties:
                  name:
                    description: The name of the new column.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  aggregate:
                    description: How a group's values become one. All but `count_all` skip nulls. `stddev` and `variance`
                      mean `stddev_samp` and `var_samp`.
                    anyOf:
                    - type: string
                      enum: [sum, min, max, first, last, count, count_all, count_distinct, mean, stddev_samp, stddev_pop,
                        var_samp, var_pop, concat, stddev, variance]
                    - {$ref: '#/components/schemas/ParameterUse'}
                  of:
                    description: The column or expression to aggregate. `count_all` takes none.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  separator:
                    description: 'What `concat` puts between values. Default: a comma.'
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    DistinctStep:
      description: Drops repeated rows, keeping the first of each. Nulls equal each other.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: distinct}
        name: {type: string}
        input:
          description: The rows to compare.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: 'The columns in which rows must agree to be duplicates. Default: all of them.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    SortStep:
      description: Orders rows. Rows that tie keep their order, and text is ordered by its bytes.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: sort}
        name: {type: string}
        input:
          description: The rows to sort.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: 'The sort keys, most important first: each a column''s name, or an object. Without any, the
            order stays.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: [object, string]
                additionalProperties: false
                required: [column]
                properties:
                  column:
                    description: The column to sort by.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  descending:
                    description: 'Puts the highest value first. Default: false.'
                    anyOf:
                    - {type: boolean}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  nulls:
                    description: 'Where nulls go, whatever the direction. Default: `last`.'
                    anyOf:
                    - type: string
                      enum: [last, first]
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        offset:
          description: 'Skips this many of the sorted rows. Default: 0.'
          anyOf:
          - {type: integer, minimum: 0}
          - {$ref: '#/components/schemas/ParameterUse'}
        limit:
          description: 'Keeps at most this many rows after the skipped ones. Default: all.'
          anyOf:
          - {type: integer, minimum: 0}
          - {$ref: '#/components/schemas/ParameterUse'}
    SplitStep:
      description: Makes a row for each value in a cell that lists several, such as a node's parents.
      type: object
      additionalProperties: false
      required: [op, name, input, column]
      properties:
        op: {const: split}
        name: {type: string}
        input:
          description: The rows to split.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        column:
          description: The column whose cells hold several values. It becomes text.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        separator:
          description: 'What stands between the values. A backslash escapes it, as in the ids that `nest` writes.
            Default: a comma.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
    UnpivotStep:
      description: 'Turns columns into rows: one for each cell, with its column''s name and its value.'
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: unpivot}
        name: {type: string}
        input:
          description: The table with a column for each month, year or the like.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        keep:
          description: 'The columns that stay, repeated on each new row. Default: all but `columns`.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        columns:
          description: 'The columns whose cells become rows. Default: all but `keep`.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        names_to:
          description: 'The new column that says which column a cell was in. Default: `name`.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        values_to:
          description: 'The new column that holds the cells. Default: `value`.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        keep_nulls:
          description: 'Gives a null cell a row too. Default: false.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
    PivotStep:
      description: 'Turns rows into columns: one for each value of a column, such as each month.'
      type: object
      additionalProperties: false
      required: [op, name, input, names_from]
      properties:
        op: {const: pivot}
        name: {type: string}
        input:
          description: The table with a row for each month, year or the like.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: 'The columns that make a row of the result. Default: all that neither `names_from` nor `of`
            reads.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        names_from:
          description: The column whose values name the new columns.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        of:
          description: The column or expression that fills them. `count_all` takes none.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        aggregate:
          description: 'How a cell''s values become one, as in `summarize`. Default: two values for a cell fail
            the job with `repeated_keys`.'
          anyOf:
          - type: string
            enum: [sum, min, max, first, last, count, count_all, count_distinct, mean, stddev_samp, stddev_pop,
              var_samp, var_pop, concat, stddev, variance]
          - {$ref: '#/components/schemas/ParameterUse'}
        separator:
          description: 'What `concat` puts between values. Default: a comma.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        names:
          description: 'The new columns, in order, whether or not a row has each. Rows with any other name are left
            out, and the job warns. Default: all values of `names_from`, in order of first appearance.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    ExpandStep:
      description: Turns rows that each name a parent into nodes, ancestor-descendant pairs and paths, and reports
        the loops, orphans and other faults in them.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: expand}
        name: {type: string}
        input:
          description: The rows that draw the hierarchy.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        id:
          description: The node's id, in a table of nodes, where a parent with no row is missing. Guessed if `child`
            is left out too. It may have several columns.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        child:
          description: The child's id, in a list of edges, where an id seen only as a parent is a root. Give it
            or `id`.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        parent:
          description: The parent's id, in as many columns as the node's. Guessed if left out.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        label:
          description: What to show for a node. Guessed from the columns' names if left out; the id stands in for
            a missing one.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        parent_label:
          description: In a list of edges, what to show for the parent's end, if `label` gives it nothing. Guessed
            along with `label`.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: Columns whose every combination of values is a hierarchy of its own, such as a company. Every
            port gets them. `[]` says that the rows are one graph.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        valid:
          description: 'When each row holds: the columns `from` and `to`, and whether the `end` is `inclusive` or
            `exclusive`, which is guessed if left out. Without `to`, a row holds until its id''s next. Every port
            gets `valid_from` and `valid_to`. `false` says that the rows are one graph.'
          anyOf:
          - oneOf:
            - type: boolean
              enum: [false]
            - type: object
              required: [from]
              additionalProperties: false
              properties:
                from:
                  anyOf:
                  - {type: string}
                  - {$ref: '#/components/schemas/ParameterUse'}
                to:
                  anyOf:
                  - {type: string}
                  - {$ref: '#/components/schemas/ParameterUse'}
                end:
                  anyOf:
                  - type: string
                    enum: [inclusive, exclusive]
                  - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        as_of:
          description: 'With `valid`: a date, timestamp, integer or `today`. The result is the plain hierarchy of
            that instant.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        on_ambiguous:
          description: 'When ids repeat with other parents, and some columns look like the `valid` or `by` that
            would explain it: `fail` (default), or `guess` those options, as the short form does.'
          anyOf:
          - type: string
            enum: [fail, guess]
          - {$ref: '#/components/schemas/ParameterUse'}
        root_values:
          description: 'Parent values that mean "none", beside null, such as `0` or `XX`. Default: none, since 0
            can be a real id.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        orphans:
          description: 'What becomes of a node whose parents are all missing: it is a `root` (default), is left
            out with all below it (`drop`), or goes under `adopt_into` (`adopt`).'
          anyOf:
          - type: string
            enum: [root, drop, adopt]
          - {$ref: '#/components/schemas/ParameterUse'}
        adopt_into:
          description: The id of the node that adopts orphans. It must exist, and not be an orphan or below one.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        condition:
          description: A row gives its edge only if this holds. `parent.x` reads the parent's own row. Roots stay
            as they were.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        start:
          description: 'A node is a start node if this holds for any of its rows. Only what start nodes reach is
            kept. Default: the roots.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        max_depth:
          description: 'Reaches no further than this many edges from a start node, and warns if that left something
            out. Default: no limit.'
          anyOf:
          - {type: integer, minimum: 0}
          - {$ref: '#/components/schemas/ParameterUse'}
        first_level:
          description: 'A whole number, read on the own row of a top or start node, that is added to `level`. Default:
            0.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        include_self:
          description: 'Whether `closure` has the rows at distance 0, and `paths` the start nodes'' own. Default:
            true.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        path_condition:
          description: Like `condition`, but for `paths` and `cyclic_paths` only, which become the default ports.
            It may also read `start.x`, the start node's own row, and `path.level`, the level that the new row would
            have.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        loops:
          description: '`cut` (default) leaves out the edges that close loops. With `keep`, the closure, descendant
            counts, roll-ups and look-ups follow them too, and measures over routes are an error. `solve` keeps
            them too, and makes a pair''s `weight` the sum over all walks that do not come back to the ancestor.
            With a `weight`, a loop is cut only if this says so.'
          anyOf:
          - type: string
            enum: [cut, keep, solve]
          - {$ref: '#/components/schemas/ParameterUse'}
        fail_on:
          description: 'The kinds of problem that fail the job. Default: none, unless the step feeds a target, a
            `rollup` or a `diff`. Then loops, orphans and an id with several labels fail it, but for what a stated
            `loops` or `orphans` settles.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                enum: [missing_id, self_parent, orphan, duplicate_id, duplicate_edge, multiple_parents, cycle, below_cycle,
                  unreached, invalid_period]
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        separator:
          description: 'What joins the ids or labels of a path. Default: `|`.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        order_by:
          description: 'The order of siblings, by the rows of their edges: each key a column''s name, or an object.
            Default: the input''s order.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: [object, string]
                additionalProperties: false
                required: [column]
                properties:
                  column:
                    description: The column to sort by.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  descending:
                    description: 'Puts the highest value first. Default: false.'
                    anyOf:
                    - {type: boolean}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  nulls:
                    description: 'Where nulls go, whatever the direction. Default: `last`.'
                    anyOf:
                    - type: string
                      enum: [last, first]
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        weight:
          description: 'A number on an edge''s row, such as a quantity, share or sign. It adds `weight` to `closure`:
            the sum over routes of the product along each. `paths` gets each route''s product, and `rollup` multiplies
            sums by it.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        duplicate_weights:
          description: 'The weight of an edge that is on several rows: an `error` (default), their `sum`, or the
            `first`.'
          anyOf:
          - type: string
            enum: [error, sum, first]
          - {$ref: '#/components/schemas/ParameterUse'}
        inherit:
          description: 'Columns whose nulls take the value of the nearest ancestor that has one. `nodes` gets `COLUMN_from`
            for each: the id of the node that the value comes from.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        skip:
          description: A node is left out if this holds on its rows. Its children go to the nearest ancestors that
            are kept, and weights multiply through it.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        add:
          description: 'Extra columns. For `nodes`: `path`, `label_path`, `sort_order` (depth-first, from 1) and
            `descendant_count`. For `closure`: `max_distance` and `routes`. For `paths` and `cyclic_paths`: `label_path`,
            and `edge_columns`, those of the last edge''s row.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                enum: [path, label_path, sort_order, descendant_count, max_distance, routes, edge_columns]
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        level_columns:
          description: 'Adds `level_0`, `level_1` and so on to `nodes`, with the labels from the top down to the
            node: `true` for every level, or a count of at most 200. Default: false.'
          anyOf:
          - oneOf:
            - {type: boolean}
            - {type: integer, minimum: 0, maximum: 200}
          - {$ref: '#/components/schemas/ParameterUse'}
        level_fill:
          description: 'What the level columns below a node hold: `null` (default), or a `repeat` of its label.'
          anyOf:
          - type: string
            enum: ['null', repeat]
          - {$ref: '#/components/schemas/ParameterUse'}
    NestStep:
      description: Turns level columns, paths, codes or an indented list into a table of nodes for `expand`.
      type: object
      additionalProperties: false
      required: [op, name, input]
      properties:
        op: {const: nest}
        name: {type: string}
        input:
          description: The rows that draw the hierarchy.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        levels:
          description: A column for each level, from the top down. Empty levels are skipped.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        fill_down:
          description: 'With `levels`: empty cells to the left repeat the row above, as in a staircase or under
            merged cells.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        collapse_repeats:
          description: 'With `levels`: a label that is repeated to the right is padding.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        padding:
          description: 'With `levels`: words for an unused level below the first, such as `n/a`.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        path:
          description: A column of paths from the top, such as `Food > Fruit > Apples`.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        separator:
          description: 'With `path`: what stands between the labels, which are trimmed. A backslash escapes it.
            Default: `|`.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        leaf_first:
          description: 'With `path`: the top comes last, as in `OU=Sales,DC=corp`.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        code:
          description: A column of codes that nest. Each is its node's id, as it is spelled.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        code_style:
          description: 'With `code`: a code starts with its parent''s (`prefix`, the default: 11, 111), fills in
            one of its zeros (`padded`: 1000, 1100), or adds a part to it (`outline`: 1, 1.10).'
          anyOf:
          - type: string
            enum: [prefix, padded, outline]
          - {$ref: '#/components/schemas/ParameterUse'}
        code_step:
          description: 'With padded codes: the characters that each level takes. Default: 1.'
          anyOf:
          - {type: integer, minimum: 0, maximum: 16}
          - {$ref: '#/components/schemas/ParameterUse'}
        sort_codes:
          description: 'With `code`: siblings go by number, so that 1.2 is before 1.10. Default: the input''s order.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        label:
          description: The labels of an indented list, where a row's parent is the nearest row above with a smaller
            depth.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        depth:
          description: 'With `label`: each row''s depth, as a whole number. Default: the spaces or tabs before its
            label, which a `read` step keeps if `trim` is false.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        depth_names:
          description: 'With `depth`: the words that it has in place of numbers, from the top down.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        parents_below:
          description: 'With `label`: a parent stands below its children, as a total does.'
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        names:
          description: 'Where the cells above are codes, what to show as `label`: a column for each of `levels`,
            or one that names each row''s own node.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        skip_totals:
          description: A row that ends in `Total`, `Grand Total` or the total of another label, as `Europe Total`
            does, is no node.
          anyOf:
          - {type: boolean}
          - {$ref: '#/components/schemas/ParameterUse'}
        ids:
          description: '`path` joins the labels from the top with `|`, so that one label in two branches is two
            nodes. `value` takes the label itself, for columns of unique codes. Default: `value` with `code`, and
            with `names` if no code is in two places; else `path`.'
          anyOf:
          - type: string
            enum: [path, value]
          - {$ref: '#/components/schemas/ParameterUse'}
        fail_on:
          description: 'The warnings that fail the job with `hierarchy_problems`. Default: in a step that feeds
            a target, a `rollup` or a `diff`, those that the other options leave open; else none.'
          anyOf:
          - type: array
            items:
              anyOf:
              - type: string
                enum: [skipped_level, placeholder, flat]
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    RollupStep:
      description: 'Totals facts up a hierarchy: each node gets measures over its own facts and all those below
        it.'
      type: object
      additionalProperties: false
      required: [op, name, facts, hierarchy, node, measures]
      properties:
        op: {const: rollup}
        name: {type: string}
        facts:
          description: The rows to total, each of which names a node.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        hierarchy:
          description: The `expand` step that draws the hierarchy.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        node:
          description: The facts' column that holds a node's id, or the columns of an id of several. Ids are compared
            as they are spelled.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        at:
          description: 'The facts'' date: each goes up the hierarchy of its own day. It is required for a dated
            hierarchy, and only for one.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        measures:
          description: What to work out over the facts of each node and of all nodes below it.
          anyOf:
          - type: array
            items:
              anyOf:
              - type: object
                additionalProperties: false
                required: [name, aggregate]
                properties:
                  name:
                    description: The name of the new column.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  aggregate:
                    description: How a group's values become one. All but `count_all` skip nulls. `stddev` and `variance`
                      mean `stddev_samp` and `var_samp`.
                    anyOf:
                    - type: string
                      enum: [sum, min, max, first, last, count, count_all, count_distinct, mean, stddev_samp, stddev_pop,
                        var_samp, var_pop, concat, stddev, variance]
                    - {$ref: '#/components/schemas/ParameterUse'}
                  of:
                    description: The column or expression to aggregate. `count_all` takes none.
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
                  separator:
                    description: 'What `concat` puts between values. Default: a comma.'
                    anyOf:
                    - {type: string}
                    - {$ref: '#/components/schemas/ParameterUse'}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        by:
          description: Columns of the facts that divide each node's measures, such as a month.
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        shared:
          description: 'How a `sum` counts a fact that several routes lead to: `once`, or `per_route`, multiplied
            by the weights along each. With `longest` it is a node''s own sum plus the largest of its children''s
            totals, as for lead times. Every other aggregate sees a fact once. Default: `per_route` if the hierarchy
            has a `weight`, else `once`.'
          anyOf:
          - type: string
            enum: [once, per_route, longest]
          - {$ref: '#/components/schemas/ParameterUse'}
        on_unmatched:
          description: 'Whether to `fail` on a fact whose node is null or unknown, or to `ignore` it. Default: `fail`,
            unless the port `unmatched` is stored or read.'
          anyOf:
          - type: string
            enum: [fail, ignore]
          - {$ref: '#/components/schemas/ParameterUse'}
        facts_at:
          description: 'Whose facts count: those of `all` nodes, or only those of the `leaves`, when parents hold
            subtotals. Default: all, but the job fails if some seem to be counted twice.'
          anyOf:
          - type: string
            enum: [all, leaves]
          - {$ref: '#/components/schemas/ParameterUse'}
    CascadeStep:
      description: 'Computes a column from the tops of a hierarchy down: each node''s value from its own row and
        its parents'' values.'
      type: object
      additionalProperties: false
      required: [op, name, hierarchy, column, value]
      properties:
        op: {const: cascade}
        name: {type: string}
        hierarchy:
          description: The `expand` step that draws the hierarchy.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        column:
          description: The name of the column to compute.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        link:
          description: 'What a link brings down to its child. It reads the link''s row, the parent''s result as
            `parent.COLUMN`, the parent''s other columns likewise, and the hierarchy''s weight as `link.weight`.
            Default: the parent''s result.'
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        combine:
          description: 'How a node''s links become one value, `incoming`: their `sum`, `min` or `max`, with nulls
            left out. Default: `sum` for numbers; other values must agree.'
          anyOf:
          - type: string
            enum: [sum, min, max]
          - {$ref: '#/components/schemas/ParameterUse'}
        value:
          description: A node's result, from its row and `incoming`, which is null at a top.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        type:
          description: 'The column''s type, to which `value` is cast. Default: decimal.'
          anyOf:
          - type: string
            enum: [text, integer, decimal, float, boolean, date, timestamp]
          - {$ref: '#/components/schemas/ParameterUse'}
    DiffStep:
      description: Lists what changed between two versions of a hierarchy, and tells a move from what it carries
        along.
      type: object
      additionalProperties: false
      required: [op, name, before, after]
      properties:
        op: {const: diff}
        name: {type: string}
        before:
          description: 'The `expand` step of the old hierarchy, or `{"job": NAME}` for the one that an earlier job
            stored.'
          anyOf:
          - type: [object, string]
            additionalProperties: false
            required: [job]
            properties:
              job:
                description: Its id or name. While no job of that name has succeeded, every node is `added`.
                anyOf:
                - {type: string}
                - {$ref: '#/components/schemas/ParameterUse'}
              step:
                description: 'Its `expand` step. Default: the one called as `after` is, or else its only one.'
                anyOf:
                - {type: string}
                - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
        after:
          description: The `expand` step of the new one. Nodes are matched by id, within any `by` columns. Neither
            step can be dated without `as_of`.
          anyOf:
          - {type: string}
          - {$ref: '#/components/schemas/ParameterUse'}
        compare:
          description: 'Columns of both steps'' `nodes` whose changes are reported, or `weight` for the edges''
            weights. Default: `label` and `weight`, each if both steps have one.'
          anyOf:
          - type: [array, string]
            items:
              anyOf:
              - {type: string}
              - {$ref: '#/components/schemas/ParameterUse'}
          - {$ref: '#/components/schemas/ParameterUse'}
    # END generated steps
