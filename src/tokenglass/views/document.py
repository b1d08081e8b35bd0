"""A page as one HTML document that needs nothing else."""

import base64
import hashlib
import html

from tokenglass.views import modules, packing
from tokenglass.views.blocks import Page, View, escape


def standalone(page: Page, kind: str = "standalone") -> str:
    sources = modules.with_imports(f"{b.module}.js" for b in page.blocks if isinstance(b, View))
    heading = [f"<h1>{escape(page.title)}</h1>", f'<p class="lead">{escape(page.lead)}</p>']
    body = "\n".join([*heading, *(block.html() for block in page.blocks)])
    return sealed(page.title, kind, body, sources, modules.styles(sources))


def sealed(title: str, kind: str, body: str, sources: dict[str, str], style: str) -> str:
    """The document around `body`. `sources` holds its modules, each after those it imports."""
    script = modules.source("start.js")
    # Only our own script and style may act, and nothing may be fetched.
    policy = (
        f"default-src 'none'; script-src {_digest(script)} blob:; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return f"""<!doctype html>
<html lang="en" class="{kind}">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · tokenglass</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<main aria-busy="true">
{body}
</main>
<script type="application/json" id="modules">{packing.to_json(sources)}</script>
<script type="module">{script}</script>
</html>
"""


def framed(page: Page) -> str:
    """For a notebook. In a frame of its own, no style or name can reach another cell."""
    return (
        f'<iframe title="{escape(page.title)}" style="width: 100%; height: 480px; border: 0" '
        f'srcdoc="{html.escape(standalone(page, "framed"))}"></iframe>'
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
