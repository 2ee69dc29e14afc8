"""What each known agent needs beyond ACP."""

import json
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from uhpkit._agents.acp import home, providers, usage
from uhpkit._harness_api.task import McpServer, Task
from uhpkit._proxy.access import NetworkAccess

DEFAULT_MODEL = "default"
# Claude's, which may also be served by a command of the operator's, with no preset.
_ERROR_PREFIXES = re.compile(
    "API Error|Failed to authenticate|Invalid API key|Not logged in"
    "|Credit balance is too low|Prompt is too long"
)


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    """How one task's agent is started. A preset fills in `env` and `meta`."""

    instructions: str
    operator_env: Mapping[str, str] = field(repr=False)
    """The operator's variables, which take precedence over `env`."""
    approves: bool = False
    """Whether it must ask permission before it uses a tool."""
    preface: str = ""
    """What the prompt says before the user's message."""
    mcp_servers: Sequence[McpServer] = ()
    """The task's, and the one with the server's own tools."""
    paths: Sequence[Path] = ()
    """What it must be able to read for this task alone."""
    env: dict[str, str] = field(default_factory=dict, repr=False)
    meta: dict[str, Any] = field(default_factory=dict)
    """The `_meta` of the request that opens the session."""


class Preset:
    """How to start and read one kind of agent. The defaults suit an unknown one."""

    name = "acp"
    label: str | None = None
    package = ""
    """The npm package at the version that is tested. Docs and scripts follow this."""
    npm_options = ""
    command: Sequence[str] = ()
    transports: Sequence[str] = ("http", "sse", "stdio")
    gives_instructions = False
    """Whether `prepare` gives it the instructions, or else the session must."""
    gives_skills = False
    """Whether `prepare` gives it the skills, or else the instructions must."""
    variable_prefix = ""
    """What begins a variable that the agent expands in a remote MCP server's entry."""
    mode: str | None = None
    """The mode that its sessions must be in."""
    has_subagent_sessions = True
    """Whether to ask for subagents as sessions, without which their calls may not show."""
    counts_cancelled_turns = True
    """Whether it reports usage when asked to cancel. If not, it is killed at once."""
    ask_user_prefix = ""
    """What to put before the name `ask_user`, if the agent would hide a tool so named."""
    approval_instructions = ""
    """What its model must be told if calls need approval."""
    requests_before_arguments = False
    """Whether a call's arguments come only with the report that the call has begun."""
    usage_counter: type[usage.UsageCounter] = usage.UsageCounter
    provider: providers.Provider | None = None

    @property
    def install_command(self) -> str:
        """The command that installs the tested version."""
        words = ["npm install -g", self.npm_options, self.package]
        return " ".join(filter(None, words))

    def network_access(self, operator_env: Mapping[str, str]) -> NetworkAccess:
        """Return its model's endpoint, for a sandbox with a network of its own."""
        if not self.provider:
            return NetworkAccess()
        # Other presets' keys too, which a server with several may list for them all.
        withheld = [name for name in providers.KEY_VARIABLES if operator_env.get(name)]
        model = self.provider.endpoint(operator_env)
        return NetworkAccess(model=model, withheld=withheld)

    def prepare(self, task: Task, config: AgentConfig) -> None:
        """Write the agent's configuration afresh. It blocks."""

    def tool_name(self, call_id: str, kind: str | None) -> str | None:
        """Return the tool of a call that comes with no name, if that can be told."""
        return None

    def may_be_error(self, text: str, message_id: str | None) -> bool:
        """Whether a message that begins so may be an error, with a failure to follow."""
        return bool(_ERROR_PREFIXES.match(text))


def _plain_names(names: Iterable[str]) -> list[str]:
    """Keep the names that an agent cannot take for a pattern or a variable.

    None of an agent's own tools or skills has any other kind of name.
    """
    return [name for name in names if re.fullmatch(r"[\w.:-]+", name, re.ASCII)]


def _toml(value: object) -> str:
    """Write a value as inline TOML."""
    if isinstance(value, dict):
        pairs = (f"{key} = {_toml(each)}" for key, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


class Codex(Preset):
    """OpenAI's Codex, through its ACP adapter."""

    name = "codex"
    label = "Codex"
    package = "@agentclientprotocol/codex-acp@2.13.0"
    command = ("codex-acp",)
    transports = ("http", "stdio")
    gives_skills = True
    usage_counter = usage.CodexUsageCounter
    provider = providers.OPENAI
    # Its own sandbox may not even start inside ours.
    approval_instructions = (
        "The user approves each command. Run every command with `sandbox_permissions` "
        "set to `require_escalated`."
    )

    def tool_name(self, call_id: str, kind: str | None) -> str | None:
        return "apply_patch" if kind == "edit" else None

    def prepare(self, task: Task, config: AgentConfig) -> None:
        # A provider of our own reads the key from a variable, and saves it nowhere.
        url = config.operator_env.get("OPENAI_BASE_URL", providers.OPENAI.default_url)
        provider = {"name": "uhpkit", "base_url": url, "wire_api": "responses"}
        keys = config.operator_env.keys() & {"CODEX_API_KEY", "OPENAI_API_KEY"}
        if keys:
            provider["env_key"] = min(keys)
        hidden = [
            {"name": n, "enabled": False} for n in _plain_names(task.disabled_skills)
        ]
        features = {"plugins": False, "apps": False}
        if (
            task.answer and task.answer.secret
        ):  # A snapshot puts every variable on disk.
            features["shell_snapshot"] = False
        settings: dict[str, object] = {
            "model_provider": "uhpkit",
            "model_providers": {"uhpkit": provider},
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": features,
            "skills": {"config": hidden},
        }
        if task.model != DEFAULT_MODEL:  # Over ACP, it takes only models that it knows.
            settings["model"] = task.model
            config.env["CODEX_CONFIG"] = json.dumps({"model": task.model})
        text = "".join(f"{key} = {_toml(value)}\n" for key, value in settings.items())
        folder = home.write(task.home, ".codex/config.toml", text).parent
        home.link(task.home, ".codex/skills", task.skills)
        config.env.update(
            CODEX_HOME=str(folder),
            NO_BROWSER="1",
            # Ours is the only sandbox, but Codex asks only to leave one of its own.
            INITIAL_AGENT_MODE="read-only" if config.approves else "agent-full-access",
        )
        # Otherwise the model may be called before the MCP servers' tools are known.
        config.meta["mcpStartupAwaitTimeoutMs"] = 30_000


class Claude(Preset):
    """Anthropic's Claude Agent SDK, through its ACP adapter."""

    name = "claude"
    label = "Claude"
    package = "@agentclientprotocol/claude-agent-acp@0.117.1"
    command = ("claude-agent-acp",)
    gives_instructions = True
    gives_skills = True
    variable_prefix = "${"
    mode = "default"  # In `auto`, it would show each call to a second model.
    # It reports their calls anyway, and the call that starts one.
    has_subagent_sessions = False
    usage_counter = usage.ClaudeUsageCounter
    provider = providers.ANTHROPIC

    def may_be_error(self, text: str, message_id: str | None) -> bool:
        # A message that Claude makes up itself has a UUID, where a model's has `msg_`.
        is_own = re.fullmatch("[0-9a-f-]{36}", message_id or "")
        return bool(is_own) or super().may_be_error(text, message_id)

    def prepare(self, task: Task, config: AgentConfig) -> None:
        # Asking about every call is what lets us stop the one past `max_step`.
        settings = {"permissions": {"defaultMode": self.mode, "ask": ["*"]}}
        home.write(task.home, ".claude/settings.json", json.dumps(settings))
        home.link(task.home, ".claude/skills", task.skills)
        config.env.update(
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            DISABLE_AUTOUPDATER="1",
            DISABLE_TELEMETRY="1",
            DISABLE_ERROR_REPORTING="1",
            # Or the model would spend a step on finding an MCP tool before it calls it.
            ENABLE_TOOL_SEARCH="false",
        )
        if task.model != DEFAULT_MODEL:  # Over ACP, it takes only models that it knows.
            config.env["ANTHROPIC_CUSTOM_MODEL_OPTION"] = task.model
        skills = (f"Skill({name})" for name in _plain_names(task.disabled_skills))
        options = {
            "disallowedTools": [*_plain_names(task.disabled_tools), *skills],
            # Not the workspace's, which a caller's files could replace.
            "settingSources": ["user"],
        }
        config.meta["claudeCode"] = {
            "options": options,
            "emitRawSDKMessages": [{"type": "result"}],  # To count its tokens.
        }
        if config.instructions:
            config.meta["systemPrompt"] = {"append": config.instructions}


class Gemini(Preset):
    """Google's Gemini CLI."""

    name = "gemini"
    label = "Gemini CLI"
    package = "@google/gemini-cli@0.72.0"
    command = ("gemini", "--acp")
    gives_skills = True
    counts_cancelled_turns = False
    provider = providers.GOOGLE
    variable_prefix = "$"
    ask_user_prefix = "uhp_"  # Over ACP, it excludes its own `ask_user`, and any other.
    # Its instructions go in the prompt: in GEMINI.md, an `@name` would import a file.

    def tool_name(self, call_id: str, kind: str | None) -> str | None:
        return call_id.rpartition("__")[0] or None

    def prepare(self, task: Task, config: AgentConfig) -> None:
        settings = {
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
            },
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {
                "auth": {"selectedType": "gemini-api-key"},
                # It starts no MCP server in a folder that nobody has said to trust.
                "folderTrust": {"enabled": False},
            },
            "tools": {"exclude": _plain_names(task.disabled_tools)},
            "skills": {"disabled": _plain_names(task.disabled_skills)},
        }
        home.write(task.home, ".gemini/settings.json", json.dumps(settings))
        home.link(task.home, ".gemini/skills", task.skills)
        config.env.update(GEMINI_CLI_NO_RELAUNCH="true", NO_BROWSER="1")


class Opencode(Preset):
    """The opencode agent."""

    name = "opencode"
    label = "opencode"
    package = "opencode-ai@1.19.5"
    npm_options = "--allow-scripts=opencode-ai"
    command = ("opencode", "acp")
    gives_instructions = True
    gives_skills = True
    counts_cancelled_turns = False
    requests_before_arguments = True
    usage_counter = usage.OpencodeUsageCounter
    _DOWNLOADS = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    _OTHER_SETTINGS = ("CLAUDE_CODE", "EXTERNAL_SKILLS", "PROJECT_CONFIG")

    def network_access(self, operator_env: Mapping[str, str]) -> NetworkAccess:
        # It may call any provider, so it keeps the keys of all but this one.
        if not providers.OPENAI.is_listed(operator_env):
            return NetworkAccess()
        model = providers.OPENAI.endpoint(operator_env)
        return NetworkAccess(model=model, withheld=list(model.keys))

    def prepare(self, task: Task, config: AgentConfig) -> None:
        instructions = home.write(
            task.home, ".uhp/instructions.md", config.instructions
        )
        skills_folder = home.link(task.home, ".uhp/skills", task.skills)
        skills = dict.fromkeys(_plain_names(task.disabled_skills), "deny")
        permission: dict[str, object] = {
            "*": "ask" if config.approves else "allow",
            "skill": {"*": "allow"} | skills,
        }
        permission |= dict.fromkeys(_plain_names(task.disabled_tools), "deny")
        # Neither a subagent's steps nor its requests for permission reach us.
        if task.max_step is not None or config.approves:
            permission["task"] = "deny"
        by_provider: dict[str, dict[str, object]] = {}
        if "OPENAI_BASE_URL" in config.operator_env:
            by_provider["openai"] = {"options": {"baseURL": "{env:OPENAI_BASE_URL}"}}
        provider, _, model = task.model.partition("/")
        if model:  # Its catalogue is not fetched, so it may lack this model.
            by_provider.setdefault(provider, {})["models"] = {model: {}}
        settings = {
            "share": "disabled",
            # For a title, it would send the prompt to a model of its own choice.
            "agent": {"title": {"disable": True}},
            "instructions": [str(instructions)],
            "skills": {"paths": [str(skills_folder)]},
            "permission": permission,
            "provider": by_provider,
        }
        if provider != "opencode" and "OPENCODE_API_KEY" not in config.operator_env:
            # This one needs no key, so prompts could go there without anyone's choice.
            settings["disabled_providers"] = ["opencode"]
        file = home.write(task.home, ".uhp/opencode.json", json.dumps(settings))
        for feature in self._DOWNLOADS + self._OTHER_SETTINGS:
            config.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        config.env.update(
            OPENCODE_CONFIG=str(file),
            OPENCODE_PURE="1",
            # It listens on a local port, and the network may be shared.
            OPENCODE_SERVER_PASSWORD=secrets.token_urlsafe(),
        )


PRESETS: Mapping[str, Preset] = {
    each.name: each for each in (Codex(), Claude(), Gemini(), Opencode())
}
