"""Search by words: what it finds, what it keeps apart, and what erasure leaves."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice

import pytest

from tests.support import BUNDLED
from tests.support.generating import uhpkit as cli
from tests.support.servers import on_each_deployment, start_server
from tests.support.serving import wait_for
from tests.support.stores import query_sqlite
from uhpkit._memories.builtin.words import segments
from uhpkit._store import migrations
from uhpkit._store.database import StorageFailed
from uhpkit._store.sqlite import connections
from uhpkit._util.requirements import require_sqlite
from uhpkit_api.errors import UHPError

SECRET = "zqxjvkw"
"""Begins each word that is to be erased, since the index stores only how words differ."""


@pytest.fixture
def protocol_version():
    return BUNDLED[-1]


class Memory:
    def __init__(self, wire, parent=None, token=None):
        self.wire = wire
        self.headers = {"uhp-version": BUNDLED[-1]}
        self.headers |= {"authorization": f"Bearer {token}"} if token else {}
        self.path = "/v1/memories"
        place = {"parent_id": parent.id} if parent else {}
        self.id = self.post("", name=f"m{random.random()}", **place)["id"]
        self.path += f"/{self.id}"

    def send(self, method, path="", **body):
        return self.wire.ok(
            method, self.path + path, json=body or None, headers=self.headers
        )

    def post(self, path, **body):
        return self.send("POST", path, **body)

    def add(self, content, **more):
        return self.post("/records", type="note", content=content, **more)["id"]

    def fill(self, texts):
        for start in range(0, len(texts), 100):
            episodes = [{"content": each} for each in texts[start : start + 100]]
            self.post("/observe", episodes=episodes)

    def scores(self, text, **more):
        results = self.post("/recall", text=text, **more)["results"]
        return {each["record"]["id"]: each["score"] for each in results}

    def find(self, text, **more):
        return list(self.scores(text, **more))


def filler(count, words=30, seed=0, prefix=""):
    """Texts of words that no other has."""
    draw = random.Random(seed)
    return [
        " ".join(prefix + "".join(draw.choices("bcdfghmnp", k=9)) for _ in range(words))
        for _ in range(count)
    ]


def traces(data_dir):
    """The names of the files that hold part of a secret word."""
    files = (each for each in data_dir.rglob("*") if each.is_file())
    return [each.name for each in files if SECRET.encode() in each.read_bytes()]


def check_index(data_dir):
    with closing(sqlite3.connect(data_dir / "store.sqlite3")) as sql, sql:
        sql.execute(
            "INSERT INTO record_words_index (record_words_index) VALUES ('integrity-check')"
        )


QUESTIONS = {
    "The invoices were approved by finance": "Who approves an invoice?",
    "Zoë's CAFÉ opens at nine": "zoe",
    "Une visite de l\u2019école": "ECOLE",
    "Die Straße ist gesperrt": "STRASSE",
    "Łódź and Tromsø": "lodz",
    "\u0130stanbul office": "istanbul",
    "Ticket \uff21\uff22\uff23-\uff14\uff12": "abc",
    "Set max_retry_count first": "retry",
    "Мы купили красные машины": "КРАСНЫЙ",
    "Ёлка стоит дома": "елки",
    "Οι δρόμοι είναι κλειστοί": "ΔΡΟΜΟΣ",
    "قرأتُ الكِتَابَ أمس": "كتاب",
    "שָׁלוֹם עולם": "שלום",
    "लड़कों ने किताबें पढ़ीं": "किताब",
    "我们明天在北京开会": "北京的会议是什么时候",
    "她养了一只猫": "猫",
    "サーバーを再起動しました": "ｻｰﾊﾞｰ",
    "ฉันชอบกินข้าวผัด": "ข้าวผัด",
    "서울에서 만납시다": "서울은",
    "집을 샀다": "집에",
    "Launch day 🚀": "🚀",
}


@on_each_deployment
def test_a_question_finds_its_answer_in_any_script(wire):
    memory = Memory(wire)
    answers = {question: [memory.add(text)] for text, question in QUESTIONS.items()}
    assert {each: memory.find(each)[:1] for each in answers} == answers


@on_each_deployment
def test_rare_words_repeated_words_and_short_records_come_first(wire):
    memory = Memory(wire)
    short = memory.add("heron pond")
    repeated = memory.add("heron heron")
    long = memory.add("heron " + filler(1)[0])
    common = {memory.add(f"duck {n}") for n in range(12)}
    assert memory.find("heron") == [repeated, short, long]
    found = memory.find("Is it a duck or a heron?", limit=20)
    assert found[:2] == [repeated, short] and set(found[2:]) == {long, *common}


@on_each_deployment
def test_a_callers_text_is_never_syntax(wire):
    memory = Memory(wire)
    wanted = memory.add('an apple\\ "pie" \0 it\'s')
    memory.add("applesauce")
    memory.add("?!")
    for text in (
        '"apple',
        "apple*",
        "apple:*",
        "pear AND apple",
        "pie NOT apple",
        "NEAR(apple pear)",
        "tokens:apple",
        "!apple & (pear <-> ",
        "apple'); DROP TABLE record_words; --",
        "apple\\ %s ? $1 ''",
        "apple·2",
    ):
        assert memory.find(text) == [wanted], text


@on_each_deployment
def test_stop_words_count_only_when_there_is_nothing_else(wire):
    memory = Memory(wire)
    band, tide = memory.add("The Who"), memory.add("low tide")
    assert memory.find("the who") == [band]
    assert memory.find("When is the tide?") == [tide]
    answer = memory.post("/recall", text="?! ...")
    assert (answer["results"], answer["degraded"]) == ([], [])


@on_each_deployment
def test_a_long_question_is_cut_and_says_so(wire):
    memory = Memory(wire)
    words = filler(1, 65)[0].split()
    last_kept, _ = memory.add(words[63]), memory.add(words[64])
    answer = memory.post("/recall", text=" ".join(words))
    assert [each["record"]["id"] for each in answer["results"]] == [last_kept]
    assert answer["degraded"] == ["text:capped_at_64_terms"]
    assert memory.post("/recall", text=" ".join(words[:64] * 2))["degraded"] == []


@on_each_deployment
def test_the_largest_records_are_found_by_their_last_word(wire):
    memory, draw = Memory(wire), random.Random(0)
    chinese = "".join(chr(draw.randrange(0x4E00, 0x9000)) for _ in range(40_000))
    texts = (
        chinese,
        filler(1, 20_000)[0],
        "a" * 200_000,
        "e" + "\u0301\u0323" * 20_000,
    )
    ids = [memory.add(f"{text} ending{n}") for n, text in enumerate(texts)]
    assert [memory.find(f"ending{n}") for n in range(4)] == [[each] for each in ids]
    assert memory.find(chinese[-3:]) == ids[:1]
    memory.post("/erase", record_ids=ids[:2])
    assert memory.find(f"{chinese[-3:]} ending1 ending2") == [ids[2]]


@on_each_deployment
def test_a_search_sees_the_versions_that_are_selected(wire):
    memory = Memory(wire)
    record, forgotten = memory.add("office in Leeds"), memory.add("desk in York")
    then = memory.post("/snapshots", name="then")["at"]
    memory.send("PATCH", f"/records/{record}", content="office in Bath")
    memory.send("DELETE", f"/records/{forgotten}")
    assert (memory.find("Leeds York"), memory.find("Bath")) == ([], [record])
    assert set(memory.find("Leeds York", as_of=then)) == {record, forgotten}
    assert memory.find("Bath", as_of=then) == []
    assert memory.find("York", include="all") == [forgotten]


@on_each_deployment
def test_a_filter_finds_a_poor_match_behind_many_better_ones(wire):
    memory = Memory(wire)
    wanted = memory.add("heron " + filler(1)[0], attributes={"site": "north"})
    memory.fill([f"heron heron {n}" for n in range(1300)])
    north = {"field": "attributes.site", "op": "eq", "value": "north"}
    assert memory.find("heron", filters=north) == [wanted]
    assert memory.find("heron", types=["note"]) == [wanted]


@on_each_deployment
def test_scores_depend_on_the_searched_memories_alone(wire, token):
    parent = Memory(wire)
    child = Memory(wire, parent)
    near, far = parent.add("heron on the pond"), child.add("a duck on a pond")
    before = parent.scores("heron duck pond")
    assert before.keys() == {near, far}
    for other in (Memory(wire, token=token), Memory(wire)):
        other.fill([f"heron {each}" for each in filler(50)])
    assert parent.scores("heron duck pond") == before
    extra = child.add("heron heron")
    assert parent.scores("heron duck pond")[near] != before[near]
    child.post("/erase", record_ids=[extra])
    assert parent.scores("heron duck pond") == before


@on_each_deployment
def test_the_index_takes_from_the_allowance(start):
    memory = Memory(start(max_storage_bytes=200_000))
    body = {"type": "note", "content": filler(1, 8000)[0]}
    refused = memory.wire.post(f"{memory.path}/records", json=body)
    assert refused.json()["error"]["code"] == "quota_exhausted"
    memory.add("abcdefghi " * 8000)  # As long, but one word.


@pytest.mark.parametrize("others", [0, 3, 600])
def test_erasure_leaves_no_word_in_the_data_folder(wire, data_dir, others):
    memory, doomed = Memory(wire), Memory(wire)
    kept = memory.add("heron")
    memory.fill(filler(others))
    for text in (f"{SECRET}ing", filler(1, 3000, prefix=SECRET)[0]):
        record = memory.add(text)
        memory.send("PATCH", f"/records/{record}", content=f"{SECRET}s again")
        assert traces(data_dir)
        memory.post("/erase", record_ids=[record])
        assert traces(data_dir) == []
    doomed.fill(filler(300, prefix=SECRET))
    doomed.send("DELETE")
    assert traces(data_dir) == []
    assert memory.find("heron") == [kept]
    check_index(data_dir)


def test_erasure_leaves_no_copy_of_rows_that_moved_between_pages(wire, data_dir):
    memory, draw, doomed = Memory(wire), random.Random(0), []
    for _ in range(40):
        words = draw.choices([SECRET, "herons"], weights=[3, 1], k=100)
        texts = (f"{each} " * draw.randint(1, 60) for each in words)
        episodes = [{"content": f"{each}{draw.random()}"} for each in texts]
        records = memory.post("/observe", episodes=episodes)["data"]
        pairs = zip(records, words, strict=True)
        doomed += [record["id"] for record, word in pairs if word == SECRET]
    draw.shuffle(doomed)
    for start in range(0, len(doomed), 100):
        memory.post("/erase", record_ids=doomed[start : start + 100])
    assert traces(data_dir) == []


def test_simultaneous_erasures_share_merges_while_writes_go_on(
    wire, data_dir, monkeypatch
):
    memory, merges, note = Memory(wire), [], segments.note_scrubbed
    monkeypatch.setattr(
        segments, "note_scrubbed", lambda *given: merges.append(note(*given))
    )
    memory.fill(filler(2000))
    doomed = [memory.add(each) for each in filler(12, prefix=SECRET)]
    with ThreadPoolExecutor(16) as pool:
        erasures = [pool.submit(memory.post, "/erase", record_ids=[e]) for e in doomed]
        written = set(pool.map(memory.add, (f"heron {n}" for n in range(100))))
    assert [each.result()["erased"] for each in erasures] == [[e] for e in doomed]
    assert traces(data_dir) == []
    assert 0 < len(merges) < len(doomed)
    assert set(memory.find("heron", limit=100)) == written
    check_index(data_dir)


def test_a_merge_that_was_cut_short_is_finished_at_the_next_start(
    start, data_dir, monkeypatch
):
    def fail(sql):
        raise StorageFailed

    with ExitStack() as stack, monkeypatch.context() as patch:
        memory = Memory(start_server(stack, data_dir))
        memory.fill(filler(1000))
        kept, doomed = memory.add("heron"), memory.add(SECRET)
        patch.setattr(segments, "continue_full_merge", fail)
        answer = memory.wire.post(
            f"{memory.path}/erase",
            json={"record_ids": [doomed]},
            headers=memory.headers,
        )
        assert answer.status_code == 503
    assert traces(data_dir)
    memory.wire = start()
    wait_for(lambda: not traces(data_dir))
    assert memory.find(f"heron {SECRET}") == [kept]
    check_index(data_dir)


def test_the_index_outlasts_thousands_of_full_merges():
    """SQLite 3.40's own command would add a level each time, and fail at 2,000."""
    with closing(connections.connect(":memory:")) as sql:
        migrations.migrate(sql)
        words = filler(1, 2000)[0]
        sql.execute(
            "INSERT INTO record_words_index (rowid, tokens) VALUES (7, ?)", (words,)
        )
        for _ in range(2100):
            segments.pad(sql)
            assert segments.begin_full_merge(sql) is not None
            assert not segments.continue_full_merge(sql)
        found = sql.execute("SELECT rowid FROM record_words_index(?)", (words[:9],))
        assert found.fetchall() == [(7,)]


@pytest.mark.parametrize(
    ("writes", "words"), [([3], 1), ([2], 1), ([1] * 20, 3000)], ids=["3", "2", "flood"]
)
def test_a_full_merge_ends_whatever_is_written_meanwhile(writes, words):
    add = "INSERT INTO record_words_index (rowid, tokens) VALUES (?, ?)"
    with closing(connections.connect(":memory:")) as sql:
        migrations.migrate(sql)
        sql.executemany(add, enumerate(filler(2, 20_000), 1))
        assert segments.begin_full_merge(sql) is not None
        texts = enumerate(filler(sum(writes), words, seed=1), 3)
        for count in [*writes, *[0] * (20 - len(writes))]:
            sql.executemany(add, islice(texts, count))
            if not segments.continue_full_merge(sql):
                return
    pytest.fail("the merge did not end")


def test_single_writes_are_merged_as_they_come(wire, data_dir):
    memory = Memory(wire)
    for n in range(100):
        memory.add(f"heron {n}")
    count = "SELECT count(DISTINCT segid) FROM record_words_index_idx"
    wait_for(lambda: query_sqlite(data_dir, count)[0][0] < 30)


def test_a_backup_can_be_searched_and_erased_from(start, data_dir, tmp_path):
    memory, backup = Memory(start()), tmp_path / "backup"
    kept, doomed = memory.add("herons"), memory.add(SECRET)
    assert cli("store", "backup", backup, "--data-dir", data_dir).exit_code == 0
    memory.wire = start(data_dir=backup)
    memory.post("/erase", record_ids=[doomed])
    assert (memory.find("heron"), traces(backup)) == ([kept], [])


@pytest.mark.cluster
def test_a_store_copied_to_postgresql_gives_the_same_scores(start, data_dir, postgres):
    with ExitStack() as stack:
        memory = Memory(start_server(stack, data_dir))
        memory.fill([*QUESTIONS, "heron heron pond", "pond"])
        questions = [*QUESTIONS.values(), "heron pond"]
        before = [memory.scores(each) for each in questions]
    url = postgres.new_database()
    copied = cli("store", "copy", "--data-dir", data_dir, "--database", url)
    assert copied.exit_code == 0, copied.stderr
    memory.wire = start(database=url)
    assert all(before) and [memory.scores(each) for each in questions] == before


@pytest.mark.cluster
def test_postgresql_keeps_no_erased_word_in_rows_or_statistics(start, postgres):
    from tests.support.postgres import all_rows, query

    url = postgres.new_database()
    memory = Memory(start(database=url))
    memory.fill([f"{SECRET} {n}" for n in range(50)])
    query(url, "ANALYZE record_words")
    assert SECRET.encode() in all_rows(url)
    memory.send("DELETE")
    assert SECRET.encode() not in all_rows(url)
    sampled = query(url, "SELECT s::text FROM pg_stats s WHERE tablename ~ '_words'")
    assert sampled and SECRET not in str(sampled)


def test_a_sqlite_without_fts5_is_refused_with_a_remedy(monkeypatch):
    class Lacking(sqlite3.Connection):
        def execute(self, statement):
            return super().execute(statement.replace("fts5", "absent"))

    monkeypatch.setattr(sqlite3, "connect", Lacking)
    with pytest.raises(UHPError, match=r"needs SQLite's FTS5.*--database"):
        require_sqlite()
