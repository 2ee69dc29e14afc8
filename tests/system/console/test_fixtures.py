"""The fixtures notice what they are there to notice."""

import pytest

from tests.support.serving import wait_for


@pytest.mark.parametrize(
    ("action", "problem"),
    [
        ("console.error('Broken')", "Broken"),
        ("setTimeout(() => { throw Error('Broken') })", "Uncaught"),
        ("document.body.setAttribute('style', 'color: red')", "Policy violation"),
        ("location = 'http://outside.invalid/'", "Request to another host"),
    ],
)
def test_a_pages_misbehaviour_is_a_problem(wire, page, problems, action, problem):
    def is_noticed():
        page.wait_for_timeout(10)  # Events arrive only during a call.
        return any(problem in each for each in problems.unexpected())

    page.goto(f"{wire.base_url}/docs")
    assert problems.unexpected() == []
    page.evaluate(f"() => {{ {action} }}")
    wait_for(is_noticed)
    problems.allow(".")
