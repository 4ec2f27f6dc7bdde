"""Converts the file at a path, and prints the result as JSON.

A small document can take a converter any amount of memory and time. Here that ends only this process.
"""

import base64
import json
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from exchange.converters import MOST_MEMORY, Unreadable


def _converted(kind: str, path: Path, encoding: str) -> dict[str, object]:
    convert = import_module(f"exchange.converters.{kind}").convert
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS refuses it.
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    try:
        found = convert(path, encoding)
    except Unreadable as error:
        return {"cause": error.cause}
    except MemoryError, RecursionError:
        return {"cause": "large"}
    return {"text": found.text, "figures": {name: base64.b64encode(it).decode() for name, it in found.figures.items()}}


if __name__ == "__main__":
    json.dump(_converted(sys.argv[1], Path(sys.argv[2]), sys.argv[3]), sys.stdout)
