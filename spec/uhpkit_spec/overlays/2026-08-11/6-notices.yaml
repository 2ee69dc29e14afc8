overlay: 1.0.0
info:
  title: The notices that uhpkit's server keeps in a response
  version: '1'
actions:
  - x-rule: ERR-3
    target: $.components.schemas
    update:
      ResponseNotice:
        description: A problem that did not end the task.
        type: object
        required: [code, message]
        properties:
          code: {type: string}
          message: {type: string}

  - x-rule: ERR-3
    target: $.components.schemas.Response.properties.metadata.properties
    update:
      uhpkit_notices:
        description: What the task's `error` events said. Absent when there were none.
        type: array
        items: {$ref: '#/components/schemas/ResponseNotice'}
