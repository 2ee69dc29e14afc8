overlay: 1.0.0
info:
  title: Environments
  version: '1'
actions:
  # A path in an environment is one parameter, however many slashes it has.
  - x-rule: ENV-5
    target: $.components.parameters.EnvironmentPath
    update: {x-uhp-slashes: true}

  - x-rule: ERR-3
    target: $
    update:
      x-uhp-errors:
        environment_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The caller has no environment with that id."}
        environment_exists:
          {status: 409, type: invalid_request_error,
           doc: "Another environment has that slug."}
        environment_not_ready:
          {status: 409, type: invalid_request_error,
           doc: "That version has not been built."}
        environment_busy:
          {status: 409, type: invalid_request_error, retry: idle,
           doc: "A build is running."}
        environment_invalid:
          {status: 422, type: invalid_request_error,
           doc: "The name, path or package cannot be used."}
        environment_unavailable:
          {status: 503, type: server_error, retry: backoff,
           doc: "Environments are out of service at the moment."}

  - x-rule: ENV-1
    target: $.paths.*[?@.tags[0] == 'Environments']
    update: {x-uhp-class: full, x-uhp-capability: environments}
  - x-rule: ENV-11
    target: $.paths.*[?@.operationId == 'checkEnvironmentPackage']
    update:
      summary: Ask a package's registry whether it exists.
      x-uhp-optional: true
  # An unknown manager has an error code of its own, so the service must see it.
  - x-rule: GAP-8
    target: $.paths.*[?@.operationId == 'checkEnvironmentPackage'].parameters[?@.name == 'manager'].schema.enum
    remove: true
  - target: $.paths.*[?@.operationId == 'listEnvironments']
    update:
      summary: List the caller's environments.
  - target: $.paths.*[?@.operationId == 'createEnvironment']
    update:
      summary: Make an empty environment.
  - target: $.paths.*[?@.operationId == 'listEnvironmentRuntimes']
    update:
      summary: List what builds can use here.
  - target: $.paths.*[?@.operationId == 'getEnvironment']
    update:
      summary: Read one environment.
  - target: $.paths.*[?@.operationId == 'updateEnvironment']
    update:
      summary: Change an environment's settings. Its slug stays.
  - target: $.paths.*[?@.operationId == 'deleteEnvironment']
    update:
      summary: Delete an environment with all its versions.
  - target: $.paths.*[?@.operationId == 'listEnvironmentFiles']
    update:
      summary: List the source files and folders.
  - target: $.paths.*[?@.operationId == 'getEnvironmentFile']
    update:
      summary: Download one source file.
  - target: $.paths.*[?@.operationId == 'putEnvironmentFile']
    update:
      summary: Write one source file, making its folders.
  - target: $.paths.*[?@.operationId == 'deleteEnvironmentFile']
    update:
      summary: Delete a source file or folder.
  - target: $.paths.*[?@.operationId == 'makeEnvironmentDirectory']
    update:
      summary: Make an empty source folder.
  - target: $.paths.*[?@.operationId == 'importEnvironment']
    update:
      summary: Add source from an archive or a git repository.
  - target: $.paths.*[?@.operationId == 'buildEnvironment']
    update:
      summary: Start building the next version.
  - target: $.paths.*[?@.operationId == 'getEnvironmentBuild']
    update:
      summary: Read a build's stage and log.
  - target: $.paths.*[?@.operationId == 'listEnvironmentVersions']
    update:
      summary: List the versions, and the active one.
  - target: $.paths.*[?@.operationId == 'activateEnvironmentVersion']
    update:
      summary: Point new tasks at a finished version.
  - target: $.paths.*[?@.operationId == 'listEnvironmentHarnesses']
    update:
      summary: List the harnesses that name an environment.

  - target: $.paths.*[?@.operationId == 'deleteEnvironment'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentDeleted, description: "Confirms that an environment is gone."}
  - target: $.paths.*[?@.operationId == 'putEnvironmentFile'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentFileWritten, description: "Confirms a write."}
  - target: $.paths.*[?@.operationId == 'deleteEnvironmentFile'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentFileDeleted, description: "Confirms that a path is gone."}
  - target: $.paths.*[?@.operationId == 'makeEnvironmentDirectory'].requestBody.content.*.schema
    update: {x-uhp-name: EnvironmentDirectoryCreate, description: "The folder to make."}
  - target: $.paths.*[?@.operationId == 'makeEnvironmentDirectory'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentDirectory, description: "Confirms a new folder."}
  - target: $.paths.*[?@.operationId == 'listEnvironmentVersions'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentVersionList, description: "The versions, and the active one."}
  - target: $.paths.*[?@.operationId == 'listEnvironmentHarnesses'].responses['200'].content.*.schema
    update: {x-uhp-name: EnvironmentHarnessList, description: "The harnesses that name an environment."}
  - target: $.paths.*[?@.operationId == 'listEnvironmentHarnesses'].responses['200'].content.*.schema.properties.harnesses.items
    update: {x-uhp-name: EnvironmentHarness, description: "A harness, in brief."}
  - target: $.components.schemas.Environment.properties.files
    update: {x-uhp-name: EnvironmentSize, description: "How much source there is."}
  - target: $.components.schemas.Environment.properties.declared
    update: {x-uhp-name: DeclaredPackages, description: "The packages asked for, by manager."}
  - target: $.components.schemas.Environment.properties.runtime
    update: {x-uhp-name: EnvironmentRuntime, description: "The interpreter that builds use."}
  - target: $.components.schemas.EnvironmentRuntimes.properties.os
    update: {x-uhp-name: OperatingSystem, description: "The system that builds run on."}
  - target: $.components.schemas.EnvironmentCreate.properties.packages
    update: {x-uhp-name: PackageSpecs, description: "The packages to install, by manager."}
  - target: $.components.schemas.EnvironmentCreate.properties.runtime
    update: {x-uhp-name: RuntimeChoice, description: "The interpreter to build with."}
  - target: $.components.schemas.EnvironmentImport.properties.git
    update: {x-uhp-name: GitSource, description: "A repository, and a branch or tag in it."}
  - target: $.tags[?@.name == 'Environments']
    update: {description: "Projects that are built once and mounted in many sessions."}
  - target: $.components.schemas.Environment
    update: {description: "A project with its installed dependencies. Its times are in milliseconds."}
  - target: $.components.schemas.DeclaredPackage
    update: {description: "A package as it was asked for, and as that was understood."}
  - target: $.components.schemas.EnvironmentPackageCheck
    update: {description: "A registry's answer. `exists` is null if there was none."}
  - target: $.components.schemas.EnvironmentRuntimes
    update: {description: "What builds can use on a server."}
  - target: $.components.schemas.EnvironmentPackage
    update: {description: "A package that a build installed."}
  - target: $.components.schemas.EnvironmentVersion
    update: {description: "One build, in brief."}
  - target: $.components.schemas.EnvironmentBuild
    update: {description: "One build, with its log."}
  - target: $.components.schemas.EnvironmentCreate
    update: {description: "An environment's settings, as they are written."}
  - target: $.components.schemas.EnvironmentList
    update: {description: "The caller's environments."}
  - target: $.components.schemas.EnvironmentFileEntry
    update: {description: "A source file or folder."}
  - target: $.components.schemas.EnvironmentFileList
    update: {description: "All the source of an environment."}
  - target: $.components.schemas.EnvironmentImport
    update: {description: "Asks for source from git."}
  - target: $.components.schemas.EnvironmentImportResult
    update: {description: "What an import wrote and what it dropped."}
