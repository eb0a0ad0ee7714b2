"""docs/tutorial.md, as written."""

import shlex
import subprocess
from pathlib import Path

import pytest

from tests.shop import blocks


def words(text):
    return [line.split() for line in text.splitlines() if line.strip(" -.")]


@pytest.mark.slow
def test_every_command_runs_and_prints_what_the_page_shows(cli, sample):
    Path("data").symlink_to(sample)
    printed, compared = "", 0
    for language, text in blocks("tutorial.md"):
        if language == "toml":
            with Path("sqlrec.toml").open("a") as settings:
                settings.write(text)
        elif language == "text":
            assert [line for line in words(text) if line not in words(printed)] == [], printed
            compared += 1
        for line in text.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line)
            if program == "sqlrec":
                printed = cli(*arguments).out
            else:
                subprocess.run(line, shell=True, check=True)
    assert compared > 10
