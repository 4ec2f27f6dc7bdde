"""The server's edge. It waits for slow clients without a thread, and gives Django only whole requests.

Django runs on a few threads. A client that sent half a form, or stopped reading a download, would hold one of them for
as long as it liked, so all waiting for the network happens here, in the event loop.
"""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING
from wsgiref.types import WSGIApplication, WSGIEnvironment
from wsgiref.util import FileWrapper

from django.conf import settings
from granian.rsgi import RSGIProtocolClosed, RSGIReadError
from granian.rsgi.types import Scope

if TYPE_CHECKING:
    from granian.rsgi._impl._asyncio import AsyncIORSGIHTTPProtocol as Connection

PATIENCE = 60
"""Seconds that a client may send or take nothing before it is dropped."""
BLOCK = 2**19
LARGEST_FORM = 3_000_000
"""Reading stops here, which is above what Django and the API accept. Uploads have no limit."""
_VOTING = re.compile(r"/api/v1/(?:assignments/|studies/[^/]+/next/)")
_DOWNLOAD = re.compile(r"/studies/[^/]+/(?:export/.|report/|stats/|work-report/|paper(?:\.zip|/$))|\.csv$")


@dataclass
class Reply:
    status: int = 500
    headers: list[tuple[str, str]] = field(default_factory=list)
    content: bytes = b""
    file: IO[bytes] | None = None

    def start(self, status: str, headers: list[tuple[str, str]], _error: object = None) -> Callable[[bytes], object]:
        self.status, self.headers = int(status[:3]), [(name, value.strip()) for name, value in headers]
        return len  # WSGI asks for a function to write with, which Django never calls.


class Gateway:
    """Serves a WSGI application through granian's own interface, RSGI."""

    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        # Apart, so that neither a queue of downloads nor one of pages keeps a vote waiting.
        self.voting, self.downloads, self.pages = ThreadPoolExecutor(4), ThreadPoolExecutor(2), ThreadPoolExecutor(4)

    async def __call__(self, scope: Scope, connection: Connection) -> None:
        with SpooledTemporaryFile(BLOCK, dir=str(settings.DATA_DIR)) as body:
            try:
                await _receive(scope, connection, body)
            except TimeoutError, RSGIReadError:
                connection.write(408, [("Connection", "close")])
                return
            except OSError:  # The disk has no room for it.
                connection.write(503, [("Connection", "close"), ("Retry-After", "5")])
                return
            environ = _environ(scope, body)
            reply = await asyncio.get_running_loop().run_in_executor(self._threads(scope.path), self._answer, environ)
        if reply.file:
            await _send_file(connection, reply, reply.file)
        else:
            connection.write_bytes(reply.status, reply.headers, reply.content)

    def _threads(self, path: str) -> ThreadPoolExecutor:
        if _VOTING.search(path):
            return self.voting
        return self.downloads if _DOWNLOAD.search(path) else self.pages

    def _answer(self, environ: WSGIEnvironment) -> Reply:
        reply = Reply()
        blocks: Iterable[bytes] = self.application(environ, reply.start)
        try:
            if isinstance(blocks, FileWrapper):
                # A descriptor of our own, so that the request can end, and give back its database connection.
                reply.file = os.fdopen(os.dup(blocks.filelike.fileno()), "rb")
                reply.file.seek(0)
            else:
                reply.content = b"".join(blocks)
        finally:
            blocks.close()  # type: ignore[attr-defined]
        return reply


async def _receive(scope: Scope, connection: Connection, body: IO[bytes]) -> None:
    is_upload = scope.headers.get("content-type", "").startswith("multipart/")
    reader, ended = connection.reader(), False
    while not ended and (is_upload or body.tell() < LARGEST_FORM):
        async with asyncio.timeout(PATIENCE):
            block, ended = await reader.read()
        body.write(block)


def _environ(scope: Scope, body: IO[bytes]) -> WSGIEnvironment:
    environ: WSGIEnvironment = {}
    for name, value in scope.headers.items():
        if "_" not in name:  # X_Forwarded_For must not pass for X-Forwarded-For.
            key = f"HTTP_{name.upper().replace('-', '_')}"
            separator = "; " if name == "cookie" else ","
            environ[key] = environ[key] + separator + value if key in environ else value
    host, _colon, port = scope.server.rpartition(":")
    environ |= {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string,
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(body.tell()),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": FileWrapper,
    }
    body.seek(0)
    return environ


async def _send_file(connection: Connection, reply: Reply, file: IO[bytes]) -> None:
    writer = connection.writer(reply.status, reply.headers)
    with file, suppress(RSGIProtocolClosed):
        try:
            while block := await asyncio.to_thread(file.read, BLOCK):
                async with asyncio.timeout(PATIENCE):
                    await writer.write_bytes(block)
        except TimeoutError:
            writer.abort()
