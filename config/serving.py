"""Running the web server, for real data or for the demo.

The first process only supervises. It never loads Django, which keeps it small, and safe to fork for the set-up.
"""

import multiprocessing
import os
import socket
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import click

from config.startup import choose_settings, load_rest_framework_alone, prepare
from pairmark.errors import UserError
from pairmark.folders import data_folder
from pairmark.jobs.ending import wait_for_runner

LOOPBACK = ("127.0.0.1", "localhost", "::1")
if sys.platform == "linux":
    multiprocessing.set_start_method("fork", force=True)  # The default keeps two more processes for itself.


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True


def _apart(work: Callable[[str, int], None], host: str, port: int) -> None:
    if not _is_free(host, port):
        raise UserError(f"Cannot listen on {host}:{port}. Is another server using it? Choose another with --port.")
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, host, port).result()


def _announce(host: str, port: int) -> None:
    prepare()
    from django.conf import settings

    from pairmark.web import absolute

    address, noted = f"http://{'[::1]' if host == '::1' else '127.0.0.1'}:{port}", settings.DATA_DIR / "address"
    if not noted.exists() or noted.read_text() != address:
        noted.write_text(address)
    if host not in LOOPBACK and not settings.PUBLIC_ORIGIN:
        click.echo("Other machines are refused until PAIRMARK_PUBLIC_URL holds the address that they open.", err=True)
    click.echo(f"Pairmark is at {absolute(settings.FORCE_SCRIPT_NAME or '')}/", err=True)


def _set_up(host: str, port: int) -> None:
    _announce(host, port)
    from pairmark.accounts.links import first_account_path
    from pairmark.web import absolute

    if path := first_account_path():
        click.echo(f"Create the first account with this one-time link:\n{absolute(path)}")


def serve(host: str, port: int, workers: int) -> None:
    os.environ.setdefault("PAIRMARK_LOG_LEVEL", "INFO")
    _apart(_set_up, host, port)
    _run(host, port, workers)


def _set_up_demo(host: str, port: int) -> None:
    _announce(host, port)
    from django.conf import settings

    from config.demo.building import build_demo
    from pairmark.web import absolute

    links = {role: absolute(path) for role, path in build_demo().items()}
    click.echo("A demo with model-written samples and simulated votes. Nothing in it is kept. Sign in as:", err=True)
    for role, link in links.items():
        click.echo(f"  {role:<14}{link}")
    (settings.DATA_DIR / "owner").write_text(links["owner"])


def serve_demo(host: str, port: int | None, browser: bool) -> None:
    """In a folder of its own that is deleted afterwards, and deaf to the settings that point at real data."""
    for name in [*os.environ]:
        if name in ("DATABASE_URL", "REDIS_URL") or (name.startswith("PAIRMARK_") and name != "PAIRMARK_PUBLIC_URL"):
            del os.environ[name]
    port = port or next((each for each in range(8000, 8050) if _is_free(host, each)), 8000)
    with tempfile.TemporaryDirectory(prefix="pairmark-demo-", ignore_cleanup_errors=True) as folder:
        os.environ |= {"PAIRMARK_DATA_DIR": folder, "PAIRMARK_DEMO": "1"}
        _apart(_set_up_demo, host, port)
        if browser and sys.stdout.isatty():
            with open(f"{folder}/owner") as link:
                multiprocessing.Process(target=_open_soon, args=[link.read()], daemon=True).start()
        _run(host, port, 1)


def _open_soon(link: str) -> None:
    time.sleep(1.5)
    webbrowser.open(link)


def _end_with_the_supervisor() -> None:
    """Left behind, this process would keep the port from the next server."""
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def _load(_target: str) -> Callable[..., object]:
    threading.Thread(target=_end_with_the_supervisor, daemon=True).start()
    choose_settings()
    load_rest_framework_alone()
    from django.conf import settings

    from config.gateway import Gateway
    from config.wsgi import application
    from pairmark.jobs import on_demand

    if not settings.REDIS_URL:
        on_demand.watch()
    return Gateway(application)


def _run(host: str, port: int, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "config.wsgi:application",
        address="127.0.0.1" if host == "localhost" else host,
        port=port,
        interface=Interfaces.RSGI,
        websockets=False,
        workers=workers,
        backpressure=1024,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        respawn_interval=0.2,
        workers_kill_timeout=5,
    ).serve(target_loader=_load)
    wait_for_runner(data_folder(), lambda words: click.echo(words, err=True))
