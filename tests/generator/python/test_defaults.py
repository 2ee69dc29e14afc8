"""An absent field reads as its default, and stays absent."""

import pytest

from tests.support.generating import generate, openapi, ref
from tests.support.tools import assert_clean

NUMBERS = {"type": "array", "items": {"type": "integer"}}
PLAN = {
    "holds": NUMBERS | {"default": [10], "maxItems": 3},
    "lastHolds": NUMBERS | {"type": ["array", "null"], "default": []},
    "labels": {"type": "object", "default": {"a": ["b"]}},
    "steps": {"type": "array", "items": ref("Step"), "default": [{"upTo": 900}]},
    "wrong": NUMBERS | {"default": ["ten"]},
    "next": ref("Plan") | {"default": {}},
}
STEP = {"upTo": {"type": "integer"}, "rate": {"type": "integer", "default": 60}}
SCHEMAS = {
    "Plan": {"type": "object", "properties": PLAN},
    "Step": {"type": "object", "properties": STEP},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("defaults"), openapi(SCHEMAS))


def test_an_absent_field_reads_as_its_default_and_is_not_dumped(package):
    for plan in (package.models.Plan(), package.models.Plan.model_validate_json("{}")):
        assert (plan.holds, plan.last_holds, plan.labels) == ([10], [], {"a": ["b"]})
        assert (plan.steps[0].up_to, plan.steps[0].rate) == (900, 60)
        assert plan.model_dump() == {}


def test_a_default_that_is_changed_in_place_is_dumped_and_is_not_shared(package):
    plan = package.models.Plan()
    plan.labels["a"].append("c")
    plan.steps[0].rate = 5
    assert plan.model_dump() == {
        "labels": {"a": ["b", "c"]},
        "steps": [{"upTo": 900, "rate": 5}],
    }
    assert package.models.Plan().labels == {"a": ["b"]}


def test_none_is_absent_unless_the_schema_has_null(package):
    plan = package.models.Plan(holds=None, last_holds=None)
    assert plan.holds == [10]
    assert plan.model_dump() == {"lastHolds": None}


def test_a_default_that_cannot_be_used_is_a_warning(package):
    assert package.warnings.count("this default breaks its schema") == 1
    assert package.warnings.count("this default would have to contain itself") == 1
    plan = package.models.Plan()
    assert (plan.wrong, plan.next) == (None, None)


def test_the_package_is_typed(package):
    assert_clean(package.folder)
