"""Shows the ledger: to a principal its own rows, and to an operator everyone's."""

from collections.abc import Sequence

from uhpkit._http.authentication import callers
from uhpkit._http.context import Service
from uhpkit._store import ledger
from uhpkit._util import threads
from uhpkit_api.server import Call
from uhpkit_management import models


class UsageService(Service):
    """Answers `GET /uhpkit/v1/usage`."""

    async def get_usage(
        self,
        call: Call,
        *,
        since: str | None = None,
        until: str | None = None,
        principal: str | None = None,
    ) -> models.UsageReport:
        """Return what was used on each day from `since` to `until`."""
        whose = callers.whose_usage(principal)
        rows = await self._database.read_large(ledger.report, whose, since, until)
        return await threads.run_computation(_report, rows)


def _report(rows: Sequence[ledger.DailyUsage]) -> models.UsageReport:
    return models.UsageReport(usage=[models.DailyUsage(**r._asdict()) for r in rows])
