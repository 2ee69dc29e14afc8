"""`POST /uhpkit/v1/markdown`"""

import html
import random
from html.parser import HTMLParser

import pytest

from tests.support.identities import ask, token_command
from tests.support.pages import HOSTILE
from tests.support.processes import KEY
from tests.support.wire import refusal

PATH = "/uhpkit/v1/markdown"
LINK = 'target="_blank" rel="noopener noreferrer nofollow"'


def rendered(wire, *texts, token=KEY):
    reply = ask(wire, token, "POST", PATH, json={"texts": texts})
    assert reply.status_code == 200, reply.text
    return reply.json()["html"]


class Inspector(HTMLParser):
    """Fails on any element or attribute that could run, load or restyle something."""

    TAGS = (
        "p br hr blockquote pre code em strong s a ul ol li table thead tbody tr th td"
    )

    def handle_starttag(self, tag, attributes):
        assert tag in self.TAGS.split() or tag in {f"h{n}" for n in range(1, 7)}
        given = dict(attributes)
        assert given.keys() <= {
            *["href", "title", "rel", "target", "class", "align", "start"]
        }
        assert (
            given.get("href", "http:")
            .lower()
            .startswith(("http:", "https:", "mailto:"))
        )
        assert given.get("class", "plain").startswith(("plain", "language-"))
        assert tag != "a" or "noopener" in given["rel"]


def test_it_renders_what_agents_write(wire):
    cases = {
        "": "",
        "**a** ~~b~~\nc": "<p><strong>a</strong> <s>b</s><br>\nc</p>\n",
        "3. a": '<ol start="3">\n<li>a</li>\n</ol>\n',
        "```c++\na<b\n```": '<pre><code class="language-c++">a&lt;b\n</code></pre>\n',
        "<b>a</b>": "<p>&lt;b&gt;a&lt;/b&gt;</p>\n",
        "![a](https://a.invalid/)": f'<p><a href="https://a.invalid/" {LINK}>a</a></p>\n',
        "[a](notes.md)": f"<p><a {LINK}>a</a></p>\n",
    }
    assert rendered(wire, *cases) == list(cases.values())
    [table] = rendered(wire, "| a |\n|--:|\n| 1 |")
    assert '<td align="right">1</td>' in table


def test_hostile_text_and_its_mixtures_stay_text(wire):
    chance = random.Random(21)
    words = [
        *" ".join(HOSTILE).split(" "),
        *"[]()<>`|*\n\n",
        "![",
        "](",
        "\n> ",
        "\n- ",
    ]
    mixed = ["".join(chance.choices(words, k=40)) for _ in range(100)]
    for each in rendered(wire, *HOSTILE) + rendered(wire, *mixed):
        Inspector().feed(each)


@pytest.mark.parametrize(
    "text",
    [
        "*<a>* " * 40_000,
        "> " * 60 + "deep\n\nafter",
        "".join("  " * depth + "- item\n" for depth in range(30)),
        f"[a]: https://a.invalid/{'x' * 20_000}\n\n" + "[a] " * 5000,
        "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250,
    ],
    ids=["long", "deep quotes", "deep lists", "repeated address", "empty cells"],
)
def test_a_text_that_would_cost_too_much_comes_back_as_written(wire, text):
    plain = f'<pre class="plain"><code>{html.escape(text, False)}</code></pre>'
    assert rendered(wire, text, "*a*") == [plain, "<p><em>a</em></p>\n"]


def test_it_takes_any_token_and_at_most_100_texts(wire, data_dir):
    reader = token_command(data_dir, None, "create", "guest", "--read-only")
    texts = ["a"] * 100
    assert rendered(wire, *texts, token=reader.stdout.strip()) == ["<p>a</p>\n"] * 100
    assert ask(wire, "wrong", "POST", PATH, json={"texts": []}).status_code == 401
    for body in ({"texts": [*texts, "a"]}, {"texts": [1]}, {"texts": "a"}, {}):
        assert refusal(wire.post(PATH, json=body)) == (400, "invalid_input")
    assert wire.post(PATH, content=rb'{"texts": ["\ud800"]}').status_code == 400
