import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("first_tool", models.TextField()),
                ("opened_at", models.DateTimeField()),
                ("touched_at", models.DateTimeField()),
                ("length", models.PositiveIntegerField()),
                ("outcome", models.TextField()),
                ("verdict", models.TextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="agents.agent"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "turn", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("body", models.TextField()),
                (
                    "turn",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="turns.turn",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(fields=["agent", "id"], name="turn_by_agent"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("outcome", "answered")), fields=["verdict", "id"], name="turn_by_verdict"
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(condition=models.Q(("outcome", "open")), fields=["touched_at"], name="turn_still_open"),
        ),
    ]
