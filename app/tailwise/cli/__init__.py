"""The ``tailwise`` command. Each subcommand imports what it needs, so that help is quick."""

from ._main import main

__all__ = ["main"]
