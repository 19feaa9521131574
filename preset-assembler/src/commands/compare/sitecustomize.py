"""Part of `pristine compare`: whatever Python would import from the user's project, it imports from the copy."""

import json
import os
import sys
from importlib import machinery, util

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "folders.json"), encoding="utf-8") as file:
    FOLDERS = json.load(file)
PROJECT = os.path.join(os.path.realpath(FOLDERS["project"]), "")


def in_copy(path: str) -> "str | None":
    """The same place in the copy, or None if the path is not in the project."""
    real = os.path.join(os.path.realpath(path), "")
    if not real.startswith(PROJECT):
        return None
    return os.path.normpath(os.path.join(FOLDERS["copy"], real[len(PROJECT):]))


def folder_finder(path: str) -> machinery.FileFinder:
    """Serves a folder of the project that is on `sys.path`, as most editable installs put it."""
    folder = in_copy(path)
    if folder is None or os.path.isfile(folder):
        raise ImportError("not a folder of the project")
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def redirect(finder: object) -> None:
    """Other editable installs add a finder that knows where each package is."""
    find_spec = finder.find_spec

    def find_spec_in_copy(name: str, *arguments: object, **keywords: object) -> "machinery.ModuleSpec | None":
        spec = find_spec(name, *arguments, **keywords)
        origin = in_copy(spec.origin) if spec and spec.has_location else None
        return util.spec_from_file_location(name, origin) if origin else spec

    finder.find_spec = find_spec_in_copy


def run_hidden_sitecustomize() -> None:
    """Python loads only the first module of this name, and the user may have one too."""
    others = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


sys.path_hooks.insert(0, folder_finder)
sys.path_importer_cache.clear()
for finder in sys.meta_path:
    is_built_in = finder in (machinery.BuiltinImporter, machinery.FrozenImporter, machinery.PathFinder)
    if not is_built_in and hasattr(finder, "find_spec"):
        redirect(finder)
run_hidden_sitecustomize()
