// Holds conversations through one of Node's stock clients, as converse.py does for Python's.

import { json } from "node:stream/consumers";

import { createOpenAI } from "@ai-sdk/openai";
import { generateText, streamText } from "ai";
import OpenAI from "openai";

const [name, baseURL, apiKey] = process.argv.slice(2);

function openaiNode(model, isChained) {
  const { responses } = new OpenAI({ baseURL, apiKey });
  let options = { model, input: [] };
  return async (prompt, isStreamed) => {
    options.input.push({ role: "user", content: prompt });
    const response = await (isStreamed
      ? responses.stream(options).finalResponse()
      : responses.create(options));
    if (response.error) throw new Error(response.error.message);
    options = isChained
      ? { model, input: [], previous_response_id: response.id }
      : { model, input: [...options.input, ...response.output] };
    return { text: response.output_text, kept: JSON.stringify(response) };
  };
}

function vercel(modelName, isChained) {
  const model = createOpenAI({ baseURL, apiKey })(modelName);
  let messages = [];
  let previousResponseId;
  return async (prompt, isStreamed) => {
    messages.push({ role: "user", content: prompt });
    const options = { model, messages, providerOptions: { openai: { previousResponseId } } };
    const result = isStreamed
      ? streamText({ ...options, onError() {} })
      : await generateText(options);
    if (isStreamed) {
      for await (const part of result.fullStream) {
        if (part.type === "error") throw new Error(JSON.stringify(part.error));
      }
    }
    const response = await result.response;
    previousResponseId = isChained ? response.id : undefined;
    messages = isChained ? [] : [...messages, ...response.messages];
    return { text: await result.text, kept: JSON.stringify(await result.content) };
  };
}

const client = { "openai-node": openaiNode, vercel }[name];
const conversations = [];
for (const { model, prompts, is_streamed, is_chained } of await json(process.stdin)) {
  const turn = client(model, is_chained);
  const turns = [];
  for (const prompt of prompts) {
    turns.push(await turn(prompt, is_streamed).catch((error) => ({ error: String(error) })));
  }
  conversations.push(turns);
}
console.log(JSON.stringify(conversations));
