"""Let the search work with no server and no internet.

The theme searches in a web worker, which a browser will not load from a file:// address. Its own
remedy is a script from the internet. Here the worker is made from its source text instead.
"""

import json
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

SCRIPT = "search/worker_from_text.js"
TEMPLATE = """\
if (location.protocol === "file:") {
  const source = URL.createObjectURL(new Blob([%s]));
  window.Worker = class extends Worker { constructor() { super(source); } };
}
"""


def on_config(config: MkDocsConfig) -> None:
    config.extra["polyfills"] = [SCRIPT]


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    [worker] = site.glob("assets/javascripts/workers/search.*.js")
    (site / SCRIPT).write_text(TEMPLATE % json.dumps(worker.read_text("utf-8")), "utf-8")
