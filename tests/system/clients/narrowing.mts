// Must compile against the export of UHP with the tests' vendor overlay.
import type { components } from "./uhp.js";

type Schemas = components["schemas"];

// True only for the same type, so that neither `any` nor `never` passes.
type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

export function event(event: Schemas["StreamEvent"]): void {
  if (event.type === "response.output_text.delta") {
    true satisfies Same<typeof event.delta, string>;
  } else if (event.type === "response.completed") {
    true satisfies Same<typeof event.response, Schemas["Response"]>;
  } else if (event.type === "acme.progress") {
    true satisfies Same<typeof event.percent, number>;
  } else if (event.type === "acme.inline") {
    true satisfies Same<typeof event.note, string>;
  }
  true satisfies Same<typeof event.sequence_number, number>;
}

export function outputItem(item: Schemas["Response"]["output"][number]): void {
  if (item.type === "function_call") {
    true satisfies Same<typeof item.arguments, string>;
  } else if (item.type === "message") {
    true satisfies Same<typeof item.content, Schemas["ContentPart"][]>;
  }
}

export function inputItem(item: Schemas["InputItem"]): void {
  if (item.type === "input_text") {
    true satisfies Same<typeof item.text, string>;
  }
}

export const untagged: Schemas["InputItem"] = { role: "user", content: "Hello" };
export const newError: Schemas["Error"] = { type: "new", code: "new", message: "" };
