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
        - {name: status, in: query, description: "Statuses, with commas between.", schema: {type: string}}
        - {name: repository, in: query, description: Any part of the repository's URL., schema: {type: string}}
        - {name: q, in: query, description: Words that must all occur., schema: {type: string}}
        - {name: judged, in: query, description: Only results with a verdict., schema: {type: boolean}}
        - {name: sort, in: query, description: Highest first., schema: {enum: [updated, published, confidence], default: updated}}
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
  /v1/results/{id}/verdicts:
    post:
      operationId: judge
      summary: Confirm or reject a commit, or undo that
      security: [{}, {token: []}]
      parameters: [{$ref: "#/components/parameters/ID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [commit, decision]
              additionalProperties: false
              properties:
                commit: {type: string, description: "A hash, full or short, or a link to a commit. It need not be a candidate."}
                decision: {enum: [confirm, reject, undo]}
                curator: {type: string, maxLength: 80}
                comment: {type: string, maxLength: 500}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202":
          description: The verdict is stored, but its revision is not out yet. This is the one before.
          content: {application/json: {schema: {$ref: result.schema.json}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/advisories:
    post:
      operationId: submit
      summary: Submit records, or ids to look up, as backfill
      security: [{}, {token: []}]
      requestBody:
        required: true
        description: 'Up to 16 MiB of records in any form that `trace` reads; or up to 20 ids, as text or as {"ids": [...]}.'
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
        - {name: repository, in: query, description: Any part of the repository's URL., schema: {type: string}}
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
              status: {$ref: "result.schema.json#/properties/status"}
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
    Status:
      type: object
      required: [feeds, backlog, work]
      properties:
        feeds:
          type: array
          items:
            type: object
            required: [name, records]
            properties:
              name: {type: string}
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
