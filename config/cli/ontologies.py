"""Commands that make an ontology and govern it."""

import os

import click

from apps.core.refusal import Refusal
from config.cli.root import assay, operator


@assay.command()
@click.argument("name")
@click.option("--url-env", required=True, metavar="VAR", help="The variable that holds the connection string.")
@click.option("--ontology/--no-ontology", default=True, help="Whether to make the ontology NAME from its catalogue.")
def connect(name: str, url_env: str, ontology: bool) -> None:
    """Store a connection to PostgreSQL or SQLite, and make its ontology."""
    if not (url := os.environ.get(url_env)):
        # It is not echoed: people pass the connection string itself here.
        raise Refusal(
            "invalid_input", "--url-env names no variable that is set. Export one, and pass its name without $."
        )
    principal = operator()
    from apps.core.inputs import parse
    from apps.ontology import services

    done = services.connect(principal, parse(services.NewConnection, {"name": name, "url": url, "ontology": ontology}))
    click.echo(
        f"Connected {name} ({done.engine})" + (f": {done.entities} entities, {done.joins} joins." if ontology else ".")
    )
    for thing in done.changed:
        click.echo(f"{thing}: changed. Run `assay sign {thing}`.")
