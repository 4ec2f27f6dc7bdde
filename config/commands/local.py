"""The client, for the operator: it calls the API's handlers in this process, and does their jobs itself."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import orjson
from django.db.models import Q
from django.http import Http404
from django.urls import resolve
from django.utils import timezone

from pairmark.accounts.models import User
from pairmark.client import Client, Study
from pairmark.client.calling import Calls, Tenths
from pairmark.client.connection import Download, Given, Say
from pairmark.client.sending import file_at
from pairmark.client.study import ShowPreview
from pairmark.errors import UserError, parsed
from pairmark.input_files import InputFile, size_of
from pairmark.wire.base import JobOut
from pairmark.wire.options import Options
from pairmark.wire.research import CorpusChange
from pairmark.wire.runs import Ticket
from pairmark.wire.summary import Summary
from pairmark.zones import known_zone
from studies.creation import find_study
from studies.models import Member


class InProcess:
    def _answer(self, method: str, path: str, given: Given) -> Any:
        try:
            route = resolve(f"/{path}", "config.api_urls")
            slug = route.kwargs.pop("slug", None)
            operator = Member.operator_of(find_study(slug)) if slug else User(is_admin=True)
            return route.func.cls.calls[method.lower()].carry_out(operator, dict(given), route.kwargs)  # type: ignore[attr-defined]
        except Http404:
            raise UserError("There is nothing of that name.") from None

    def call(self, method: str, path: str, given: Given) -> Any:
        from pairmark.api import Renderer

        return orjson.loads(Renderer().render(self._answer(method, path, given).data) or b"null")

    @contextmanager
    def download(self, path: str, given: Given) -> Iterator[Download]:
        reply = self._answer("GET", path, given)
        yield Download(iter(reply), json.loads(reply.get("Pairmark-Notes", "[]")))

    def upload(self, path: str, fields: Given, files: Sequence[IO[bytes]]) -> Any:
        raise AssertionError("A local study reads its files where they are.")


class LocalStudy(Study):
    """Files go straight in and out, and no job waits for a server that may not be running."""

    def take_in(
        self, sources: Sequence[InputFile], options: Options, rejects: IO[str] | None, show: ShowPreview = None
    ) -> Summary:
        from exchange.importing import import_files
        from exchange.preview import preview

        (study := find_study(self.slug)).refuse_if_archived()
        if show:
            show(preview(study, sources, options))
        return import_files(
            study, sources, options, progress=Tenths("Read", self.say, size_of(sources)), rejects=rejects
        )

    def add_documents(self, *paths: str | os.PathLike[str]) -> CorpusChange:
        from candidates.corpus import add_documents

        (study := find_study(self.slug)).refuse_if_archived()
        return add_documents(study, None, list(map(file_at, paths)))

    def _write_export(self, name: str, file: IO[bytes], filters: dict[str, Any]) -> None:
        from exchange import exporting
        from studies.finishing import finished_state

        wanted = parsed(exporting.ExportQuery, filters)
        with finished_state(study := find_study(self.slug)):
            blocks = exporting.export(study, name, wanted.type, wanted)
            file.writelines(blocks)
            for note in exporting.remarks_on(study, name, wanted).notes:
                self.say(note)

    def finish(self, job: JobOut, progress: Callable[[float], None] = lambda share: None) -> JobOut:
        from pairmark.jobs.foreground import work_through

        if stopped := work_through(Q(public_id=job.id), lambda: None, self.say):
            raise UserError(stopped)
        return super().finish(job, progress)

    def follow(self, ticket: Ticket) -> str:
        from config.operations.ordering import Work
        from pairmark.jobs.foreground import work_through
        from rubrics.runs import start_due_runs

        work = Work(find_study(self.slug), ticket)
        return work_through(work.jobs, start_due_runs if work.to_rubrics else lambda: None, self.say)

    def delete(self, confirm: str) -> None:
        from config.operations.removal import deletion_job, request_deletion

        deletion_job(job := request_deletion(find_study(self.slug), confirm))
        job.delete()


class LocalClient(Client):
    def __init__(self, say: Say, time_zone: str) -> None:
        Calls.__init__(self, InProcess(), say)
        timezone.activate(known_zone(time_zone))

    def study(self, slug: str) -> Study:
        return LocalStudy(self.connection, self.say, find_study(slug).slug)
