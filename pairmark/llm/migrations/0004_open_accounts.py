from django.db import migrations


def open_accounts(apps, schema_editor):
    accounts = apps.get_model("llm", "Account").objects
    for run in apps.get_model("jobs", "Run").objects.all():
        for model, (sent, received, *_cached) in run.tokens.items():
            account = accounts.get_or_create(scope=run.scope, model=model)[0]
            account.tokens_in += sent
            account.tokens_out += received
            account.save()


class Migration(migrations.Migration):
    dependencies = [("llm", "0003_accounts"), ("jobs", "0006_ledger_ahead")]
    operations = [migrations.RunPython(open_accounts, migrations.RunPython.noop)]
