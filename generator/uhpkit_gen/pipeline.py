"""From valid documents to the text of a package."""

from collections.abc import Sequence

from datamodel_code_generator import Error as ModelError

from uhpkit_gen import api, output, rendering, sources
from uhpkit_gen.bundle import Bundle
from uhpkit_gen.checks import Checks
from uhpkit_gen.documents import Document
from uhpkit_gen.lowering import Lowering
from uhpkit_gen.messages import Messages
from uhpkit_gen.problems import brief


def generate(
    bundle: Bundle, document: Document, older: Sequence[Document] = ()
) -> dict[str, str]:
    """The files of a package, by name. It also serves the `older` versions."""
    try:
        return output.marked(_render(bundle, document, older))
    except RecursionError:
        message = "its schemas refer to each other in too long a chain; shorten it"
        raise document.root.error(message) from None
    except ModelError as error:
        message = f"has a schema that pydantic cannot hold: {brief(str(error))}"
        raise document.root.error(message) from None


def generate_bundled(bundle: Bundle, versions: Sequence[str]) -> dict[str, str]:
    older = [bundle.completed(version) for version in versions[:-1]]
    return generate(bundle, sources.from_version(bundle, versions[-1]), older)


def _render(
    bundle: Bundle, document: Document, older: Sequence[Document]
) -> dict[str, str]:
    checks = Checks()
    lowering = Lowering(document, checks, older)
    if not document.is_openapi:
        title = document.root.get("title") or "Models generated from a JSON Schema."
        return rendering.model_files(title, lowering.finish(), checks)
    history = api.history([*older, document])
    described = api.describe(document, Messages(lowering, checks), history)
    title = f"{document.data['info']['title']} {history.versions[-1]}."
    return (
        rendering.model_files(title, lowering.finish(), checks)
        | rendering.api_files(described)
        | rendering.support_schema_files(document)
        | rendering.plugin_files(*bundle.plugin_schemas())
    )
