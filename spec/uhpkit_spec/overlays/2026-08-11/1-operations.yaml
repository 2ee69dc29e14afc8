overlay: 1.0.0
info:
  title: Operations, parameters and answers that only the prose defines
  version: '1'
actions:
  # Each guard makes its action match nothing once upstream has the operation.
  - x-rule: SESS-13
    target: $.paths[?@.get.operationId == 'getSession' && !@.delete]
    update:
      delete:
        tags: [Sessions]
        operationId: deleteSession
        responses: &deleted
          '200':
            description: The session is gone.
            content:
              application/json:
                schema: {$ref: '#/components/schemas/SessionDeleted'}
          '404': &not-found {$ref: '#/components/responses/NotFound'}

  - x-rule: SESS-13
    target: $[?@['/v1/uhp'] && !@['/v1/traces/{session_id}']]
    update:
      /v1/traces/{session_id}:
        parameters: [{$ref: '#/components/parameters/SessionId'}]
        delete:
          tags: [Sessions]
          operationId: deleteTrace
          responses: *deleted

  - x-rule: GAP-1
    target: $[?@['/v1/uhp'] && !@['/v1/harnesses/{harness_id}/events']]
    update:
      /v1/harnesses/{harness_id}/events:
        parameters: [{$ref: '#/components/parameters/HarnessId'}]
        get:
          tags: [Tasks]
          operationId: followHarnessEvents
          responses:
            '200':
              description: Events as they happen.
              content: &events
                text/event-stream:
                  schema: {$ref: '#/components/schemas/StreamEvent'}
            '404': *not-found

  - x-rule: SESS-10
    target: $[?@['/v1/uhp'] && !@['/v1/shares/{share_id}']]
    update:
      /v1/shares/{share_id}:
        get:
          tags: [Sessions]
          operationId: getSharedSession
          security: []
          parameters:
            - {name: share_id, in: path, required: true, schema: {type: string}}
          responses:
            '200':
              description: The read-only view.
              content:
                application/json:
                  schema: {$ref: '#/components/schemas/SharedSession'}
            '404': *not-found

  - x-rule: GAP-52
    target: $[?@['/v1/uhp'] && !@['/v1/files/{file_id}']]
    update:
      /v1/files/{file_id}:
        delete:
          tags: [Files]
          operationId: deleteFile
          parameters:
            - {name: file_id, in: path, required: true, schema: {type: string}}
          responses:
            '200':
              description: The upload is gone.
              content:
                application/json:
                  schema: {$ref: '#/components/schemas/FileDeleted'}
            '404': *not-found
  - x-rule: GAP-52
    target: $.components.schemas
    update:
      FileDeleted:
        description: Confirms that an upload is gone.
        type: object
        properties:
          id: {type: string}
          object: {type: string}
          deleted: {type: boolean}

  - x-rule: GAP-1
    target: $.components.schemas
    update:
      SessionDeleted:
        description: Confirms that a session and all that it held are gone.
        type: object
        properties:
          id: {type: string}
          deleted: {type: boolean}
      SharedSession:
        description: What the holder of a share link sees.
        type: object
        properties:
          id: {type: string, description: "The share's id, not the session's."}
          object: {type: string}
          title: {type: string}
          status: {type: string}
          created_at: {type: integer}
          updated_at: {type: integer}
          turns: {type: array, items: {$ref: '#/components/schemas/TurnItem'}}
      # The first edition of 2026-08-11 lacks it.
      TurnItem: {type: object}

  # The protocol allows re-attaching, but names no request for it. This one is what
  # the OpenAI SDK sends.
  - x-rule: STRM-9
    target: $.paths['/v1/responses/{response_id}'].get
    update:
      x-uhp-event-id: sequence_number
      parameters:
        - {name: stream, in: query, schema: {type: boolean}}
        - {name: starting_after, in: query, schema: {type: integer, minimum: -1}}
        - &last-event-id
          {name: Last-Event-ID, in: header, schema: {type: integer, minimum: -1}}
      x-uhp-stream-flag: stream
      responses:
        '200': {content: *events}

  # Many clients send null for each option that their user left unset.
  - x-rule: TASK-1
    target: $.paths.*[?@.requestBody.content['application/json']]
    update: {x-uhp-null-is-absent: true}

  - x-rule: STRM-1
    target: $.paths['/v1/responses'].post.responses['200'].content['text/event-stream']
    remove: true
  - x-rule: STRM-1
    target: $.paths['/v1/responses'].post
    update:
      x-uhp-event-id: sequence_number
      x-uhp-stream-flag: stream
      parameters: [*last-event-id]
      responses:
        '200': {content: *events}
