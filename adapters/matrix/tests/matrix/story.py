"""The whole conversation in an encrypted room, with a client that shares no code with the bot.

Connect, ask, park, restart assent, YES, receipt; then a second write, confirmed by a reaction while assent is down.
It needs the Synapse and the Python that .ci/servers/synapse.sh sets up:

    "$TEST_MATRIX_PYTHON" adapters/matrix/tests/matrix/story.py target/debug/assent
"""

import asyncio
import json
import os
import re
import secrets
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nio  # type: ignore[import-untyped]
from aiohttp import web
from aiohttp.test_utils import BaseTestServer, TestServer

Json = dict[str, Any]

PASSWORD = "correct horse"
PROMPT_ENDING = "Reply YES to confirm or NO to cancel."
PATIENCE_SECONDS = 120
SCHEMA = {"type": "object", "properties": {"service": {"type": "string"}}}


def saying(text: str) -> Json:
    return {"role": "assistant", "content": text}


def calling(tool: str, service: str) -> Json:
    function = {"name": tool, "arguments": json.dumps({"service": service})}
    call = {"index": 0, "id": f"call_{secrets.token_hex(4)}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


class Services:
    """A model that calls `restart` when asked to, and an MCP server that records each call."""

    def __init__(self) -> None:
        self.restarted: list[str] = []
        self.app = web.Application()
        self.app.router.add_post("/v1/chat/completions", self.complete)
        self.app.router.add_post("/mcp", self.mcp)

    def answer(self, messages: list[Json]) -> Json:
        asked = re.search(r"please restart (\w+)", json.dumps(messages[-1]))
        return calling("infra__restart", asked[1]) if asked else saying("NOTHING")

    def tools(self) -> list[Json]:
        return [{"name": "restart", "inputSchema": SCHEMA}]

    def run_tool(self, _name: str, service: str) -> str:
        self.restarted.append(service)
        return "up again"

    async def complete(self, request: web.Request) -> web.Response:
        body = await request.json()
        message = self.answer(body["messages"])
        choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        if not body.get("stream"):
            return web.json_response({"choices": [choice | {"message": message}]})
        chunk = json.dumps({"choices": [choice | {"delta": message}]})
        events = f"data: {chunk}\n\ndata: [DONE]\n\n"
        return web.Response(text=events, content_type="text/event-stream")

    async def mcp(self, request: web.Request) -> web.Response:
        body = await request.json()
        if "id" not in body:
            return web.Response(status=202)
        answer: Json = {"jsonrpc": "2.0", "id": body["id"]}
        match body["method"]:
            case "initialize":
                answer["result"] = {
                    "protocolVersion": "2025-06-18",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "infra", "version": "1"},
                }
            case "tools/list":
                answer["result"] = {"tools": self.tools()}
            case "tools/call":
                text = self.run_tool(body["params"]["name"], body["params"]["arguments"]["service"])
                answer["result"] = {"content": [{"type": "text", "text": text}]}
            case _:
                answer["error"] = {"code": -32601, "message": "Method not found"}
        return web.json_response(answer)


class Gateway:
    """The assent binary, with a data folder of its own."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.env = {
            "HOME": str(folder),
            "ASSENT_DATA_DIR": str(folder / "data"),
            "ASSENT_LISTEN": "127.0.0.1:0",
            "ASSENT_AGENT__SUPERVISOR": "false",
        }

    async def run(self, command: str, **settings: str) -> str:
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        process = await asyncio.create_subprocess_exec(
            self.binary, *command.split(), *flags, env=self.env, stdout=asyncio.subprocess.PIPE
        )
        output, _ = await process.communicate()
        assert process.returncode == 0, f"assent {command} failed"
        return output.decode()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        process = await asyncio.create_subprocess_exec(self.binary, "serve", env=self.env)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while "connected" not in await self.run("bot list"):
                    assert process.returncode is None, "assent serve ended"
                    await asyncio.sleep(0.25)
            yield
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()


class Chat:
    """One person's side of an encrypted chat with the bot."""

    def __init__(self, client: nio.AsyncClient, room: str, bot: str) -> None:
        self.client, self.room, self.bot = client, room, bot
        self.from_bot: list[nio.Event] = []
        client.add_event_callback(self.record, nio.Event)

    def record(self, _room: nio.MatrixRoom, event: nio.Event) -> None:
        if event.sender == self.bot:
            self.from_bot.append(event)

    async def until(self, wanted: Callable[[nio.Event], bool]) -> nio.Event:
        """Waits for the first event from the bot that is `wanted`."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (found := next(filter(wanted, self.from_bot), None)):
                await self.client.sync(timeout=10_000)
        return found

    async def hear(self, *phrases: str) -> nio.Event:
        notice = await self.until(
            lambda event: (
                isinstance(event, (nio.RoomMessageNotice, nio.RoomMessageText))
                and not event.body.startswith("* ")
                and all(phrase in event.body for phrase in phrases)
            )
        )
        print(f"bot: {notice.body}")
        return notice

    async def yes_button(self, prompt: nio.Event) -> nio.ReactionEvent:
        wanted = (prompt.event_id, "✅")
        return await self.until(
            lambda event: isinstance(event, nio.ReactionEvent) and (event.reacts_to, event.key) == wanted
        )

    async def say(self, words: str) -> None:
        print(f"ana: {words}")
        await self.send("m.room.message", {"msgtype": "m.text", "body": words})

    async def send(self, kind: str, content: Json) -> None:
        sent = await self.client.room_send(self.room, kind, content, ignore_unverified_devices=True)
        assert isinstance(sent, nio.RoomSendResponse), sent


@asynccontextmanager
async def new_account(homeserver: str, name: str, folder: Path) -> AsyncIterator[nio.AsyncClient]:
    client = nio.AsyncClient(homeserver, store_path=str(folder))
    try:
        registered = await client.register(f"{name}-{secrets.token_hex(4)}", PASSWORD)
        assert isinstance(registered, nio.RegisterResponse), registered
        yield client
    finally:
        await client.close()


async def start_chat(client: nio.AsyncClient, bot: str) -> Chat:
    await client.keys_upload()
    encryption = nio.EnableEncryptionBuilder().as_dict()
    room = await client.room_create(is_direct=True, invite=[bot], initial_state=[encryption])
    chat = Chat(client, room.room_id, bot)
    await chat.until(lambda event: isinstance(event, nio.RoomMemberEvent))
    return chat


async def tell(assent: Gateway, services: Services, ana: nio.AsyncClient, bot: str) -> None:
    code = json.loads(await assent.run("code ana --org acme --json"))["code"]
    async with assent.serving():
        chat = await start_chat(ana, bot)
        await chat.say(f"!connect {code}")
        await chat.hear("acme")
        await chat.say("please restart billing")
        prompt = await chat.hear("billing", PROMPT_ENDING)

    async with assent.serving():
        await chat.yes_button(prompt)
        assert services.restarted == [], "the write ran without a YES"
        await chat.say("YES")
        await chat.hear("Done:", "billing")
        assert services.restarted == ["billing"]

        await chat.say("please restart search")
        button = await chat.yes_button(await chat.hear("search", PROMPT_ENDING))
    assert services.restarted == ["billing"], "the bot's own reaction approved"

    print(f"ana, while assent is down: {button.key}")
    await chat.send("m.reaction", button.source["content"])
    async with assent.serving():
        await chat.hear("Done:", "search")
        await chat.until(lambda event: isinstance(event, nio.RedactionEvent) and event.redacts == button.event_id)
    assert services.restarted == ["billing", "search"]

    assert not any(isinstance(event, nio.MegolmEvent) for event in chat.from_bot), "undecryptable"
    notices = [event for event in chat.from_bot if isinstance(event, nio.RoomMessage)]
    assert all(notice.decrypted for notice in notices), "the bot wrote in plain text"
    assert len({notice.sender_key for notice in notices}) == 1, "the bot changed its device"


async def set_up(assent: Gateway, server: BaseTestServer, bot: nio.AsyncClient) -> None:
    """Makes the org acme, with the services' model and tools, and a bot on that account."""
    await assent.run("org create acme")
    await assent.run(f"mcp add infra --org acme --url {server.make_url('/mcp')}")
    await assent.run(
        "provider add openai-compatible --org acme --model scripted",
        base_url=str(server.make_url("/v1")),
        api_key="unused",
    )
    await assent.run("bot add matrix --name mx", api_url=bot.homeserver, user=bot.user_id, password=PASSWORD)


async def main(binary: Path, folder: Path) -> None:
    homeserver = os.environ["TEST_MATRIX_URL"]
    assent, services = Gateway(binary, folder), Services()
    async with (
        TestServer(services.app) as server,
        new_account(homeserver, "assent", folder) as bot,
        new_account(homeserver, "ana", folder) as ana,
    ):
        await set_up(assent, server, bot)
        await assent.run("member add ana --org acme --role admin")
        await tell(assent, services, ana, bot.user_id)


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(temporary)))
