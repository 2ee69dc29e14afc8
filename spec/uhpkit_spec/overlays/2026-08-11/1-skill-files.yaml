overlay: 1.0.0
info:
  title: The skill files operation, which later versions declare themselves
  version: '1'
x-until: '2026-08-11'
actions:
  - x-rule: HARN-12
    target: $[?@['/v1/uhp'] && !@['/v1/harnesses/{harness_id}/skills/{skill_name}/files']]
    update:
      /v1/harnesses/{harness_id}/skills/{skill_name}/files:
        parameters:
          - {$ref: '#/components/parameters/HarnessId'}
          - {name: skill_name, in: path, required: true, schema: {type: string}}
        get:
          tags: [Harnesses]
          operationId: getSkillFiles
          responses:
            '200':
              description: The files.
              content:
                application/json:
                  schema: {$ref: '#/components/schemas/FileList'}
            '404': {$ref: '#/components/responses/NotFound'}

  - x-rule: HARN-12
    target: $.components.schemas
    update:
      FileList:
        type: object
        required: [files]
        properties:
          files: {type: array, items: {$ref: '#/components/schemas/SkillFile'}}
