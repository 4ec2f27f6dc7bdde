from django.db import migrations

from rubrics.neutrality import fault_in
from rubrics.versions import content_of


def hold(apps, schema_editor):
    """Imported rubrics that announce a winner were served unread. A job then holds their pairs back."""
    rubrics, studies = apps.get_model("rubrics", "Rubric").objects, set()
    for pk in list(rubrics.filter(origin="imported", current=True, status="ready").values_list("pk", flat=True)):
        rubric = rubrics.get(pk=pk)
        if fault := fault_in(content_of(rubric)):
            rubrics.filter(pk=pk).update(status="unapproved", complaint=fault)
            studies.add(rubric.study_id)
    for study in studies:
        apps.get_model("jobs", "Job").objects.create(
            scope=f"study:{study}",
            kind="rebuild",
            channel="rebuild",
            key="held rubrics",
            payload={"standings": False, "recount": False},
        )


class Migration(migrations.Migration):
    dependencies = [("rubrics", "0005_respell_indexes"), ("jobs", "0006_ledger_ahead")]
    operations = [migrations.RunPython(hold, migrations.RunPython.noop)]
