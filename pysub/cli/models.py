"""`pysub models`."""

import textwrap
from typing import Any

import typer

from pysub.cli import common
from pysub.errors import PysubError


def models(plugins: common.Plugins = None, as_json: common.Json = False) -> None:
    """List the CHF models, with their ranges and citations."""
    from pysub.chf.default import DEFAULT_MODEL
    from pysub.chf.ranges import describe_range
    from pysub.chf.registry import get_model, model_names

    common.load_plugins(plugins)
    listed: dict[str, dict[str, Any]] = {}
    for name in model_names():
        try:
            with common.working():
                model = get_model(name)
        except PysubError as error:
            common.warn(str(error))
            continue
        valid = {
            key: [limit if abs(limit) < float("inf") else None for limit in map(float, limits)]
            for key, limits in model.valid.items()
        }
        listed[name] = {
            "basis": model.basis,
            "valid": valid,
            "citation": model.citation,
            "intervals": bool(model.quantiles),
            "checksum": model.checksum,
        }
        if not as_json:
            traits = [
                f"{model.basis} basis",
                *["intervals"] * bool(model.quantiles),
                *["the default"] * (name == DEFAULT_MODEL),
            ]
            typer.echo(f"{typer.style(name, bold=True)} ({', '.join(traits)})")
            ranges = "; ".join(
                f"{key.replace('_', ' ')} {describe_range(key, *limits)}" for key, limits in model.valid.items()
            )
            for text in filter(None, (ranges or "no range stated", model.citation)):
                typer.echo(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    "))
    if as_json:
        common.print_json({"default": DEFAULT_MODEL, "models": listed})
