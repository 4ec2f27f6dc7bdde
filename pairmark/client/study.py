import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import quote

import orjson
from pydantic import TypeAdapter

from pairmark.client import sending
from pairmark.client.calling import Calls, Tenths, pauses
from pairmark.client.connection import Connection, Download, Say
from pairmark.errors import UserError, parsed
from pairmark.following import Follower
from pairmark.input_files import InputFile, size_of
from pairmark.wire.base import JobOut
from pairmark.wire.comparing import Answer, MatchUpOut
from pairmark.wire.files import PairRow, Preview
from pairmark.wire.options import Options
from pairmark.wire.research import CorpusChange
from pairmark.wire.runs import Pace, Ticket
from pairmark.wire.studies import CopyOut, Invited, NewMember, StudyInfo, Wanted
from pairmark.wire.summary import Summary

ShowPreview = Callable[[Preview], None] | None


class Study(Calls):
    def __init__(self, connection: Connection, say: Say, slug: str) -> None:
        if not re.fullmatch(r"[\w-]+", slug, re.A):
            raise UserError(f"“{slug}” is not a study's short name, which is the one in its pages' address.")
        super().__init__(connection, say, f"studies/{slug}/")
        self.slug = slug

    def info(self) -> StudyInfo:
        return self.call("GET", "", StudyInfo)

    def copy(self, slug: str, name: str = "", gold: bool = True, team: bool = True) -> Study:
        """A new study with this one's protocol, guidelines, prompts, gold and team."""
        for each in self.call(
            "POST", "copies/", CopyOut, Wanted(slug=slug, name=name, gold=gold, team=team)
        ).invitations:
            self.say(f"{each.email} needs a link to join. Make one with `invite`, or on the Team page.")
        return Study(self.connection, self.say, slug)

    def delete(self, confirm: str) -> None:
        """For good. `confirm` repeats its short name."""
        self.send("POST", "deletion/", {"confirm": confirm})

    def invite(self, email: str, role: str = "annotator", **more: Any) -> Invited:
        """Its `link` is for them. `more` are the other fields of `NewMember`, such as `languages`."""
        return self.call("POST", "members/", Invited, parsed(NewMember, {"email": email, "role": role} | more))

    def add(self, *sources: sending.Source, rejects: IO[str] | None = None, **options: Any) -> Summary:
        """Import reports, pairs, queries, rubrics or votes as one batch. Adding the same again adds nothing.

        `options` are those of `Options`, such as `system` and `baseline`. With `rejects`, bad records go there and the
        rest are imported.
        """
        chosen = parsed(Options, {"skip_bad": rejects is not None} | options)
        with tempfile.TemporaryDirectory() as scratch:
            return self.take_in(sending.input_files(sources, Path(scratch), chosen.system), chosen, rejects)

    def take_in(
        self, sources: Sequence[InputFile], options: Options, rejects: IO[str] | None, show: ShowPreview = None
    ) -> Summary:
        self.info()  # A wrong name or token shows before the files are sent.
        upload = sending.upload(self, sources)
        if show:
            show(self.call("POST", f"{upload}preview/", Preview, options))
        job = self.finish(
            self.call("POST", f"{upload}import/", JobOut, options), Tenths("Read", self.say, size_of(sources))
        )
        summary = TypeAdapter(Summary).validate_python(job.result)
        if rejects and summary.rejected:
            with self.download(f"{upload}rejected/") as download:
                rejects.write(b"".join(download.blocks).decode())
        return summary

    def add_documents(self, *paths: str | os.PathLike[str]) -> CorpusChange:
        """Files, folders or zips for the study's searches to go through."""
        self.info()
        upload = sending.upload(self, list(map(sending.file_at, paths)))
        return CorpusChange.model_validate(self.finish(self.call("POST", f"{upload}documents/", JobOut)).result)

    def comparison(self, x: str, y: str) -> Answer:
        """Whether system x beats system y, so far."""
        return self.call("GET", "comparison/", Answer, {"x": x, "y": y})

    def wait(self, x: str, y: str, timeout: float | None = None) -> Answer:
        """The comparison, once it has ended. After `timeout` seconds it raises TimeoutError."""
        match_up, started, told = self.comparison(x, y)["id"], time.monotonic(), None
        for _turn in pauses(15):
            now = self.call("GET", f"match-ups/{match_up}/", MatchUpOut)
            if now.answer["state"] != "collecting":
                break
            if now.is_archived:
                raise UserError("This study is archived, so the match-up gets no more votes.")
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError(f"There is no answer after {timeout:g} s. Votes so far: {now.answer['votes']}")
            if told != (told := (now.answer["votes"], now.stranded)):
                self.say(f"Waiting. Votes so far: {now.answer['votes']}")
                if now.stranded:
                    self.say(f"Pairs that nobody in the team can take: {now.stranded}. See the study's overview.")
            time.sleep(1)
        return self.comparison(x, y)

    def statistics(self, **filters: Any) -> dict[str, Any]:
        return self.send("GET", "stats/", filters)

    def labels(self, **filters: Any) -> Iterator[PairRow]:
        """The gold labels, one at a time."""
        return cast(Iterator[PairRow], self.rows("gold", **filters))

    def rows(self, name: str, **filters: Any) -> Iterator[dict[str, Any]]:
        """Of any export, such as votes or dpo. They wait in a file, so that a slow reader holds no connection."""
        with tempfile.TemporaryFile() as file:
            self.export(name, file, **filters)
            file.seek(0)
            yield from map(orjson.loads, file)

    def export(self, name: str, file: IO[bytes] | str | os.PathLike[str], /, **filters: Any) -> None:
        """`type` may be jsonl, csv, xlsx or parquet."""
        with open(file, "wb") if isinstance(file, str | os.PathLike) else nullcontext(file) as opened:
            self._write_export(name, opened, filters)

    def _write_export(self, name: str, file: IO[bytes], filters: dict[str, Any]) -> None:
        with self.download(f"export/{quote(name, safe='')}/", **filters) as download:
            file.writelines(download.blocks)
            for note in download.notes:
                self.say(note)

    def download(self, path: str, /, **given: Any) -> AbstractContextManager[Download]:
        return self.connection.download(self.prefix + path, given)

    def follow(self, ticket: Ticket) -> str:
        """Waits for an order of runs. Returns why it stopped waiting before their end, if it did."""
        follower = Follower(self.say)
        try:
            for _turn in pauses(5):
                pace = self.call("GET", "orders/pace/", Pace, ticket)
                if not pace.is_busy or follower.gives_up(pace):
                    break
                time.sleep(0.5)
        except KeyboardInterrupt:
            return "Interrupted."
        return pace.hitch
