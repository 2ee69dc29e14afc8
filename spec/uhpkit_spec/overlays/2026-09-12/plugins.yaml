overlay: 1.0.0
info:
  title: Plugins
  version: '1'
actions:
  # The server takes the name from the manifest, so a client need not send it.
  - x-rule: PLUG-2
    target: $.components.schemas.Plugin.required[?@ == 'name']
    remove: true

  - x-rule: ERR-3
    target: $
    update:
      x-uhp-errors:
        plugin_not_found:
          {status: 404, type: invalid_request_error,
           doc: "The harness has no plugin of that name."}
        plugin_conflict:
          {status: 409, type: invalid_request_error,
           doc: "Two sources offer a component of the same name."}
        plugin_invalid:
          {status: 422, type: invalid_request_error,
           doc: "The package does not load; `detail` has the path and the reason."}
        unsupported_plugin_schema:
          {status: 422, type: invalid_request_error,
           doc: "The manifest is for a version that the server lacks."}
        unsupported_transport:
          {status: 422, type: invalid_request_error,
           doc: "The base cannot use an MCP server of that kind."}

  - x-rule: PLUG-9
    target: $.paths.*[?@.operationId == 'getPluginFiles']
    update:
      summary: Read an installed plugin's package, exactly as it was written.
      x-uhp-class: full
      x-uhp-capability: plugins
  - x-rule: PLUG-12
    target: $.paths.*[?@.operationId == 'exportHarnessPlugin']
    update:
      summary: Package a harness's own skills and servers, less credentials.
      x-uhp-class: full
      x-uhp-capability: plugins

  - target: $.components.schemas.PluginManifest.properties.author
    update: {x-uhp-name: PluginAuthor, description: "Who made a plugin."}
  - target: $.tags[?@.name == 'Plugins']
    update: {description: "Agent Plugins packages in a harness."}
  - target: $.components.schemas.Plugin
    update: {description: "An installed package. Write its files or blob; the server derives the rest."}
  - target: $.components.schemas.PluginManifest
    update: {description: "The parsed `plugin.json`."}
  - target: $.components.schemas.PluginMcpServer
    update: {description: "An MCP server from a plugin, with placeholders as written."}
  - target: $.components.schemas.PluginSkill
    update: {description: "A skill from a plugin."}
  - target: $.components.schemas.PluginSkipped
    update: {description: "A part of a package that was left out, and why."}
