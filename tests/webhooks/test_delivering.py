from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from config.operations.people import make_admin
from tests.support.receiver import Receiver
from tests.support.studies import Person, import_records, make_study, pair_record, run_all_jobs
from webhooks import sweeps
from webhooks.models import Delivery, Hook, Watch

pytestmark = pytest.mark.django_db


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def hook_for(receiver, **settings):
    admin = Person(make_study(0, slug=f"admins{Hook.objects.count()}"), "admin")
    make_admin(admin.user)
    return admin.call("webhooks", url=receiver.url, **settings).json()


def later(seconds=0):
    """Runs what is due after so long."""
    Delivery.objects.update(due_at=F("due_at") - timedelta(seconds=seconds))
    Watch.objects.update(rests_until=None)
    sweeps.request_looks()
    run_all_jobs()


@pytest.mark.lengthy
def test_a_receiver_that_is_down_for_an_hour_loses_nothing_and_gets_the_same_message(receiver):
    study = make_study(0)
    hook, receiver.status = hook_for(receiver, events=["batch.published"]), 503
    for number in range(3):
        import_records(study, [pair_record(number)], f"week{number}.jsonl")
        for _step in range(4):
            later(300)
    tries, receiver.status = len(receiver.got), 200
    later(3600)
    assert 9 <= tries <= 21 and len(receiver.got) == tries + 3
    assert {each["data"]["detail"] for each in receiver.verified(hook["secret"], "batch.published")[-3:]} == {
        f"week{number}.jsonl" for number in range(3)
    }
    assert len({(body, headers["webhook-id"]) for body, headers in receiver.got}) == 3


@pytest.mark.lengthy
def test_a_redirect_is_not_followed_and_what_was_given_up_can_be_sent_again(receiver):
    owner = Person(make_study(0), "own", "owner")
    hook = hook_for(receiver, study="study", events=["batch.published"])
    with Receiver() as elsewhere:
        receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
        import_records(owner.study, [pair_record(1)])
        for _attempt in range(25):
            later(7 * 3600)
        assert (elsewhere.got, len(receiver.got), Delivery.objects.get().state) == ([], 23, "failed")
    page = owner.get("settings/webhooks/").text
    assert "redirects are not followed" in page and "planted-key" not in page + str(list(Hook.objects.values()))
    receiver.status = 200
    for action in ("retry", "test", "remove"):
        owner.post(f"settings/webhooks/{hook['id']}/", action=action)
    later()
    assert [each["type"] for each in receiver.bodies()[23:]] == ["batch.published", "test"]


def test_a_finished_batch_and_a_new_need_are_announced_once_and_to_their_own_study_alone(receiver):
    ann, bob = Person(make_study(1, votes_per_pair=1), "ann"), Person(make_study(1, slug="other"), "bob")
    ann.work()
    hook_for(receiver, study="study", events=["batch.finished", "owner.needed"])
    import_records(ann.study, [pair_record(2)], "second.jsonl")
    for person in (ann, bob):
        person.act(person.next(), "note", text="Planted words.")
    later()
    ann.work()
    later(), later()
    assert [(each["type"], each["data"]["detail"]) for each in receiver.bodies()] == [
        ("owner.needed", "Notes and disputes from annotators: 1"),
        ("batch.finished", "second.jsonl"),
    ]


def test_a_run_that_fails_or_halts_is_announced_without_the_models_words(receiver, models):
    models(garbled=lambda body: "Alpha says")
    owner = Person(make_study(0, votes_per_pair=1), "own", "owner")
    import_records(owner.study, [pair_record(1, votes=[{"annotator": "r", "choice": "a"}])])
    hook_for(receiver, events=["run.failed"])
    owner.start("judges", model="garbled")
    owner.send("post", "orders", runs=[{"kind": "judge", "name": "poor"}], budget=1)
    owner.start("judges", name="sound")
    later()
    assert [each["data"]["detail"] for each in receiver.bodies()] == ["judge: garbled", "judge: poor"]
    assert "Alpha" not in str(receiver.got)


def test_a_chat_gets_one_line_in_which_a_name_calls_nobody(receiver):
    hook_for(receiver, form="chat", events=["batch.published"])
    import_records(make_study(0), [pair_record(1)], "<!channel> @all.jsonl")
    later()
    (body,) = receiver.bodies()
    assert body["text"].startswith("study: Imported: &lt;!channel&gt; @\u2060all.jsonl http://")


def test_webhooks_add_no_query_to_a_vote(receiver):
    def queries_of_a_vote():
        shown = ann.next()
        with CaptureQueriesContext(connection) as made:
            ann.vote("a", shown)
        return len(made)

    ann = Person(make_study(4, votes_per_pair=1), "ann")
    ann.vote()
    without = queries_of_a_vote()
    hook_for(receiver)
    assert queries_of_a_vote() == without
