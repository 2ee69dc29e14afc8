/** Runs one conversation: loads it, sends its messages, and follows their tasks. */

import { ApiError, api, path } from "../shell/api.js";
import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { href, navigate } from "../shell/router.js";
import { announce, isAbort, messageOf } from "../shell/states.js";
import { slot } from "../shell/storage.js";
import { acceptDrops } from "./composer/attachments.js";
import { Choices } from "./composer/choices.js";
import { Composer } from "./composer/composer.js";
import { answerControls, hasExpired, resumeControls } from "./composer/follow-ups.js";
import { hasKeyboard } from "./composer/keys.js";
import { follow } from "./follow.js";
import { sessionHeader, titleOf } from "./header.js";
import { Outbox } from "./outbox.js";
import { answerOf, questionOf, wasInterrupted } from "./protocol.js";
import { problemOf } from "./transcript/ending.js";
import { promptOfAnswer, promptOfResume } from "./transcript/prompt.js";
import { Transcript } from "./transcript/transcript.js";
import { TurnView } from "./transcript/turn.js";

/**
 * @import { Draft } from "./composer/composer.js"
 * @import { Outgoing } from "./outbox.js"
 * @import { Question, Response, Session, Turn } from "./protocol.js"
 */

const ANNOUNCED_LENGTH = 500;
/** These refusals mean that the session has gone on elsewhere, such as in another tab. */
const OUT_OF_DATE = ["session_busy", "input_not_pending", "resume_not_pending"];

export class Conversation {
  /** @type {{ id: string, name: string }[]} */
  #harnesses = [];
  /** @type {TurnView | null} */
  #latest = null;
  #latestId = "";
  /** @type {{ id: string, turn: TurnView } | null} */
  #branchPoint = null;
  /** @type {(() => unknown) | null} Stops what is under way. It is null while nothing is. */
  #stop = null;
  #canContinue = false;
  #sessionId;
  #screen;
  #header;
  #list;
  #outbox;
  #transcript;
  #choices;
  #composer;

  /**
   * @param {import("../shell/router.js").Screen} screen
   * @param {HTMLElement} header
   * @param {import("./session-list.js").SessionList} list
   */
  constructor(screen, header, list) {
    const { canWrite, capabilities, signal } = screen;
    this.#sessionId = screen.parts[0] ?? "";
    this.#screen = screen;
    this.#header = header;
    this.#list = list;
    this.#outbox = new Outbox(this.#slot("outbox"));
    this.#transcript = new Transcript(() => this.#branch, signal);
    this.#choices = new Choices(screen, (error) => this.#report(error));
    this.#composer = new Composer({
      choices: this.#choices.element,
      draft: this.#slot("draft"),
      takesFiles: Boolean(capabilities.files_input),
      onSend: (draft) => this.#sendMessage(draft),
      onStop: () => this.#stop?.(),
    });
    this.element = h("div", { class: this.#sessionId ? "conversation" : "conversation unstarted" });
    if (canWrite && capabilities.files_input) {
      acceptDrops(this.element, (files) => this.#composer.attachments.add(files));
    }
  }

  /** Fetch all that the first view needs. */
  async load() {
    const { canWrite, signal } = this.#screen;
    const [{ harnesses }, stored] = await Promise.all([
      api.get("v1/harnesses", { signal }),
      this.#sessionId ? this.#fetch() : null,
    ]);
    this.#harnesses = harnesses;
    const harness = stored && this.#harnessOf(stored.session);
    this.#canContinue = canWrite && (!stored || Boolean(harness));
    if (stored) await this.#show(stored);
    if (canWrite && !stored) await this.#choices.loadForNew(harnesses);
    if (canWrite && harness) {
      const { model, metadata } = this.#latest?.response ?? stored.running ?? {};
      const preferred = { model: metadata?.requested_model ?? model, environment: stored.session.environment };
      await this.#choices.loadForSession(harness, preferred);
    }
    const reason = canWrite ? "Its harness has been deleted, so this conversation cannot go on." : "Your token is read-only.";
    fill(
      this.element,
      !stored && h("div", { class: "welcome" }, h("h2", null, "What should the agent do?")),
      this.#transcript.element,
      this.#canContinue ? this.#composer.element : h("p", { class: "column closed hint" }, reason),
    );
  }

  /** Begin, once the conversation is on the page. */
  start() {
    this.#focus();
    const catchUp = () => {
      // If this fails, the next send still finds out that the session has gone on.
      if (!document.hidden) this.#catchUp().catch(() => {});
    };
    document.addEventListener("visibilitychange", catchUp, { signal: this.#screen.signal });
    const unsent = this.#canContinue && this.#outbox.recover();
    if (unsent) this.#send(unsent);
  }

  /** @param {string} name */
  #slot(name) {
    return slot(this.#screen.identity.principal, `${name}:${this.#sessionId}`);
  }

  /** @param {Session} session */
  #harnessOf(session) {
    return this.#harnesses.find(({ id }) => id === session.harness_id);
  }

  /** @returns {Promise<{ session: Session, turns: Turn[], running?: Response }>} */
  async #fetch() {
    const options = { signal: this.#screen.signal };
    const session = await api.get(path`v1/sessions/${this.#sessionId}`, options);
    const { turns } = await api.get(path`v1/sessions/${this.#sessionId}/turns`, options);
    const last = turns.at(-1);
    // Only its response says which model a running task uses, and so the next one should.
    const running = last?.status === "in_progress" ? await api.get(path`v1/responses/${last.id}`, options) : undefined;
    return { session, turns, running };
  }

  /** @param {{ session: Session, turns: Turn[] }} stored */
  async #show({ session, turns }) {
    this.#latest = await this.#transcript.show(turns);
    this.#latestId = turns.at(-1)?.id ?? "";
    this.#setBranchPoint(null);
    this.#showSession(session);
    if (this.#latest && !this.#latest.response) this.#follow(this.#latest, this.#latestId);
    else this.#offerFollowUp();
  }

  /** Show the turns that were added elsewhere, if there are any. */
  async #catchUp() {
    if (!this.#sessionId || this.#stop) return;
    const stored = await this.#fetch();
    if (!this.#stop && stored.turns.at(-1)?.id !== this.#latestId) await this.#show(stored);
  }

  /** @param {Session} session */
  #showSession(session) {
    if (this.#screen.signal.aborted) return;
    const onDeleted = () => {
      this.#list.remove(session.id);
      this.#slot("draft").set(null);
      location.replace(href("conversations"));
    };
    if (this.#header.dataset.session !== session.id) {
      this.#header.dataset.session = session.id;
      fill(this.#header, sessionHeader(this.#screen, session, this.#harnessOf(session)?.name, onDeleted));
    }
    this.#screen.setTitle(titleOf(session));
    this.#list.update(session);
  }

  #refreshSession() {
    api.get(path`v1/sessions/${this.#sessionId}`, { signal: this.#screen.signal }).then(
      (session) => this.#showSession(session),
      () => {}, // Only the title and the list's badge wait for this, and the next turn tries again.
    );
  }

  /** @param {Draft} draft */
  #sendMessage(draft) {
    const { text, uploads } = draft;
    const files = uploads.map(({ id, filename }) => ({ type: "input_file", file_id: id, filename }));
    const content = [...(text.trim() ? [{ type: "input_text", text }] : []), ...files];
    const branch = this.#branchPoint && { previous_response_id: this.#branchPoint.id, branch: true };
    const body = { ...this.#bodyWith({ type: "message", role: "user", content }), ...branch };
    return this.#send({ body, prompt: { text, files: uploads.map(({ filename }) => filename) }, draft });
  }

  /** @param {object} item */
  #bodyWith(item) {
    return { ...this.#choices.fields(), previous_response_id: this.#latestId || undefined, input: [item] };
  }

  /** @param {Outgoing} outgoing */
  async #send(outgoing) {
    const turn = new TurnView(outgoing.prompt);
    const response = await this.#deliver(outgoing, turn);
    if (!response || this.#screen.signal.aborted) return;
    const sessionId = response.metadata.session_id;
    if (outgoing.body.branch) return navigate("conversations", sessionId);
    // After a reload, the turn may have been loaded with the others before its message was sent again.
    if (response.id === this.#latestId) return turn.element.remove();
    if (!this.#sessionId) this.#becomeSession(sessionId);
    this.#setBranchPoint(null);
    this.#latest?.offer();
    this.#latest = turn;
    this.#latestId = response.id;
    this.#refreshSession();
    this.#follow(turn, response.id);
  }

  /**
   * Get a message to the server. If that fails, give it back to the person and return null.
   * @param {Outgoing} outgoing
   * @param {TurnView} turn
   */
  async #deliver(outgoing, turn) {
    const givenUp = new AbortController();
    const giveUp = () => {
      this.#outbox.abandon();
      givenUp.abort();
    };
    const isIdle = !this.#stop;
    if (isIdle) this.#setStop(giveUp);
    this.#composer.report("");
    turn.showActivity("Sending…");
    this.element.classList.remove("unstarted");
    this.#transcript.add(turn);
    let failure;
    try {
      const response = await this.#outbox.send(outgoing, {
        onRetry: () => turn.showActivity("The server cannot be reached. Trying again…"),
        signal: AbortSignal.any([givenUp.signal, this.#screen.signal]),
      });
      // The person pressed Stop while it was on its way.
      if (givenUp.signal.aborted) cancel(response.id).catch((error) => this.#report(error));
      return response;
    } catch (error) {
      turn.element.remove();
      this.element.classList.toggle("unstarted", !this.#sessionId);
      // If the screen was left with no answer, the outbox still has the message.
      if (outgoing.draft && (!isAbort(error) || givenUp.signal.aborted)) this.#composer.restore(outgoing.draft);
      failure = error;
      return null;
    } finally {
      if (this.#stop === giveUp) this.#setStop(null);
      if (failure) this.#report(failure);
    }
  }

  /** @param {unknown} error */
  async #report(error) {
    if (isAbort(error)) return;
    this.#composer.report(messageOf(error));
    if (error instanceof ApiError && OUT_OF_DATE.includes(error.code)) {
      await this.#catchUp().catch(() => {}); // The person has been told already.
    }
  }

  /**
   * Take on the session that the first message made, without showing the screen afresh.
   * @param {string} sessionId
   */
  #becomeSession(sessionId) {
    this.#sessionId = sessionId;
    history.pushState(null, "", href("conversations", sessionId));
    this.#outbox = new Outbox(this.#slot("outbox"));
    this.#composer.moveDraft(this.#slot("draft"));
    this.#choices.keepOnlyLaterChoices();
  }

  /**
   * @param {TurnView} turn
   * @param {string} responseId
   */
  async #follow(turn, responseId) {
    this.#setStop(() => cancel(responseId));
    this.#composer.setHidden(false);
    if (document.activeElement === document.body) this.#composer.focus();
    turn.showActivity("Working…");
    announce("The agent is working.");
    try {
      const response = await follow(responseId, {
        onEvents: (events) => turn.receive(events),
        onConnection: (isUp) => turn.showActivity(isUp ? "Working…" : "The connection was lost. Reconnecting…"),
        signal: this.#screen.signal,
      });
      turn.finish(response, this.#branch);
      announce(summaryOf(response));
      this.#refreshSession();
    } catch (error) {
      if (isAbort(error)) return;
      const problem = h("span", null, `This task can no longer be followed. ${messageOf(error)}`);
      turn.showLost(h("div", { class: "alert danger row spread", role: "alert" }, problem, button("Reload", this.#screen.refresh, "small")));
    }
    const wasWriting = this.#composer.element.contains(document.activeElement);
    this.#setStop(null);
    this.#offerFollowUp();
    if (wasWriting) this.#focus();
  }

  /** @param {(() => unknown) | null} stop */
  #setStop(stop) {
    this.#stop = stop;
    this.#composer.setBusy(Boolean(stop));
    this.element.classList.toggle("running", Boolean(stop));
  }

  /** Offer to answer or resume the latest turn, if it calls for that. */
  #offerFollowUp() {
    const turn = this.#latest;
    this.#composer.setHidden(false);
    if (!turn?.response || !this.#canContinue) return;
    const question = questionOf(turn.response);
    if (question && hasExpired(question)) {
      turn.offer(h("p", { class: "hint" }, "The time to answer has passed."));
    } else if (question) {
      turn.offer(answerControls(question, (answer) => this.#answer(question, answer), () => this.#showComposer()));
      this.#composer.setHidden(true);
    } else if (wasInterrupted(turn.response) && this.#screen.capabilities.resume) {
      turn.offer(resumeControls((note) => this.#resume(note)));
    }
  }

  /**
   * @param {Question} question
   * @param {string} answer
   */
  async #answer(question, answer) {
    if (this.#stop) return;
    const body = this.#bodyWith({ type: "input_response", input_request_id: question.id, answer });
    await this.#send({ body, prompt: promptOfAnswer(question, answer), isSecret: question.kind === "secret" });
  }

  /** @param {string} note */
  async #resume(note) {
    if (this.#stop) return;
    await this.#send({ body: this.#bodyWith({ type: "resume", note: note || undefined }), prompt: promptOfResume(note) });
  }

  /** @returns {import("./transcript/turn.js").Branch | null} */
  get #branch() {
    if (!this.#canContinue || !this.#screen.capabilities.session_branching) return null;
    return ({ id }, turn) => {
      this.#setBranchPoint({ id, turn });
      this.#showComposer();
    };
  }

  /** @param {{ id: string, turn: TurnView } | null} point */
  #setBranchPoint(point) {
    this.#branchPoint?.turn.element.classList.remove("branch-point");
    this.#branchPoint = point;
    point?.turn.element.classList.add("branch-point");
    const explanation = "Your next message starts a new conversation, from that turn and its files.";
    const leave = () => {
      this.#setBranchPoint(null);
      this.#composer.focus();
    };
    this.#composer.setBanner(point && [h("span", null, explanation), button("Cancel", leave, "small")]);
    if (point) announce(explanation);
  }

  #showComposer() {
    this.#composer.setHidden(false);
    this.#composer.focus();
  }

  /** Put the focus where the person goes on. It is never on an option, which a stray key would choose. */
  #focus() {
    const group = this.#latest?.element.querySelector(".question [role=group]");
    if (!(group instanceof HTMLElement)) return this.#composer.focus();
    group.tabIndex = -1;
    // The rest of a sentence that the person is writing must not become their answer.
    const input = hasKeyboard() && !this.#composer.hasText && group.querySelector("input, textarea");
    (input instanceof HTMLElement ? input : group).focus({ preventScroll: true });
  }
}

/** @param {string} responseId */
function cancel(responseId) {
  return api.post(path`v1/responses/${responseId}/cancel`);
}

/**
 * Return what a screen reader says when a task ends. Reading out each delta would drown everything else.
 * @param {Response} response
 */
function summaryOf(response) {
  const problem = problemOf(response);
  const question = questionOf(response);
  if (problem) return `${problem.title} ${problem.reason.slice(0, ANNOUNCED_LENGTH)}`;
  if (question) return `The agent asks: ${question.prompt.slice(0, ANNOUNCED_LENGTH)}`;
  return `The agent has finished. ${answerOf(response).slice(0, ANNOUNCED_LENGTH)}`;
}
