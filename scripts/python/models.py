"""Puts models, from huggingface.co or made here, into the cache folder, most as cases in ONNX's test layout.

Prints each model's folder. One that is already there is kept.
"""

import argparse
import contextlib
import pkgutil
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

import cases
import environment
from recipes import RECIPES, Recipe

CASES = environment.CACHE / "models"


def fill(recipe: Recipe, folder: Path) -> None:
    builder = pkgutil.resolve_name(f"recipes.{recipe.builder}")
    if not recipe.is_case:
        builder(recipe.repository, folder)
        return
    if recipe.original is None:
        feeds = builder(*filter(None, [recipe.repository]), folder / cases.MODEL)
    elif not RECIPES[recipe.original].is_case:
        feeds = builder(ensure_case(recipe.original), folder / cases.MODEL)
    else:
        original = ensure_case(recipe.original)
        builder(original / cases.MODEL, folder / cases.MODEL)
        feeds = cases.read_named_feeds(original)
        for settings in original.glob("*.json"):
            shutil.copy(settings, folder)
    cases.write_data_set(folder, feeds, recipe.relative_tolerance)


def build(recipe: Recipe, case: Path) -> None:
    environment.install(recipe.requirements)
    # Built aside and then moved, so that an interrupted run leaves no half-made case.
    with TemporaryDirectory(dir=environment.CACHE) as folder:
        draft = Path(folder) / case.name
        draft.mkdir()
        fill(recipe, draft)
        shutil.rmtree(case, ignore_errors=True)
        case.parent.mkdir(exist_ok=True)
        draft.rename(case)


def ensure_case(name: str, *, force: bool = False) -> Path:
    case = CASES / name
    if force or not case.exists():
        build(RECIPES[name], case)
    return case


def is_download_failure(error: BaseException | None) -> bool:
    """Looks through the chain of causes, since transformers wraps the hub client's errors."""
    return error is not None and (
        isinstance(error, HfHubHTTPError | LocalEntryNotFoundError) or is_download_failure(error.__cause__)
    )


def recipe_name(argument: str) -> str:
    for name, recipe in RECIPES.items():
        if argument in (name, recipe.repository):
            return name
    raise argparse.ArgumentTypeError(f"no recipe for '{argument}'; there are {', '.join(RECIPES)}")


def main() -> None:
    table = "\n".join(f"  {name:26}{recipe.repository or ''}" for name, recipe in RECIPES.items())
    parser = argparse.ArgumentParser(
        prog="npm run models --",
        description=__doc__,
        epilog=f"models, by either name:\n{table}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="+", type=recipe_name, metavar="NAME")
    parser.add_argument("--force", action="store_true", help="build existing cases again")
    arguments = parser.parse_args()

    for name in arguments.names:
        try:
            with contextlib.redirect_stdout(sys.stderr):
                case = ensure_case(name, force=arguments.force)
        except Exception as error:
            if not is_download_failure(error):
                raise
            environment.exit_unavailable(f"Could not download {RECIPES[name].repository}: {error}")
        print(case, flush=True)


if __name__ == "__main__":
    main()
