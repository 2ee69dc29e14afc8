/** A harness's own MCP servers, whose credentials can be written but never read. */

import { checkbox, labelled, select } from "../parts/inputs.js";
import { entry, entryList, section } from "../parts/layout.js";
import { button, field } from "../shell/controls.js";
import { formDialog } from "../shell/dialogs.js";
import { h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { componentActions, offBadge } from "./components.js";
import { withChanged } from "./harness.js";

/**
 * @typedef {import("./detail.js").Editor} Editor
 * @typedef {import("./harness.js").McpServer} McpServer
 */

const HIDDEN = "<hidden>";

/**
 * @param {import("./harness.js").Harness} harness
 * @param {Editor | null} editor
 */
export function mcpServersSection({ mcpServers }, editor) {
  const actions = editor && button([icon("plus"), "Add a server"], () => ask(editor), "small");
  const entries = mcpServers.map((server) => {
    const headers = Object.keys(server.headers ?? {});
    const actions = editor && componentActions(editor, "mcpServers", server, () => ask(editor, server));
    return entry(
      { name: server.name, badges: offBadge(server), actions },
      h("code", { class: "muted" }, server.url),
      headers.length > 0 && h("p", { class: "muted small" }, `Headers: ${headers.join(", ")}`),
    );
  });
  return section({ title: "MCP servers", actions }, entryList(entries, "No MCP servers. A server gives the agent more tools."));
}

/**
 * Ask for a new server, or for changes to one.
 * @param {Editor} editor
 * @param {McpServer} [old]
 */
async function ask(editor, old) {
  const name = h("input", { required: true, autocapitalize: "off" });
  const url = h("input", { required: true, type: "url", value: old?.url, placeholder: "https://" });
  const transport = select([["http", "Streamable HTTP"], ["sse", "Server-sent events"]], old?.transport);
  const token = h("input", { type: "password", autocomplete: "new-password" });
  const dropsToken = checkbox();
  const lines = Object.entries(old?.headers ?? {}).map((header) => header.join(": "));
  const headers = h("textarea", { rows: 2, class: "mono", spellcheck: "false", value: lines.join("\n") });

  function submit() {
    const keepsToken = old && !token.value && !dropsToken.checked;
    const given = {
      url: url.value,
      transport: transport.value,
      headers: parseHeaders(headers.value),
      auth: keepsToken ? undefined : token.value,
    };
    if (url.value !== old?.url && Object.values(given.headers).includes(HIDDEN)) {
      throw new Error("Stored values are sent only to the URL that they were given for. Enter the headers' values again.");
    }
    return editor.save(({ mcpServers }) => ({
      mcpServers: old ? withChanged(mcpServers, old.name, () => given) : [...mcpServers, { name: name.value, ...given }],
    }));
  }

  const isSaved = await formDialog(
    { title: old ? `Edit ${old.name}` : "Add an MCP server", action: old ? "Save" : "Add server", submit },
    !old && field("Name", name),
    field("URL", url),
    field("Transport", transport),
    field("Bearer token", token, old ? "Leave it empty to keep the stored one. A new URL needs it again." : "Optional. It is never shown again."),
    old && labelled(dropsToken, "Remove the stored token"),
    field("Headers", headers, ["One on each line, as Name: value.", lines.length > 0 && ` ${HIDDEN} keeps the stored value.`]),
  );
  if (isSaved) editor.show();
}

/** @param {string} text */
function parseHeaders(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const colon = line.indexOf(":");
      if (colon < 1) throw new Error("Write each header as Name: value.");
      return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
    }),
  );
}
