"""Brings a process up: Django, then a store that exists, is migrated, and matches this secret."""

import fcntl
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.db import DatabaseError, connection

from config.environment import misconfigured

MIGRATION_LOCK = 0x4153534159


def start_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # The store holds questions and rows, so nothing that Assay writes is for other users of the machine.
    os.umask(0o077)
    # What is loaded now lives as long as the process, so collecting would only walk it, again and again.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def start() -> None:
    start_django()
    from django.core.management import call_command
    from django.db.migrations.exceptions import MigrationSchemaMissing
    from django.db.migrations.executor import MigrationExecutor

    from apps.evidence.signer import ensure_key

    with _migration_lock():
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
            raise misconfigured("This store has been migrated by a newer Assay. Upgrade this one.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            try:
                call_command("migrate", verbosity=0, skip_checks=True)
            except (DatabaseError, MigrationSchemaMissing) as error:
                cause = str(error.__context__ or error).partition("\n")[0]
                raise misconfigured(f"Cannot set up the store: {cause}. Its login must own its database.") from None
    ensure_key()


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with (settings.ASSAY_HOME / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                connection.cursor().execute("PRAGMA journal_mode = WAL")
            except DatabaseError as error:
                raise misconfigured(f"Cannot open the store in {settings.ASSAY_HOME}: {error}.") from None
            yield
        return
    import psycopg

    from apps.warehouse.engines.postgresql import connect_failure

    # Outside the pool, which would wait out its timeout and then hide the cause.
    try:
        link = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    except psycopg.Error as error:
        raise misconfigured(f"The store at ASSAY_DATABASE_URL cannot be reached: {connect_failure(error)}.") from None
    with link:
        link.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield
