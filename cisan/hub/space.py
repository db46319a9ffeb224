"""The files of a Gradio Space that runs the page of `cisan demo` on a model from the Hub."""

import shutil
import tomllib
from importlib.metadata import distribution, requires
from pathlib import Path

from huggingface_hub import SpaceCardData
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

import cisan
from cisan.model.errors import CisanError

from .export import filling

# A Space installs exactly these, so they are the ones that the page is tested on.
GRADIO_VERSION, PYTHON_VERSION = "6.34.0", "3.11"
PACKAGE = Path(cisan.__file__).parent

APP = '''"""The page of `cisan demo`. The folder `cisan` beside this file is the package's code."""

from cisan.hub.demo import launch

launch("{model}")
'''
README = """---
{settings}
---

# {name}

Paste text or drop a file, and [{model}](https://huggingface.co/{model}) marks its causes and effects.
The model reports what a text claims, not what is true. Its card gives its figures and limits.

**If the model is private, this Space needs a token to start.** Under Settings, add a secret named `HF_TOKEN` that holds
a token which can read the model. Anyone who can open the Space can then use the model.

To run the page on your own machine, in a clone of this Space:

```sh
pip install -r requirements.txt gradio=={gradio}
python app.py
```
"""


def write_space(model_repo_id: str, folder: Path) -> None:
    """Fill a new or empty folder. cisan is on no package index, so its code goes along, without the built-in models."""
    try:
        validate_repo_id(model_repo_id)
    except HFValidationError:
        raise CisanError(f"{model_repo_id!r} is no Hub id; write it as owner/name") from None
    name = model_repo_id.rpartition("/")[2]
    settings = SpaceCardData(
        title=name,
        emoji="🔗",
        colorFrom="blue",
        colorTo="yellow",
        short_description="Finds what causes what in text",
        sdk="gradio",
        sdk_version=GRADIO_VERSION,
        python_version=PYTHON_VERSION,
        app_file="app.py",
        models=[model_repo_id],
        license="apache-2.0",
    )
    files = {
        "README.md": README.format(settings=settings.to_yaml(), name=name, model=model_repo_id, gradio=GRADIO_VERSION),
        "app.py": APP.format(model=model_repo_id),
        "requirements.txt": "".join(f"{line}\n" for line in _dependencies()),
        "LICENSE": distribution("cisan").read_text("licenses/LICENSE") or "",
    }
    with filling(folder) as partial:
        left_out = shutil.ignore_patterns("weights", "__pycache__", ".*")
        shutil.copytree(PACKAGE, partial / "cisan", ignore=left_out)
        for file, content in files.items():
            (partial / file).write_text(content, "utf-8")


def _dependencies() -> list[str]:
    """In a checkout, the installed metadata may be older than the code."""
    file = PACKAGE.with_name("pyproject.toml")
    project = tomllib.loads(file.read_text("utf-8")).get("project", {}) if file.exists() else {}
    if project.get("name") == "cisan":
        return project["dependencies"]
    return [line for line in requires("cisan") or () if "extra ==" not in line]
