import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from tokenglass.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
every_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("tokenglass ")
    ]


@pytest.mark.parametrize("name", ["tokenizer", "writing", "scoring", "inspection"])
def test_the_examples_run(name, run, trained, text_file):
    shutil.copytree(trained.folder, "runs/stories")
    shutil.copy(text_file, "book.txt")
    Path("items.csv").write_text("item,sentence\n1,The dog ran.\n2,The moon ran.\n")
    page = ROOT / "docs" / f"{name}.md"
    exec("\n".join(blocks(page, "python")), {})
    Path("larger.json").unlink(missing_ok=True)
    for words in commands(page):
        outcome = run(*words)
        assert outcome.status == 0, (words, outcome.err)
        assert outcome.out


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


def test_the_command_reference_is_current():
    script = runpy.run_path(ROOT / "docs" / "make_commands.py")
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "run docs/make_commands.py"
