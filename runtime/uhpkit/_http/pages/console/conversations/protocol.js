/**
 * The parts of the protocol's objects that conversations read.
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {string} title
 * @property {string} status
 * @property {string} harness_id
 * @property {number} updated_at
 * @property {string | null} [environment]
 * @property {{ session_id: string } | null} [branched_from]
 *
 * @typedef {{ id: string, status: string, user: string, imported?: boolean }} Turn
 * @typedef {{ container_id: string, file_id: string, filename: string }} Citation
 * @typedef {{ text: string, annotations?: Citation[] }} Part
 * @typedef {{ type: "message", content: Part[] }} Message
 * @typedef {{ type: "reasoning", summary: Part[] }} Reasoning
 * @typedef {{ type: "function_call", call_id: string, name: string, arguments: string }} ToolCall
 * @typedef {{ type: "function_call_output", call_id: string, output: string, status: string }} ToolResult
 *
 * @typedef {object} Question
 * @property {"input_request"} type
 * @property {string} id
 * @property {"choice" | "confirm" | "free_text" | "secret"} kind
 * @property {string} prompt
 * @property {{ id: string, label: string }[]} [options]
 * @property {number} [expires_at]
 *
 * @typedef {Message | Reasoning | ToolCall | ToolResult | Question} Item
 *
 * @typedef {object} Response
 * @property {string} id
 * @property {string} status
 * @property {string} model
 * @property {Item[]} output
 * @property {{ code: string, message: string, detail?: { reason?: string } | null } | null} [error]
 * @property {{ reason?: string } | null} [incomplete_details]
 * @property {{ input_tokens: number, output_tokens: number } | null} [usage]
 * @property {Metadata} metadata
 *
 * @typedef {object} Metadata
 * @property {string} session_id
 * @property {string} [requested_model]
 * @property {boolean} [model_fallback]
 * @property {{ message: string }[]} [uhpkit_notices]
 *
 * @typedef {object} StreamEvent Which of its fields it has depends on its type.
 * @property {string} type
 * @property {number} sequence_number
 * @property {number} output_index
 * @property {Item} item
 * @property {string} delta
 * @property {string} message
 * @property {Response} response
 */

/** @param {Response} response */
export function questionOf({ output }) {
  return output.find((item) => item.type === "input_request");
}

/** @param {Response} response */
export function wasInterrupted({ error }) {
  return error?.detail?.reason === "interrupted";
}

/** @param {Message | Reasoning} item */
export function textOf(item) {
  const parts = item.type === "message" ? item.content : item.summary;
  return parts.map((part) => part.text).join("");
}

/**
 * Return what the agent said, with an empty line between its messages.
 * @param {Response} response
 */
export function answerOf({ output }) {
  const messages = output.filter((item) => item.type === "message");
  return messages.map(textOf).filter(Boolean).join("\n\n");
}

/** @param {Response} response */
export function citationsOf({ output }) {
  const messages = output.filter((item) => item.type === "message");
  return messages.flatMap(({ content }) => content.flatMap((part) => part.annotations ?? []));
}
