# What uhpkit's server sends under /openai/v1. The names and types are those that OpenAI's
# clients read. It is no part of UHP, and `uhpkit generate` writes it only in a checkout.
$schema: https://json-schema.org/draft/2020-12/schema
title: The replies that OpenAI's clients expect.
$defs:
  Response:
    description: A task, with the tools that its agent ran shown as already run.
    type: object
    required:
      [id, object, created_at, status, error, incomplete_details, previous_response_id,
       model, output, store, usage, metadata, tools, tool_choice, parallel_tool_calls]
    properties:
      id: &text {type: string}
      object: {const: response}
      created_at: &count {type: integer}
      status: *text
      error: {oneOf: [{type: 'null'}, {$ref: '#/$defs/ResponseError'}]}
      incomplete_details: {oneOf: [{type: 'null'}, {$ref: '#/$defs/IncompleteDetails'}]}
      previous_response_id: &text-or-null {type: [string, 'null']}
      model: *text
      output: {type: array, items: {$ref: '#/$defs/OutputItem'}}
      store: &flag {type: boolean}
      usage: {oneOf: [{type: 'null'}, {$ref: '#/$defs/Usage'}]}
      metadata: {type: object, additionalProperties: *text}
      tools: &nothing {type: array}
      tool_choice: {const: auto}
      parallel_tool_calls: *flag
  ResponseError:
    description: Why a task failed.
    type: object
    required: [type, code, message]
    properties: {type: *text, code: *text, message: *text}
  IncompleteDetails:
    description: Why a task ended `incomplete`.
    type: object
    required: [reason]
    properties: {reason: *text}
  Usage:
    description: The tokens that a task consumed.
    type: object
    required:
      [input_tokens, input_tokens_details, output_tokens, output_tokens_details, total_tokens]
    properties:
      input_tokens: *count
      input_tokens_details:
        x-uhp-name: InputTokensDetails
        type: object
        required: [cached_tokens, cache_write_tokens]
        properties: {cached_tokens: *count, cache_write_tokens: *count}
      output_tokens: *count
      output_tokens_details:
        x-uhp-name: OutputTokensDetails
        type: object
        required: [reasoning_tokens]
        properties: {reasoning_tokens: *count}
      total_tokens: *count
  FileDeleted:
    description: Confirms that an upload is gone.
    type: object
    required: [id, object, deleted]
    properties: {id: *text, object: {const: file}, deleted: *flag}
  ResponseDeleted:
    description: Confirms that a response is gone.
    type: object
    required: [id, object, deleted]
    properties: {id: *text, object: {const: response.deleted}, deleted: *flag}

  OutputItem:
    description: Any item of output.
    x-uhp-alias: true
    oneOf:
      - $ref: '#/$defs/Message'
      - $ref: '#/$defs/Reasoning'
      - $ref: '#/$defs/McpCall'
  Message:
    description: What the agent said.
    type: object
    required: [type, id, status, role, content]
    properties:
      type: {const: message}
      id: *text
      status: *text
      role: {const: assistant}
      content: {type: array, items: {$ref: '#/$defs/OutputText'}}
  OutputText:
    description: The text of a message, and the files that it cites.
    type: object
    required: [type, text, annotations, logprobs]
    properties:
      type: {const: output_text}
      text: *text
      annotations: {type: array, items: {$ref: '#/$defs/FileCitation'}}
      logprobs: *nothing
  FileCitation:
    description: A file that the agent wrote.
    type: object
    required: [type, container_id, file_id, filename, download_url, start_index, end_index]
    properties:
      type: {const: container_file_citation}
      container_id: *text
      file_id: *text
      filename: *text
      download_url: *text
      start_index: *count
      end_index: *count
  Reasoning:
    description: A summary of the agent's thinking.
    type: object
    required: [type, id, status, summary]
    properties:
      type: {const: reasoning}
      id: *text
      status: *text
      summary: {type: array, items: {$ref: '#/$defs/SummaryText'}}
  SummaryText:
    description: The text of a reasoning summary.
    type: object
    required: [type, text]
    properties: {type: {const: summary_text}, text: *text}
  McpCall:
    description: A tool call and its result, in the item that no client tries to run.
    type: object
    required: [type, id, status, server_label, name, arguments, output, error]
    properties:
      type: {const: mcp_call}
      id: *text
      status: *text
      server_label: *text
      name: *text
      arguments: *text
      output: *text-or-null
      error: {oneOf: [{type: 'null'}, {$ref: '#/$defs/ToolError'}]}
  ToolError:
    description: What a tool that failed gave.
    type: object
    required: [type, content]
    properties: {type: {const: mcp_tool_execution_error}, content: *text}

  Event:
    description: Any event of a stream.
    x-uhp-alias: true
    oneOf:
      - $ref: '#/$defs/ResponseEvent'
      - $ref: '#/$defs/ItemEvent'
      - $ref: '#/$defs/ContentPartEvent'
      - $ref: '#/$defs/TextDeltaEvent'
      - $ref: '#/$defs/TextDoneEvent'
      - $ref: '#/$defs/AnnotationEvent'
      - $ref: '#/$defs/SummaryPartEvent'
      - $ref: '#/$defs/SummaryDeltaEvent'
      - $ref: '#/$defs/SummaryDoneEvent'
      - $ref: '#/$defs/ArgumentsDeltaEvent'
      - $ref: '#/$defs/ArgumentsDoneEvent'
      - $ref: '#/$defs/McpCallEvent'
  ResponseEvent:
    description: The task starts or ends.
    type: object
    required: [type, sequence_number, response]
    properties:
      type:
        enum:
          [response.created, response.in_progress, response.completed,
           response.incomplete, response.failed]
      sequence_number: *count
      response: {$ref: '#/$defs/Response'}
  ItemEvent:
    description: An item opens, or is whole.
    type: object
    required: [type, sequence_number, output_index, item]
    properties:
      type: {enum: [response.output_item.added, response.output_item.done]}
      sequence_number: *count
      output_index: *count
      item: {$ref: '#/$defs/OutputItem'}
  EventInItem:
    description: What all the events inside an item have.
    type: object
    required: [sequence_number, item_id, output_index]
    properties: {sequence_number: *count, item_id: *text, output_index: *count}
  ContentPartEvent:
    description: A part of a message opens, or is whole.
    allOf: &in-item [{$ref: '#/$defs/EventInItem'}]
    required: [type, content_index, part]
    properties:
      type: {enum: [response.content_part.added, response.content_part.done]}
      content_index: *count
      part: {$ref: '#/$defs/OutputText'}
  TextDeltaEvent:
    description: More text of the answer.
    allOf: *in-item
    required: [type, content_index, delta, logprobs]
    properties:
      type: {const: response.output_text.delta}
      content_index: *count
      delta: *text
      logprobs: *nothing
  TextDoneEvent:
    description: All the text of one part.
    allOf: *in-item
    required: [type, content_index, text, logprobs]
    properties:
      type: {const: response.output_text.done}
      content_index: *count
      text: *text
      logprobs: *nothing
  AnnotationEvent:
    description: A file is cited.
    allOf: *in-item
    required: [type, content_index, annotation_index, annotation]
    properties:
      type: {const: response.output_text.annotation.added}
      content_index: *count
      annotation_index: *count
      annotation: {$ref: '#/$defs/FileCitation'}
  SummaryPartEvent:
    description: A part of a reasoning summary opens, or is whole.
    allOf: *in-item
    required: [type, summary_index, part]
    properties:
      type:
        enum: [response.reasoning_summary_part.added, response.reasoning_summary_part.done]
      summary_index: *count
      part: {$ref: '#/$defs/SummaryText'}
  SummaryDeltaEvent:
    description: More text of a reasoning summary.
    allOf: *in-item
    required: [type, summary_index, delta]
    properties:
      type: {const: response.reasoning_summary_text.delta}
      summary_index: *count
      delta: *text
  SummaryDoneEvent:
    description: All the text of one part of a reasoning summary.
    allOf: *in-item
    required: [type, summary_index, text]
    properties:
      type: {const: response.reasoning_summary_text.done}
      summary_index: *count
      text: *text
  ArgumentsDeltaEvent:
    description: More of a tool call's arguments.
    allOf: *in-item
    required: [type, delta]
    properties: {type: {const: response.mcp_call_arguments.delta}, delta: *text}
  ArgumentsDoneEvent:
    description: All of a tool call's arguments.
    allOf: *in-item
    required: [type, arguments]
    properties: {type: {const: response.mcp_call_arguments.done}, arguments: *text}
  McpCallEvent:
    description: A tool starts or ends.
    allOf: *in-item
    required: [type]
    properties:
      type:
        enum:
          [response.mcp_call.in_progress, response.mcp_call.completed,
           response.mcp_call.failed]

  Page:
    description: What all paged lists have. Here, the first page holds everything.
    type: object
    required: [object, first_id, last_id, has_more]
    properties:
      object: {const: list}
      first_id: *text-or-null
      last_id: *text-or-null
      has_more: *flag
  InputItemList:
    description: The input of a task.
    allOf: &page [{$ref: '#/$defs/Page'}]
    required: [data]
    properties:
      data: {type: array, items: {$ref: '#/$defs/InputItem'}}
  InputItem:
    description: An item of input. Its other fields are as the caller sent them.
    type: object
    required: [id, type]
    properties: {id: *text, type: *text}

  ModelList:
    description: The values that `model` can take.
    type: object
    required: [object, data]
    properties:
      object: {const: list}
      data: {type: array, items: {$ref: '#/$defs/Model'}}
  Model:
    description: A harness, or one of its models.
    type: object
    required: [id, object, created, owned_by, harness_id]
    properties:
      id: *text
      object: {const: model}
      created: *count
      owned_by: {type: string, description: "The harness's base."}
      harness_id: *text

  File:
    description: An upload or an artifact.
    type: object
    required: [id, object, filename, bytes, created_at, purpose, status]
    properties:
      id: *text
      object: {const: file}
      filename: *text
      bytes: *count
      created_at: *count
      purpose: {enum: [user_data, assistants_output]}
      status: {const: processed}
  ContainerFileList:
    description: The newest artifact of each name in a session.
    allOf: *page
    required: [data]
    properties:
      data: {type: array, items: {$ref: '#/$defs/ContainerFile'}}
  ContainerFile:
    description: An artifact.
    type: object
    required: [id, object, container_id, path, bytes, created_at, source]
    properties:
      id: *text
      object: {const: container.file}
      container_id: *text
      path: *text
      bytes: *count
      created_at: *count
      source: {const: assistant}
