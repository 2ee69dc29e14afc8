"""Checks what a writer sends, and makes a `Draft` of it (MEM-33 to MEM-55)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias, cast

from uhpkit._memories import instants
from uhpkit._memories.faults import check_finite, check_text, invalid
from uhpkit._memories.records import (
    CONTRADICTS,
    MAX_REFERENCES,
    Body,
    Draft,
    NewFile,
    Record,
    Reference,
    attribute_values,
)
from uhpkit_api import errors, models, typed_dicts

Content: TypeAlias = str | Sequence[models.MemoryContentPart] | None

_DEFAULT_TYPE = "note"
_MAX_NAME_LENGTH = 100
_MAX_TITLE_LENGTH = 300
_MAX_PARTS = 2000
_MAX_ATTRIBUTE_VALUES = 1000
_MAX_PATH_LENGTH = 256


def file_ids(contents: Iterable[Content]) -> set[str]:
    """Return the ids of the files that some contents name."""
    lists = (each for each in contents if each and not isinstance(each, str))
    return {p.file.id for parts in lists for p in parts if p.type == "file" and p.file}


def files_of(record: Record) -> dict[str, typed_dicts.MemoryFile]:
    """Return the files that a record has already, by id."""
    parts = record.body.content
    return {p["file"]["id"]: p["file"] for p in parts if p["type"] == "file"}


class Drafter:
    """Makes the drafts of one request, once its files have been looked up."""

    def __init__(
        self, memory_id: str, new_files: Mapping[str, NewFile], max_bytes: int
    ) -> None:
        self._memory_id = memory_id
        self._new_files = new_files
        self._files = {name: each.file for name, each in new_files.items()}
        self._max_bytes = max_bytes

    def record(self, given: models.MemoryRecordCreate) -> Draft:
        """Return a record as it was stated."""
        kind = _DEFAULT_TYPE if given.type is None else given.type
        content = self._parts(given.content, "content")
        draft = Draft(
            type=check_text("type", kind, _MAX_NAME_LENGTH),
            body=Body(given.title or "", content, given.attributes or {}),
            references=self._references(given.references or ()),
        )
        draft = _with_times(draft, given.time or {})
        if kind == "fact" and draft.valid_from is None:  # MEM-55
            stated = draft.body.attributes.get("stated_at")
            since = instants.parse("attributes.stated_at", stated)
            draft = replace(draft, valid_from=since)
        return self._checked(draft)

    def episode(self, given: models.MemoryEpisode, param: str) -> Draft:
        """Return an episode. A provider takes a missing time for the present."""
        content = self._parts(given.content, f"{param}.content")
        since = given.time.valid_from if given.time else None
        draft = Draft(
            type="episode",
            body=Body("", content, given.attributes or {}),
            valid_from=instants.parse(f"{param}.time.valid_from", since),
        )
        return self._checked(draft)

    def revision(
        self,
        head: Record,
        given: models.MemoryRecordRevise,
        may_read: Callable[[str], bool],
    ) -> Draft:
        """Return a record's next version, with the fields that are given replaced."""
        if head.status == "forgotten" or head.type == "episode":  # GAP-29
            what = "An episode" if head.type == "episode" else "A forgotten record"
            raise errors.MemoryInvalidError(f"{what} cannot be revised.")
        self._files |= files_of(head)
        body, references = head.body, head.references
        if given.title is not None:
            body = replace(body, title=given.title)
        if given.content is not None:
            body = replace(body, content=self._parts(given.content, "content"))
        if given.attributes is not None:
            body = replace(body, attributes=given.attributes)
        if given.references is not None:  # MEM-52, MEM-53
            lasting = [
                each
                for each in references
                if each.rel == CONTRADICTS or not may_read(each.memory_id)
            ]
            # What was shown as unavailable may be sent back as it came.
            stated = [each for each in given.references if each.available is not False]
            references = list(dict.fromkeys([*self._references(stated), *lasting]))
        draft = Draft(
            type=head.type,
            body=body,
            references=references,
            valid_from=head.valid_from,
            valid_to=head.valid_to,
        )
        return self._checked(_with_times(draft, given.time or {}))

    def _parts(self, given: Content, param: str) -> list[typed_dicts.MemoryContentPart]:
        if given is None or isinstance(given, str):
            text = typed_dicts.MemoryContentPart(type="text", text=given or "")
            return [text] if given else []
        if len(given) > _MAX_PARTS:
            raise invalid(param, f"may have {_MAX_PARTS} parts")
        return [self._part(each, f"{param}.{at}") for at, each in enumerate(given)]

    def _part(
        self, given: models.MemoryContentPart, param: str
    ) -> typed_dicts.MemoryContentPart:
        part = cast(typed_dicts.MemoryContentPart, given.model_dump(mode="json"))
        if given.type == "text":
            if given.text is None:
                raise invalid(f"{param}.text", "is needed in a text part")
        elif given.type == "file":
            if not given.file:
                raise invalid(f"{param}.file", "is needed in a file part")
            part["file"] = self._files[given.file.id]
            part.pop("text_source", None)
            if given.text is not None:
                part["text_source"] = "stated"
        elif not given.type.startswith("x."):
            raise invalid(f"{param}.type", "must be text or file, or start with x.")
        return part

    def _references(self, given: Sequence[models.MemoryReference]) -> list[Reference]:
        references = [
            Reference(each.rel or "", each.memory_id or self._memory_id, each.record_id)
            for each in given[: MAX_REFERENCES + 1]
        ]
        for index, (rel, *ids) in enumerate(references):
            for text in (rel, *ids) if rel else ids:
                check_text(f"references.{index}", text, _MAX_NAME_LENGTH)
        if len(references) > MAX_REFERENCES:
            raise invalid("references", f"may have {MAX_REFERENCES} items")
        return list(dict.fromkeys(references))

    def _checked(self, draft: Draft) -> Draft:
        body = draft.body
        if body.title:
            check_text("title", body.title, _MAX_TITLE_LENGTH)
        elif not body.content:  # GAP-15
            raise invalid("content", "is needed in a record that has no title")
        _check_attributes(body.attributes)
        _check_references(draft.references)
        start, end = draft.valid_from, draft.valid_to
        if start is not None and end is not None and end < start:
            raise invalid("time.valid_to", "may not be before the time's start")
        if len(body.encoded) > self._max_bytes:
            raise errors.FileTooLargeError(
                f"A record may take {self._max_bytes} bytes. Put longer text in a file.",
                detail={"max_bytes": self._max_bytes},
            )
        named = {part["file"]["id"] for part in body.content if part["type"] == "file"}
        new = [self._new_files[each] for each in named & self._new_files.keys()]
        return replace(draft, new_files=new)


def _with_times(draft: Draft, given: Mapping[str, Any]) -> Draft:
    """Set the world times that are given. The others in `time` are the server's (MEM-37)."""
    times: dict[str, Any] = {
        name: instants.parse(f"time.{name}", given[name])
        for name in ("valid_from", "valid_to")
        if name in given
    }
    return replace(draft, **times)


def _check_attributes(attributes: dict[str, Any]) -> None:
    # Names come first, as each value repeats the whole of its name.
    if _longest_path(attributes) > _MAX_PATH_LENGTH + 1:
        raise invalid("attributes", f"may have names of {_MAX_PATH_LENGTH} characters")
    values = list(islice(attribute_values(attributes), _MAX_ATTRIBUTE_VALUES + 1))
    if len(values) > _MAX_ATTRIBUTE_VALUES:
        raise invalid("attributes", f"may have {_MAX_ATTRIBUTE_VALUES} values")
    for _, _, value in values:
        check_finite("attributes", value)


def _longest_path(value: Any) -> int:
    """Return the length of the longest name within a value, with a dot before each part."""
    if isinstance(value, dict):
        lengths = (1 + len(key) + _longest_path(each) for key, each in value.items())
        return max(lengths, default=0)
    return max(map(_longest_path, value), default=0) if isinstance(value, list) else 0


def _check_references(references: Sequence[Reference]) -> None:
    if len(references) > MAX_REFERENCES:
        raise invalid("references", f"may have {MAX_REFERENCES} items")
    for rel in ("subject", "object"):  # MEM-50
        if sum(each.rel == rel for each in references) > 1:
            raise invalid("references", f"may have one {rel}")
