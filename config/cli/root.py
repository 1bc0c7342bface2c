"""What every command shares."""

import getpass

import click

from apps.core.principal import Principal


def operator() -> Principal:
    """Opens the store, and returns the person at the keyboard, who holds every role."""
    from config.startup import start

    start()
    return Principal.operator(getpass.getuser())


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="assay")
def assay() -> None:
    """A trust layer between AI agents and a company's data. Try `assay demo`."""
