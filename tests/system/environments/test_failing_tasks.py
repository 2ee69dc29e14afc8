"""`uhpkit check` against a server that has environments, and whose tasks all fail."""

import uhpkit
from tests.check.targets import served
from uhpkit._check.chapters import select
from uhpkit._check.declarations import count_tasks


def test_no_check_takes_a_failed_task_for_evidence(tmp_path):
    async def failing(task):
        yield uhpkit.Text("Let me see.")
        raise uhpkit.TaskFailed("The provider refused the key.")

    names = [check.name for check in select(["environments"]) if count_tasks([check])]
    with served(tmp_path, failing, environments=True) as target:
        report = target.check(*names)
    assert len(report.failures) == len(names) > 0, report
    assert all("refused the key" in each.evidence for each in report.failures), report
