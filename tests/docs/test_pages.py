import re
import runpy
import shlex
from itertools import takewhile

import pytest
import typer

from tokenglass.cli import app

from .examples import PAGES, ROOT, examples

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(page):
    """Our commands, in blocks that cannot run as well."""
    lines = [line for block in examples(page) if block.language == "sh" for line in block.lines()]
    found = (re.search(r"(?:^|\s)tokenglass (.*)", line.split("  #")[0]) for line in lines)
    every = [shlex.split(command[1], comments=True) for command in found if command]
    return [list(takewhile(lambda word: word not in ("|", "&&", "&"), words)) for words in every]


@every_page
def test_each_command_and_flag_exists(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert {word for word in words if re.fullmatch(r"--?[a-z][\w-]*", word)} <= flags


@every_page
def test_each_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


@pytest.mark.parametrize("name", ["make_commands.py", "make_api.py"])
def test_a_generated_page_is_current(name):
    script = runpy.run_path(ROOT / "docs" / name)
    assert script["PAGE"].read_text("utf-8") == script["reference"](), f"run docs/{name}"
