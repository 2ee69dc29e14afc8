"""Decides all that a package is to hold, or finds every reason why there can be none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from uhpkit_gen import ir
from uhpkit_gen.blockers import Blockers, Skipping
from uhpkit_gen.errors import SpecErrors
from uhpkit_gen.ir.api import describe_api
from uhpkit_gen.ir.lowering import TypeLowering
from uhpkit_gen.openapi import refinement, validation
from uhpkit_gen.openapi.documents import Document
from uhpkit_gen.python import names
from uhpkit_gen.python.api import PythonApi, build_api
from uhpkit_gen.python.constraints import RuleCompiler


@dataclass(frozen=True)
class PackagePlan:
    """What the templates are to print."""

    types: ir.TypeDefs
    rules: RuleCompiler
    api: PythonApi | None
    """None if the package has only models."""


def plan_package(
    document: Document,
    older: Sequence[Document] = (),
    *,
    skip_unsupported: bool = False,
    only_models: bool = False,
) -> PackagePlan:
    """Validate an overlaid document and plan its package. The document is changed."""
    skipping: Skipping = "all but schemas" if only_models else "nothing"
    blockers = Blockers(document, "anything" if skip_unsupported else skipping)
    with refusing_long_chains(document):
        blockers.run(lambda: _validate(document))
        blockers.run(lambda: refinement.complete_unions(document))
        plan = blockers.run(lambda: _plan(document, older, only_models))
    blockers.refuse()
    return plan


def _validate(document: Document) -> None:
    errors = validation.find_errors(document)
    if errors:
        raise SpecErrors(errors)


def _plan(
    document: Document, older: Sequence[Document], only_models: bool
) -> PackagePlan:
    lowering = TypeLowering(document, older, names.RESERVED_FOR_TYPES)
    rules = RuleCompiler()
    api = None
    if document.is_openapi:
        # Even with only models, this declares the types of the operations' bodies.
        definition = describe_api(document, older, lowering)
        api = None if only_models else build_api(definition, rules)
    return PackagePlan(lowering.finish(), rules, api)


@contextmanager
def refusing_long_chains(document: Document) -> Iterator[None]:
    """Turn a walk of a document that runs out of stack into an error about it."""
    try:
        yield
    except RecursionError:
        message = "its schemas refer to each other in too long a chain; shorten it"
        raise document.root.error(message) from None
