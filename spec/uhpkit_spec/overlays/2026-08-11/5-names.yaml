overlay: 1.0.0
info:
  title: Names for inline schemas, and docstrings
  version: '1'
actions:
  - target: $.paths.*[?@.operationId == 'listHarnesses'].responses['200'].content.*.schema
    update: {x-uhp-name: HarnessList, description: "The caller's harnesses."}
  - target: $.paths.*[?@.operationId == 'deleteHarness'].responses['200'].content.*.schema
    update: {x-uhp-name: HarnessDeleted, description: "Confirms that a harness is gone."}
  - target: $.paths.*[?@.operationId == 'deleteResponse'].responses['200'].content.*.schema
    update: {x-uhp-name: ResponseDeleted, description: "Confirms that a response is gone."}
  - target: $.paths.*[?@.operationId == 'getResponseInputItems'].responses['200'].content.*.schema
    update: {x-uhp-name: InputItemList, description: "The input of a task."}
  - target: $.paths.*[?@.operationId == 'getSessionTurns'].responses['200'].content.*.schema
    update: {x-uhp-name: TurnList, description: "A session's turns, oldest first."}
  - target: $.paths.*[?@.operationId == 'shareSession'].requestBody.content.*.schema
    update: {x-uhp-name: ShareRequest, description: "Turns a session's link on or off."}
  - target: $.paths.*[?@.operationId == 'cancelSession'].responses['200'].content.*.schema
    update: {x-uhp-name: SessionCancelled, description: "A session's status after a request to stop it."}
  - target: $.paths.*[?@.operationId == 'listSessionFiles'].responses['200'].content.*.schema
    update: {x-uhp-name: SessionFileList, description: "A session's artifacts."}
  - target: $.components.schemas.Discovery.properties.implementation
    update: {x-uhp-name: Implementation, description: "The software behind a server."}
  - target: $.components.schemas.ModelCatalog.properties.backends.additionalProperties
    update: {x-uhp-name: Backend, description: "The models of one backend."}
  - target: $.components.schemas.CreateResponseRequest.properties.metadata
    update: {x-uhp-name: RequestMetadata, description: "Selects the harness, and carries the caller's own keys."}
  - target: $.components.schemas.Response.properties.metadata
    update: {x-uhp-name: ResponseMetadata, description: "The session, and how the request was treated."}

  - target: $.tags[?@.name == 'Discovery']
    update: {description: "What the server speaks and can do."}
  - target: $.tags[?@.name == 'Harnesses']
    update: {description: "Configured agents, and the models that they run."}
  - target: $.tags[?@.name == 'Tasks']
    update: {description: "Starting work and reading its result."}
  - target: $.tags[?@.name == 'Sessions']
    update: {description: "Conversations: listing, stopping, sharing and deleting."}
  - target: $.tags[?@.name == 'Files']
    update: {description: "Uploads for tasks, and the artifacts that tasks leave."}
  - target: $.components.schemas.Discovery
    update: {description: "What a server speaks and can do."}
  - target: $.components.schemas.Capabilities
    update: {description: "Which features work. One that is absent counts as false."}
  - target: $.components.schemas.Harness
    update: {description: "A base with its configuration, as it is read."}
  - target: $.components.schemas.Harness.properties.createdAt
    update: {description: "Milliseconds since the epoch."}
  - target: $.components.schemas.HarnessCreate
    update: {description: "A harness's configuration, as it is written."}
  - target: $.components.schemas.McpServer
    update: {description: "A remote MCP server whose tools a harness may use."}
  - target: $.components.schemas.McpServer.properties.auth
    update: {description: "A bearer token. It is written, and never read back."}
  - target: $.components.schemas.Skill
    update: {description: "A folder of instructions with a SKILL.md, given as files, content or blob."}
  - target: $.components.schemas.SkillFile
    update: {description: "One file: text in `content`, or bytes in `content_b64`."}
  - target: $.components.schemas.FileList
    update: {description: "All the files of a skill or a plugin."}
  - target: $.components.schemas.ModelCatalog
    update: {description: "Models, by backend."}
  - target: $.components.schemas.HarnessModels
    update: {description: "The models that one harness can be asked for."}
  - target: $.components.schemas.Model
    update: {description: "A model, and whether it can run now."}
  - target: $.components.schemas.CreateResponseRequest
    update: {description: "A task to run."}
  - target: $.components.schemas.CreateResponseRequest.properties.previous_response_id
    update: {description: "Continues that response's session."}
  - target: $.components.schemas.CreateResponseRequest.properties.max_step
    update: {description: "How many rounds of tool calls the task may make."}
  - target: $.components.schemas.CreateResponseRequest.properties.background
    update: {description: "Answer as soon as the task is accepted."}
  - target: $.components.schemas.Response
    update: {description: "A task: its status and all its output so far."}
  - target: $.components.schemas.Response.properties.created_at
    update: {description: "Seconds since the epoch."}
  - target: $.components.schemas.Response.properties.usage
    update: {description: "Null when it is not known."}
  - target: $.components.schemas.ResponseStatus
    update: {description: "Where a task stands. Only `in_progress` can change."}
  - target: $.components.schemas.OutputItem
    update: {description: "An item of any type with every field optional; see `AnyOutputItem`."}
  - target: $.components.schemas.ContentPart
    update: {description: "A stretch of text in a message or a reasoning summary."}
  - target: $.components.schemas.Annotation
    update: {description: "Cites a file that the agent wrote."}
  - target: $.components.schemas.Usage
    update: {description: "Tokens that a task consumed."}
  - target: $.components.schemas.SessionShare
    update: {description: "A link to a session. The URL may be relative to the base URL."}
  - target: $.components.schemas.TurnItem
    update: {description: "One task of a session, summarised. Its id is the response's."}
  - target: $.components.schemas.Session
    update: {description: "A chain of tasks with one conversation and one workspace."}
  - target: $.components.schemas.SessionList
    update: {description: "A page of sessions. The cursor is null on the last."}
  - target: $.components.schemas.File
    update: {description: "An upload or an artifact."}
  - target: $.components.schemas.ErrorEnvelope
    update: {description: "The body of every refused request."}
  - target: $.components.schemas.Error
    update: {description: "Why a request was refused or a task failed."}
  - target: $.components.schemas.Event
    update: {description: "An event of any type with every field optional; see `StreamEvent`.", x-uhp-side: reply}
