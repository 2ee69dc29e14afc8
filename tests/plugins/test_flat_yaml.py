import random

from ruamel.yaml import YAML

from uhpkit._plugins.parsing import flat_yaml

KEYS = ["name", "description", "allowed-tools", "null", "true", "y", "Name", "a b"]
PIECES = [
    *["word", "Use when", "true", "Null", "FALSE", "no", "e", "1", ".5", "é", "語"] * 3,
    *" :#'\"\\,[]{}&*!|>%@`-?~=\t\r\x85\xa0\u2028\ufeff",
    *[": ", " #", "\n ", "<<"],
]


def outline(root):
    nodes = [node for pair in root.value for node in pair]
    return [(n.tag, n.value, n.start_mark.index, n.end_mark.index) for n in nodes]


def test_the_short_cut_agrees_with_the_parser_wherever_it_is_taken():
    choose, taken = random.Random(4), 0

    def line():
        quote = choose.choice(["", "", "'", '"'])
        text = "".join(choose.choices(PIECES, k=choose.randint(0, 4)))
        ending = choose.choice(["\n", "\r\n"])
        return f"{choose.choice(KEYS)}: {quote}{text}{quote}{ending}"

    for _ in range(6000):
        block = "".join(line() for _ in range(choose.randint(1, 2)))
        if quick := flat_yaml.compose(block):
            taken += 1
            slow = YAML(typ="safe", pure=True).compose(block)
            assert outline(quick) == outline(slow), block
    assert taken > 500
