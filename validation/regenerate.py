"""Rewrites every figure and table in validation/results and docs: `python -m validation.regenerate [PART ...]`.

The parts are accuracy, stress and speed. Accuracy can also be had piece by piece: a suite's page by its folder's name,
such as `annulus`, and all that is generated in docs as `docs`. That in turn is `schema`, `tutorial`, `diagrams`, and
a picture for each example by its name. PYSUB_DATA must name a folder with every data set.
`outlet-quality` trains five networks and `film-fit` makes sixteen fits, so each is run only when it is named.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pysub
from pysub.errors import unknown
from pysub.results.figures import save_figure
from pysub.suites.findings import SUITES, Options, run_suite
from validation import (
    film_dryout,
    film_fit,
    flow_decay,
    learned_models,
    outlet_quality,
    quench,
    sparse_margin,
    stability,
    stress,
    tutorial,
)
from validation.benchmark import __main__ as benchmark
from validation.markdown import RESULTS, table
from validation.pictures import diagrams, gallery

_ROOT = Path(__file__).resolve().parent.parent
_CORRELATIONS = ("biasi", "bowring", "w3", "lut2006", "cise4", "epri1", "katto-ohno", "hall-mudawar", "film")
_SUITES = {name: (name, Options()) for name in SUITES} | {
    "nrc-all": ("nrc", Options(_CORRELATIONS, split="all")),
    "bennett": ("bennett", Options(plugins=("film",))),
}


def suite_page(folder: str) -> None:
    """Per-case tables are left out, because they would repeat data that may not be redistributed."""
    findings = run_suite(*_SUITES[folder])
    (RESULTS / folder).mkdir(exist_ok=True)
    guide = "[Validation](../../../docs/validation.md) describes the measurements, the metrics and their limits."
    origin = f"`python -m validation.regenerate {folder}` writes this page."
    parts = [f"# {folder}", f"{findings.verdict}.", f"{guide} {origin}"]
    parts += [f"**{each.title}**\n\n{table(each.header, each.text_rows()).rstrip()}" for each in findings.tables]
    parts += ["\n".join(f"- {notice}" for notice in findings.notices)] if findings.notices else []
    for name, draw in findings.figures.items() if folder != "nrc-all" else ():
        save_figure(draw(), RESULTS / folder / f"{name}.png")
        parts.append(f"![{name}]({name}.png)")
    (RESULTS / folder / "README.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    print(findings.verdict)


def schema() -> None:
    (_ROOT / "docs" / "case.schema.json").write_text(json.dumps(pysub.Case.model_json_schema(), indent=1) + "\n")


def docs() -> None:
    schema()
    tutorial.main()
    diagrams.main()
    for example in gallery.EXAMPLES:
        gallery.draw(example)


def accuracy() -> None:
    for folder in _SUITES:
        suite_page(folder)
    learned_models.main()
    stability.main()
    quench.main()
    film_dryout.main()
    flow_decay.main()
    sparse_margin.main()
    docs()


def main(names: list[str]) -> None:
    whole: dict[str, Callable[[], object]] = {
        "accuracy": accuracy,
        "stress": stress.main,
        "speed": partial(benchmark.main, []),
    }
    parts = whole | {folder: partial(suite_page, folder) for folder in _SUITES} | {"docs": docs}
    parts |= {"outlet-quality": outlet_quality.main, "stability": stability.main, "learned-models": learned_models.main}
    parts |= {"film-dryout": film_dryout.main, "film-fit": film_fit.main, "flow-decay": flow_decay.main}
    parts |= {"quench": quench.main, "schema": schema, "tutorial": tutorial.main, "diagrams": diagrams.main}
    parts["sparse-margin"] = sparse_margin.main
    parts |= {example: partial(gallery.draw, example) for example in gallery.EXAMPLES}
    for name in names:
        if name not in parts:
            sys.exit(unknown("part", name, parts))
    for name in names or whole:
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
