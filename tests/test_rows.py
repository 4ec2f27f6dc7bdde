"""`pairmark.rows` reads and writes what the ORM does, for every model."""

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.utils import timezone

from config.demo.building import build_demo
from pairmark import db, rows
from tests.support.studies import make_study

OURS = (
    "accounts",
    "jobs",
    "llm",
    "studies",
    "rubrics",
    "adjudication",
    "annotation",
    "judging",
    "comparisons",
    "dashboards",
    "exchange",
    "candidates",
)
SAMPLES = {"CharField": "é'%", "TextField": "é'\"%s\n", "JSONField": {"é": [1.5, None]}, "BooleanField": True}


def values_of(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def sample_of(model):
    """A stored row: one of the demo's, or else one that is made up."""
    if row := model._base_manager.order_by("pk").last():
        return row
    required = [
        each for each in model._meta.concrete_fields if not (each.primary_key or each.has_default() or each.null)
    ]
    return model._base_manager.create(**{field.name: value_for(field) for field in required})


def value_for(field):
    if field.is_relation:
        return sample_of(field.related_model)
    if field.get_internal_type() == "CharField":
        return SAMPLES["CharField"][: field.max_length]
    return timezone.now() if field.get_internal_type() == "DateTimeField" else SAMPLES.get(field.get_internal_type(), 1)


def check_reading(model, row):
    assert values_of(rows.load(model, row.pk)) == values_of(model._base_manager.get(pk=row.pk))


def check_updating(model, row):
    changes = {name: value for name, value in values_of(row).items() if name != "id"}
    rows.update(row, **changes)
    assert values_of(model._base_manager.get(pk=row.pk)) == changes | {"id": row.pk}


def check_inserting(model, row):
    stored = {name: value for name, value in values_of(row).items() if name != "id"}

    def in_bulk():
        return rows.insert(model, [stored])[0]

    def alone():
        rows.save_new(new := model(**stored))
        return new.pk

    for insert in (in_bulk, alone):
        with transaction.atomic():
            db.delete_rows(model._meta.db_table, [row.pk])
            pk = insert()
            assert values_of(model._base_manager.get(pk=pk)) == stored | {"id": pk}
            transaction.set_rollback(True)


@pytest.mark.django_db
def test_every_model_with_a_numbered_key_is_read_and_written_as_the_orm_would():
    build_demo()
    models = [each for each in apps.get_models() if each._meta.app_label in OURS and each._meta.auto_field]
    assert len(models) > 30
    for model in models:
        row = model._base_manager.get(pk=sample_of(model).pk)
        for check in (check_reading, check_updating, check_inserting):
            check(model, row)


@pytest.mark.django_db
@pytest.mark.parametrize("role", ["postgres", "pg_write_all_data"])
def test_references_are_checked_again_after_a_block_that_is_spared_it(role):
    study = make_study(1)
    with study.writing():
        if not db.on_sqlite():
            db.execute(f"SET LOCAL ROLE {role}")
        with db.references_unchecked():
            pass
        if not db.on_sqlite():
            db.execute("RESET ROLE")
    with pytest.raises(IntegrityError), study.writing():
        db.delete_rows("studies_pair", [study.pairs.get().pk])
        connection.check_constraints()
