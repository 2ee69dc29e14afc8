overlay: 1.0.0
info:
  title: The error codes, and the error answers that every operation can give
  version: '1'
actions:
  - x-rule: ERR-3
    target: $
    update:
      x-uhp-errors:
        unsupported_protocol_version:
          {status: 400, type: invalid_request_error,
           doc: "The server lacks that version; `detail` lists the ones it has."}
        invalid_input:
          {status: 400, type: invalid_request_error,
           doc: "The request is malformed; `param` says where."}
        harness_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller has no harness with that id."}
        response_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller has no response with that id."}
        session_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller has no session with that id."}
        session_expired:
          {status: 404, type: invalid_request_error,
           doc: "The session is too old to continue."}
        file_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller has no file with that id."}
        harness_mismatch:
          {status: 409, type: invalid_request_error,
           doc: "The session belongs to another harness."}
        session_busy:
          {status: 409, type: invalid_request_error, retry: idle,
           doc: "Another task holds the session."}
        file_too_large:
          {status: 413, type: invalid_request_error,
           doc: "The body is over the limit that `detail` gives as `max_bytes`."}
        model_unavailable:
          {status: 422, type: invalid_request_error,
           doc: "The harness cannot run that model."}
        unsupported_base:
          {status: 422, type: invalid_request_error,
           doc: "The server lacks that base; `detail` lists the ones it has."}
        missing_credential:
          {status: 401, type: authentication_error,
           doc: "The request has no token."}
        invalid_credential:
          {status: 401, type: authentication_error,
           doc: "The token is not accepted."}
        insufficient_scope:
          {status: 403, type: permission_error,
           doc: "The token does not allow this."}
        rate_limited:
          {status: 429, type: rate_limit_error, retry: after,
           doc: "Requests are coming too fast."}
        quota_exhausted:
          {status: 429, type: rate_limit_error,
           doc: "An allowance is used up."}
        preview_unavailable:
          {status: 501, type: server_error,
           doc: "The server makes no previews."}
        preview_failed:
          {status: 502, type: server_error, retry: backoff,
           doc: "This file did not convert."}
        harness_unavailable:
          {status: 503, type: server_error, retry: backoff,
           doc: "Nothing can take the task at the moment."}
        harness_error:
          {status: 200, type: harness_error,
           doc: "The harness failed."}
        provider_error:
          {status: 200, type: harness_error,
           doc: "The model's provider failed."}
        timeout:
          {status: 200, type: harness_error,
           doc: "The task ran out of time."}
        cancelled:
          {status: 200, type: harness_error,
           doc: "The caller stopped the task."}

  - x-rule: ERR-1
    target: $.components.responses
    update:
      Refused:
        description: The error envelope.
        content:
          application/json:
            schema: {$ref: '#/components/schemas/ErrorEnvelope'}
  - x-rule: ERR-1
    target: $.paths.*.*.responses
    update:
      4XX: {$ref: '#/components/responses/Refused'}
      5XX: {$ref: '#/components/responses/Refused'}
  - x-rule: AUTH-1
    target: $.paths.*[?@.responses && !@.security && !@.responses['401']].responses
    update:
      '401': {$ref: '#/components/responses/Unauthorized'}

  # An id of the wrong form names nothing: that is a 404, like any other unknown id.
  - x-rule: AUTH-2
    target: $.components.parameters[?@.in == 'path'].schema.pattern
    remove: true
