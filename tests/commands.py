"""The command line, run in this process on a store in the working folder."""

from click.testing import CliRunner

from tailwise.cli import main


def run(*arguments):
    result = CliRunner().invoke(main, [*arguments, "--store", "store"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output
