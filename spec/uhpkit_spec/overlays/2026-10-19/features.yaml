overlay: 1.0.0
info:
  title: Questions, answers and resuming in their unions, and keys for new harnesses
  version: '1'
actions:
  - x-rule: GAP-44
    target: $.components.schemas
    update:
      InputRequestItem:
        description: The agent's question, with which its task ends.
        type: object
        required: [type, id, kind, prompt]
        properties:
          type: {type: string, const: input_request}
          id: {type: string}
          status: {type: string}
          kind: {$ref: '#/components/schemas/OutputItem/properties/kind'}
          prompt: {type: string}
          options: {$ref: '#/components/schemas/OutputItem/properties/options'}
          expires_at: {type: integer, description: In seconds since 1970.}
  - x-rule: GAP-44
    target: $.components.schemas.AnyOutputItem.oneOf
    update:
      - $ref: '#/components/schemas/InputRequestItem'
  - x-rule: GAP-44
    target: $.components.schemas.UnknownItem.properties.type.not.enum
    update: [input_request]
  - x-rule: GAP-44
    target: $.components.schemas.InputItem.oneOf
    update:
      - $ref: '#/components/schemas/InputResponse'
      - $ref: '#/components/schemas/Resume'
  - x-rule: GAP-44
    target: $.components.schemas.UnknownInputItem.properties.type.not.enum
    update: [input_response, resume]
  # Whatever an unknown id looks like, its answer is `input_not_pending`.
  - x-rule: INPUT-11
    target: $.components.schemas.InputResponse.properties.input_request_id.pattern
    remove: true

  - x-rule: GAP-17
    target: $.paths.*[?@.operationId == 'createHarness']
    update:
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}}
  - x-rule: GAP-17
    target: $.paths.*[?@.operationId == 'createHarness'].responses
    update:
      '409': {$ref: '#/components/responses/Conflict'}
  - x-rule: GAP-17
    target: $.paths.*[?@.operationId == 'createResponse'].responses
    update:
      '400': {$ref: '#/components/responses/BadRequest'}
      '410': {$ref: '#/components/responses/Refused'}
      '503': {$ref: '#/components/responses/Refused'}
