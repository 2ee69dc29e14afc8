"""However a document is damaged, reordered or renamed, no command gives a traceback."""

import copy
import json
import os
import random
import re

import pytest
from ruamel.yaml import YAML

from tests.support import FIXTURES
from tests.support.generating import generate, save, uhpkit
from tests.support.reordering import AWKWARD_NAMES, shuffled

SEEDS = range(int(os.environ.get("UHPKIT_SEEDS", "12")))
SAMPLES = sorted(
    file
    for file in (FIXTURES / "operations").glob("*.yaml")
    if file.name != "tab-indent.yaml"
)
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, "", "x", "(", "#", "query", "object", "application/json"),
    *([], [[]], [{}], [None], ["null"], {}, {"": {}}, {"$ref": "#"}, {"$ref": 1}),
    *({"$ref": "#/info"}, {"$ref": "#/paths"}, {"$ref": "#/components/schemas/No"}),
]


def places(value):
    """Every container and key that together hold one value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damage(document, rng):
    everywhere = list(places(document))
    container, key = rng.choice(everywhere)
    donor, donor_key = rng.choice(everywhere)
    match rng.randrange(4):
        case 0:
            del container[key]
        case 1:
            container[key] = copy.deepcopy(rng.choice(ODD_VALUES))
        case 2 if isinstance(container, dict):
            container[str(donor_key)] = copy.deepcopy(donor[donor_key])
        case _:
            container[key] = copy.deepcopy(donor[donor_key])


def with_awkward_names(document, rng):
    schemas = document.get("components", {}).get("schemas", {})
    usable = [each for each in AWKWARD_NAMES if each.isascii()]
    names = dict(zip(schemas, rng.sample(usable, len(schemas)), strict=True))
    text = re.sub(
        r"(?<=#/components/schemas/)\w+",
        lambda found: names[found[0]],
        json.dumps(document),
    )
    renamed = json.loads(text)
    if schemas:
        written = renamed["components"]["schemas"]
        renamed["components"]["schemas"] = {names[n]: written[n] for n in written}
    return renamed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_document_is_refused_or_gives_a_package_that_imports(seed, tmp_path):
    rng = random.Random(seed)
    for sample in rng.sample(SAMPLES, 4):
        original = json.loads(json.dumps(YAML(typ="safe", pure=True).load(sample)))
        document = shuffled(with_awkward_names(original, rng), rng)
        for _ in range(rng.randrange(4)):
            damage(document, rng)
        file = save(tmp_path, document)
        options = ["--spec", file, "--out", tmp_path / "api"]
        strict = uhpkit("generate", *options)
        checked = uhpkit("spec", "check", file)
        assert strict.exit_code in (0, 2)
        assert uhpkit("spec", "diff", sample, file).exit_code in (0, 2)
        if strict.exit_code == 2:
            assert checked.exit_code or "generate would refuse" in checked.stdout
        else:
            assert "generate would refuse" not in checked.stdout
        skipping = uhpkit("generate", *options, "--skip-unsupported")
        assert skipping.exit_code in (0, strict.exit_code)
        if skipping.exit_code == 0:
            assert generate(tmp_path, ["--spec", file, "--skip-unsupported"]).models
            assert ("left out the" in skipping.stderr) >= bool(strict.exit_code)
