"""A pottery's API, as one would write it with Litestar."""

import datetime
import enum
import uuid
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from litestar import Controller, Litestar, Request, delete, get, patch, post
from litestar.datastructures import UploadFile
from litestar.exceptions import NotFoundException
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.spec import (
    Components,
    OAuthFlow,
    OAuthFlows,
    OpenAPIMediaType,
    Operation,
    PathItem,
    RequestBody,
    Schema,
    SecurityScheme,
)
from litestar.params import (
    FromCookie,
    FromPath,
    FromQuery,
    HeaderParameter,
    JSONBody,
    MultipartBody,
    QueryParameter,
    URLEncodedBody,
)
from litestar.response import File, Redirect, Response, ServerSentEvent, Stream


class Clay(enum.StrEnum):
    STONEWARE = "stoneware"
    PORCELAIN = "porcelain"


class Ramp(msgspec.Struct, tag="ramp", tag_field="kind"):
    rate: Annotated[float, msgspec.Meta(gt=0)]


class Hold(msgspec.Struct, tag="hold", tag_field="kind"):
    minutes: int = 10


class Firing(msgspec.Struct, rename="camel"):
    name: str
    steps: list[Ramp | Hold]
    clay: Clay = Clay.STONEWARE
    cones: list[int] = []
    starts_at: datetime.datetime | None = None
    weight: float | None = None


@dataclass
class Pot:
    glaze: str
    size: Literal["small", "large"] | None = None
    marks: dict[str, int] = field(default_factory=dict)


@dataclass
class Queued:
    position: int


@dataclass
class Note:
    text: str
    cones: list[int] = field(default_factory=list)
    urgent: bool = False


@dataclass
class Photos:
    caption: str
    scan: UploadFile
    photo: UploadFile | None = None


class Pots(Controller):
    path = "/pots"
    tags = ("Pots",)

    @get()
    async def search(
        self,
        text: FromQuery[str | None] = None,
        sizes: Annotated[list[int] | None, QueryParameter(name="size")] = None,
        clay: FromQuery[Clay | None] = None,
        limit: Annotated[int, QueryParameter(le=100)] = 20,
        since: FromQuery[datetime.date | None] = None,
        trace: Annotated[str | None, HeaderParameter(name="X-Trace")] = None,
        theme: FromCookie[str | None] = None,
    ) -> dict[str, Any]:
        return {k: v for k, v in locals().items() if v is not None and v is not self}

    @get("/{pot_id:uuid}", raises=[NotFoundException])
    async def read(self, pot_id: FromPath[uuid.UUID]) -> Pot:
        if pot_id.int == 0:
            raise NotFoundException("No such pot")
        return Pot("ash")

    @patch(
        "/{pot_id:uuid}", responses={202: ResponseSpec(Queued, generate_examples=False)}
    )
    async def change(self, pot_id: FromPath[uuid.UUID], data: JSONBody[Pot]) -> Pot:
        return Response(Queued(3), status_code=202) if data.size == "large" else data

    @delete("/{pot_id:uuid}")
    async def remove(self, pot_id: FromPath[uuid.UUID]) -> None:
        return None


@post("/firings", operation_id="fire")
async def fire(data: JSONBody[Firing]) -> Firing:
    return data


@post("/notes", operation_id="note")
async def note(data: URLEncodedBody[Note]) -> Note:
    return data


@post("/photos", operation_id="addPhotos")
async def add_photos(data: MultipartBody[Photos]) -> list[str]:
    files = filter(None, [data.scan, data.photo])
    return [data.caption, *[(await each.read()).decode() for each in files]]


@post("/scans", operation_id="addScan")
async def add_scan(data: MultipartBody[UploadFile]) -> int:
    return len(await data.read())


@get("/source", operation_id="source")
async def source() -> File:
    return File(__file__, filename="app.py")


@get("/motto", operation_id="motto")
async def motto() -> str:
    return "Mind the heat"


@get("/shop", operation_id="shop", status_code=302)
async def shop() -> Redirect:
    return Redirect("/pots")


@get("/log", operation_id="log", media_type="text/event-stream")
async def log() -> ServerSentEvent:
    return ServerSentEvent(["ash", "salt"], event_type="note")


@get("/inventory", operation_id="inventory", media_type="application/x-ndjson")
async def inventory() -> Stream:
    return Stream([b"1\n", b"2\n"], media_type="application/x-ndjson")


@get("/me", operation_id="me", security=[{"login": ["read"]}, {"key": []}])
async def me(request: Request) -> list[str | None]:
    return [request.headers.get(name) for name in ("authorization", "x-key")]


CRACKED = OpenAPIMediaType(schema=Schema(properties={"glaze": Schema(type="string")}))
FLOWS = OAuthFlows(password=OAuthFlow(token_url="/token", scopes={"read": "Read"}))
SCHEMES = {
    "login": SecurityScheme(type="oauth2", flows=FLOWS),
    "key": SecurityScheme(type="apiKey", name="X-Key", security_scheme_in="header"),
}
WEBHOOK = Operation(request_body=RequestBody({"application/json": CRACKED}))

app = Litestar(
    [Pots, fire, note, add_photos, add_scan, source, motto, shop, log, inventory, me],
    openapi_config=OpenAPIConfig(
        "Pottery",
        "1",
        components=Components(security_schemes=SCHEMES),
        webhooks={"cracked": PathItem(post=WEBHOOK)},
    ),
    logging_config=None,
)
