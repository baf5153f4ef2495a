"""Three people handle one incident in a thread, with a client that shares no code with the bot.

Ana asks. Bo follows up, and asks for a write that only Ana's result makes possible. Cy seconds it on its card.
It prints the room's events, and needs what story.py needs:

    "$TEST_MATRIX_PYTHON" adapters/matrix/tests/matrix/incident.py target/debug/assent
"""

import asyncio
import json
import os
import re
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import nio  # type: ignore[import-untyped]
from aiohttp.test_utils import TestServer
from story import (
    PATIENCE_SECONDS,
    PROMPT_ENDING,
    SCHEMA,
    Gateway,
    Json,
    Services,
    calling,
    new_account,
    saying,
    set_up,
)

ROLES = {"ana": "member", "bo": "member", "cy": "admin"}
ALERT = "FIRING: CheckoutSlow, p99 is 9 s"
OWN_WORDS = "[assent] The person says:"


class Incident(Services):
    """A model that knows only what it is given, and a tool that finds the cause."""

    def __init__(self) -> None:
        super().__init__()
        self.requests: list[list[Json]] = []

    def answer(self, messages: list[Json]) -> Json:
        self.requests.append(messages)
        last = messages[-1]
        results = [message["content"] for message in messages if message["role"] == "tool"]
        if last["role"] == "tool":
            return saying("A replica lags by 412 seconds.")
        words = last["content"].rpartition(OWN_WORDS)[2]
        if "why is" in words:
            return calling("infra__status", "checkout")
        if "restart" in words and "said YES" not in words:
            found = re.search(r"lagging: (\S+)", " ".join(results))
            return calling("infra__restart", found[1]) if found else saying("Which replica?")
        return saying("NOTHING")

    def tools(self) -> list[Json]:
        status = {"name": "status", "inputSchema": SCHEMA, "annotations": {"readOnlyHint": True}}
        return [*super().tools(), status]

    def run_tool(self, name: str, service: str) -> str:
        return "lagging: db-2 by 412 seconds" if name == "status" else super().run_tool(name, service)


class Room:
    """A group with one thread, as one of its members sees it."""

    def __init__(self, reader: nio.AsyncClient, room: str, bot: str) -> None:
        self.reader = reader
        self.room = room
        self.bot = bot
        self.root = ""
        self.events: list[Json] = []
        reader.add_event_callback(self.record, nio.Event)

    def record(self, room: nio.MatrixRoom, event: nio.Event) -> None:
        if room.room_id == self.room:
            self.events.append(event.source)

    async def until(self, *phrases: str) -> Json:
        """Waits for an event of the bot's whose content has all of these."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                for event in self.events:
                    content = json.dumps(event["content"], ensure_ascii=False)
                    if event["sender"] == self.bot and all(phrase in content for phrase in phrases):
                        return event
                await self.reader.sync(timeout=10_000)

    async def send(self, person: nio.AsyncClient, kind: str, content: Json) -> str:
        sent = await person.room_send(self.room, kind, content)
        assert isinstance(sent, nio.RoomSendResponse), sent
        return str(sent.event_id)

    async def say(self, person: nio.AsyncClient, words: str, to: str = "") -> None:
        """Writes in the thread, once there is one, with a mention as Element makes it."""
        content: Json = {"msgtype": "m.text", "body": words}
        if to:
            label = name_of(to)
            content["body"] = f"{label}: {words}"
            content["format"] = "org.matrix.custom.html"
            content["formatted_body"] = f'<a href="https://matrix.to/#/{to}">{label}</a>: {words}'
            content["m.mentions"] = {"user_ids": [to]}
        if self.root:
            content["m.relates_to"] = {"rel_type": "m.thread", "event_id": self.root}
        await self.send(person, "m.room.message", content)

    async def react(self, person: nio.AsyncClient, to: Json, key: str) -> None:
        relation = {"rel_type": "m.annotation", "event_id": to["event_id"], "key": key}
        await self.send(person, "m.reaction", {"m.relates_to": relation})

    def print_from_root(self) -> None:
        ids = [event["event_id"] for event in self.events]
        for event in self.events[ids.index(self.root) :]:
            content = event["content"]
            relation = content.get("m.relates_to", {})
            if "key" in relation:
                shown = f"(reacts {relation['key']})"
            elif "m.new_content" in content:
                shown = f"(edits its message) {content['m.new_content']['body']}"
            else:
                shown = content.get("body", f"({event['type']})")
            print(f"{name_of(event['sender']):8}", shown.replace("\n", "\n" + " " * 9))


def name_of(account: str) -> str:
    return account[1:].split("-")[0]


async def gather(assent: Gateway, people: dict[str, nio.AsyncClient], bot: str) -> Room:
    """Brings everyone into one group, and links the members' accounts there."""
    monitor = people["monitor"]
    created = await monitor.room_create(preset=nio.RoomPreset.public_chat, invite=[bot])
    room = Room(monitor, created.room_id, bot)
    await room.until('"membership": "join"')
    for name in ROLES:
        await people[name].join(room.room)
        await people[name].sync()
    for name, role in ROLES.items():
        await assent.run(f"member add {name} --org acme --role {role}")
        code = json.loads(await assent.run(f"code {name} --org acme --json"))["code"]
        await room.say(people[name], f"!connect {code}")
        await room.until(f"Connected to acme as {name}")
    await assent.run("policy set infra__restart --org acme --approvals 2")
    return room


async def handle(room: Room, people: dict[str, nio.AsyncClient], services: Incident) -> None:
    ana, bo, cy = (people[name] for name in ROLES)
    room.root = await room.send(people["monitor"], "m.room.message", {"msgtype": "m.notice", "body": ALERT})
    services.requests.clear()
    await room.say(ana, "why is checkout slow?", to=room.bot)
    await room.until("412 seconds")
    await room.say(ana, "can you take this one?", to=bo.user_id)

    await room.say(bo, "restart that replica, customers are waiting", to=room.bot)
    card = await room.until("db-2", PROMPT_ENDING)
    assert len(services.requests) == 3, "the bot joined in talk between people"
    given = json.dumps(services.requests[-1])
    for once in (ALERT, "why is checkout slow?", "A replica lags", "can you take this one?"):
        assert given.count(once) == 1, f"{once} in {given}"

    await room.react(bo, card, "✅")
    await room.until(card["event_id"], "m.replace", "1 of 2", "customers are waiting")
    await room.react(ana, card, "✅")
    await room.until("not yours to answer")
    assert services.restarted == [], "it ran without an admin's YES"

    await room.react(cy, card, "✅")
    receipt = await room.until("Done:", "db-2", "m.thread")
    await room.until(card["event_id"], "m.replace", "Confirmed by bo and cy. It ran.")
    assert receipt["content"]["m.relates_to"]["event_id"] == room.root
    assert services.restarted == ["db-2"]


async def main(binary: Path, folder: Path) -> None:
    assent = Gateway(binary, folder)
    services = Incident()
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(TestServer(services.app))
        people = {
            name: await stack.enter_async_context(new_account(os.environ["TEST_MATRIX_URL"], name, folder))
            for name in ("assent", "monitor", *ROLES)
        }
        await set_up(assent, server, people["assent"])
        await stack.enter_async_context(assent.serving())
        room = await gather(assent, people, people["assent"].user_id)
        try:
            await handle(room, people, services)
        finally:
            room.print_from_root()


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(temporary)))
