overlay: 1.0.0
info:
  title: Memories
  version: '1'
actions:
  - x-rule: ERR-3
    target: $
    update:
      x-uhp-errors:
        memory_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller can read no memory with that id."}
        memory_record_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The memory has no record with that id."}
        memories_not_attached:
          {status: 404, type: invalid_request_error,
           doc: "The harness reaches no memory."}
        memory_forbidden:
          {status: 403, type: permission_error,
           doc: "The caller lacks that privilege in the memory."}
        memory_busy:
          {status: 409, type: invalid_request_error, retry: idle,
           doc: "A consolidation is running."}
        memory_invalid:
          {status: 422, type: invalid_request_error,
           doc: "The memory, record or query cannot be used."}
        memory_unsupported:
          {status: 422, type: invalid_request_error,
           doc: "The memory's provider cannot do that."}
        memory_unavailable:
          {status: 503, type: server_error, retry: backoff,
           doc: "The provider is out of service at the moment."}

  - x-rule: MEM-1
    target: $.paths.*[?@.tags[0] == 'Memories']
    update: {x-uhp-class: full, x-uhp-capability: memories}
  - target: $.tags[?@.name == 'Memories']
    update: {description: "Records that outlive sessions, in a tree with grants."}
  - target: $.paths.*[?@.operationId == 'listMemories']
    update: {summary: "List memories, by parent, ancestor or grant."}
  - target: $.paths.*[?@.operationId == 'createMemory']
    update: {summary: "Make a memory, at the top or under another."}
  - target: $.paths.*[?@.operationId == 'listMemoryProviders']
    update: {summary: "List the stores that can hold a memory, and what each can do."}
  - target: $.paths.*[?@.operationId == 'listMemoryTypes']
    update: {summary: "List the types of record."}
  - target: $.paths.*[?@.operationId == 'getMemory']
    update: {summary: "Read one memory."}
  - target: $.paths.*[?@.operationId == 'updateMemory']
    update: {summary: "Rename, move or restrict a memory."}
  - target: $.paths.*[?@.operationId == 'deleteMemory']
    update: {summary: "Delete a memory and all below it."}
  - target: $.paths.*[?@.operationId == 'listMemoryGrants']
    update: {summary: "List who may do what in a memory."}
  - target: $.paths.*[?@.operationId == 'createMemoryGrant']
    update: {summary: "Give privileges to a member or a group."}
  - target: $.paths.*[?@.operationId == 'deleteMemoryGrant']
    update: {summary: "Take a grant back."}
  - target: $.paths.*[?@.operationId == 'observeMemory']
    update: {summary: "Add episodes. The answer may be a job that is still running."}
  - target: $.paths.*[?@.operationId == 'getMemoryJob']
    update: {summary: "Read how far an observation has got."}
  - target: $.paths.*[?@.operationId == 'primeMemory']
    update: {summary: "Get the records that an agent starts with."}
  - target: $.paths.*[?@.operationId == 'listMemoryRecords']
    update: {summary: "List a page of records."}
  - target: $.paths.*[?@.operationId == 'rememberRecord']
    update: {summary: "Write a record."}
  - target: $.paths.*[?@.operationId == 'getMemoryRecord']
    update: {summary: "Read one record, even a forgotten one."}
  - target: $.paths.*[?@.operationId == 'reviseMemoryRecord']
    update: {summary: "Write the next version of a record."}
  - target: $.paths.*[?@.operationId == 'forgetMemoryRecord']
    update: {summary: "Forget a record. It can still be read by its id."}
  - target: $.paths.*[?@.operationId == 'getMemoryRecordFile']
    update: {summary: "Download the file in one part of a record."}
  - target: $.paths.*[?@.operationId == 'getMemoryRecordHistory']
    update: {summary: "List a record's versions."}
  - target: $.paths.*[?@.operationId == 'operateMemoryRecord']
    update: {summary: "Run an operation that the record's type defines."}
  - target: $.paths.*[?@.operationId == 'recallMemory']
    update: {summary: "Search a memory and those below it."}
  - target: $.paths.*[?@.operationId == 'graphMemory']
    update: {summary: "Get records with the references between them."}
  - target: $.paths.*[?@.operationId == 'eraseMemoryRecords']
    update: {summary: "Destroy records for good."}
  - target: $.paths.*[?@.operationId == 'listMemoryQueries']
    update: {summary: "List the named queries."}
  - target: $.paths.*[?@.operationId == 'defineMemoryQuery']
    update: {summary: "Store a query under a name."}
  - target: $.paths.*[?@.operationId == 'runMemoryQuery']
    update: {summary: "Run a named query."}
  - target: $.paths.*[?@.operationId == 'freeMemoryQuery']
    update: {summary: "Run a statement in the provider's own language."}
  - target: $.paths.*[?@.operationId == 'listMemorySnapshots']
    update: {summary: "List the snapshots."}
  - target: $.paths.*[?@.operationId == 'createMemorySnapshot']
    update: {summary: "Name the memory's present state."}
  - target: $.paths.*[?@.operationId == 'listMemoryConsolidations']
    update: {summary: "List the consolidation runs."}
  - target: $.paths.*[?@.operationId == 'startMemoryConsolidation']
    update: {summary: "Start a consolidation run."}
  - target: $.paths.*[?@.operationId == 'getMemoryConsolidation']
    update: {summary: "Read one consolidation run."}
  - target: $.paths.*[?@.operationId == 'listMemoryConsolidationChanges']
    update: {summary: "List the records that a run changed."}
  - target: $.paths.*[?@.operationId == 'revertMemoryConsolidation']
    update: {summary: "Undo a run."}
  - target: $.paths.*[?@.operationId == 'listHarnessMemories']
    update: {summary: "List the memories that a harness can reach."}
  - target: $.paths.*[?@.operationId == 'setHarnessMemories']
    update: {summary: "Choose a harness's default memory, and whether its turns are observed."}

  - target: $.components.schemas.Memory
    update: {description: "A node in the tree of memories."}
  - target: $.components.schemas.MemoryCreate
    update: {description: "A new memory's settings."}
  - target: $.components.schemas.MemoryUpdate
    update: {description: "The settings of a memory that can change."}
  - target: $.components.schemas.MemoryDeleted
    update: {description: "Confirms a deletion, and lists the memories that went with it."}
  - target: $.components.schemas.MemoryList
    update: {description: "Some memories."}
  - target: $.components.schemas.MemoryNeighbour
    update: {description: "A parent or a child, in brief."}
  - target: $.components.schemas.MemoryPrivilege
    update: {description: "One thing that a grant can allow."}
  - target: $.components.schemas.Deleted
    update: {description: "Confirms that something is gone."}
  - target: $.components.schemas.FreeObject
    update: {description: "An object with any keys."}
  - target: $.components.schemas.MemoryGrant
    update: {description: "What a member or a group may do in a memory."}
  - target: $.components.schemas.MemoryGrantCreate
    update: {description: "Asks for a grant."}
  - target: $.components.schemas.MemoryGrantList
    update: {description: "The grants that hold in a memory."}
  - target: $.components.schemas.MemoryReference
    update: {description: "A link from one record to another."}
  - target: $.components.schemas.MemoryWriter
    update: {description: "Who wrote a record. The server sets it."}
  - target: $.components.schemas.MemoryFilter
    update: {description: "Conditions on records."}
  - target: $.components.schemas.MemoryContentPart
    update: {description: "Text or a file in a record."}
  - target: $.components.schemas.MemoryRecord
    update: {description: "One version of something remembered. Its content is not to be trusted."}
  - target: $.components.schemas.MemoryRecordCreate
    update: {description: "A record to write."}
  - target: $.components.schemas.MemoryRecordRevise
    update: {description: "What changes in a record's next version."}
  - target: $.components.schemas.MemoryRecordRef
    update: {description: "Names a record and its memory."}
  - target: $.components.schemas.MemoryRecordList
    update: {description: "A page of records."}
  - target: $.components.schemas.MemoryObserve
    update: {description: "Episodes to add."}
  - target: $.components.schemas.MemoryJob
    update: {description: "An observation that is handled in the background."}
  - target: $.components.schemas.MemoryPrime
    update: {description: "The records that an agent starts with."}
  - target: $.components.schemas.MemoryRecallRequest
    update: {description: "A search."}
  - target: $.components.schemas.MemoryRecall
    update: {description: "A search's results. `degraded` names the parts that were not met."}
  - target: $.components.schemas.MemoryGraphRequest
    update: {description: "Asks for the records around one."}
  - target: $.components.schemas.MemoryGraph
    update: {description: "Records, and the references between them."}
  - target: $.components.schemas.MemoryErase
    update: {description: "The records to destroy."}
  - target: $.components.schemas.MemoryErasure
    update: {description: "What was destroyed, and what could not be reached."}
  - target: $.components.schemas.MemoryQuery
    update: {description: "A query that is stored under a name."}
  - target: $.components.schemas.MemoryQueryList
    update: {description: "The named queries."}
  - target: $.components.schemas.MemoryQueryRun
    update: {description: "The arguments of a named query."}
  - target: $.components.schemas.MemoryFreeQuery
    update: {description: "A statement in the provider's own language."}
  - target: $.components.schemas.MemoryOperationResult
    update: {description: "What an operation on a record gave."}
  - target: $.components.schemas.MemorySnapshot
    update: {description: "A named state of a memory."}
  - target: $.components.schemas.MemorySnapshotCreate
    update: {description: "Asks for a snapshot."}
  - target: $.components.schemas.MemorySnapshotList
    update: {description: "A memory's snapshots."}
  - target: $.components.schemas.MemoryConsolidation
    update: {description: "One run that tidies a memory's records."}
  - target: $.components.schemas.MemoryConsolidationStart
    update: {description: "Asks for a run, within a budget."}
  - target: $.components.schemas.MemoryConsolidationList
    update: {description: "A memory's consolidation runs."}
  - target: $.components.schemas.MemoryProvider
    update: {description: "A store for memories, and what it can do."}
  - target: $.components.schemas.MemoryProviderList
    update: {description: "The server's providers."}
  - target: $.components.schemas.MemoryType
    update: {description: "A type of record."}
  - target: $.components.schemas.MemoryTypeList
    update: {description: "The types of record that the server knows."}
  - target: $.components.schemas.HarnessMemories
    update: {description: "The memories that a harness can reach."}
  - target: $.components.schemas.HarnessMemorySettings
    update: {description: "How a harness uses its memories."}

  - target: $.components.schemas.Memory.properties.records
    update: {x-uhp-name: MemoryRecordCount, description: "How many records a memory holds, if that is known."}
  - target: $.components.schemas.Memory.properties.children
    update: {x-uhp-name: MemoryChildCount, description: "How many children a memory has."}
  - target: $.components.schemas.MemoryRecord.properties.time
    update: {x-uhp-name: MemoryRecordTime, description: "When a record was true, and when it was written."}
  - target: $.components.schemas.MemoryRecord.properties.follows
    update: {x-uhp-name: MemoryRecordFollows, description: "What a record is kept in step with."}
  - target: $.components.schemas.MemoryContentPart.properties.file
    update: {x-uhp-name: MemoryFile, description: "A file in a record."}
  - target: $.components.schemas.MemoryGraph.properties.edges.items
    update: {x-uhp-name: MemoryEdge, description: "A reference between two records."}
  - target: $.components.schemas.MemoryGraph.properties.nodes.items
    update: {x-uhp-name: MemoryNode, description: "A record in a graph."}
  - target: $.components.schemas.MemoryGraph.properties.nodes.items.properties.memory
    update: {x-uhp-name: MemoryNodeOrigin, description: "The memory that holds a node."}
  - target: $.components.schemas.MemoryProvider.properties.graph
    update: {x-uhp-name: MemoryProviderGraph, description: "Where a provider's entities come from."}
  - target: $.components.schemas.MemoryProvider.properties.content
    update: {x-uhp-name: MemoryProviderContent, description: "The media that a provider takes."}
  - target: $.components.schemas.MemoryType.properties.operations.items
    update: {x-uhp-name: MemoryOperation, description: "An operation that a type defines."}
  - target: $.components.schemas.HarnessMemories.properties.data.items
    update: {x-uhp-name: HarnessMemory, description: "A memory, and what the harness may do in it."}
  - target: $.components.schemas.MemoryObserve.properties.episodes.items
    update: {x-uhp-name: MemoryEpisode, description: "Something that happened."}
  - target: $.components.schemas.MemoryObserve.properties.episodes.items.properties.time
    update: {x-uhp-name: MemoryEpisodeTime, description: "When it happened."}
  - target: $.components.schemas.MemoryRecall.properties.results.items
    update: {x-uhp-name: MemoryMatch, description: "A record that a search found."}
  - target: $.components.schemas.MemoryRecall.properties.results.items.properties.memory
    update: {x-uhp-name: MemoryMatchOrigin, description: "The memory that holds a match."}
