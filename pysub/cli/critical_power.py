"""`pysub critical-power`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pysub.cli import common
from pysub.cli.run import Output, Plot, solve_and_show

if TYPE_CHECKING:
    from pysub.case.schema import Case
    from pysub.results.result import Result


def critical_power(
    case_file: common.CaseFile,
    dnbr: Annotated[float, typer.Option(metavar="LIMIT", help="The minimum DNBR to reach.")] = 1.0,
    model: common.Model = None,
    method: common.Method = None,
    settings: common.Settings = None,
    plugins: common.Plugins = None,
    output: Output = None,
    plot: Plot = None,
    as_json: common.Json = False,
) -> None:
    """Find the power at which the minimum DNBR is 1. Flow, inlet state, pressure and shape stay fixed."""

    def calculate(case: "Case") -> "Result":
        from pysub.analysis.critical_power import critical_power

        return critical_power(case, model, method, dnbr)

    solve_and_show(calculate, case_file, model, settings, plugins, output, plot, as_json)
