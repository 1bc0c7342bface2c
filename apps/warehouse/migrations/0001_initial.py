from django.db import migrations, models

import apps.core.secrets


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("engine", models.TextField()),
                ("wrapped_url", apps.core.secrets.WrappedField(editable=False)),
                ("connected_at", models.DateTimeField(auto_now=True)),
            ],
        ),
    ]
