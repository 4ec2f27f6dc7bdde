import pytest

from tests.support.standin import judging, part_of
from tests.support.studies import Person, import_records, make_study, pair_record


def good(first, second):
    return "1" if "GOOD" in first and "Damaged" not in first else "2" if "GOOD" in second else "tie"


@pytest.fixture
def owner(db, models):
    """Twelve labelled pairs. The chosen report says GOOD, is b in half of them, and is the longer in a third."""
    models(
        oracle=judging(good),
        twin=judging(good),
        first=judging(lambda first, second: "1"),
        longer=judging(lambda first, second: "1" if len(first) > len(second) else "2"),
        mute=lambda body: "I would rather not.",
        shy=lambda body: "I would rather not." if "topic 1" in part_of(body, "query") else judging(good)(body),
    )
    study, records = make_study(0, votes_per_pair=1), []
    for number in range(12):
        label = "ab"[number % 2]
        record = pair_record(
            number,
            topic=("Law", "Art")[number < 4],
            votes=[{"annotator": "r", "choice": label, "dimensions": {"alignment": label}}],
        )
        record[f"report_{label}"] += " GOOD"
        record[f"report_{label if number < 4 else 'ba'[number % 2]}"] += " More words." * 5
        records.append(record)
    import_records(study, records)
    return Person(study, "own", "owner")
