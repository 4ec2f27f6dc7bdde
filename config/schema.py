"""Making an empty database's tables at once. Going through every migration would take ten times as long."""

from collections.abc import Collection
from importlib import import_module

from django.apps.registry import Apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


def lay_out(registry: Apps, migrations: Collection[tuple[str, str]], in_place_of: Apps | None = None) -> None:
    """The tables of these models, which are what these migrations lead to. All of it is done, or none."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    call_command("createcachetable", verbosity=0)
    with connection.schema_editor() as editor:
        for model in in_place_of.get_models() if in_place_of else []:
            editor.delete_model(model)
        for model in registry.get_models():
            editor.create_model(model)
        import_module("studies.migrations.0002_fast_compression").use_lz4(registry, editor)
        recorder.flush()
        recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in sorted(migrations))
