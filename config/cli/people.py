"""Commands for people, teams and keys."""

import click

from apps.core.principal import ROLES
from config.cli.root import assay, operator

role_option = click.option(
    "--role", "roles", type=click.Choice(ROLES), multiple=True, required=True, help="Repeatable."
)


@assay.group()
def user() -> None:
    """People."""


@user.command("add")
@click.argument("name")
@role_option
@click.option("--email", metavar="ADDRESS", help="Where their notifications go.")
def add_user(name: str, roles: tuple[str, ...], email: str | None) -> None:
    """Add a person, and print their one-time sign-in link."""
    principal = operator()
    from apps.accounts import services
    from apps.core.inputs import parse

    services.add_user(principal, parse(services.Person, {"name": name, "roles": roles, "email": email}))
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
