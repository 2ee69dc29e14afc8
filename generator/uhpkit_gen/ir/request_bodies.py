"""Describes the body that an operation takes."""

from uhpkit_gen import ir
from uhpkit_gen.ir import content, parameters
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi.documents import Node


def describe_body(
    operation: Node, type_prefix: str, lowering: TypeLowering
) -> tuple[ir.BodyDef | None, list[ir.ParameterDef]]:
    """Describe a request's body as one value, or else as the fields of a form."""
    request = (operation / "requestBody").resolved()
    is_required = request.get("required", False)
    media = content.media_types(request)
    if "multipart/form-data" in media:
        if len(media) > 1:
            raise request.unsupported("a multipart body beside another kind")
        form = parameters.describe_form(media["multipart/form-data"], is_required)
        return None, list(form)
    if not media:
        return None, []
    described = content.describe_content(media, f"{type_prefix}Request", lowering)
    return ir.BodyDef(described, is_required), []
