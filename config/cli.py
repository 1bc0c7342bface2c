"""The `assay` command. Each command does its own imports, so that `verify` and `--help` start without Django."""

import getpass
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from apps.core.principal import ROLES, Principal
from apps.core.refusal import Refusal

if TYPE_CHECKING:
    from apps.trust.services import Outcome

PROCESSES = ("web", "worker", "beat")

port_option = click.option("--port", type=click.IntRange(0, 65535), default=8000, help="8000 unless given; 0 for any.")
role_option = click.option(
    "--role", "roles", type=click.Choice(ROLES), multiple=True, required=True, help="Repeatable."
)


def main() -> None:
    try:
        assay()
    except Refusal as refusal:
        sys.exit(f"Error: {refusal.message}")
    except UnicodeEncodeError:
        sys.exit("Error: An argument or a variable is not valid UTF-8. Type it again.")
    except Exception as error:
        from apps.core.faults import as_refusal

        sys.exit(f"Error: {as_refusal(error).message}")


def operator() -> Principal:
    """Opens the store, and returns the person at the keyboard, who holds every role."""
    from config.startup import start

    start()
    return Principal.operator(getpass.getuser())


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="assay")
def assay() -> None:
    """A trust layer between AI agents and a company's data. Try `assay demo`."""


@assay.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Any free one unless given.")
@click.option("--serve/--no-serve", default=True, help="Whether to serve the pages afterwards.")
def demo(port: int, serve: bool) -> None:
    """Walk through governed turns on a sample company, then serve them."""
    principal = operator()
    from apps.accounts.services import make_sign_in_link
    from apps.demo.walkthrough import USER, walk_through
    from config import supervisor

    listener = supervisor.listen("127.0.0.1", port) if serve else None
    walk_through(principal, click.echo)
    if listener:
        link = make_sign_in_link(principal, USER, supervisor.announce(listener))
        click.echo(f"\nSign in to see these turns (Ctrl-C stops the server):\n  {link}")
        supervisor.supervise(PROCESSES, listener)


@assay.command()
@port_option
@click.option("--host", default="127.0.0.1", help="The address to listen on; loopback unless given.")
@click.option("--only", type=click.Choice(PROCESSES), multiple=True, help="Run just this process. Repeatable.")
def serve(port: int, host: str, only: tuple[str, ...]) -> None:
    """Run the web process, the worker and beat."""
    operator()
    from config import supervisor

    roles = [role for role in PROCESSES if role in only or not only]
    listener = supervisor.listen(host, port) if "web" in roles else None
    click.echo(f"Serving at {supervisor.announce(listener)}" if listener else f"Running {' and '.join(roles)}.")
    supervisor.supervise(roles, listener)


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


@assay.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--sign", is_flag=True, help="Validate live, and sign them with the parts that they rest on.")
@click.option("--dry-run", is_flag=True, help="Check everything, and change nothing.")
def apply(files: tuple[Path, ...], sign: bool, dry_run: bool) -> None:
    """Apply definitions in YAML or JSON: in any order, all or nothing."""
    principal = operator()
    from apps.trust import services
    from apps.trust.documents import read_file

    documents = [document for file in files for document in read_file(file)]
    _report(services.apply(principal, documents, sign=sign, dry_run=dry_run))
    if dry_run:
        click.echo("That was a dry run: nothing was changed.")


@assay.command()
@click.argument("kind")
@click.argument("name")
def sign(kind: str, name: str) -> None:
    """Validate one ontology, product or agent, and sign it."""
    principal = operator()
    from apps.trust import services

    _report([services.sign(principal, kind, name)])


@assay.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--fingerprint", help="The deployment's key fingerprint, obtained apart from the bundle.")
def verify(file: Path, fingerprint: str | None) -> None:
    """Verify an evidence bundle, offline."""
    from apps.evidence.verifier import run

    sys.exit(run(file, fingerprint))


@assay.group()
def user() -> None:
    """People."""


@user.command("add")
@click.argument("name")
@role_option
def add_user(name: str, roles: tuple[str, ...]) -> None:
    """Add a person, and print their one-time sign-in link."""
    principal = operator()
    from apps.accounts import services
    from apps.core.inputs import parse

    services.add_user(principal, parse(services.Person, {"name": name, "roles": roles}))
    click.echo(services.make_sign_in_link(principal, name))


@user.command("link")
@click.argument("name")
def link_user(name: str) -> None:
    """Print a new one-time sign-in link."""
    principal = operator()
    from apps.accounts.services import make_sign_in_link

    click.echo(make_sign_in_link(principal, name))


@assay.group()
def team() -> None:
    """Teams, which can own things as people do."""


@team.command("set")
@click.argument("name")
@click.option("--member", "members", multiple=True, help="A person's name. Repeatable.")
def set_team(name: str, members: tuple[str, ...]) -> None:
    """Make a team, or replace its members."""
    principal = operator()
    from apps.accounts import services
    from apps.core.inputs import parse

    services.set_team(principal, parse(services.TeamMembers, {"name": name, "members": members}))
    click.echo(f"team {name}: {', '.join(members) or 'no members'}")


@assay.group()
def key() -> None:
    """API keys."""


@key.command("create")
@click.option("--agent", metavar="NAME")
@click.option("--user", "person", metavar="NAME")
def create_key(agent: str | None, person: str | None) -> None:
    """Print a new key. It cannot be shown again."""
    if bool(agent) == bool(person):
        raise click.UsageError("Give either --agent or --user.")
    principal = operator()
    from apps.accounts.services import create_user_key
    from apps.agents.services import create_agent_key

    click.echo(create_agent_key(principal, agent) if agent else create_user_key(principal, str(person)))


@key.command("list")
def list_keys() -> None:
    """List every key's id and holder."""
    principal = operator()
    from apps.agents.services import managed_keys

    for each in managed_keys(principal):
        click.echo(
            f"{each.id:24}  {each.created_at:%Y-%m-%d}  {'revoked' if each.revoked_at else 'active':7}  {each.holder}"
        )


@key.command("revoke")
@click.argument("key_id", metavar="ID")
def revoke_key(key_id: str) -> None:
    """Revoke a key, from its next call on."""
    principal = operator()
    from apps.agents import services

    click.echo(f"Revoked {services.revoke_key(principal, key_id)}.")


@assay.group()
def ledger() -> None:
    """The evidence ledger."""


@ledger.command("check")
def check_ledger() -> None:
    """Recompute the whole ledger."""
    principal = operator()
    from apps.evidence import audit

    result = audit.check_ledger(principal)
    click.echo(f"The ledger is intact: {result.records:,} records, root {result.root}.")


@ledger.command("fingerprint")
def fingerprint() -> None:
    """Print the signing key's fingerprint, for auditors."""
    operator()
    from apps.evidence.signer import signer

    click.echo(signer().fingerprint)


@assay.group()
def secret() -> None:
    """The deployment's secret."""


@secret.command("rotate")
def rotate_secret() -> None:
    """Move what is encrypted from ASSAY_OLD_SECRET_KEY to ASSAY_SECRET_KEY."""
    if not os.environ.get("ASSAY_OLD_SECRET_KEY"):
        raise Refusal(
            "invalid_input", "Set ASSAY_SECRET_KEY to the new secret and ASSAY_OLD_SECRET_KEY to the old one."
        )
    principal = operator()
    from apps.evidence import services

    click.echo(f"Re-encrypted {services.rotate_secret(principal)} stored secrets. Now unset ASSAY_OLD_SECRET_KEY.")


def _report(outcomes: Iterable["Outcome"]) -> None:
    for outcome in outcomes:
        click.echo(f"{outcome.kind} {outcome.name}: {'signed' if outcome.state == 'unattested' else outcome.state}")
        for caveat in outcome.caveats:
            click.echo(f"  caveat, {caveat}")
