"""A pottery's API, as one would write it with FastAPI."""

import datetime
import enum
import uuid
from collections.abc import AsyncIterable
from decimal import Decimal
from typing import Annotated, Any, Literal

from fastapi import (
    APIRouter,
    Body,
    Cookie,
    Depends,
    FastAPI,
    File,
    Form,
    Header,
    HTTPException,
    Query,
    Response,
    Security,
    UploadFile,
)
from fastapi.responses import (
    FileResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
)
from fastapi.security import (
    APIKeyCookie,
    APIKeyHeader,
    APIKeyQuery,
    HTTPBasic,
    HTTPBasicCredentials,
    OAuth2PasswordBearer,
    OAuth2PasswordRequestForm,
)
from fastapi.sse import EventSourceResponse, ServerSentEvent
from fastapi.utils import generate_unique_id
from pydantic import BaseModel, Field, HttpUrl, computed_field

app = FastAPI(title="Pottery", generate_unique_id_function=lambda route: route.name)


class Clay(enum.StrEnum):
    STONEWARE = "stoneware"
    PORCELAIN = "porcelain"


class Cone(enum.IntEnum):
    MID = 6
    HIGH = 10


class Ramp(BaseModel):
    kind: Literal["ramp"] = "ramp"
    rate: float = Field(gt=0)


class Hold(BaseModel):
    kind: Literal["hold"] = "hold"
    minutes: int = 10


Step = Annotated[Ramp | Hold, Field(discriminator="kind")]


class Firing(BaseModel):
    name: str = Field(min_length=1)
    steps: list[Step]
    clay: Clay = Clay.STONEWARE
    cones: list[int] = [6]
    shelf: tuple[int, str] | None = None
    labels: set[str] = set()
    weights: dict[str, float] = {}
    price: Decimal | None = None
    starts_at: datetime.datetime | None = Field(None, alias="startsAt")
    after: "Firing | None" = None

    @computed_field
    def step_count(self) -> int:
        return len(self.steps)


class Pot(BaseModel):
    glaze: str


class Queued(BaseModel):
    position: int


class Busy(BaseModel):
    until: str


class Page(BaseModel):
    limit: int = Field(20, le=100)
    order: Literal["old", "new"] = "new"
    tags: list[str] = []


@app.get("/pots")
def search(
    text: str | None = None,
    sizes: Annotated[list[int] | None, Query(alias="size")] = None,
    clay: Clay | None = None,
    cone: Cone = Cone.MID,
    glazed: bool = False,
    since: datetime.date | None = None,
    x_trace: Annotated[str | None, Header()] = None,
    x_shelf: Annotated[list[str] | None, Header()] = None,
    theme: Annotated[str | None, Cookie()] = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value is not None}


@app.get("/pages")
def page(page: Annotated[Page, Query()]) -> Page:
    return page


@app.get("/pots/{pot_id}", responses={409: {"model": Busy}})
def get_pot(pot_id: uuid.UUID) -> Pot:
    if pot_id.int == 0:
        raise HTTPException(404, "No such pot")
    if pot_id.int == 1:
        return JSONResponse({"until": "noon"}, 409)
    return Pot(glaze="ash")


@app.put("/pots/{pot_id}", responses={202: {"model": Queued}})
def put_pot(pot_id: int, pot: Pot, position: Annotated[int, Body()] = 0) -> Pot:
    return JSONResponse({"position": position}, 202) if position else pot


@app.delete("/pots/{pot_id}", status_code=204)
def delete_pot(pot_id: int) -> None:
    return None


callbacks = APIRouter()


@callbacks.post("{$request.query.notify}")
def fired(firing: Firing) -> Queued:
    """The firing is over."""


@app.webhooks.post("cracked")
def cracked(pots: list[Pot]):
    """Pots have cracked."""


@app.post("/firings", status_code=201, callbacks=callbacks.routes)
def fire(firing: Firing, notify: HttpUrl | None = None) -> Firing:
    return firing


@app.post("/steps")
def add_step(step: Annotated[Ramp | Hold, Body(discriminator="kind")]) -> Step:
    return step


@app.post("/notes")
def note(
    text: Annotated[str, Form()],
    cones: Annotated[list[int] | None, Form()] = None,
    urgent: Annotated[bool, Form()] = False,
):
    return [text, cones, urgent]


@app.post("/photos")
async def add_photos(
    caption: Annotated[str, Form()],
    scan: Annotated[bytes, File()],
    photo: UploadFile | None = None,
    others: list[UploadFile] | None = None,
) -> list[str]:
    files = filter(None, [photo, *(others or ())])
    return [caption, scan.decode(), *[(await each.read()).decode() for each in files]]


@app.get("/source", response_class=FileResponse)
def source():
    return FileResponse(__file__, filename="app.py")


@app.get("/photo", responses={200: {"content": {"image/png": {}}}})
def photo(accept: Annotated[str, Header(include_in_schema=False)]) -> Pot:
    if accept == "image/png":
        return Response(b"\x89PNG", media_type="image/png")
    return Pot(glaze="ash")


@app.get("/motto", response_class=PlainTextResponse)
def motto():
    return "Mind the heat"


@app.get("/shop", response_class=RedirectResponse)
def shop():
    return "/pots"


@app.get("/watch", response_class=EventSourceResponse)
async def watch() -> AsyncIterable[Step]:
    yield Ramp(rate=1.5)
    yield Hold()


@app.post("/log", response_class=EventSourceResponse)
async def log(pot: Pot) -> AsyncIterable[ServerSentEvent]:
    yield ServerSentEvent(comment="hello")
    yield ServerSentEvent(raw_data=f"{pot.glaze}\nglaze", event="note", id="1")
    yield ServerSentEvent(raw_data="[DONE]", id="2")


@app.get("/inventory")
async def inventory() -> AsyncIterable[Pot]:
    yield Pot(glaze="ash")
    yield Pot(glaze="salt")


@app.post("/token")
def log_in(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> dict[str, str]:
    return {"access_token": f"{form.username}.{form.password}", "token_type": "bearer"}


oauth = OAuth2PasswordBearer("token", scopes={"read": "Read"})


@app.get("/me")
def me(token: Annotated[str, Security(oauth, scopes=["read"])]) -> str:
    return token


@app.get("/by-header")
def by_header(key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]) -> str:
    return key


@app.get("/by-query")
def by_query(key: Annotated[str, Depends(APIKeyQuery(name="key"))]) -> str:
    return key


@app.get("/by-cookie")
def by_cookie(key: Annotated[str, Depends(APIKeyCookie(name="session"))]) -> str:
    return key


@app.get("/by-password")
def by_password(user: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]) -> str:
    return user.password


# These have the ids that FastAPI makes by default.
shelves = APIRouter(
    prefix="/shelves", tags=["Shelves"], generate_unique_id_function=generate_unique_id
)


@shelves.get("/{place:path}")
def read_shelf(place: str) -> str | None:
    return place if "/" in place else None


app.include_router(shelves)
