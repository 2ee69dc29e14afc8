overlay: 1.0.0
info:
  title: Error codes and names for retirement, questions, branches and preconditions
  version: '1'
actions:
  - x-rule: ERR-3
    target: $
    update:
      x-uhp-errors:
        harness_busy:
          {status: 409, type: invalid_request_error, retry: idle,
           doc: "The harness has a running task."}
        idempotency_key_reused:
          {status: 409, type: invalid_request_error,
           doc: "That key came with another body before."}
        input_not_pending:
          {status: 409, type: invalid_request_error,
           doc: "That question is unknown, or has been answered."}
        branch_unavailable:
          {status: 409, type: invalid_request_error,
           doc: "That response is running, or its files are gone."}
        resume_not_pending:
          {status: 409, type: invalid_request_error,
           doc: "That response was not interrupted, or has been continued."}
        input_request_expired:
          {status: 410, type: invalid_request_error,
           doc: "The answer came too late."}
        precondition_failed:
          {status: 412, type: invalid_request_error,
           doc: "The harness has changed since it was read."}
        model_not_available:
          {status: 422, type: invalid_request_error,
           doc: "The base cannot run that default model."}
        input_response_invalid:
          {status: 422, type: invalid_request_error,
           doc: "The answer does not fit the question, which stays open."}

  - target: $.components.schemas.InputResponse
    update: {description: "Answers an agent's question.", x-uhp-side: request}
  - target: $.components.schemas.OutputItem.properties.options.items
    update: {x-uhp-name: InputOption, description: "One choice in an agent's question."}
  - target: $.components.schemas.Session.properties.branched_from
    update: {x-uhp-name: BranchPoint, description: "The turn that a session was copied from."}
  - target: $.components.schemas.Resume
    update: {description: "Picks up a task that was interrupted.", x-uhp-side: request}
  - target: $.components.schemas.InterruptedDetail
    update: {description: "What an interrupted task left behind.", x-uhp-side: reply}
