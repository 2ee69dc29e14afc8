openapi: 3.1.0
info: {title: Kiln, version: '1'}
paths:
  /report:
    get:
      operationId: report
      responses:
        '200': {description: Ready, content: {application/pdf: {}}}
        '202': {$ref: '#/components/responses/Pot'}
  /table:
    get:
      operationId: table
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Pot'}}
            text/csv: {schema: {type: string}}
            application/xml: {schema: {type: object}}
  /versions:
    get:
      operationId: versions
      responses:
        '200':
          description: Done
          content:
            application/vnd.kiln+json; v=1: {schema: {type: object, properties: {old: {type: string}}}}
            application/vnd.kiln+json; v=2: {schema: {type: object, properties: {new: {type: string}}}}
  /ranges:
    put:
      operationId: ranges
      responses:
        '200': {$ref: '#/components/responses/Pot'}
        '204': {description: Nothing}
        2XX: {description: Counted, content: {application/json: {schema: {type: integer}}}}
  /pot:
    get:
      operationId: pot
      responses:
        '200': {$ref: '#/components/responses/Pot'}
        '409':
          description: Busy
          content:
            application/json: {schema: {type: object, required: [detail], properties: {detail: {type: string}}}}
        4XX: {$ref: '#/components/responses/Problem'}
    head:
      operationId: peek
      responses: {'200': {$ref: '#/components/responses/Pot'}}
    post:
      operationId: fallback
      responses: {default: {$ref: '#/components/responses/Pot'}}
  /undescribed:
    get:
      operationId: bytes
      responses: {'200': {description: A file}}
  /maybe:
    get:
      operationId: maybe
      responses:
        '200': {description: Ready, content: {image/png: {}}}
        '204': {description: Nothing}
  /moved:
    get:
      operationId: moved
      responses: {'303': {description: Elsewhere}}
  /chat:
    post:
      operationId: chat
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, properties: {stream: {type: [boolean, 'null']}}}}
      responses:
        '200':
          description: Done
          content:
            application/json: {schema: {$ref: '#/components/schemas/Pot'}}
            text/event-stream: {schema: {$ref: '#/components/schemas/Pot'}}
  /log:
    get:
      operationId: log
      responses:
        '200':
          description: Text
          content:
            text/event-stream: {itemSchema: {type: object, properties: {data: {type: string}}}}
        '204': {description: Over}
  /raw:
    get:
      operationId: raw
      responses:
        '200': {description: Any, content: {text/event-stream: {schema: {type: string}}}}
  /watch:
    get:
      operationId: watch
      responses:
        '200':
          description: Named events
          content:
            text/event-stream:
              itemSchema:
                $ref: '#/components/schemas/Event'
                required: [event]
                oneOf:
                  - properties: {event: {const: note}}
                  - properties:
                      event: {const: fired}
                      data: {contentMediaType: application/json, contentSchema: {$ref: '#/components/schemas/Pot'}}
                  - properties:
                      event: {const: heat}
                      data: {contentMediaType: application/json, contentSchema: {type: integer}}
  /direct:
    get:
      operationId: direct
      responses:
        '200':
          description: Data that is declared as what it holds
          content:
            text/event-stream:
              itemSchema:
                type: object
                additionalProperties: false
                properties:
                  data:
                    anyOf: [{$ref: '#/components/schemas/Pot'}, {type: array}, {const: '[DONE]'}]
  /lines:
    get:
      operationId: lines
      responses:
        '200':
          description: Pots
          content:
            application/jsonl: {itemSchema: {$ref: '#/components/schemas/Pot'}}
            application/x-ndjson: {schema: {type: array, items: {$ref: '#/components/schemas/Pot'}}}
            application/json-seq: {itemSchema: {$ref: '#/components/schemas/Pot'}}
components:
  responses:
    Pot: {description: A pot, content: {application/json: {schema: {$ref: '#/components/schemas/Pot'}}}}
    Problem:
      description: Refused
      content:
        application/problem+json: {schema: {type: object, required: [title], properties: {title: {type: string}}}}
  schemas:
    Pot: {type: object, required: [glaze], properties: {glaze: {type: string}}}
    Event:
      type: object
      required: [data]
      properties:
        data: {type: string}
        event: {type: string}
        id: {type: string}
        retry: {type: integer, minimum: 0}
