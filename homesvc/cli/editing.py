"""`homesvc edit`: a file of the home in an editor, for a caretaker whose login cannot open it."""

import shlex
import subprocess
import tempfile
from pathlib import Path

from homesvc.control.adding import device_word, ready_devices
from homesvc.home.errors import HomesvcError, SettingsError, did_you_mean
from homesvc.home.files import write_whole
from homesvc.home.folder import load_home
from homesvc.home.words import fold


def edit_file(root: Path, name: str, ready: str | None, editor: str) -> None:
    templates = ready_devices()
    if ready is not None and fold(ready) not in templates:
        lines = (f"  {each:20}{text.splitlines()[0][2:]}" for each, text in templates.items())
        raise HomesvcError("\n".join(["The ready device files are:", *lines]))
    path = _find(root, fold(name).removesuffix(".toml"))
    if ready and path.exists():
        raise HomesvcError(f"{path.name} is there already, and was left as it is.")
    if not ready and not path.exists():
        names = ["config", "profile", *(file.stem for file in root.glob("devices/*.toml"))]
        raise HomesvcError(
            f'There is no "{name}". {did_you_mean(name, names)} For a new device, add: --from ?'
        )
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(templates[fold(ready)].encode() if ready else path.read_bytes())
        while True:
            if subprocess.run([*shlex.split(editor), draft], check=False).returncode:
                raise HomesvcError("The editor failed, so nothing was changed.")
            text = draft.read_text("utf-8-sig", errors="replace")
            if not (problem := _check(root, path, text)):
                break
            try:
                gives_up = fold(input(f"{problem}\nEnter: edit again. q: give up. ")) == "q"
            except EOFError:
                gives_up = True
            if gives_up:
                raise HomesvcError("Nothing was changed.")
    if text.strip() or path.parent.name != "devices":
        write_whole(path, text.encode())
        print(f"Saved {path.relative_to(root)}.")
    else:
        path.unlink(missing_ok=True)
        print(f"Removed {path.relative_to(root)}, as it was empty.")


def _check(root: Path, path: Path, text: str) -> str | None:
    """A mistake in another file must not stop this one from being mended."""
    try:
        load_home(root, {path: text if text.strip() else ""})
    except SettingsError as error:
        try:
            load_home(root)
        except SettingsError as before:
            if str(before) == str(error) and path.name not in str(error):
                print(f"Still to mend: {error}")
                return None
        return str(error)
    return None


def _find(root: Path, name: str) -> Path:
    if not (root / "config.toml").exists():
        load_home(root)  # This says that it is no home.
    if name == "config":
        return root / "config.toml"
    if name == "profile":
        profiles = list(root.glob("speakers/*/profile.toml"))
        return (
            profiles[0] if len(profiles) == 1 else load_home(root).speaker_folder / "profile.toml"
        )
    file = f"{device_word(name.removeprefix('devices/'))}.toml"
    found = (path for path in root.glob("devices/*") if fold(path.name) == file)
    return next(found, root / "devices" / file)
