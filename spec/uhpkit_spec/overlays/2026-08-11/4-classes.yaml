overlay: 1.0.0
info:
  title: Each operation's class and capability, and what it does
  version: '1'
actions:
  - x-rule: VER-5
    target: $
    update:
      x-uhp-classes:
        core: [streaming, sessions, cancellation]
        extended: [files_input, files_output, session_listing]
        full: [harness_management]

  - x-rule: VER-3
    target: $.paths.*[?@.operationId == 'getDiscovery']
    update:
      summary: Say which versions and capabilities the server has. Takes no token.
      x-uhp-class: core
      x-uhp-discovery: true
  - x-rule: HARN-1
    target: $.paths.*[?@.operationId == 'listHarnesses']
    update:
      summary: List the caller's harnesses.
      x-uhp-class: core
  - x-rule: HARN-1
    target: $.paths.*[?@.operationId == 'getHarness']
    update:
      summary: Read one harness.
      x-uhp-class: core
  - x-rule: HARN-3
    target: $.paths.*[?@.operationId == 'createHarness']
    update:
      summary: Configure a new harness on one of the bases.
      x-uhp-class: full
      x-uhp-capability: harness_management
  - x-rule: HARN-4
    target: $.paths.*[?@.operationId == 'updateHarness']
    update:
      summary: Replace a harness's configuration. Its base cannot change.
      x-uhp-class: full
      x-uhp-capability: harness_management
  - x-rule: HARN-5
    target: $.paths.*[?@.operationId == 'deleteHarness']
    update:
      summary: Delete a harness. Its sessions and responses stay.
      x-uhp-class: full
      x-uhp-capability: harness_management
  - x-rule: HARN-12
    target: $.paths.*[?@.operationId == 'getSkillFiles']
    update:
      summary: Read every file of one skill.
      x-uhp-class: full
      x-uhp-capability: harness_management
  - x-rule: HARN-6
    target: $.paths.*[?@.operationId == 'listModels']
    update:
      summary: List the models of every backend.
      x-uhp-class: core
  - x-rule: HARN-6
    target: $.paths.*[?@.operationId == 'listHarnessModels']
    update:
      summary: List the models of one harness.
      x-uhp-class: core
  - x-rule: TASK-1
    target: $.paths.*[?@.operationId == 'createResponse']
    update:
      summary: Start a task. To retry safely, send the same idempotency key.
      x-uhp-class: core
  - x-rule: TASK-12
    target: $.paths.*[?@.operationId == 'getResponse']
    update:
      summary: Read a task's state, or follow its events from any point.
      x-uhp-class: core
  - x-rule: TASK-12
    target: $.paths.*[?@.operationId == 'getResponseInputItems']
    update:
      summary: Read what a task was given.
      x-uhp-class: core
  - x-rule: TASK-14
    target: $.paths.*[?@.operationId == 'deleteResponse']
    update:
      summary: Forget a response. A running task goes on.
      x-uhp-class: core
  - x-rule: GAP-1
    target: $.paths.*[?@.operationId == 'followHarnessEvents']
    update:
      summary: Follow the caller's tasks on one harness, from now on.
      x-uhp-class: core
      x-uhp-optional: true
  - x-rule: SESS-7
    target: $.paths.*[?@.operationId == 'cancelResponse']
    update:
      summary: Stop a task, keeping its output. Harmless once it has ended.
      x-uhp-class: core
      x-uhp-capability: cancellation
  - x-rule: SESS-7
    target: $.paths.*[?@.operationId == 'cancelSession']
    update:
      summary: Stop a session's running task, if it has one.
      x-uhp-class: core
      x-uhp-capability: cancellation
  - x-rule: SESS-4
    target: $.paths.*[?@.operationId == 'listSessions']
    update:
      summary: List the caller's sessions, a page at a time.
      x-uhp-class: extended
      x-uhp-capability: session_listing
  - x-rule: SESS-5
    target: $.paths.*[?@.operationId == 'getSession']
    update:
      summary: Read one session.
      x-uhp-class: extended
      x-uhp-capability: session_listing
  - x-rule: SESS-6
    target: $.paths.*[?@.operationId == 'getSessionTurns']
    update:
      summary: Read a session's turns, oldest first.
      x-uhp-class: extended
      x-uhp-capability: session_listing
  - x-rule: SESS-9
    target: $.paths.*[?@.operationId == 'shareSession']
    update:
      summary: Make a link that shows the session without a token.
      x-uhp-class: full
      x-uhp-capability: session_sharing
  - x-rule: SESS-9
    target: $.paths.*[?@.operationId == 'getSessionShare']
    update:
      summary: Read the session's current link.
      x-uhp-class: full
      x-uhp-capability: session_sharing
  - x-rule: SESS-9
    target: $.paths.*[?@.operationId == 'revokeSessionShare']
    update:
      summary: End every link to the session.
      x-uhp-class: full
      x-uhp-capability: session_sharing
  - x-rule: SESS-9
    target: $.paths.*[?@.operationId == 'getSharedSession']
    update:
      summary: Open a share link. Takes no token.
      x-uhp-class: full
      x-uhp-capability: session_sharing
  - x-rule: SESS-13
    target: $.paths.*[?@.operationId == 'deleteSession']
    update:
      summary: Stop a session's task, then remove the session and all that it holds.
      x-uhp-class: full
  - x-rule: SESS-13
    target: $.paths.*[?@.operationId == 'deleteTrace']
    update:
      summary: The older path for deleting a session.
      x-uhp-class: full
      x-uhp-optional: true
  - x-rule: FILE-2
    target: $.paths.*[?@.operationId == 'uploadFile']
    update:
      summary: Store a file that tasks can then name by id.
      x-uhp-class: extended
      x-uhp-capability: files_input
  - x-rule: GAP-52
    target: $.paths.*[?@.operationId == 'deleteFile']
    update:
      summary: Delete an upload. UHP itself lacks this, so a server may too.
      x-uhp-class: extended
      x-uhp-optional: true
  - x-rule: FILE-4
    target: $.paths.*[?@.operationId == 'listSessionFiles']
    update:
      summary: List the artifacts of all of a session's turns.
      x-uhp-class: extended
      x-uhp-capability: files_output
  - x-rule: FILE-5
    target: $.paths.*[?@.operationId == 'downloadFile']
    update:
      summary: Download one artifact.
      x-uhp-class: extended
      x-uhp-capability: files_output
  - x-rule: FILE-6
    target: $.paths.*[?@.operationId == 'previewFile']
    update:
      summary: Download an artifact converted to PDF.
      x-uhp-class: extended
      x-uhp-capability: files_output
      x-uhp-optional: true
      x-uhp-refusal: preview_unavailable
  - x-rule: FILE-7
    target: $.paths.*[?@.operationId == 'downloadSessionArchive']
    update:
      summary: Download a session's artifacts as one zip.
      x-uhp-class: extended
      x-uhp-capability: files_output
      x-uhp-optional: true
