"""Writes a document another way that means the same."""

import json
import re

# Names that Python, pydantic, the generator or its libraries have a use for.
AWKWARD_NAMES = [
    "Model",
    "Model1",
    "ModelModel",
    "model",
    "Root",
    "RootModel",
    "BaseModel",
    "Field",
    "FieldModel",
    "Any",
    "Optional",
    "None",
    "True",
    "Literal",
    "Type",
    "Typex0",
    "Typexx1",
    "Self",
    "Enum",
    "Config",
    "List",
    "Dict",
    "Set",
    "Object",
    "str",
    "int",
    "list",
    "Path",
    "Pet",
    "Pet1",
    "pet",
    "PET",
    "Pets",
    "PetItem",
    "PetValue",
    "PetEntry",
    "PetA",
    "pet_a",
    "HTTPError",
    "HttpError",
    "ABC",
    "1st",
    "a.b",
    "a-b",
    "_private",
    "__",
    "é",
    "名",
    "UnknownTag",
    "WireModel",
    "Checked",
    "FIXED",
    "Exception",
    "Json",
    "Api",
    "Defs",
    "Schema",
]


def shuffled(value, rng):
    """The value with the keys of every object in a random order."""
    if isinstance(value, list):
        return [shuffled(each, rng) for each in value]
    if not isinstance(value, dict):
        return value
    return {key: shuffled(value[key], rng) for key in rng.sample([*value], len(value))}


def renamed(document, names):
    """A JSON Schema file whose definitions have new `names`, by their old ones."""
    text = re.sub(
        r'"#/\$defs/(\w+)"',
        lambda found: json.dumps(f"#/$defs/{names[found[1]]}"),
        json.dumps(document["$defs"]),
    )
    return {"$defs": {names[name]: each for name, each in json.loads(text).items()}}
