"""Serves the bare view with Assay's settings, on uvicorn and a2wsgi: `python -m benchmarks.bare PRODUCT DESCRIPTOR`."""

import socket
import sys

import django
import uvicorn
from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from config import settings as assay
from config.environment import THREADS


def start_django() -> None:
    shared = {name: value for name, value in vars(assay).items() if name.isupper()}
    own = {"ROOT_URLCONF": "benchmarks.bare.urls", "INSTALLED_APPS": [*assay.INSTALLED_APPS, "benchmarks.bare"]}
    settings.configure(**shared | own)
    django.setup()


def create_store(product: str) -> None:
    from benchmarks.bare.models import Product, Receipt

    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA journal_mode = WAL")
    with connection.schema_editor() as editor:
        editor.create_model(Product)
        editor.create_model(Receipt)
    Product.objects.create(name=product)
    connection.close()


def serve(descriptor: int) -> None:
    application = WSGIMiddleware(WSGIHandler(), workers=THREADS)
    config = uvicorn.Config(application, log_config=None, access_log=False, server_header=False, ws="none")
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    start_django()
    create_store(sys.argv[1])
    serve(int(sys.argv[2]))
