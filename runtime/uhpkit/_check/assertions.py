"""The two ways in which a check stops early: `expect` fails it, and `assume` skips it."""


class Failed(Exception):
    """The server broke the rule. The message is the evidence."""


class Skipped(Exception):
    """The rule could not be put to the test. The message is the reason."""


def expect(condition: object, otherwise: str) -> None:
    """Fail the check, with `otherwise` as evidence, unless the condition holds."""
    if not condition:
        raise Failed(otherwise)


def assume(condition: object, otherwise: str) -> None:
    """Skip the check, with `otherwise` as the reason, unless the condition holds."""
    if not condition:
        raise Skipped(otherwise)


def expect_equal(found: object, wanted: object, subject: str) -> None:
    """Fail unless two values are equal. `subject` names the value in the evidence."""
    expect(found == wanted, f"{subject} is {found!r}, not {wanted!r}")
