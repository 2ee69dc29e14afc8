"""Works out the tokens that one turn used: exactly, or not at all (TASK-7).

ACP has no settled way to report them, and each agent's figures leave out something else.
"""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any, NamedTuple

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError

from uhpkit._agents import failures
from uhpkit._agents.acp import scripts
from uhpkit._agents.acp.messages import Notification, dig
from uhpkit._harness_api.task import Task, output_limit
from uhpkit._harness_api.updates import Usage
from uhpkit._sandbox import processes

_OPENCODE_SCRIPT = (resources.files(scripts) / "opencode_messages.py").read_text()
_OPENCODE_SECONDS = 10
_OPENCODE_MAX_BYTES = 4 * 1024 * 1024


def parse_usage(counts: object) -> Usage | None:
    """Read ACP's token counts, unless they are empty or do not add up.

    Agents differ on whether cached and thought tokens are extra; the total tells.
    """
    names = ("total", "input", "output", "cachedRead", "cachedWrite", "thought")
    given = [dig(counts, f"{name}Tokens") for name in names]
    if not all(each is None or _is_count(each) for each in given):
        return None
    total, inputs, outputs, read, written, thought = given
    if not total or inputs is None or outputs is None:
        return None
    for extra_inputs in (0, (read or 0) + (written or 0)):
        if total - inputs - extra_inputs - outputs in (0, thought):
            return Usage(
                input_tokens=inputs + extra_inputs,
                output_tokens=total - inputs - extra_inputs,
                cache_read_tokens=read,
                cache_write_tokens=written,
            )
    return None


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 2**53


def _sum_counts(rows: Iterable[object], names: Mapping[str, str]) -> Counter[str]:
    """Add up rows of counts, each under ACP's name for it."""
    sums = Counter(dict.fromkeys(names.values(), 0))
    for row in rows:
        for theirs, ours in names.items():
            sums[ours] += dig(row, theirs) if _is_count(dig(row, theirs)) else 0
    return sums


def _usage_from_parts(counts: Mapping[str, Any]) -> Usage | None:
    """Read counts whose input leaves out cached tokens, and whose output has thoughts."""
    names = ("inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens")
    total = sum(counts[name] for name in names if _is_count(counts.get(name)))
    return parse_usage({**counts, "totalTokens": total})


class TurnSummary(NamedTuple):
    """What is known of a turn once the agent has answered."""

    usage: Usage | None = None
    is_truncated: bool = False
    """Whether the last reply reached its token limit, though the agent did not say so."""
    http_status: int | None = None
    """What the provider last refused with, if the agent's error leaves that out."""


class UsageCounter:
    """Counts any agent's tokens, from the usage in its answer if that covers the turn."""

    def __init__(self, task: Task, tokens_before: Mapping[str, int] | None) -> None:
        self.session_tokens: dict[str, int] | None = None
        """The session's running total, if the next turn needs it as `tokens_before`."""
        self._task = task
        self._tokens_before = tokens_before
        self._has_subagents = False

    def observe(self, notification: Notification) -> None:
        """Note whatever in a notification bears on the count."""
        update = dig(notification.params, "update")
        is_announced = dig(update, "sessionUpdate") == "subagent_update"
        if is_announced or dig(update, "_meta", "claudeCode", "parentToolUseId"):
            self._has_subagents = True

    async def summarise(self, answer: object) -> TurnSummary:
        """Sum up the turn. `answer` is the prompt's result, or None after an error."""
        # No agent that we know counts its subagents there.
        if self._has_subagents:
            return TurnSummary()
        return TurnSummary(parse_usage(dig(answer, "usage")))


class CodexUsageCounter(UsageCounter):
    """Counts Codex's tokens from the parts of its usage.

    Once its context is full, Codex gives that size as the total. The parts stay true.
    """

    async def summarise(self, answer: object) -> TurnSummary:
        counts = dig(answer, "usage")
        if self._has_subagents or not isinstance(counts, dict):
            return TurnSummary()
        return TurnSummary(_usage_from_parts(counts))


class ClaudeUsageCounter(UsageCounter):
    """Counts Claude's tokens from the growth of its session's running total.

    Its answer counts only its main loop, but its raw results count the whole session.
    That total is saved when Claude exits in good order, and resumed from there.
    """

    _NAMES: Mapping[str, str] = {
        "inputTokens": "inputTokens",
        "outputTokens": "outputTokens",
        "cacheReadInputTokens": "cachedReadTokens",
        "cacheCreationInputTokens": "cachedWriteTokens",
    }
    _TOOLS_WITH_MODELS = ("Agent", "Task", "Workflow", "WebFetch", "WebSearch")
    _has_uncounted_calls = False

    def observe(self, notification: Notification) -> None:
        super().observe(notification)
        update = dig(notification.params, "update")
        is_compaction = dig(update, "sessionUpdate") == "compaction_update"
        tool = dig(update, "_meta", "claudeCode", "toolName")
        if is_compaction or tool in self._TOOLS_WITH_MODELS:
            self._has_uncounted_calls = True
        by_model = dig(notification.params, "message", "modelUsage")
        if notification.method == "_claude/sdkMessage" and isinstance(by_model, dict):
            self.session_tokens = dict(_sum_counts(by_model.values(), self._NAMES))

    async def summarise(self, answer: object) -> TurnSummary:
        if self.session_tokens is not None and self._tokens_before is not None:
            spent = Counter(self.session_tokens)
            spent.subtract(self._tokens_before)
            same_names = {name: name for name in self._NAMES.values()}
            # Any less, and Claude did not resume from the total that we stored.
            if spent >= _sum_counts([dig(answer, "usage")], same_names):
                return TurnSummary(_usage_from_parts(spent))
        if self._has_uncounted_calls:
            return TurnSummary()
        return await super().summarise(answer)


class _OpencodeTokens(BaseModel):
    input: NonNegativeInt
    output: NonNegativeInt
    reasoning: NonNegativeInt
    cache: dict[str, NonNegativeInt]


class _OpencodeCall(BaseModel):
    tokens: _OpencodeTokens
    finish: str | None
    status: int | None


_OPENCODE_CALLS = TypeAdapter(list[_OpencodeCall])


class OpencodeUsageCounter(UsageCounter):
    """Counts opencode's tokens from its database, as its answer has only the last call's."""

    def __init__(self, task: Task, tokens_before: Mapping[str, int] | None) -> None:
        super().__init__(task, tokens_before)
        self._start_milliseconds = time.time_ns() // 1_000_000

    async def summarise(self, answer: object) -> TurnSummary:
        calls = await self._read_calls()
        if not calls:
            return TurnSummary()
        tokens = [each.tokens for each in calls]
        counts = {
            "inputTokens": sum(each.input for each in tokens),
            "outputTokens": sum(each.output + each.reasoning for each in tokens),
            "cachedReadTokens": sum(each.cache.get("read", 0) for each in tokens),
            "cachedWriteTokens": sum(each.cache.get("write", 0) for each in tokens),
        }
        is_truncated = calls[-1].finish == "length"
        return TurnSummary(_usage_from_parts(counts), is_truncated, calls[-1].status)

    async def _read_calls(self) -> list[_OpencodeCall]:
        database = self._task.home / ".local/share/opencode/opencode.db"
        command = [sys.executable, "-I", "-S", "-c", _OPENCODE_SCRIPT]
        command += [str(database), str(self._start_milliseconds)]
        try:
            async with (
                asyncio.timeout(_OPENCODE_SECONDS),
                self._task.spawn(command) as process,
            ):
                max_bytes = min(_OPENCODE_MAX_BYTES, output_limit(self._task))
                output = await processes.read_tail(process.stdout, max_bytes)
                problem = await processes.read_tail(process.stderr)
            return _OPENCODE_CALLS.validate_json(output)
        except TimeoutError:
            problem = "reading it took too long"
        except ValidationError as error:
            problem = problem or str(error)
        failures.log(self._task, "opencode's database gave no usage", problem)
        return []
