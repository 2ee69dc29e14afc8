# What uhpkit's server sends under /uhpkit/v1, to operators and to its own pages.
# It is no part of UHP, and `uhpkit generate` writes it only in a checkout.
$schema: https://json-schema.org/draft/2020-12/schema
title: The replies of uhpkit's own routes.
$defs:
  Identity:
    description: Whose a token is, and what it may do.
    type: object
    required: [principal, read_only, operator]
    properties:
      principal: &text {type: string}
      read_only: &flag {type: boolean}
      operator: *flag
  UsageReport:
    description: What principals have used.
    type: object
    required: [usage]
    properties:
      usage: {type: array, items: {$ref: '#/$defs/DailyUsage'}}
  DailyUsage:
    description: What a principal used of one harness and model in one day, by UTC.
    type: object
    required: [day, principal, harness, model, tasks, seconds, input_tokens, output_tokens]
    properties:
      day: *text
      principal: *text
      harness: *text
      model: *text
      tasks: &count {type: integer}
      seconds: {type: number}
      input_tokens: *count
      output_tokens: *count
  TaskSummary:
    description: A task as an operator sees it, with none of its content.
    type: object
    required: [id, principal, session_id, harness_id, status, created_at, completed_at]
    properties:
      id: *text
      principal: *text
      session_id: *text
      harness_id: *text
      status: *text
      created_at: *count
      completed_at: {type: [integer, 'null']}
  TaskList:
    description: A page of tasks, newest first.
    type: object
    required: [tasks, next_cursor]
    properties:
      tasks: {type: array, items: {$ref: '#/$defs/TaskSummary'}}
      next_cursor: {type: [string, 'null']}
  MarkdownRequest:
    description: Texts in Markdown, such as an agent's messages.
    type: object
    required: [texts]
    properties:
      texts: {type: array, maxItems: 100, items: *text}
  RenderedMarkdown:
    description: The sanitised HTML of each text, in order.
    type: object
    required: [html]
    properties:
      html: {type: array, items: *text}
