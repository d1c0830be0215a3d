"""A recipe: a kind of model, its settings, and the settings worth searching over."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from scd_ray.documents.plain import decode
from scd_ray.errors import DocumentError, UsageError
from scd_ray.kinds import KINDS, load_class
from scd_ray.storage import file_at
from scd_ray.training.settings import Settings

_BUILT_IN = Path(__file__).with_name("recipes")
# These shape the features, which all the trials of a search share.
_NOT_SEARCHABLE = {"development_share", "vectors", "longest"}


@dataclass(frozen=True)
class Recipe:
    """What `train` and `tune` are to do, as a TOML file gives it."""

    name: str
    kind: str
    settings: Settings
    search: dict[str, list[Any]]
    per_level: bool = False  # one model for each subfolder of the problems

    def with_settings(self, changes: Mapping[str, Any]) -> "Recipe":
        """Return this recipe with some settings changed, or refuse a wrong name or type."""
        known = asdict(self.settings)
        checked: dict[str, Any] = {}
        for name, value in changes.items():
            if name not in known:
                raise UsageError(f"{self.name} has no setting {name!r}; it has {', '.join(known)}")
            wanted = type(known[name])
            checked[name] = float(value) if (wanted, type(value)) == (float, int) else value
            if type(checked[name]) is not wanted:
                raise UsageError(f"{name} must be like {known[name]!r}, not {value!r}")
        return replace(self, settings=replace(self.settings, **checked))


def built_in_recipes() -> list[str]:
    """List the names of the recipes that come with the package."""
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def read_recipe(name: str) -> Recipe:
    """Read a recipe by its built-in name, or from a TOML file."""
    folder, file = file_at(_BUILT_IN / f"{name}.toml" if name in built_in_recipes() else name)
    if not folder.entry(file):
        raise UsageError(
            f"no recipe {name!r}: name a TOML file, or one of {', '.join(built_in_recipes())}"
        )
    try:
        content = tomllib.loads(decode(folder.read(file)))
    except (tomllib.TOMLDecodeError, DocumentError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}") from error
    if unknown := content.keys() - {"based_on", "kind", "per_level", "settings", "search"}:
        raise UsageError(f"{name}: unknown key {min(unknown)!r}; settings go under [settings]")
    if content.get("based_on") in built_in_recipes():
        base = read_recipe(content["based_on"])
    elif "based_on" not in content and str(content.get("kind")) in KINDS:
        base = Recipe(name, content["kind"], load_class(KINDS[content["kind"]].settings)(), {})
    else:
        raise UsageError(f"{name} needs based_on = one of {', '.join(built_in_recipes())}")
    recipe = replace(
        base,
        name=Path(file).stem,
        search=content.get("search", base.search),
        per_level=bool(content.get("per_level", base.per_level)),
    ).with_settings(content.get("settings", {}))
    for setting, values in recipe.search.items():
        if setting in _NOT_SEARCHABLE or not isinstance(values, list) or not values:
            raise UsageError(f"{name}: cannot search {setting} over {values!r}")
        for value in values:
            recipe.with_settings({setting: value})
    return recipe


def chosen_recipe(
    name: str, assignments: Iterable[str], seed: int | None, vectors: str | None
) -> Recipe:
    """Read a recipe, and apply the command line's changes to it."""
    changes = _parse_settings(assignments) | ({} if seed is None else {"seed": seed})
    recipe = read_recipe(name).with_settings(changes | ({"vectors": vectors} if vectors else {}))
    if address := getattr(recipe.settings, "vectors", ""):
        # In full, since the model finds its vectors by this address from wherever it is used.
        folder, file = file_at(address)
        recipe = recipe.with_settings({"vectors": folder.address_of(file)})
    free = {setting: values for setting, values in recipe.search.items() if setting not in changes}
    return replace(recipe, search=free)


def _parse_settings(assignments: Iterable[str]) -> dict[str, Any]:
    """Parse each `name=value`, where a value is as in TOML or else a bare string."""
    settings = {}
    for assignment in assignments:
        name, _, value = map(str.strip, assignment.partition("="))
        try:
            settings[name] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[name] = value
    return settings
