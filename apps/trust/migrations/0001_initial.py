import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("evidence", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Signature",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="evidence.record",
                    ),
                ),
                ("kind", models.TextField()),
                ("name", models.TextField()),
                ("content", models.TextField()),
                ("report", models.TextField()),
                ("signer", models.TextField()),
                ("signed_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
