"""Phrases that the terminal, a page and its chart share."""

from tokenglass.results.inspection import Attribution, Effects, Intervention
from tokenglass.results.labels import label


def measure(result: Attribution | Effects | Intervention) -> str:
    if result.versus is not None:
        return f"logit of {label(result.target)} less that of {label(result.versus)}"
    kind = "logit" if isinstance(result, Attribution) else "log-probability"
    return f"{kind} of {label(result.target)}"


def intervention(effects: Effects) -> str:
    part = "MLP" if effects.by == "mlp" else effects.by
    how = {"zero": "set to zero", "mean": "set to its mean", "patch": "patched"}
    return f"one {part} {how[effects.intervention]}"


def sentence(tokens: list[str], most: int = 300) -> str:
    """The text after the start token. Of a long one, the end, which the guess follows."""
    text = "".join(tokens[1:])
    return text if len(text) <= most else "…" + text[-most:]
