"""Commands that apply and sign definitions."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from config.cli.root import assay, dry_run_option, operator

if TYPE_CHECKING:
    from apps.trust.services import Outcome


@assay.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--sign", is_flag=True, help="Validate live, and sign them with the parts that they rest on.")
@dry_run_option
def apply(files: tuple[Path, ...], sign: bool, dry_run: bool) -> None:
    """Apply definitions in YAML or JSON: in any order, all or nothing."""
    principal = operator()
    from apps.trust import services
    from apps.trust.documents import read_file

    documents = [document for file in files for document in read_file(file)]
    _report(services.apply(principal, documents, sign=sign, dry_run=dry_run))


@assay.command()
@click.argument("kind")
@click.argument("name")
@click.option("--structural", is_flag=True, help="Ask the warehouse nothing. The signed report says so.")
def sign(kind: str, name: str, structural: bool) -> None:
    """Validate one ontology, product, action or agent, and sign it."""
    principal = operator()
    from apps.trust import services

    _report([services.sign(principal, kind, name, mode="structural" if structural else "live")])


@assay.command()
@click.argument("name", metavar="PRODUCT")
@click.option("--connection", help="One whose login may create. Without it, the SQL is only printed.")
@click.option("--metric", "metrics", multiple=True, help="Just this metric. Repeatable.")
@click.option("--dimension", "dimensions", multiple=True, help="The grain of every view. Repeatable.")
def views(**given: Any) -> None:
    """Publish a product's metrics as warehouse views, for BI tools."""
    principal = operator()
    from apps.core.inputs import parse
    from apps.products.publishing import Publishing, publish

    done = publish(principal, parse(Publishing, {key: value for key, value in given.items() if value}))
    for metric, why in done.skipped.items():
        click.echo(f"No view of {metric}. {why}", err=True)
    click.echo(f"Published in the schema {done.schema}: {', '.join(done.views)}." if done.ran else done.sql.rstrip())


@assay.command()
@click.argument("name", metavar="ACTION")
def grants(name: str) -> None:
    """Print the SQL that gives an action its role, its rights and the act ledger."""
    principal = operator()
    from apps.actions.workbench import read_access

    access = read_access(principal, name)
    click.echo(access.script)
    for objection in access.objections_to_excess():
        click.echo(f"{objection.level}, {objection.rule}: {objection.message}", err=True)


def _report(outcomes: Iterable["Outcome"]) -> None:
    for outcome in outcomes:
        click.echo(f"{outcome.kind} {outcome.name}: {'signed' if outcome.state == 'unattested' else outcome.state}")
        for fact in outcome.dropped:
            click.echo(f"  dropped {fact}")
        for caveat in outcome.caveats:
            click.echo(f"  caveat, {caveat}")
