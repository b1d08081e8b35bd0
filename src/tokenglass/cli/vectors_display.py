"""Word vectors in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from tokenglass.cli.output import console, table, tell, typable
from tokenglass.results.labels import inert, label

if TYPE_CHECKING:
    import numpy as np

    from tokenglass.results import vectors as results
    from tokenglass.vectors.vectors import Vectors


@contextmanager
def progress() -> Iterator[Callable[[object], None]]:
    """Gives what listens to training: it prints the notices, above a moving bar."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    from tokenglass.results.base import Notice
    from tokenglass.results.vectors import Counted, Frame

    out = console(stderr=True)
    columns = (BarColumn(20), TaskProgressColumn(), "{task.description}")
    with Progress(*columns, console=out, transient=True, disable=not out.is_terminal) as bar:
        task = bar.add_task("reading the text", total=1)

        def update(event: object) -> None:
            match event:
                case Notice():
                    tell([event])
                case Counted():
                    out.print(
                        f"Read {event.text_words:,} words, in lower case and without punctuation "
                        f"or symbols. The vocabulary is {event.vocab_size:,}.",
                        soft_wrap=True,
                    )
                    bar.update(task, description="starting")
                case Frame():
                    bar.update(task, completed=event.progress, description=f"loss {event.loss:.3f}")

        yield update


def show_training(record: results.VectorTraining, vectors: Vectors) -> None:
    out = console()
    if record.losses:
        losses = table("epoch", "nats a pair>")
        every = len(record.losses) // 12 + 1
        for epoch, loss in enumerate(record.losses):
            if epoch % every == 0 or epoch == len(record.losses) - 1:
                losses.add_row(str(epoch or "untrained"), f"{loss:.3f}")
        out.print(losses, "")

    # The very commonest words are grammar, and the rarest are barely learned.
    words = [vectors.words[min(len(vectors), 600) * tenth // 10] for tenth in (1, 3, 5, 7)]
    examples = table("word", "its nearest")
    for word in words:
        examples.add_row(
            label(word), " ".join(label(n.word) for n in vectors.near(word, 6).neighbours)
        )
    out.print(examples)
    out.print(
        f"\n{record.vocab_size:,} vectors of {vectors.dim} dimensions, from {record.pairs:,} pairs "
        f"in {record.seconds:.1f} s."
    )
    file = typable(record.out or "")
    if str(record.out).lower().endswith(".tsv"):
        out.print(f"Saved {file} and its words beside it, for the Embedding Projector.")
    else:
        word = typable(words[0])
        out.print(f"Saved. To ask more: tokenglass vectors near {file} {word}", soft_wrap=True)


def show_files(saved: results.VectorFiles) -> None:
    files = inert(" and ".join(saved.files))
    print(f"Saved {saved.vocab_size:,} vectors of {saved.dim:,} dimensions in {files}.")


def show_neighbours(near: results.Neighbours) -> None:
    rows = table(f"near {label(near.word)} ", "cosine>")
    for neighbour in near.neighbours:
        rows.add_row(*_cells(neighbour))
    console().print(rows)


def show_analogy(analogy: results.Analogy) -> None:
    a, b, c, answer = map(label, (analogy.a, analogy.b, analogy.c, analogy.answer))
    console().print(f"{a} : {b} :: {c} : {answer}\n", style="bold")
    rows = table("inputs excluded", "cosine>", " ", "inputs allowed", "cosine>")
    for excluded, allowed in zip_longest(analogy.excluded, analogy.allowed):
        rows.add_row(*_cells(excluded), "", *_cells(allowed))
    console().print(rows)
    if (winner := analogy.allowed[0]).id != analogy.excluded[0].id:
        console().print(f'\nThe answer wins only because "{label(winner.word)}" is ruled out.')


def show_evaluation(evaluation: results.Evaluation) -> None:
    out = console()
    if evaluation.analogies:
        rows = table("analogies", "covered>", "inputs excluded>", "inputs allowed>", "baseline>")
        for file in evaluation.analogies:
            rows.add_row(*map(inert, file.cells()), style="bold")
            for section in file.sections:
                name, *figures = section.cells()
                rows.add_row(f"  {inert(name)}", *figures)
        out.print(rows)
        out.print(
            "The baseline answers with the word nearest to C, and does no arithmetic.", style="dim"
        )
    if evaluation.analogies and evaluation.similarities:
        out.print()
    if evaluation.similarities:
        rows = table("similarities", "covered>", "Spearman>", "Pearson>")
        for score in evaluation.similarities:
            rows.add_row(*map(inert, score.cells()))
        out.print(rows)


def show_cloud(cloud: results.Cloud, saved: Path | None) -> None:
    rows = table("axis>", "variance>", "at one end", "at the other")
    for axis, share in enumerate(cloud.variance):
        along = [label(cloud.words[index]) for index in cloud.points[:, axis].argsort()]
        rows.add_row(str(axis + 1), f"{share:.1%}", " ".join(along[:4]), " ".join(along[:-5:-1]))
    console().print(rows)
    console().print(
        f"\n{len(cloud.variance)} axes of {cloud.dim:,} keep {cloud.variance_kept:.1%} of the "
        f"variance among {len(cloud.words):,} words."
        + ("" if saved else " To see the cloud, add --html cloud.html"),
        soft_wrap=True,
    )


def show_lesson(lesson: results.Lesson) -> None:
    out, centre, size = console(), label(lesson.centre), len(lesson.one_hot)
    out.print(f'"{centre}" as a one-hot column: {size:,} zeros, but for a 1 in row {lesson.id:,}.')
    out.print(f"That picks its dense row:  v = {_numbers(lesson.row)}\n", soft_wrap=True)
    rows = table("beside it?", "truth", "v·u>", "σ(v·u)>", "loss>", "σ after>")
    for column in rows.columns[2:]:  # in a narrow console the words give way, and not the numbers
        column.no_wrap = True
    for verdict in lesson.verdicts:
        rows.add_row(*verdict.cells(), style="bold" if verdict.real else None)
    out.print(rows)
    out.print(f"\nAt a rate of {lesson.rate:g}, v moves by {_numbers(lesson.move)}", soft_wrap=True)
    out.print(f"and the loss goes from {lesson.loss:.3f} to {lesson.loss_after:.3f} nats.")


def show_pmi(fit: results.PmiFit) -> None:
    rows = table("word", "context", "meet>", "shifted PMI>", "v·u>")
    for pair in fit.examples():
        rows.add_row(*pair.cells())
    console().print(rows)
    console().print(
        f"\nThe correlation is {fit.correlation:.3f}, over the {fit.pairs:,} pairs that meet at "
        f"least {fit.min_count:g} times."
    )


def _cells(neighbour: results.Neighbour | None) -> tuple[str, str]:
    return (label(neighbour.word), f"{neighbour.cosine:.3f}") if neighbour else ("", "")


def _numbers(row: np.ndarray) -> str:
    return " ".join(f"{number:+.3f}" for number in row[:6]) + (" …" if len(row) > 6 else "")
