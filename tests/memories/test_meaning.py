"""Search by meaning, against an embeddings endpoint of the test's own."""

import logging
import secrets
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

import uhpkit
from tests.support import scripted
from tests.support.embedder import Embedder
from tests.support.servers import on_each_deployment, start_server
from tests.support.serving import serving, wait_for
from tests.support.wire import Wire, refusal, text_of

UNAVAILABLE, MISSING = "query:embedder_unavailable", "query:vectors_missing"
SECRET = "sk-never-to-be-seen"


class Memory:
    def __init__(self, wire, memory_id=None):
        wire.headers["uhp-version"] = "2026-10-19"
        self.wire, self.path = wire, "/v1/memories"
        self.id = memory_id or self.post("", name=secrets.token_hex(4))["id"]
        self.path += f"/{self.id}"

    def post(self, path, **body):
        reply = self.wire.post(self.path + path, json=body)
        assert reply.is_success, reply.text
        return reply.json()

    def write(self, content, **more):
        return self.post("/records", type="note", content=content, **more)["id"]

    def fill(self, texts):
        for start in range(0, len(texts), 100):
            batch = texts[start : start + 100]
            self.post("/observe", episodes=[{"content": each} for each in batch])

    def search(self, query, **more):
        """The ids that a search finds, and how it is degraded."""
        found = self.post("/recall", query=query, **more)
        return [each["record"]["id"] for each in found["results"]], found["degraded"]

    def settled(self, query, **more):
        wait_for(lambda: MISSING not in self.search(query)[1])
        return self.search(query, **more)


@pytest.fixture
def embedder():
    app = Embedder()
    with serving(app) as url:
        app.settings = {
            "embedder_url": f"{url}/v1",
            "embedder_model": "first",
            "embedder_key": SECRET,
            "max_embedder_seconds": 20,
        }
        yield app
        app.holds = lambda text: False


@pytest.fixture
def running(data_dir, database_url):
    """Runs a server for the length of a block. All have the same store."""

    @contextmanager
    def running(*settings, **more):
        with ExitStack() as stack:
            given = {name: each[name] for each in (*settings, more) for name in each}
            yield start_server(stack, data_dir, database=database_url, **given)

    return running


@pytest.fixture
def query(data_dir, database_url):
    def query(statement):
        if database_url:
            from tests.support import postgres

            return postgres.query(database_url, statement)
        with closing(sqlite3.connect(data_dir / "store.sqlite3")) as connection:
            return connection.execute(statement).fetchall()

    return query


def stored_bytes(query):
    return query("SELECT sum(bytes) FROM principals")[0][0]


@on_each_deployment
@pytest.mark.parametrize("sends_lists", [False, True])
def test_a_new_record_is_found_by_meaning_and_words(start, embedder, sends_lists):
    embedder.sends_lists = sends_lists
    memory = Memory(start(**embedder.settings))
    memory.write("a dog barks")
    by_meaning = memory.write("my car")
    by_both = memory.write("an automobile")
    found = memory.post("/recall", query="automobile")
    assert [(each["record"]["id"], each["why"]) for each in found["results"]] == [
        (by_both, ["query", "text"]),
        (by_meaning, ["query"]),
    ]
    assert found["degraded"] == []
    assert embedder.keys == {f"Bearer {SECRET}"}
    assert len(memory.post("/recall", text="automobile")["results"]) == 1


@on_each_deployment
def test_only_selected_versions_are_found(start, embedder):
    wire = start(**embedder.settings)
    memory, other = Memory(wire), Memory(wire)
    other.write("car")
    far = memory.write("a car of long ago", attributes={"kept": True})
    memory.fill([f"car n{n}" for n in range(320)])
    kept = {"field": "attributes.kept", "op": "eq", "value": True}
    assert memory.settled("automobile", filters=kept) == ([far], [])
    then = memory.post("/snapshots", name="then")["at"]
    assert wire.patch(
        f"{memory.path}/records/{far}", json={"content": "dog"}
    ).is_success
    assert memory.search("automobile", filters=kept) == ([], [])
    assert memory.search("automobile", filters=kept, as_of=then) == ([far], [])
    assert memory.search("hound", filters=kept) == ([far], [])


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 401},
        {"status": 400},
        {"answer": {"data": []}},
        {"answer": {"data": [{"embedding": [None]}]}},
        {"answer": {"data": [{"embedding": "?a"}]}},
        {"answer": ["no"]},
        {"dimensions": 8},
        {"holds": lambda text: True},
    ],
)
def test_words_answer_while_the_embedder_fails(start, embedder, fault, caplog):
    caplog.set_level(logging.DEBUG)
    memory = Memory(start(**embedder.settings | {"max_embedder_seconds": 1}))
    memory.write("a dog")
    memory.settled("hound")
    before = dict(vars(embedder))
    vars(embedder).update(fault)
    record = memory.write("my private car")
    assert memory.search("car") == ([record], [UNAVAILABLE])
    vars(embedder).update(before)
    wait_for(lambda: memory.search("automobile") == ([record], []))
    assert "The embedder failed" in caplog.text
    assert SECRET not in caplog.text and "private" not in caplog.text


def test_a_text_that_is_refused_holds_up_no_other(start, embedder):
    embedder.refuses = lambda text: "poison" in text or len(text) > 600
    memory = Memory(start(**embedder.settings))
    memory.fill(["car", "poison car", "car " + "long " * 150, "dog"])
    found, degraded = memory.settled("automobile")
    assert (len(found), degraded) == (2, [])


def test_a_long_record_is_found_by_any_of_its_first_pieces(start, embedder):
    prefixes = {"embedder_query_prefix": "? ", "embedder_record_prefix": "! "}
    memory = Memory(start(**embedder.settings, **prefixes))
    record = memory.write("filler " * 2000 + "car " + "filler " * 2000 + "dog")
    assert memory.search("automobile") == ([record], [])
    assert memory.search("hound") == ([], [])
    assert memory.search("dog") == ([record], [])
    pieces = [each[2:] for each in embedder.texts if each.startswith("! ")]
    assert len(pieces) == 16 and max(map(len, pieces)) <= 1000
    assert set(" ".join(pieces).split()) == {"filler", "car"}
    assert "? hound" in embedder.texts


@on_each_deployment
def test_older_records_get_the_current_models_vectors(running, embedder, query):
    with running() as wire:
        memory = Memory(wire)
        record = memory.write("my car")
        memory.fill([f"dog n{n}" for n in range(70)])
        assert memory.search("automobile") == ([], ["query:not_supported"])
    without = stored_bytes(query)
    for model, dimensions in [("first", 509), ("second", 509), ("second", 701)]:
        embedder.dimensions = dimensions
        with running(embedder.settings, embedder_model=model) as wire:
            if model == "first":  # A sweep does it, with no search.
                wait_for(lambda: len(query("SELECT 1 FROM record_vectors")) == 71)
            found, degraded = Memory(wire, memory.id).settled("automobile")
            assert (found[0], degraded) == (record, [])
        assert stored_bytes(query) == without + 71 * (dimensions + 128)


def test_a_backlog_is_reported_and_holds_up_no_other_principal(
    running, embedder, token
):
    with running() as wire:
        memories = [Memory(wire) for _ in range(6)]
        for memory in memories:
            memory.write("slow car")
    embedder.holds = lambda text: "slow" in text
    with running(embedder.settings, max_embedder_seconds=1) as wire:
        assert embedder.is_holding.wait(20)
        assert Memory(wire, memory.id).search("automobile") == ([], [MISSING])
        with Wire(str(wire.base_url), token) as guests:
            other = Memory(guests)
            record = other.write("my car")
            assert other.settled("automobile") == ([record], [])


@on_each_deployment
@pytest.mark.parametrize("is_still_configured", [True, False])
def test_erasure_removes_vectors(
    running, embedder, query, data_dir, is_still_configured
):
    with running(embedder.settings) as wire:
        wire.get("/v1/harnesses")  # The principal gets its default harness.
        empty = stored_bytes(query)
        memory = Memory(wire)
        record = memory.write("my car " + " ".join(f"w{n}" for n in range(150)))
        memory.write("a dog")
        memory.settled("automobile")
    [(vector,), kept] = query("SELECT vectors FROM record_vectors ORDER BY body_number")
    with running(embedder.settings if is_still_configured else {}) as wire:
        memory = Memory(wire, memory.id)
        memory.search("automobile")
        memory.post("/erase", record_ids=[record])
        assert record not in memory.search("automobile")[0]
        assert query("SELECT vectors FROM record_vectors") == [kept]
        assert wire.delete(memory.path).is_success
        assert query("SELECT 1 FROM record_vectors") == []
        assert query("SELECT 1 FROM memory_vector_spans") == []
        assert stored_bytes(query) == empty
    files = [each for each in data_dir.rglob("*") if each.is_file()]
    assert not any(vector[:200] in each.read_bytes() for each in files)


@on_each_deployment
def test_a_record_erased_while_it_is_embedded_leaves_no_vector(start, embedder, query):
    embedder.holds = lambda text: "car" in text
    memory = Memory(start(**embedder.settings))
    record = memory.write("my car")
    assert embedder.is_holding.wait(20)
    memory.post("/erase", record_ids=[record])
    embedder.holds = lambda text: False
    kept = memory.write("a dog")
    assert memory.search("hound") == ([kept], [])
    assert len(query("SELECT 1 FROM record_vectors")) == 1


def test_vectors_wait_for_room_in_the_allowance(start, embedder):
    embedder.dimensions = 30_000
    memory = Memory(start(**embedder.settings, max_storage_bytes=50_000))
    first = memory.write("a dog")
    assert memory.search("hound") == ([first], [])
    second = memory.write("my car")
    assert memory.search("automobile") == ([], [MISSING])
    assert "my car" not in embedder.texts
    large = {"type": "note", "content": "x" * 25_000}
    reply = memory.wire.post(f"{memory.path}/records", json=large)
    assert refusal(reply) == (429, "quota_exhausted")
    memory.post("/erase", record_ids=[first])
    assert memory.search("automobile") == ([second], [])


def test_a_search_says_when_the_oldest_vectors_do_not_fit(running, embedder):
    with running(embedder.settings) as wire:
        memory = Memory(wire)
        oldest = memory.write("car")
        memory.fill([f"{n * '.'} dog" for n in range(1100)])
        newest = memory.write("doctor")
        assert memory.settled("automobile") == ([oldest], [])
    with running(embedder.settings, max_vector_cache_bytes=100_000) as wire:
        found = Memory(wire, memory.id).search("automobile physician")
        assert found == ([newest], ["query:capped_by_size"])


@on_each_deployment
def test_an_agent_finds_what_it_has_just_written(start, embedder):
    async def agent(task):
        await task.memory.remember("my car")
        found = await task.memory.recall("automobile")
        texts = [each.record.content[0].text for each in found.results]
        yield uhpkit.Text(f"{texts} {found.degraded}")

    memory = Memory(wire := start(agent, **embedder.settings))
    [harness] = wire.ok("GET", "/v1/harnesses")["harnesses"]
    grantee = f"member:{harness['id']}"
    memory.post("/grants", principal=grantee, privileges=["read", "write"])
    path = f"/v1/harnesses/{harness['id']}/memories"
    wire.ok("PUT", path, json={"default_memory_id": memory.id})
    assert text_of(wire.run("Hi")) == "['my car'] []"


@pytest.mark.cluster
@pytest.mark.parametrize("deployment", ["cluster"])
def test_replicas_see_each_others_vectors(start, embedder, query):
    one = Memory(start(**embedder.settings))
    other = Memory(start(**embedder.settings), one.id)
    records = []
    for number, (writer, reader) in enumerate([(one, other), (other, one)] * 5, 1):
        records.append(writer.write("car" + " more" * number))
        assert reader.search("automobile", limit=20) == (records, [])
    one.post("/erase", record_ids=records[:1])
    assert other.search("automobile", limit=20) == (records[1:], [])
    assert len(query("SELECT 1 FROM record_vectors")) == 9


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"embedder_url": "http://e.invalid"}, "needs embedder_model"),
        ({"embedder_key": f"{SECRET}\n"}, "setting embedder_key"),
        ({"embedder_url": f"http://me:{SECRET}@e.invalid"}, "setting embedder_url"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message) as caught:
        uhpkit.create_app(scripted.agent, **settings)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("hidden", "url", "message"),
    [
        ("numpy", "http://e.invalid", 'pip install ".[embeddings]"'),
        ("onnxruntime", None, 'pip install ".[local-embeddings]"'),
        ("nothing_needed", None, "it has no tokenizer.json"),
    ],
)
def test_a_server_says_what_its_embedder_lacks(tmp_path, hidden, url, message):
    program = f"import sys; sys.modules[{hidden!r}] = None\n"
    program += "from uhpkit_cli.main import main; main()"
    words = ["serve", "--port=0", f"--set=embedder_model={tmp_path}"]
    words += [f"--set=embedder_url={url}"] if url else []
    ended = subprocess.run(
        [sys.executable, "-c", program, *words],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert ended.returncode and message in ended.stderr
    assert "Traceback" not in ended.stderr
