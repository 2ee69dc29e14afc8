overlay: 1.0.0
info:
  title: What the prose of Memories allows, and its schemas lack
  version: '1'
actions:
  - x-rule: GAP-15
    target: $.components.schemas['MemoryRecordCreate', 'MemoryRecordRevise'].properties
    update:
      title: {type: string, maxLength: 300}
  - x-rule: GAP-15
    target: $.components.schemas.MemoryRecordCreate.required[?@ == 'content']
    remove: true
  - x-rule: GAP-15
    target: $.components.schemas.MemoryRecordCreate
    update:
      anyOf: [{required: [content]}, {required: [title]}]

  - x-rule: GAP-16
    target: $.paths.*[?@.tags[0] == 'Memories' && @.requestBody]
    update: {x-uhp-invalid-body: memory_invalid}

  - x-rule: GAP-17
    target: >-
      $.paths.*[?match(@.operationId,
      'createMemory|observeMemory|rememberRecord|reviseMemoryRecord|eraseMemoryRecords|createMemorySnapshot')]
    update:
      parameters:
        - {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}}
  - x-rule: GAP-17
    target: $.paths.*[?@.tags[0] == 'Memories'].responses
    update:
      '403': {$ref: '#/components/responses/Refused'}
      '422': {$ref: '#/components/responses/Refused'}
      '503': {$ref: '#/components/responses/Refused'}

  - x-rule: GAP-20
    target: $.components.schemas.MemoryRecall.properties
    update:
      results: {default: []}
      abstain: {default: false}
      rows:
        type: array
        items: {}
        description: What a free query gave, where that is not records.
  - x-rule: GAP-20
    target: $.components.schemas.MemoryRecall.required[?@ == 'results' || @ == 'abstain']
    remove: true
  - x-rule: GAP-20
    target: $.components.schemas.MemoryRecall
    update:
      anyOf: [{required: [results, abstain]}, {required: [rows]}]

  - x-rule: GAP-34
    target: $.paths.*[?@.operationId == 'getMemoryRecordFile']
    update:
      parameters:
        - {name: as_of, in: query, schema: {type: string}}
