"""Clients generated from what FastAPI and Litestar write, against the live apps."""

from dataclasses import dataclass
from typing import Annotated, Literal
from uuid import UUID

import fastapi
import litestar
from fastapi import security
from litestar.datastructures import UploadFile
from litestar.params import Body, FromQuery
from pydantic import BaseModel

from tests.support.generating import generate
from tests.support.serving import serving

ID = UUID(int=7)


class Login(BaseModel):
    name: str
    scopes: list[str] = []
    remember: bool = False


def fastapi_app():
    app = fastapi.FastAPI(generate_unique_id_function=lambda route: route.name)

    @app.get("/pots/{pot_id}")
    def find(
        pot_id: UUID,
        glaze: Annotated[list[str] | None, fastapi.Query()] = None,
        cone: int | Literal["any"] | None = None,
        x_shelf: Annotated[int | None, fastapi.Header()] = None,
        seat: Annotated[str | None, fastapi.Cookie()] = None,
    ) -> list:
        return [pot_id, glaze, cone, x_shelf, seat]

    @app.post("/photos")
    def upload(
        photo: fastapi.UploadFile | None = None,
        scans: list[fastapi.UploadFile] | None = None,
        cones: Annotated[list[int] | None, fastapi.Form()] = None,
    ) -> list:
        return [photo and photo.filename, [each.size for each in scans or ()], cones]

    @app.post("/login")
    def login(form: Annotated[Login, fastapi.Form()]) -> Login:
        return form

    @app.post("/token")
    def token(
        form: Annotated[security.OAuth2PasswordRequestForm, fastapi.Depends()],
    ) -> str:
        return f"{form.username}-{form.password}"

    @app.get("/me")
    def me(
        token: Annotated[str, fastapi.Depends(security.OAuth2PasswordBearer("token"))],
    ) -> str:
        return token

    @app.get("/key")
    def key(
        key: Annotated[str, fastapi.Depends(security.APIKeyCookie(name="sid"))],
    ) -> str:
        return key

    return app


def test_fastapi_reads_what_the_client_sends(tmp_path):
    app = fastapi_app()
    package = generate(tmp_path, app.openapi())
    models, upload = package.models, package.client.Upload
    keys = {"APIKeyCookie": "a=="}
    with (
        serving(app) as url,
        package.client.Client(url, "t", credentials=keys) as client,
    ):
        assert client.find(ID) == [str(ID), None, None, None, None]
        found = client.find(ID, glaze=["a b", "é"], cone=6, x_shelf=2, seat="a=")
        assert found == [str(ID), ["a b", "é"], 6, 2, "a="]
        for seat in ("s%3Aabc", '"a"', "a; b=c", " é\\,\r\n"):
            assert client.find(ID, seat=seat)[-1] == seat
        assert client.upload() == [None, [], None]
        sent = client.upload(
            photo=upload(b"", "é"), scans=[upload(b"ab")], cones=[1, 2]
        )
        assert sent == ["é", [2], [1, 2]]
        login = models.Login(name="a&b", scopes=["x", "y"], remember=True)
        assert client.login(login) == login
        assert client.token(models.BodyToken(username="a", password="+ ")) == "a-+ "
        assert (client.me(), client.key()) == ("t", "a==")


@dataclass
class Photos:
    title: str
    photo: UploadFile | None = None


@dataclass
class Note:
    title: str
    cone: int = 0


@litestar.get("/pots", operation_id="find")
async def find_pots(
    glaze: FromQuery[list[str] | None] = None, cone: FromQuery[int | None] = None
) -> list:
    return [glaze, cone]


@litestar.post("/photos", operation_id="upload")
async def upload_photos(
    data: Annotated[Photos, Body(media_type="multipart/form-data")],
) -> list:
    return [data.title, data.photo and data.photo.filename]


@litestar.post("/file", operation_id="send")
async def send_file(
    data: Annotated[UploadFile, Body(media_type="multipart/form-data")],
) -> list:
    return [data.filename]


@litestar.post("/notes", operation_id="note")
async def add_note(
    data: Annotated[Note, Body(media_type="application/x-www-form-urlencoded")],
) -> list:
    return [data.title, data.cone]


def test_litestar_reads_what_the_client_sends(tmp_path):
    handlers = [find_pots, upload_photos, send_file, add_note]
    app = litestar.Litestar(handlers, logging_config=None)
    package = generate(tmp_path, app.openapi_schema.to_schema())
    upload = package.client.Upload(b"a", "a.png")
    with serving(app) as url, package.client.Client(url) as client:
        assert client.find() == [None, None]
        assert client.find(glaze=["a", "b"], cone=6) == [["a", "b"], 6]
        assert client.upload(title="t") == ["t", None]
        assert client.upload(title="t", photo=upload) == ["t", "a.png"]
        assert client.send(file=upload) == ["a.png"]
        assert client.note(package.models.Note(title="a b", cone=6)) == ["a b", 6]
