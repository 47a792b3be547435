"""Data files that pysub may not redistribute: read from the folder PYSUB_DATA names, or downloaded once."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pysub.errors import InputError


class MissingDataError(InputError):
    """A data file that is neither on this machine nor to be downloaded."""


@dataclass(frozen=True)
class DataFile:
    name: str
    description: str
    url: str = ""
    sha256: str = ""

    def is_at_hand(self) -> bool:
        """Return whether the file is on this machine already."""
        return any(Path(folder, self.name).is_file() for folder in (os.environ.get("PYSUB_DATA"), _cache()) if folder)

    def path(self) -> Path:
        folder = os.environ.get("PYSUB_DATA")
        if folder and (file := Path(folder, self.name)).is_file():
            if self.sha256 and hashlib.sha256(file.read_bytes()).hexdigest() != self.sha256:
                raise InputError(f"{file} is not the published {self.description}: its SHA-256 is not {self.sha256}")
            return file
        place = f"in {folder}" if folder else "in a folder, and set PYSUB_DATA to that folder"
        if not self.url:
            raise MissingDataError(f"the {self.description} is not distributed with pysub. Put {self.name} {place}.")
        import pooch

        try:
            downloader = pooch.HTTPDownloader(timeout=20)
            return Path(pooch.retrieve(self.url, self.sha256, self.name, _cache(), downloader=downloader))
        except (OSError, ValueError) as problem:
            reason = "the file served has the wrong checksum" if type(problem) is ValueError else type(problem).__name__
            raise MissingDataError(
                f"could not download the {self.description} ({reason}). Save {self.url} as {self.name} {place}."
            ) from problem


def _cache() -> str:
    return platformdirs.user_cache_dir("pysub")
