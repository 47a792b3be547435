"""The cross-section of a rod bundle: subchannels, the gaps between them, and the rod surfaces that face them."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pysub.arrays import Array


class Layout(NamedTuple):
    """Channels, gaps, rods and surfaces are each numbered from 0. A surface is the part of a rod in one channel."""

    areas: Array
    wetted_perimeters: Array
    centres: Array  # (channel, 2) in m
    outlines: Array  # (channel, 4, 2): the corners of each channel; a triangle repeats its last
    gap_channels: Array  # (gap, 2)
    gap_widths: Array
    gap_distances: Array  # between the centres of the two channels
    rod_centres: Array  # (rod, 2)
    rod_diameters: Array
    surface_rods: Array
    surface_channels: Array
    surface_shares: Array  # of the rod's circumference


def square_rods(per_side: int, pitch: float) -> Array:
    """Return rod centres row by row, from the top left."""
    offsets = pitch * (np.arange(per_side) - (per_side - 1) / 2)
    return np.array([(x, -y) for y in offsets for x in offsets])


def square_layout(per_side: int, pitch: float, width: float, diameters: Array, /) -> Layout:
    """Return (n + 1)^2 coolant-centred subchannels in a square canister, row by row from the top left."""
    rods = square_rods(per_side, pitch)
    lines = [-width / 2, *rods[:per_side, 0], width / 2]
    outlines = [
        [(lines[column + right], -lines[row + down]) for right, down in ((0, 0), (0, 1), (1, 1), (1, 0))]
        for row in range(per_side + 1)
        for column in range(per_side + 1)
    ]
    return _from_outlines(np.array(outlines), rods, diameters)


def hexagonal_rods(rings: int, pitch: float) -> Array:
    """Return the centres of a central rod and `rings` rings round it, row by row from the top left."""
    span = range(-rings, rings + 1)
    return pitch * np.array([(q + r / 2, -r * math.sqrt(3) / 2) for r in span for q in span if abs(q + r) <= rings])


def hexagonal_layout(rings: int, pitch: float, width: float, diameters: Array, /) -> Layout:
    """Return the triangular, edge and corner subchannels in a hexagonal canister `width` across its flats."""
    rods, rise = hexagonal_rods(rings, pitch), pitch * math.sqrt(3) / 2
    clearance, present = width / 2 - rings * rise, {_point(rod) for rod in rods}
    outlines = [
        [rod, left, right, right]
        for rod in rods
        for left, right in (rod + np.array([(-pitch / 2, step), (pitch / 2, step)]) for step in (rise, -rise))
        if {_point(left), _point(right)} <= present
    ]
    for side in range(6):
        corner, following, normal, previous_normal = (
            np.array([math.cos(angle), math.sin(angle)]) for angle in math.pi / 3 * (side + np.array([0, 1, 0.5, -0.5]))
        )
        row = [pitch * (rings * corner + step * (following - corner)) for step in range(rings + 1)]
        out = clearance * normal
        outlines += [[row[k], row[k] + out, row[k + 1] + out, row[k + 1]] for k in range(rings)]
        outlines.append([row[0], row[0] + clearance * previous_normal, corner * width / math.sqrt(3), row[0] + out])
    reading_order = sorted(outlines, key=lambda outline: _point(np.mean(outline, axis=0)[::-1] * (-1, 1)))
    return _from_outlines(np.array(reading_order), rods, diameters)


def _point(point: Array) -> tuple[float, float]:
    """Round a position so that the same point, reached in two ways, compares equal."""
    return round(float(point[0]) + 1.234e-10, 8), round(float(point[1]) + 1.234e-10, 8)


def _from_outlines(outlines: Array, rod_centres: Array, rod_diameters: Array) -> Layout:
    """Derive everything from polygons whose corners are rod centres or points on the canister."""
    rod_at = {_point(centre): rod for rod, centre in enumerate(rod_centres)}
    areas, wetted, centres = np.zeros(len(outlines)), np.zeros(len(outlines)), np.zeros((len(outlines), 2))
    surfaces: list[tuple[int, int, float]] = []
    sides: dict[frozenset[tuple[float, float]], list[int]] = {}
    for channel, outline in enumerate(outlines.tolist()):
        corners = list(dict.fromkeys(map(_point, outline)))
        exact = outline[: len(corners)]
        centres[channel] = np.mean(exact, axis=0)
        twice_area = 0.0
        for k, (x, y) in enumerate(exact):
            (x_before, y_before), (x_after, y_after) = exact[k - 1], exact[(k + 1) % len(exact)]
            twice_area += x * y_after - x_after * y
            sides.setdefault(frozenset((corners[k - 1], corners[k])), []).append(channel)
            if (rod := rod_at.get(corners[k])) is not None:
                turn = math.atan2(y_before - y, x_before - x) - math.atan2(y_after - y, x_after - x)
                share = abs(math.remainder(turn, math.tau)) / math.tau
                surfaces.append((rod, channel, share))
                areas[channel] -= share * math.pi / 4 * rod_diameters[rod] ** 2
                wetted[channel] += share * math.pi * rod_diameters[rod]
            elif corners[k - 1] not in rod_at:
                wetted[channel] += math.hypot(x - x_before, y - y_before)
        areas[channel] += abs(twice_area) / 2
    gaps = [
        (*pair, math.dist(*ends) - sum(rod_diameters[rod_at[end]] / 2 for end in ends if end in rod_at))
        for ends, channels in sides.items()
        for pair in combinations(channels, 2)
    ]
    pairs, widths = np.array([gap[:2] for gap in gaps]), np.round([gap[2] for gap in gaps], 7)
    distances = np.linalg.norm(centres[pairs[:, 0]] - centres[pairs[:, 1]], axis=1)
    rods, channels, shares = map(np.array, zip(*sorted(surfaces), strict=True))
    return Layout(
        areas, wetted, centres, outlines, pairs, widths, distances, rod_centres, rod_diameters, rods, channels, shares
    )
