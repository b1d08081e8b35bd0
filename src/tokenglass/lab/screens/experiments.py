"""The Experiments screen. It shows the tables and the charts that the commands make."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

import vl_convert
from pydantic import Field

from tokenglass.errors import TokenglassError
from tokenglass.experiments.catalogue import BASELINE, EXPERIMENTS, Name
from tokenglass.lab.bench import Bench
from tokenglass.lab.jobs import Job
from tokenglass.lab.questions import Answer, question
from tokenglass.results.base import Notice
from tokenglass.results.comparison import Comparison, Working
from tokenglass.results.scaling import Sweep
from tokenglass.views import printing, registry
from tokenglass.views.comparison import comparison_notes, comparison_table
from tokenglass.views.look import SANS, Look
from tokenglass.views.scaling import scaling_notes, scaling_tables

Subject = Name | Literal["scaling"]
AXIS_ROOM = 84  # pixels that a chart needs around its plots


@question
def experiments(bench: Bench) -> Answer:
    return {
        name: {
            "title": one.title,
            "claim": one.claim,
            "variants": list(one.variants),
            "steps": (BASELINE | one.changes)["steps"],
        }
        for name, one in EXPERIMENTS.items()
    }


@question
def start_comparison(bench: Bench, vary: Name, seeds: int, steps: int | None = None) -> None:
    from tokenglass.experiments.compare import compare  # optax is slow to import

    paths = bench.corpus.saved()
    _start(bench, vary, partial(compare, *paths, vary=vary, seeds=seeds, steps=steps))


@question
def start_sweep(bench: Bench, seconds: float) -> None:
    from tokenglass.experiments.sweep import scaling_run

    _start(bench, "scaling", partial(scaling_run, *bench.corpus.saved(), seconds=seconds))


@question
def start_check(bench: Bench) -> None:
    from tokenglass.experiments.sweep import scaling_check

    sweep = bench.findings.get((bench.corpus.version, "scaling"))
    if not (sweep and sweep.law):
        raise TokenglassError("There is no law to check yet: let a sweep finish first.")
    _start(bench, "scaling", partial(scaling_check, sweep.out))


def _start(bench: Bench, subject: Subject, run: Callable[..., Any]) -> None:
    key = bench.corpus.version, subject

    def work(job: Job) -> None:
        def keep(result: Comparison | Sweep) -> None:
            bench.findings[key] = result
            job.report(results=job.facts.get("results", 0) + 1)

        def on_event(event: object) -> None:
            match event:
                case Working():  # rounded, since each change is sent to the page
                    job.report_or_stop(progress=round(event.progress, 2), on=event.on)
                case Notice():
                    job.report(notice=event.message)
                case Comparison() | Sweep():
                    keep(event)

        keep(run(on_event=on_event))

    bench.start("experiment", work, subject=subject, progress=0)


@question
def findings(
    bench: Bench, subject: Subject, width: Annotated[int, Field(ge=200, le=4000)], dark: bool
) -> Answer | None:
    result = bench.findings.get((bench.corpus.version, subject))
    if isinstance(result, Comparison):
        tables, notes = {"Result": comparison_table(result)}, comparison_notes(result)
        facts: Answer = {}
    elif result and result.runs:
        tables, notes = scaling_tables(result), scaling_notes(result)
        facts = {"out": result.out, "has_law": bool(result.law)}
        notes.append(f"{len(result.runs)} runs in {result.seconds:.0f} s are in {result.out}.")
    else:
        return None
    look = replace(Look.of(dark), width=width - AXIS_ROOM, ground="transparent")
    shown = {name: {"columns": one.columns, "rows": one.rows} for name, one in tables.items()}
    spec = printing.specification(registry.chart_of(result).draw, look)
    key = {"color": look.muted, "fontSize": 12, "fontWeight": "normal", "font": SANS}
    spec["title"] = key | {"text": spec["title"]["subtitle"]}  # the panel has the heading
    chart = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return facts | {"tables": shown, "notes": notes, "chart": chart}
