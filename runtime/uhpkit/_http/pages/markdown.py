"""Turns an agent's Markdown, which may be hostile, into HTML that a page can insert."""

import html
import math
import re
import time
from collections.abc import Sequence
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_CHARACTERS = 200_000
"""A longer text is shown as it was written."""

# Prose takes 1 µs a character, and a dense table 10. These bound what grows faster.
_SECONDS_AT_LEAST = 0.5  # A garbage collection may fall on this thread.
_SECONDS_PER_CHARACTER = 20e-6
_TOKENS_AT_LEAST = 1000
_TOKENS_PER_CHARACTER = 4
_LINK_CHARACTERS_PER_CHARACTER = 20
_MAX_DEPTH = 40
_ESCAPED_AT_ONCE = 256 * 1024

_LANGUAGE = re.compile(r"language-[\w+#.-]{1,32}", re.ASCII)
_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}


class _TooCostly(Exception):
    """A text would take time or space out of proportion to its length."""


def to_html(text: str) -> str:
    """Return a text's HTML, with no script, style or image in it. It blocks.

    A text that is too long or too tangled comes back as it is, in `<pre class="plain">`.
    """
    if len(text) > MAX_CHARACTERS:
        return _as_written(text)
    seconds = _SECONDS_AT_LEAST + len(text) * _SECONDS_PER_CHARACTER
    state = {
        "deadline": time.thread_time() + seconds,
        "max_tokens": _TOKENS_AT_LEAST + len(text) * _TOKENS_PER_CHARACTER,
    }
    try:
        tokens = _parser.parse(text, state)
        _adapt(tokens, len(text))
    except (_TooCostly, RecursionError):
        return _as_written(text)
    return _cleaner.clean(_parser.renderer.render(tokens, _parser.options, state))


def _as_written(text: str) -> str:
    starts = range(0, len(text), _ESCAPED_AT_ONCE)
    pieces = [html.escape(text[at : at + _ESCAPED_AT_ONCE], False) for at in starts]
    return "".join(['<pre class="plain"><code>', *pieces, "</code></pre>"])


def _check_cost(state: Any, *_: object) -> bool:
    """A parser's rule that matches nothing, and is tried before each line and each mark."""
    if (
        state.level > _MAX_DEPTH
        or len(state.tokens) > state.env["max_tokens"]  # A table fills its short rows.
        or time.thread_time() > state.env["deadline"]
    ):
        raise _TooCostly
    return False


def _adapt(tokens: Sequence[Token], length: int) -> None:
    """Replace what a content security policy would refuse: images, and cells' styles."""
    link_characters = 0
    for block in tokens:
        if style := block.attrs.pop("style", None):
            block.attrs["align"] = str(style).removeprefix("text-align:")
        if block.children:
            block.children = _without_images(block.children)
            for token in block.children:
                link_characters += sum(len(str(v)) for v in token.attrs.values())
    # Each short reference repeats the whole address that it stands for.
    if link_characters > length * _LINK_CHARACTERS_PER_CHARACTER:
        raise _TooCostly


def _without_images(tokens: Sequence[Token]) -> list[Token]:
    """Make each image a link, as fetching one would tell its host what the agent chose to."""
    shown: list[Token] = []
    is_in_link = False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            is_in_link = token.type == "link_open"
        if token.type != "image":
            shown.append(token)
            continue
        label = Token("text", "", 0, content=token.content or "image")
        opening = Token("link_open", "a", 1, attrs={"href": token.attrs["src"]})
        link = [opening, label, Token("link_close", "a", -1)]
        shown += [label] if is_in_link else link
    return shown


def _keep_attribute(tag: str, name: str, value: str) -> str | None:
    return None if name == "class" and not _LANGUAGE.fullmatch(value) else value


def _new_parser() -> MarkdownIt:
    # At its own limit on nesting the parser drops text, so ours comes first.
    options = {"html": False, "breaks": True, "maxNesting": _MAX_DEPTH + 8}
    parser = MarkdownIt("commonmark", options)
    parser.enable(["table", "strikethrough"])
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "cost", _check_cost, {"alt": interrupts})
    parser.inline.ruler.before("text", "cost", _check_cost)
    # It compiles its rules on first use, which two threads must not do at once.
    parser.parse("*ready*", {"deadline": math.inf, "max_tokens": math.inf})
    return parser


_parser = _new_parser()
_cleaner = nh3.Cleaner(
    tags=_TAGS,
    attributes={
        "*": set(),
        "a": {"href", "title"},
        "code": {"class"},
        "ol": {"start"},
        "td": {"align"},
        "th": {"align"},
    },
    attribute_filter=_keep_attribute,
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",  # It would lead into our own pages or API.
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
