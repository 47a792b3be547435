"""What a run returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pysub import __version__
from pysub.arrays import Array
from pysub.errors import InputError
from pysub.files import StrPath
from pysub.results.catalogue import FIELDS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Contents = tuple[str, dict[str, Array]]


@dataclass(eq=False, repr=False)
class Result:
    """A summary, and arrays in SI.

    `fields` holds every array in full, by (time, channel or surface, node). As an attribute (`result.void`), an array
    along the channel is the final state: one value a node for a tube, and a row a channel or surface for a bundle.
    """

    summary: dict[str, Any]
    title: str
    problem: str | None  # why there is no minimum DNBR, if the model abstained
    models: dict[str, dict[str, str]]  # checksum and citation by name
    contents: Contents | Callable[[], Contents]
    version: str = field(default=__version__)

    def _loaded(self) -> Contents:
        if callable(self.contents):
            self.contents = self.contents()
        return self.contents

    @property
    def input_text(self) -> str:
        """YAML that reproduces the run."""
        return self._loaded()[0]

    @property
    def fields(self) -> dict[str, Array]:
        return self._loaded()[1]

    @property
    def is_bundle(self) -> bool:
        return "channel_areas" in self.fields

    @property
    def references(self) -> list[str]:
        return [model["citation"] for model in self.models.values() if model["citation"]]

    def __getattr__(self, name: str) -> Array:
        if name not in FIELDS or name not in self.fields:
            raise AttributeError(f"this result has no {name!r}")
        axes = FIELDS[name].axes
        if "node" not in axes:
            return self.fields[name]
        picks = {"time": -1} | ({} if self.is_bundle else {"channel": 0, "surface": 0})
        return self.fields[name][tuple(picks.get(axis, slice(None)) for axis in axes)]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"contents": self._loaded()}

    def __repr__(self) -> str:
        from pysub.results.wording import headline

        return f"<Result: {headline(self.summary)}>"

    def _repr_html_(self) -> str:
        from pysub.results.report import result_fragment

        return result_fragment(self)

    def save(self, path: StrPath) -> None:
        """Write HDF5 that `pysub.load_result` reads back, or VTK for ParaView if the name ends in .vtu or .vtk."""
        suffix = Path(path).suffix.lower()
        if suffix in (".vtu", ".vtk"):
            from pysub.results.vtk import write_vtk as write
        elif suffix in (".h5", ".hdf5"):
            from pysub.results.hdf5 import write_result as write
        else:
            raise InputError(f"{path}: a result is saved as .h5, or as .vtu for ParaView")
        write(self, path)

    def plot(self, path: StrPath | None = None) -> "Figure":
        """Draw the axial profiles, with histories for a transient and maps for a bundle; save them if given a path."""
        from pysub.results.figures import save_figure
        from pysub.results.plots import result_figure

        figure = result_figure(self)
        if path:
            save_figure(figure, path)
        return figure

    def report(self, path: StrPath) -> None:
        """Write a self-contained HTML page."""
        from pysub.results.report import result_page, write_page

        write_page(result_page(self), path)
