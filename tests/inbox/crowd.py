"""Fills the inbox in the store itself, since raising items one by one would take minutes."""

from django.db import connection

from apps.inbox.models import Item, Seat

_NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s)"


def crowd(item_id, copies, one_open_in=1):
    """Older copies of an approval, each with its seats."""
    fresh = "'00' || CAST(1000000000 + i AS text)"
    state = f"CASE WHEN i %% {one_open_in} = 0 THEN state ELSE 'expired' END"
    with connection.cursor() as cursor:
        for model, link, changed in (Item, "id", {"id": fresh, "state": state}), (Seat, "item_id", {"item_id": fresh}):
            columns = [field.column for field in model._meta.fields if field is not model._meta.auto_field]
            table, values = model._meta.db_table, ", ".join(changed.get(each, each) for each in columns)
            copying = f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM n, {table} WHERE {link} = %s"
            cursor.execute(f"{_NUMBERS} {copying}", [copies, item_id])
