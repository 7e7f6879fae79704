openapi: 3.1.0
info:
  title: patchtrace
  version: "1"
  description: >
    Ranked fix commits for security advisories. Later releases may add fields.
    Writes need the token if the daemon has one, and beyond loopback it must.
paths:
  /v1/results:
    get:
      operationId: listResults
      summary: List results in brief
      parameters:
        - {name: status, in: query, description: "Statuses, with commas between. `waiting` lists advisories that have no result yet.", schema: {type: string}}
        - {$ref: "#/components/parameters/Repository"}
        - {name: q, in: query, description: "Words that must all occur. A hash or a commit's link matches any candidate, equivalent or verdict.", schema: {type: string}}
        - {name: package, in: query, description: "Only results that name this package: its name in any registry, or a package URL.", schema: {type: string}}
        - {name: version, in: query, description: "Of those, only the ones that do not clear this version. Needs `package`.", schema: {type: string}}
        - {name: since, in: query, description: "The earliest revision date: a day in UTC, a time, or how long ago, such as `8h`.", schema: {type: string}}
        - {name: until, in: query, description: The latest. A day counts whole., schema: {type: string}}
        - {name: open, in: query, description: Leave out results with a standing conclusion., schema: {type: boolean}}
        - {name: judged, in: query, description: Only results with a verdict., schema: {type: boolean}}
        - {name: sort, in: query, description: Highest first., schema: {enum: [updated, published, confidence, need], default: updated}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
        - {name: cursor, in: query, description: The `next` of an earlier page., schema: {type: string}}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}:
    get:
      operationId: getResult
      summary: Get the newest result
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/osv:
    get:
      operationId: exportOSV
      summary: Get the advisory as OSV, with its fix added
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: variant, in: query, description: "`github` gives the file for a pull request to GitHub's database, or 409 without a GHSA id.", schema: {enum: [osv, github]}}
        - {name: found, in: query, description: Give a range to a `found` fix too., schema: {type: boolean}}
      responses:
        "200":
          description: An OSV record.
          content: {application/json: {schema: {type: object, required: [id, modified]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/cve:
    get:
      operationId: exportCVE
      summary: Get the fixes as a CVE JSON 5 ADP container, or 409 without a CVE id
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: org, in: query, description: The publisher's UUID in the CVE Program., schema: {type: string, format: uuid}}
      responses:
        "200":
          description: An ADP container.
          content: {application/json: {schema: {type: object, required: [providerMetadata, x_patchtrace]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/check:
    get:
      operationId: check
      summary: Say whether a tag, branch or commit has the flaw, or 404 if there is no such ref
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: ref, in: query, required: true, schema: {type: string}}
      responses:
        "200":
          description: A finding.
          content: {application/json: {schema: {$ref: finding.schema.json}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/patch:
    get:
      operationId: patch
      summary: Get the fix for `git am`, or 404 without a likely one
      parameters:
        - {$ref: "#/components/parameters/ID"}
        - {name: onto, in: query, description: "The tag, branch or commit to choose a backport for.", schema: {type: string}}
        - {name: commit, in: query, description: A candidate to take as the fix., schema: {type: string}}
      responses:
        "200":
          description: A mail for each part. It is empty if `onto` has the fix.
          headers: {Patchtrace-Note: {description: "A caveat, such as that the fix is a guess. May repeat.", schema: {type: string}}}
          content: {application/mbox: {}}
        "409":
          description: Nothing applies, or a file is missing. This is the closest patch.
          content:
            application/json:
              schema:
                type: object
                required: [error, mailbox, commits]
                properties:
                  error: {type: string}
                  mailbox: {type: string, contentEncoding: base64}
                  commits: {type: array, items: {type: string}}
                  omitted: {type: array, items: {type: string}}
                  notes: {type: array, items: {type: string}}
                  conflicts:
                    type: array
                    items:
                      type: object
                      required: [commit, path, reason]
                      properties: {commit: {type: string}, path: {type: string}, hunk: {type: integer}, reason: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/retry:
    post:
      operationId: retry
      summary: Fetch the repository and rank the advisory now
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "202":
          description: The work is queued.
          content: {application/json: {schema: {$ref: "#/components/schemas/Prospect"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/verdicts:
    get:
      operationId: listVerdicts
      summary: Get every verdict that was ever given, oldest first
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The history. `after` is the revision that then stood, and `repository` the one that it named.
          content:
            application/json:
              schema:
                type: object
                required: [history]
                properties:
                  history: {type: array, items: {$ref: "result.schema.json#/$defs/act"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: judge
      summary: Give a verdict, or undo one
      description: >
        409 if the verdict has changed since `revision`; for confirming a commit that was never merged,
        with the one that it went in as; and for a conclusion while a fix is confirmed.
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [decision]
              additionalProperties: false
              properties:
                commit: {type: string, description: "A hash, full or short, or a link to a commit. It need not be a candidate. Left out for a conclusion, and to undo one."}
                decision: {enum: [confirm, reject, no_fix, wrong_project, confirm_start, undo, undo_start]}
                revision: {type: integer, minimum: 1, description: The revision that the curator saw.}
                curator: {type: string, maxLength: 80}
                comment: {type: string, maxLength: 500}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202":
          description: The verdict is stored, but its revision is not out yet. This is the one before.
          content: {application/json: {schema: {$ref: result.schema.json}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/results/{id}/repository:
    post:
      operationId: setRepository
      summary: Name the repository, whatever the records and the catalog say
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              additionalProperties: false
              properties:
                url: {type: string, description: "A repository's URL, or owner/name on GitHub."}
                scope: {enum: [advisory, product], default: advisory, description: "With product, it holds for the product's other advisories too."}
                curator: {type: string, maxLength: 80}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202":
          description: It is stored, but its revision is not out yet. This is the one before.
          content: {application/json: {schema: {$ref: result.schema.json}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/advisories:
    post:
      operationId: submit
      summary: Submit records, or ids to look up, as backfill
      security: [{}, {token: []}]
      requestBody:
        required: true
        description: 'Up to 16 MiB of records in any form that `trace` reads, and up to 20 ids, in any mix; or {"ids": [...]}.'
        content: {"*/*": {}}
      responses:
        "202":
          description: At least one record is stored.
          content:
            application/json:
              schema:
                type: object
                required: [accepted, problems]
                properties:
                  accepted: {type: array, items: {type: string}}
                  problems: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
  /v1/advisories/{id}:
    get:
      operationId: getAdvisory
      summary: Get an advisory's merged records
      parameters: [{$ref: "#/components/parameters/ID"}]
      responses:
        "200":
          description: The Go type advisory.Advisory.
          content: {application/json: {schema: {type: object, required: [id]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/cases:
    get:
      operationId: exportCases
      summary: Export confirmed fixes as cases for `patchtrace eval`
      parameters:
        - {$ref: "#/components/parameters/Repository"}
      responses:
        "200": {description: A case per line., content: {application/x-ndjson: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: getStatus
      summary: Get the state of the feeds and the work under way
      responses:
        "200":
          description: The state.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: Get this file
      responses:
        "200": {description: This file., content: {application/yaml: {}}}
  /v1/finding.schema.json:
    get:
      operationId: getFindingSchema
      summary: The JSON Schema of a finding
      responses: {"200": {description: JSON Schema 2020-12.}}
  /v1/result.schema.json:
    get:
      operationId: getResultSchema
      summary: Get the JSON Schema of a result
      responses:
        "200": {description: The schema., content: {application/schema+json: {}}}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    ID: {name: id, in: path, required: true, description: The id or any alias., schema: {type: string}}
    Repository: {name: repository, in: query, description: "`owner/name` or a URL; without a slash, any piece of one.", schema: {type: string}}
  responses:
    Result:
      description: The newest result.
      content: {application/json: {schema: {$ref: result.schema.json}}}
    Error:
      description: 400 for a wrong request, 401 or 403 for a refused one, 404, 409, 413, or 503 while NATS is away.
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
  schemas:
    Time: {type: string, format: date-time}
    Page:
      type: object
      required: [results, total, counts]
      properties:
        total: {type: integer, description: Matches on all pages.}
        counts: {type: object, description: Matches by status as if no status were asked for., additionalProperties: {type: integer}}
        next: {type: string, description: Absent on the last page.}
        results:
          type: array
          items:
            type: object
            description: "`commit`, `subject` and `confidence` are the first candidate's."
            required: [id, revision, status]
            properties:
              id: {type: string}
              revision: {type: integer}
              status: {anyOf: [{$ref: "result.schema.json#/properties/status"}, {const: waiting}]}
              standing: {description: That of the version asked about., enum: [affected, unknown]}
              conclusion: {enum: [no_fix, wrong_project]}
              updated: {$ref: "#/components/schemas/Time"}
              published: {$ref: "#/components/schemas/Time"}
              summary: {type: string}
              severity: {type: string}
              repository: {type: string}
              reason: {type: string}
              commit: {type: string}
              subject: {type: string}
              confidence: {type: number}
              warnings: {type: integer}
              verdicts: {type: integer}
    Prospect:
      type: object
      required: [id, waiting]
      properties:
        id: {type: string}
        repository: {type: string}
        waiting: {type: boolean, description: A fetch or a first try at ranking is queued.}
        error: {type: string, description: Why the last try failed.}
        next_try: {$ref: "#/components/schemas/Time"}
    Status:
      type: object
      required: [feeds, backlog, work, waiting, failed, failed_count]
      properties:
        waiting: {type: array, description: The head of each queue., items: {$ref: "#/components/schemas/Prospect"}}
        failed: {type: array, description: The latest failed results., items: {$ref: "#/components/schemas/Prospect"}}
        failed_count: {type: integer}
        losses:
          type: array
          description: When stored data was found lost, or a backup was restored.
          items:
            type: object
            required: [at, what, mended]
            properties:
              at: {type: string, format: date-time}
              what: {type: string}
              mended: {type: boolean}
        feeds:
          type: array
          items:
            type: object
            required: [name, records]
            properties:
              name: {type: string}
              "off": {type: boolean}
              next_poll: {$ref: "#/components/schemas/Time"}
              last_poll: {$ref: "#/components/schemas/Time"}
              last_success: {$ref: "#/components/schemas/Time"}
              records: {type: integer, description: What the last successful poll brought.}
              error: {type: string}
        backlog:
          type: array
          items: {type: object, required: [stage, waiting], properties: {stage: {type: string}, waiting: {type: integer}}}
        work:
          type: array
          items:
            type: object
            required: [repository, stage, done, total]
            properties:
              repository: {type: string}
              advisory: {type: string}
              stage: {type: string}
              done: {type: integer}
              total: {type: integer, description: 0 if unknown.}
              started: {$ref: "#/components/schemas/Time"}
