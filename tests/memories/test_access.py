"""Access on every path, against a plain model of the rules, over random trees."""

import random
from contextlib import ExitStack
from dataclasses import dataclass, field

import pytest

from tests.support.generating import uhpkit
from tests.support.memories import (
    ALL,
    EVERYTHING,
    FORBIDDEN,
    MEMORIES,
    NOT_FOUND,
    Memory,
    file_part,
    ids,
    reference,
)
from tests.support.servers import on_each_deployment
from tests.support.wire import Wire, refusal

NAMES = ("ada", "bo", "cy")
RELS = ("about", "contradicts")


@dataclass(eq=False)
class Node:
    """A memory in the model. It has one record, which is standing and holds a file."""

    id: str
    creator: str
    parent: "Node | None"
    restricted: bool
    grants: dict = field(default_factory=dict)
    record: dict = field(default_factory=dict)
    references: list = field(default_factory=list)

    def privileges(self, name):  # MEM-24 to MEM-26
        held = set(ALL if name == self.creator else self.grants.get(name, ()))
        if self.parent and not self.restricted:
            held |= self.parent.privileges(name)
        return held

    @property
    def line(self):
        """The memories from its root down to itself."""
        return [*(self.parent.line if self.parent else ()), self]


class World:
    """Makes each change in the model and on the server, which must allow the same ones."""

    def __init__(self, seed, wires):
        self.random, self.wires, self.nodes = random.Random(seed), wires, []

    def change(self):
        name = self.random.choice(NAMES)
        if not self.nodes or self.random.random() < 0.05:
            return self.create(name, None)
        node = self.random.choice(self.nodes)
        if self.random.random() < 0.6:
            name = node.creator
        changes = (self.create, self.grant, self.restrict, self.move, self.revoke)
        return self.random.choices(changes, (3, 4, 1, 2, 1))[0](name, node)

    def is_done(self, reply, name, *needs):
        """Hold a reply against what a request needs: pairs of a memory and privileges."""
        for node, needed in needs:
            if node and not (held := node.privileges(name)) >= needed:
                assert refusal(reply) == (FORBIDDEN if held else NOT_FOUND)
                return False
        assert reply.status_code == 200, reply.text
        return True

    def memory(self, name, node):
        return Memory(self.wires[name], node.id)

    def create(self, name, parent):
        restricted, wire = self.random.random() < 0.3, self.wires[name]
        body = {
            "name": "m",
            "parent_id": parent and parent.id,
            "restricted": restricted,
        }
        reply = wire.post(MEMORIES, json=body)
        if not self.is_done(reply, name, (parent, {"create"})):
            return
        node = Node(reply.json()["id"], name, parent, restricted)
        targets = self.random.sample(self.nodes, min(2, len(self.nodes)))
        node.references = [(self.random.choice(RELS), each) for each in targets]
        node.record = self.memory(name, node).remember(
            [file_part(wire, node.id.encode())],
            title="common word",
            attributes={"standing": True},
            references=[reference(rel, to.record) for rel, to in node.references],
        )
        self.nodes.append(node)

    def grant(self, name, node):
        grantee = self.random.choice(NAMES)
        privileges = self.random.sample(ALL, self.random.randint(1, 3))
        fields = {"principal": f"member:{grantee}", "privileges": privileges}
        reply = self.memory(name, node).send("POST", "/grants", **fields)
        if self.is_done(reply, name, (node, {"delete"})):
            node.grants[grantee] = privileges

    def revoke(self, name, node):
        listed = self.memory(node.creator, node).ok("GET", "/grants")["data"]
        for grant in [each for each in listed if not each["inherited"]][:1]:
            reply = self.memory(name, node).send("DELETE", f"/grants/{grant['id']}")
            if self.is_done(reply, name, (node, {"delete"})):
                del node.grants[grant["principal"].removeprefix("member:")]

    def restrict(self, name, node):
        reply = self.memory(name, node).send("PUT", restricted=not node.restricted)
        if self.is_done(reply, name, (node, {"write", "delete"})):
            node.restricted = not node.restricted

    def move(self, name, node):
        targets = [n for n in self.nodes if node not in n.line and n is not node.parent]
        if targets:
            to = self.random.choice(targets)
            reply = self.memory(name, node).send("PUT", parent_id=to.id)
            if self.is_done(reply, name, (node, {"write", "delete"}), (to, {"create"})):
                node.parent = to


class Sight:
    """What the model says that one member sees, and the checks that it sees just that."""

    def __init__(self, world, name):
        self.world, self.name, self.nodes = world, name, world.nodes
        self.visible = [each for each in self.nodes if self.held(each)]
        self.readable = [each for each in self.nodes if "read" in self.held(each)]

    def held(self, node):
        return node.privileges(self.name) if node else set()

    def ask(self, method, path, **options):
        """Send a request, whose reply must name no hidden memory (MEM-17)."""
        reply = self.world.wires[self.name].request(method, MEMORIES + path, **options)
        for each in self.nodes:
            assert each in self.visible or each.id not in reply.text, path
        return reply

    def children(self, node, among):
        return [each for each in among if each.parent is node]

    def below(self, node, depth=99):
        reached = (each for each in self.readable if node in each.line)
        return {each for each in reached if len(each.line) - len(node.line) <= depth}

    def ancestors(self, node):
        return (
            [*self.ancestors(node.parent), node.parent]
            if self.held(node.parent)
            else []
        )

    def references(self, node):
        """A record's own references, and the contradictions that others have written."""
        others = [n for n in self.readable if ("contradicts", node) in n.references]
        return node.references + [("contradicts", each) for each in others]

    def check_memories(self, shown, expected):
        assert sorted(ids(shown)) == sorted(each.id for each in expected)
        for node in expected:
            [memory] = [each for each in shown if each["id"] == node.id]
            assert set(memory["privileges"]) == self.held(node)
            assert memory["records"]["count"] == (1 if node in self.readable else None)
            assert memory["children"]["count"] == len(self.children(node, self.visible))
            if "ancestors" in memory:  # A neighbour has none.
                above = [each.id for each in self.ancestors(node)]
                assert memory["ancestors"] == above
                assert memory["parent_id"] == (above[-1] if above else None)

    def check_records(self, shown, expected):
        assert sorted(ids(shown)) == sorted(each.record["id"] for each in expected)
        for node in expected:
            [record] = [each for each in shown if each["memory_id"] == node.id]
            assert record["references"] == [
                (
                    reference(rel, to.record)
                    if to in self.readable
                    else {"record_id": to.record["id"], "available": False}
                )
                for rel, to in self.references(node)
            ]

    def check_neighbours(self, reply, node):  # MEM-83
        parents = [each for each in self.readable if each is node.parent]
        self.check_memories([reply["parent"]] if "parent" in reply else [], parents)
        self.check_memories(reply["children"], self.children(node, self.readable))

    def check_listings(self):  # MEM-15, MEM-16
        entries = [each for each in self.visible if not self.held(each.parent)]
        self.check_memories(self.ask("GET", "").json()["data"], entries)
        granted = [n for n in self.readable if self.held(n) != self.held(n.parent)]
        self.check_memories(self.ask("GET", "?granted=true").json()["data"], granted)

    def check(self, node):
        def reply_to(method, path, needed="read", **body):
            reply = self.ask(method, path, json=body or None)
            needs = (node, {needed} if needed else self.held(node) or {"any"})
            return reply if self.world.is_done(reply, self.name, needs) else None

        at, record = f"/{node.id}", f"/{node.id}/records/{node.record['id']}"
        if reply := reply_to("GET", f"?parent={node.id}", None):
            self.check_memories(reply.json()["data"], self.children(node, self.visible))
        if reply := reply_to("GET", f"?ancestor={node.id}", None):
            self.check_memories(reply.json()["data"], self.below(node) - {node})
        if reply := reply_to("GET", f"{at}/grants", "delete"):
            self.check_grants(reply.json()["data"], node)
        if reply := reply_to("GET", at):
            self.check_memories([reply.json()], [node])
        if reply := reply_to("GET", record):
            self.check_records([reply.json()], [node])
        if reply := reply_to("GET", f"{record}/history"):
            self.check_records(reply.json()["data"], [node])
        if reply := reply_to("GET", f"{record}/content/0"):
            assert reply.text == node.id
        if reply := reply_to("GET", f"{at}/records"):
            self.check_records(reply.json()["data"], [node])
            self.check_neighbours(reply.json(), node)
        depth, hops = self.world.random.choice((0, 1, 99)), self.world.random.randrange(
            4
        )
        if reply := reply_to("GET", f"{at}/prime?depth={depth}"):
            self.check_records(reply.json()["records"], self.below(node, depth))
        signal = self.world.random.choice([{"filters": EVERYTHING}, {"text": "common"}])
        if reply := reply_to("POST", f"{at}/recall", depth=depth, limit=100, **signal):
            self.check_search(reply.json(), self.below(node, depth))
            self.check_neighbours(reply.json(), node)
        if reply := reply_to("POST", f"{at}/graph", hops=0):
            self.check_graph(reply.json(), self.below(node), 0)
        if reply := reply_to(
            "POST", f"{at}/graph", around=node.record["id"], hops=hops
        ):
            self.check_graph(reply.json(), {node}, hops)

    def check_grants(self, shown, node):  # MEM-30
        sources = [node]
        while not sources[-1].restricted and self.held(sources[-1].parent):
            sources.append(sources[-1].parent)
        assert {(each["memory_id"], each["principal"]) for each in shown} == {
            (each.id, f"member:{name}") for each in sources for name in each.grants
        }

    def check_search(self, reply, matches):  # MEM-80, MEM-86
        references = [each for node in matches for each in self.references(node)]
        opposed = {to for rel, to in references if rel == "contradicts"}
        records = [each["record"] for each in reply["results"]]
        self.check_records(records, matches | opposed.intersection(self.readable))

    def check_graph(self, reply, reached, hops):  # MEM-88, MEM-89
        links = [{node, to} for node in self.readable for _, to in node.references]
        for _ in range(hops):
            near = {node for link in links if link & reached for node in link}
            reached = reached | near.intersection(self.readable)
        self.check_records([each["record"] for each in reply["nodes"]], reached)
        edges = {
            (e["from"]["record_id"], e.get("rel"), e["to"]["record_id"], len(e["to"]))
            for e in reply["edges"]
        }
        assert edges == {
            (
                node.record["id"],
                *(
                    (rel, to.record["id"], 2)
                    if to in reached
                    else (None, to.record["id"], 1)
                ),
            )
            for node in reached
            for rel, to in self.references(node)
            if to in reached or to not in self.readable
        }


@on_each_deployment
@pytest.mark.parametrize("seed", range(3))
def test_each_member_sees_what_the_rules_say(wire, data_dir, database_url, seed):
    store = [
        "--data-dir",
        data_dir,
        *(["--database", database_url] if database_url else []),
    ]
    tokens = {n: uhpkit("token", "create", n, *store).stdout.strip() for n in NAMES}
    with ExitStack() as stack:
        wires = {n: stack.enter_context(Wire(wire.base_url, tokens[n])) for n in NAMES}
        world, kinds = World(seed, wires), set()
        for _ in range(2):
            for _ in range(30):
                world.change()
            for sight in (Sight(world, name) for name in NAMES):
                sight.check_listings()
                for node in world.nodes:
                    sight.check(node)
                    kinds.add((node in sight.visible, node in sight.readable))
    assert (
        len(kinds) == 3
    ), "The seed must give hidden, unreadable and readable memories."
