"""Small studies, and people who act on them through the API, inside the test's own process."""

import json
import tempfile
from pathlib import Path

from django.test import Client

from exchange.importing import import_files
from pairmark.accounts.tokens import issue_token
from pairmark.input_files import InputFile
from pairmark.jobs import running, scheduler
from pairmark.jobs.models import Job
from pairmark.wire.options import Options
from people import recruiting
from studies import membership
from studies.creation import create_study
from studies.dimension_rows import COLUMNS

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"
SYSTEM_FILES = [
    SHARED / "reports" / f"{name}.jsonl"
    for name in ("claude-3.7-sonnet", "odr-claude4-sonnet", "odr-gpt-4.1", "odr-gpt-5")
]


def pair_record(number, **more):
    """Report a always begins with Alpha and report b with Beta, so a test can tell them apart on either side."""
    return {
        "id": f"p{number}",
        "query": f"What of topic {number}?",
        "report_a": f"Alpha says {number}. It gives its first reason.",
        "report_b": f"Beta says {number}. It gives a second opinion.",
        "system_a": "planted-system-x",
        "system_b": "planted-system-y",
    } | more


def gold_records(count, **more):
    return [pair_record(1000 + number, gold="a", gold_reason="Report A is right.", **more) for number in range(count)]


def import_records(study, records, name="records.jsonl", **options):
    return import_text(study, "".join(json.dumps(record) + "\n" for record in records), name, **options)


def import_text(study, text, name="records.jsonl", **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return import_files(study, [InputFile(path, name)], Options(**options))


def make_study(pairs=1, preset="quick", gold=0, slug="study", **settings):
    study = create_study(slug, preset, settings)
    study.seed = "fixed"
    study.save()
    if records := [*map(pair_record, range(pairs)), *gold_records(gold)]:
        import_records(study, records)
    return study


def run_jobs():
    """Everything that a worker would do now, in this thread."""
    scheduler.sweep()
    for channel in set(Job.objects.filter(state="queued").values_list("channel", flat=True)):
        running.drain(channel)


def run_all_jobs():
    """And the jobs that those lead to."""
    run_jobs()
    while scheduler.sweep() or Job.objects.filter(state="queued").exists():
        run_jobs()


def side_of(assignment, report):
    """The side that report "a" or "b" of a `pair_record` is on."""
    return (
        "tie" if report == "tie" else "left" if ("Alpha" in assignment["left"]["html"]) == (report == "a") else "right"
    )


class Person:
    def __init__(self, study, name, role="annotator"):
        self.study, self.slug = study, study.slug
        self._member = membership.add_member(study, f"{name}@example.org", role)
        self.user = membership.admit_directly(self._member)
        self.api = Client(headers={"Authorization": f"Bearer {issue_token(self.user, 'test')}"})

    @property
    def member(self):
        return type(self._member).objects.select_related("study").get(pk=self._member.pk)

    @property
    def browser(self):
        client = Client()
        client.force_login(self.user)
        return client

    def get(self, page=""):
        return self.browser.get(f"/studies/{self.slug}/{page}")

    def post(self, page, **fields):
        return self.browser.post(f"/studies/{self.slug}/{page}", fields, follow=True)

    def asked(self, page, **fields):
        """The numbers that an action shows before it does anything."""
        return dict(self.post(page, **fields).context["question"].facts)

    def confirm(self, page, **fields):
        """Presses a button, and then the one on the page that shows its numbers."""
        return self.post(page, **fields, confirmed=self.post(page, **fields).context["question"].stamp)

    def decide(self, person, action):
        return self.confirm(f"team/{person.member.public_id}/{action}/")

    def form(self, page, name="form"):
        """What a page's form would send if nothing in it were changed."""
        values = {field.name: field.value() for field in self.get(page).context[name]}
        rows = values.pop("dimensions", ())
        values |= {f"dimensions_{column}": [row[column] for row in rows] for column in COLUMNS if rows}
        return {field: value for field, value in values.items() if value is not False and value is not None}

    def call(self, path, **body):
        return self.api.post(f"/api/v1/{path}/", body, content_type="application/json")

    def send(self, method, path, **body):
        """An API call within the study, which must succeed."""
        reply = self.attempt(method, path, **body)
        assert reply.status_code < 300, reply.content
        return reply.json() if reply.content else None

    def start(self, path, **body):
        """Adds a run, starts it and lets it finish."""
        added = self.send("post", path, **body)
        for run in added.get("runs", [added])[::-1]:
            self.send("post", f"runs/{run['id']}", action="start")
        run_all_jobs()
        return self.send("get", f"runs/{added.get('runs', [added])[-1]['id']}")

    def attempt(self, method, path, **body):
        return getattr(self.api, method)(f"/api/v1/studies/{self.slug}/{path}/", body, content_type="application/json")

    def work(self, report="a"):
        """Votes until there is nothing left, and returns the assignments."""
        return [self.vote(report, shown) for shown in iter(self.next, None)]

    def exported(self, name, **filters):
        reply = self.api.get(f"/api/v1/studies/{self.slug}/export/{name}/", filters)
        return [json.loads(line) for line in b"".join(reply.streaming_content).splitlines()]

    def ask(self, **body):
        reply = self.call(f"studies/{self.slug}/next", **body)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def next(self, **body):
        return self.ask(**body)["assignment"]

    def act(self, assignment, action, /, **body):
        return self.call(f"assignments/{assignment['id']}/{action}", **body)

    def vote(self, report="a", assignment=None, **body):
        """Votes for report "a" or "b", or "tie", on the next pair, and returns its assignment."""
        assignment = assignment or self.next()
        reply = self.act(assignment, "vote", **{"choice": side_of(assignment, report), "reason": "Because."} | body)
        assert reply.status_code == 200, reply.content
        return assignment | reply.json()


def open_link(study, **settings):
    """Turns it on, and returns its path."""
    usual = {"is_on": True, "places": 9, "pairs_each": 2, "done_code": "DONE", "screened_out_code": "OUT"}
    recruiting.set_link(study, None, recruiting.LinkSettings(**usual | settings))
    return f"/take-part/{recruiting.link_of(study).secret}/"


class Recruit(Person):
    """They have only their browser, which the workspace's calls go through too."""

    def __init__(self, study, vendor_id="5f01", submission="", **settings):
        self.study, self.slug, self.api = study, study.slug, Client()
        self.api.post(f"{open_link(study, **settings)}?PROLIFIC_PID={vendor_id}&SESSION_ID={submission}", follow=True)
        self._member = study.members.get(vendor_id=vendor_id)
        self.user = self._member.user


def people(study, count, role="annotator"):
    return [Person(study, f"{role}{number}", role) for number in range(count)]
