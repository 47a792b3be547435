import ast
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import pysub
from pysub.kernel import kernel_sources, sources_digest

PACKAGE = Path(pysub.__file__).parent
DECORATORS = {"entry_point", "kernel", "subroutine", "shared_subroutine", "macro", "summation", "linear_algebra"}
SCRIPT = """
from pysub.kernel import entry_point

@entry_point
def scaled(value):
    return 1234.5 * value

print(scaled(2.0), "cached" if scaled.stats.cache_hits else "compiled")
"""


@pytest.mark.parametrize(
    ("own", "edited", "recompiles"),
    [
        ("solver", "solver/bundle/march.py", True),
        ("solver/bundle", "solver/cell.py", True),
        ("solver", "closures/wall/dry.py", True),
        ("solver", "roots.py", True),
        ("chf/correlations", "chf/margin.py", True),
        ("chf/correlations", "water/lookup.py", True),
        ("solver", "chf/margin.py", False),
        ("solver", "cli/run.py", False),
    ],
)
def test_the_cache_is_renamed_by_any_source_that_a_kernel_can_call(tmp_path, own, edited, recompiles):
    source = tmp_path / edited
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text("GRAVITY = 9.81")
    before = sources_digest(tmp_path, tmp_path / own)
    source.write_text("GRAVITY = 1.62")
    assert (sources_digest(tmp_path, tmp_path / own) != before) == recompiles


def sources_used_by_kernels(source):
    """Return the files from which the kernels in one take a function or a constant."""
    statements = ast.parse(source.read_text(encoding="utf-8")).body
    kernels = [each for each in statements if DECORATORS & set(map(ast.unparse, getattr(each, "decorator_list", ())))]
    used = {node.id for each in kernels for line in each.body for node in ast.walk(line) if isinstance(node, ast.Name)}
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("pysub"):
            home = PACKAGE.parent.joinpath(*statement.module.split("."))
            for each in statement.names:
                if (each.asname or each.name) in used:
                    yield (home / each.name if home.is_dir() else home).with_suffix(".py")


def test_no_kernel_uses_a_source_that_its_cache_does_not_watch():
    uses = [(source, used) for source in PACKAGE.rglob("*.py") for used in sources_used_by_kernels(source)]
    assert (PACKAGE / "solver/march.py", PACKAGE / "solver/cell.py") in uses
    watched = {folder: kernel_sources(PACKAGE, folder) for folder in {source.parent for source, _ in uses}}
    assert [(source, used) for source, used in uses if used not in watched[source.parent]] == []


def test_an_edit_to_a_callee_in_another_file_reaches_the_cached_entry_point(tmp_path):
    package = tmp_path / "pysub"
    (package / "closures").mkdir(parents=True)
    for source in PACKAGE.glob("*.py"):
        (package / source.name).write_bytes(source.read_bytes())
    script = "from pysub.closures.law import law\n" + SCRIPT.replace("1234.5 * value", "law(value)")
    (tmp_path / "script.py").write_text(script)

    def run(factor):
        law = f"from pysub.kernel import kernel\n@kernel\ndef law(value):\n    return {factor} * value\n"
        (package / "closures" / "law.py").write_text(law)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", tmp_path / "script.py"], env=environment).split()

    assert [run(3), run(4), run(3)] == [[b"6.0", b"compiled"], [b"8.0", b"compiled"], [b"6.0", b"cached"]]


@pytest.fixture
def run_script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(*arguments, **options):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "script.py", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, **options).stdout.split()

    return run


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:40],
        lambda content: content.replace(struct.pack("d", 1234.5), struct.pack("d", 1234.0)),
    ],
    ids=["empty", "cut short", "changed constant"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, run_script, damage):
    assert run_script() == ["2469.0", "compiled"]
    (file,) = tmp_path.rglob("*.kernel")
    file.write_bytes(damage(file.read_bytes()))
    assert run_script() == ["2469.0", "compiled"]
    assert run_script() == ["2469.0", "cached"]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_a_full_disk_under_the_cache_stops_no_run(run_script):
    import resource

    assert run_script(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))) == [
        "2469.0",
        "compiled",
    ]
    assert run_script() == ["2469.0", "compiled"]


SHARING = """
import sys
from pysub.kernel import entry_point, shared_subroutine

@shared_subroutine
def scaled(value):
    return 1234.5 * value

@entry_point
def more(value):
    return scaled(value) + 1

@entry_point
def less(value):
    return scaled(value) - 1

for caller in map(globals().get, sys.argv[1:]):
    print(caller(2.0))
print(*(each.__name__ for each in (scaled, more, less) if each.stats.cache_misses))
"""


def test_a_shared_subroutine_is_compiled_once_for_all_its_callers_and_again_if_it_is_lost(tmp_path, run_script):
    (tmp_path / "script.py").write_text(SHARING)
    assert run_script("more") == ["2470.0", "scaled", "more"]
    assert run_script("less", "more") == ["2468.0", "2470.0", "less"]
    (file,) = tmp_path.rglob("scaled*")
    file.unlink()
    assert run_script("less") == ["2468.0", "scaled"]
    assert run_script("more", "less") == ["2470.0", "2468.0"]
