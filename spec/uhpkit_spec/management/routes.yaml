# The routes under /uhpkit/v1, as /openapi.json shows them. Their schemas are in
# replies.schema.yaml, and have the prefix Uhpkit here. A test holds the routes to
# runtime/uhpkit/_http/management/operations.py.
tags:
  - name: uhpkit
    description: This server's own routes, for operators and the console. They are no part of UHP.
paths:
  /uhpkit/v1/me:
    get:
      tags: [uhpkit]
      operationId: uhpkit.getIdentity
      summary: Say whose the token is, and what it may do.
      responses:
        '200':
          description: The caller.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/UhpkitIdentity'}
  /uhpkit/v1/usage:
    get:
      tags: [uhpkit]
      operationId: uhpkit.getUsage
      summary: Read the caller's usage by day. An operator gets everyone's.
      parameters:
        - {name: since, in: query, description: The first day., schema: {type: string, format: date}}
        - {name: until, in: query, description: The last day., schema: {type: string, format: date}}
        - {name: principal, in: query, schema: {type: string, minLength: 1}}
      responses:
        '200':
          description: A row for each day, principal, harness and model.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/UhpkitUsageReport'}
  /uhpkit/v1/tasks:
    get:
      tags: [uhpkit]
      operationId: uhpkit.listTasks
      summary: List everyone's tasks. Takes an operator's token.
      parameters:
        - {name: principal, in: query, schema: {type: string, minLength: 1}}
        - {name: status, in: query, schema: {$ref: '#/components/schemas/ResponseStatus'}}
        - name: cursor
          in: query
          description: The `next_cursor` of the page before.
          schema: {type: string, pattern: '^resp_[0-9a-f]{1,64}$'}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        '200':
          description: A page of tasks.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/UhpkitTaskList'}
  /uhpkit/v1/tasks/{response_id}/cancel:
    post:
      tags: [uhpkit]
      operationId: uhpkit.cancelTask
      summary: Stop anyone's task. Takes an operator's token.
      parameters:
        - {name: response_id, in: path, required: true, schema: {type: string}}
      responses:
        '200':
          description: The task as it now is.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/UhpkitTaskSummary'}
  /uhpkit/v1/markdown:
    post:
      tags: [uhpkit]
      operationId: uhpkit.renderMarkdown
      summary: Turn Markdown into HTML that is safe to show. A read-only token will do.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/UhpkitMarkdownRequest'}
      responses:
        '200':
          description: The HTML.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/UhpkitRenderedMarkdown'}
