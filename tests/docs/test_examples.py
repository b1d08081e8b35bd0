"""Runs the examples of every page and notebook. docs/contributing.md gives the rules."""

import ast
import io
import json
import shlex
import sys
from pathlib import Path

import pytest

from .examples import PAGES, ROOT, examples

NOTEBOOKS = sorted(ROOT.glob("examples/*.ipynb"))


def run_line(line, run, monkeypatch):
    """A command of ours, perhaps with `cat FILE |` before it, or `< FILE` after."""
    given = b""
    match words := shlex.split(line, comments=True):
        case []:
            return
        case ["cat", file, "|", *words] | [*words, "<", file]:
            given = Path(file).read_bytes()
    assert words[0] == "tokenglass" and not {"|", ">", "&&"} & set(words), (
        f"{line}: put <!-- not run: the reason --> above this block"
    )
    if words[1] == "lab" and "--export" not in words:  # it would serve for ever: see tests/lab
        return
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
    outcome = run(*words[1:])
    assert outcome.status == 0 and outcome.out, f"{line}\n{outcome.err}"


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_a_pages_examples_run(page, at_home, run, monkeypatch):
    blocks, names = [block for block in examples(page) if block.can_run], {}
    at_home("".join(block.code for block in blocks))
    for block in blocks:
        if block.language == "python":
            exec(compile("\n" * (block.line - 1) + block.code, page, "exec"), names)
        else:
            for line in block.lines():
                run_line(line, run, monkeypatch)


@pytest.mark.parametrize("file", NOTEBOOKS, ids=lambda file: file.name)
def test_a_notebook_runs_and_its_results_draw_themselves(file, at_home, capsys):
    from IPython.core.formatters import DisplayFormatter

    cells = json.loads(file.read_text("utf-8"))["cells"]
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    at_home("".join(sources))
    names, pictures = {}, 0
    for source in sources:
        cell = ast.parse(source)
        shown = cell.body.pop().value if isinstance(cell.body[-1], ast.Expr) else ast.Constant(None)
        exec(ast.unparse(cell), names)
        output, _ = DisplayFormatter().format(eval(ast.unparse(shown), names))
        pictures += "<iframe" in output.get("text/html", "")
    assert pictures >= 10 and not capsys.readouterr().err
