"""The APIs that the presets call, whose keys the sandbox's proxy keeps from an agent."""

from collections.abc import Mapping
from typing import NamedTuple

from uhpkit._proxy.access import ModelEndpoint


class Provider(NamedTuple):
    """A model's API, and the variables from which an agent learns its address and key."""

    default_url: str
    url_variable: str
    key_variables: tuple[str, ...]

    def is_listed(self, operator_env: Mapping[str, str]) -> bool:
        """Whether the operator has given any of its variables."""
        return any(map(operator_env.get, (self.url_variable, *self.key_variables)))

    def endpoint(self, operator_env: Mapping[str, str]) -> ModelEndpoint:
        """Return the endpoint and the keys that the operator's variables name."""
        return ModelEndpoint(
            url=operator_env.get(self.url_variable) or self.default_url,
            url_variable=self.url_variable,
            keys={
                k: operator_env[k] for k in self.key_variables if operator_env.get(k)
            },
        )


OPENAI = Provider(
    "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY", "CODEX_API_KEY")
)
ANTHROPIC = Provider(
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
)
GOOGLE = Provider(
    "https://generativelanguage.googleapis.com",
    "GOOGLE_GEMINI_BASE_URL",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
)
KEY_VARIABLES = [key for p in (OPENAI, ANTHROPIC, GOOGLE) for key in p.key_variables]
