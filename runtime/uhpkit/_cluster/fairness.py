"""Chooses whose job is next when workers are full, so that principals take turns."""

from itertools import count

from procrastinate import BaseConnector

# Builds are nobody's here, and so take their turns together.
_WAITING = """
    SELECT coalesce(sessions.principal, '') AS principal,
        count(*) FILTER (WHERE jobs.status = 'doing') AS running,
        min(jobs.id) FILTER (WHERE jobs.status = 'todo') AS first_job
    FROM procrastinate_jobs AS jobs
    LEFT JOIN responses ON responses.id = jobs.args ->> 'key'
    LEFT JOIN sessions ON sessions.id = responses.session_id
    GROUP BY 1 HAVING bool_or(jobs.status = 'todo')
"""
_PROMOTE = "UPDATE procrastinate_jobs SET priority = 1 WHERE id = %(id)s"
BUILDS = ""
"""Stands for the principal of every build."""


class FairOrder:
    """Moves a job to the head of the queue, which is otherwise first come, first served."""

    def __init__(self, connector: BaseConnector) -> None:
        self._connector = connector
        self._turns = count(1)
        self._last_turns: dict[str, int] = {}

    def note_turn(self, principal: str) -> None:
        """Record that this worker has started a job of a principal."""
        self._last_turns[principal] = next(self._turns)

    async def promote_next(self) -> bool:
        """Promote a job of the principal with the fewest running. False if none waits."""
        rows = await self._connector.execute_query_all_async(_WAITING)
        ranks = [
            (
                row["running"],
                self._last_turns.get(row["principal"], 0),
                row["first_job"],
            )
            for row in rows
        ]
        if len(ranks) > 1:
            *_, job_id = min(ranks)
            await self._connector.execute_query_async(_PROMOTE, id=job_id)
        return bool(ranks)
