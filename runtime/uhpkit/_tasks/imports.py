"""Makes responses of turns that no task of their session ran (HIST-4, BRANCH-11)."""

from collections.abc import Sequence
from typing import cast

from uhpkit._harness_api.updates import Text
from uhpkit._store.imports import ImportedTurn
from uhpkit._tasks import lifecycle, turns
from uhpkit._tasks.response.builder import ResponseBuilder
from uhpkit._tasks.turns import Exchange
from uhpkit._util import long_json
from uhpkit._util.ids import new_id
from uhpkit_api import typed_dicts


class TurnImporter:
    """Numbers and chains the imported turns of one session."""

    def __init__(
        self, session_id: str, harness_id: str, model: str, now: float
    ) -> None:
        self.count = 0
        self._session_id = session_id
        self._harness_id = harness_id
        self._model = model
        self._now = now
        self._previous_id: str | None = None

    def add(self, exchanges: Sequence[Exchange]) -> ImportedTurn:
        """Return the next turn, which is the last exchange. Any others were in its input."""
        *earlier, (prompt, answer) = exchanges
        response = self._opening_response()
        builder = ResponseBuilder(response)
        builder.begin()
        builder.apply(Text(answer))
        final = builder.finish(lifecycle.COMPLETED)
        self.count += 1
        self._previous_id = response["id"]
        return ImportedTurn(
            response_id=response["id"],
            number=self.count,
            title=turns.title_of(prompt),
            exchanges=long_json.dumps([*map(tuple, earlier), (prompt, "")]),
            input=long_json.dumps(prompt),
            body=final.body,
            answer=final.answer,
            batch=builder.take_batch(0),
        )

    def _opening_response(self) -> typed_dicts.Response:
        metadata = {"session_id": self._session_id, "harness_id": self._harness_id}
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(self._now),
            "status": "in_progress",
            "error": None,
            "incomplete_details": None,
            "previous_response_id": self._previous_id,
            "model": self._model,
            "output": [],
            "store": True,
            "usage": None,
            "metadata": cast(typed_dicts.ResponseMetadata, metadata),
        }
