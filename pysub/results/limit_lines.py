"""Limit lines as a table of text and as a figure. Their frame has the swept keys, and then what was solved for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pysub.results.study_wording import commonest
from pysub.water.layout import ZERO_CELSIUS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

# Each solved figure's title, and the factor and offset that take it from SI to that title's unit.
_SHOWN = {
    "critical_power": ("Power (kW)", 1e-3, 0.0),
    "mass_flow_at_limit": ("Flow (kg/s)", 1.0, 0.0),
    "inlet_temperature_at_limit": ("Inlet temperature (°C)", 1.0, -ZERO_CELSIUS),
}


def _parts(lines: "pd.DataFrame") -> tuple[list[str], str, "pd.Series"]:
    """Return the swept columns, and the solved figure's title and values."""
    position, key = next((position, key) for position, key in enumerate(lines.columns) if key in _SHOWN)
    title, factor, offset = _SHOWN[key]
    return list(lines.columns[:position]), title, lines[key].astype(float) * factor + offset


def lines_title(lines: "pd.DataFrame") -> str:
    limits = lines["dnbr_limit"].dropna().unique()
    return f"Limit lines for a minimum DNBR of {limits[0]:g}" if len(limits) == 1 else "Limit lines"


def lines_warnings(lines: "pd.DataFrame") -> Iterator[str]:
    return commonest([*lines["reason"], *lines["warnings"]], f"of {len(lines):,} points")


def lines_table(lines: "pd.DataFrame") -> tuple[list[str], list[list[str]]]:
    """Return a header and rows."""
    swept, title, solved = _parts(lines)
    shown = lines[swept].map(_text).assign(**{title: solved.map(lambda value: f"{value:#.5g}".rstrip("."))})
    for heading, key in (("Height (m)", "height"), ("Exit quality", "exit_quality")):
        shown[heading] = lines[key].astype(float).map("{:.3f}".format)
    return list(shown.columns), shown.replace("nan", "none").to_numpy().tolist()


def _text(value: object) -> str:
    return "none" if value != value else f"{value:.8g}" if isinstance(value, float) else str(value)


def lines_figure(lines: "pd.DataFrame", title: str) -> "Figure":
    """Draw the solved figure against the first sweep, with a line for each point of the others."""
    from pysub.results.figures import label, panels, titled

    (along, *others), solved_title, solved = _parts(lines)
    figure, (axes,) = panels(1, 1, titled(title, ""), (8, 4))
    for values, line in lines.groupby(others, sort=False) if others else [((), lines)]:
        name = ", ".join(f"{key} = {_text(value)}" for key, value in zip(others, values, strict=True))
        axes.plot(line[along], solved[line.index], "o-", markersize=3, label=name or None)
    label(axes, along, solved_title, lines_title(lines))
    return figure
