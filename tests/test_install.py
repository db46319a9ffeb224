"""The package as users install it: from a wheel and from a git URL, away from the checkout."""

import ast
import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
ALONE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
SPACE = "import pathlib, cisan.hub.space as space; space.write_space('someone/causes', pathlib.Path('space'))"


def run(folder, *words):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, words)), cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def environment_with_dependencies(folder):
    """Its programs' folder. Python reads no .pth file in a folder that one names, so an editable cisan stays unseen."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "dependencies.pth").write_text(f"{sysconfig.get_path('purelib')}\n{sysconfig.get_path('platlib')}\n")
    return folder / "bin"


def wheel(folder):
    run(folder, sys.executable, "-m", "pip", "wheel", *ALONE, ROOT)
    [built] = folder.glob("cisan-*.whl")
    return built


def git_url(folder):
    """It gives the last commit, so a file that was never added is missed here."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_does_the_main_job(source, tmp_path):
    programs = environment_with_dependencies(tmp_path / "environment")
    python = programs / "python"
    where = "from importlib.util import find_spec; print(getattr(find_spec('cisan'), 'origin', None))"
    assert run(tmp_path, python, "-c", where) == "None\n"

    run(tmp_path, python, "-m", "pip", "install", *ALONE, "--ignore-installed", source(tmp_path))
    package = Path(run(tmp_path, python, "-c", where).strip()).parent
    assert package.is_relative_to(programs.parent)
    for pattern in "runtime/weights/*.safetensors", "runtime/*.tsv", "report/page/*":
        wanted = {path.name for path in (ROOT / "cisan").glob(pattern)}
        assert wanted and {path.name for path in package.glob(pattern)} == wanted

    run(tmp_path, python, "-c", SPACE)
    assert "transformers" in (tmp_path / "space" / "requirements.txt").read_text()

    (tmp_path / "note.txt").write_text("The flood was caused by heavy rain.")
    record = json.loads(run(tmp_path, programs / "cisan", "extract", "note.txt", "--model", "small"))
    [pair] = record["pairs"]
    assert (pair["cause"]["text"], pair["effect"]["text"]) == ("heavy rain", "The flood")


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        match node:
            case ast.Import(names):
                yield from (name.name for name in names)
            case ast.ImportFrom(module, level=0) | ast.Call(ast.Name("require"), [ast.Constant(module), *_]):
                yield module


def test_every_import_is_a_declared_dependency_or_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for extra, lines in project["optional-dependencies"].items() if extra != "test" for line in lines]
    declared = {canonicalize_name(Requirement(line).name) for line in [*project["dependencies"], *extras]}
    imported = {module.partition(".")[0] for file in (ROOT / "cisan").rglob("*.py") for module in imported_by(file)}
    assert {"torch", "torchcrf", "gradio"} <= imported

    homes, foreign = packages_distributions(), imported - sys.stdlib_module_names - {"cisan"}
    assert [module for module in foreign if declared.isdisjoint(map(canonicalize_name, homes.get(module, [])))] == []
