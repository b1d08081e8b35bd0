"""The page of a training run."""

from tokenglass.results.training import Training
from tokenglass.views.blocks import Block, Figures, Heading, Note, Page, Table, View
from tokenglass.views.registry import chart_of, page


@page.register(Training)
def training_page(run: Training) -> Page:
    figures = {"weights": f"{run.params:,}", "steps": f"{run.steps:,}"}
    figures["seconds"] = f"{run.seconds:,.1f}"
    costs = [(b.name, b.bits_per_char, b.bits_per_byte) for b in run.baselines]
    if run.val_bits_per_char is not None and run.val_bits_per_byte is not None:
        figures = {"bits a character, held out": f"{run.val_bits_per_char:.2f}"} | figures
        costs.append(("this model", run.val_bits_per_char, run.val_bits_per_byte))

    blocks: list[Block] = [
        Figures(figures),
        chart_of(run),
        Heading("What the held-out text costs"),
        Table(
            {"": "text", "bits a character": "number", "bits a byte": "number"},
            [(name, f"{a_char:.2f}", f"{a_byte:.2f}") for name, a_char, a_byte in costs],
        ),
        Note("The model's bits leave its weights uncounted."),
    ]
    if readings := [reading for reading in run.metrics if reading.sample]:
        blocks += [Heading("What it wrote along the way"), View("timeline", {"readings": readings})]
    return Page(
        "Training",
        "Loss is the model's surprise at the next token. The held-out curve is the one to trust: "
        "where the training curve falls away below it, the model is learning its text by heart.",
        blocks,
    )
