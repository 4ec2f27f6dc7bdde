"""Files that are one object with all their records inside: pandas' tables, and promptfoo's and Inspect's results."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from compression.zstd import ZstdError
from typing import IO, Any

from django.utils.translation import gettext as _

from exchange.readers.raw_rows import LONGEST_RECORD, Cells, Flaw, check_unpacked, too_long

Json = dict[str, Any]


def _pandas(whole: Json) -> list[Json] | None:
    """`to_json` by columns, which is its default, by index, split, or as a table."""
    if whole.keys() - {"index"} == {"columns", "data"}:
        return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    if whole.keys() == {"schema", "data"}:
        return list(whole["data"])
    if not whole or not all(isinstance(each, dict) and each for each in whole.values()):
        return None
    if all(map(str.isdecimal, whole)):
        return list(whole.values())
    index = dict.fromkeys(label for column in whole.values() for label in column)
    if all(re.search(r"\d", label) for label in index) and 2 * min(map(len, whole.values())) >= len(index):
        return [{name: column.get(label) for name, column in whole.items()} for label in index]
    return None


def _promptfoo(results: list[Json]) -> list[Json]:
    """A system is a provider with a prompt. With several prompts, the query is what was filled into them."""
    prompts = list(dict.fromkeys(each["prompt"].get("label") for each in results))
    found = []
    for each in results:
        system, query = each["provider"].get("label") or each["provider"]["id"], each["prompt"]["raw"]
        if len(prompts) > 1:
            system += f" #{prompts.index(each['prompt'].get('label')) + 1}"
            given = sorted((each.get("vars") or {}).items())
            query = str(given[0][1]) if len(given) == 1 else "\n\n".join(f"{name}: {value}" for name, value in given)
        elif re.match(r'\s*\[\s*\{\s*"(?:role|content)"', query):
            query = json.loads(query)
        response = each.get("response") or {}
        output = response.get("output")
        report = output if output is None or isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        failure = {"failure": each.get("error") or response.get("error") or "?"} if output is None else {}
        found.append({"query": query, "system": system, "report": report} | failure)
    return found


def _inspect_sample(sample: Json, model: str) -> Json:
    def whole(content: Any) -> str:
        """Long texts are kept once, as attachments."""
        if isinstance(content, list):
            return "\n\n".join(whole(part["text"]) for part in content if part.get("type") == "text")
        return str((sample.get("attachments") or {}).get(content.removeprefix("attachment://"), content))

    given, choices = sample["input"], sample["output"].get("choices")
    turns = [] if isinstance(given, str) else [{"role": at["role"], "content": whole(at["content"])} for at in given]
    record = {
        "id": sample["id"],
        "query": turns or whole(given),
        "system": model if sample.get("epoch", 1) in (1, "1") else f"{model} #{sample['epoch']}",
        "report": whole(choices[0]["message"]["content"]) if choices else None,
        "metadata": sample.get("metadata") or None,
    }
    return record | ({} if choices else {"failure": (sample.get("error") or {}).get("message") or "?"})


def _inside(whole: object) -> list[Json] | None:
    if not isinstance(whole, dict):
        return None
    if isinstance(whole.get("eval"), dict) and "samples" in whole:
        return [_inspect_sample(sample, whole["eval"]["model"]) for sample in whole["samples"]]
    results = whole.get("results")
    if isinstance(results, dict) and isinstance(results.get("results"), list):
        return _promptfoo(results["results"])
    if all(isinstance(whole.get(name), dict) for name in ("provider", "prompt")):
        return _promptfoo([whole])
    return _pandas(whole)


def unfolded(records: Iterable[Cells]) -> Iterator[Cells]:
    for cells in records:
        try:
            inside = _inside(cells.data)
        except KeyError, TypeError, ValueError, AttributeError, IndexError:
            raise Flaw(_("it looks like another tool's results, but is not laid out that way.")) from None
        if inside is None:
            yield cells
        else:
            yield from (Cells(at, "record", each, cells.size // len(inside)) for at, each in enumerate(inside, 1))


def inspect_log(file: IO[bytes], size: int) -> Iterator[Cells]:
    """A .eval file, which is a zip with Zstandard inside."""
    try:
        with zipfile.ZipFile(file) as log:
            check_unpacked(sum(each.file_size for each in log.infolist()), size)
            if any(each.file_size > LONGEST_RECORD for each in log.infolist() if each.filename.startswith("samples/")):
                raise too_long()
            header = "header.json" if "header.json" in log.namelist() else "_journal/start.json"
            model = json.loads(log.read(header))["eval"]["model"]
            names = list(dict.fromkeys(name for name in log.namelist() if name.startswith("samples/")))
            for at, name in enumerate(names, 1):
                sample = _inspect_sample(json.loads(log.read(name)), model)
                yield Cells(at, "record", sample, len(sample["report"] or ""), share_read=at / len(names))
    except zipfile.BadZipFile, ZstdError, zlib.error, KeyError, TypeError, ValueError, AttributeError, RecursionError:
        raise Flaw(_("the file is damaged or cut short.")) from None
