"""Reading a git repository without running anything that its configuration names, and without writing to it."""

import os
import re
from pathlib import Path

from analyzer.errors import InputError

# Without a git executable, fail when one is needed rather than on import.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")

import git

_OVERRIDES = ["core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false", "core.quotePath=false"]
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_PAGER": "cat",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would fetch what it lacks, through a command of its configuration's choice.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}
_URL = re.compile(r"(?:https?|ssh|git|file)://.+|[\w.-]+@[\w.-]+:.+", re.IGNORECASE)


class GitError(InputError):
    """Git refused, or is not installed."""


class Git:
    """A checkout, worktree, submodule or bare repository."""

    def __init__(self, root: Path) -> None:
        self.root = root
        folder = _git_folder(root)
        self._git = git.Git(root)
        self._git.set_persistent_git_options(c=_OVERRIDES)
        # Naming all three overrides `core.worktree`, and what a hook that runs us has exported for its own repository.
        places = {"GIT_DIR": folder, "GIT_WORK_TREE": root, "GIT_INDEX_FILE": folder / "index"}
        self._git.update_environment(**_ENVIRONMENT, **{key: str(path) for key, path in places.items()})

    def run(self, command: str, *arguments: str) -> str:
        """Not for `status` or a `diff` with the working tree, which run filters; give others `--no-textconv`."""
        try:
            return str(getattr(self._git, command)(*arguments))
        except git.CommandError as error:
            raise GitError(f"{self.root}: {_complaint(error)}") from None

    def ask(self, command: str, *arguments: str) -> str:
        """As `run`, but the empty string where git refuses."""
        try:
            return self.run(command, *arguments)
        except GitError:
            return ""

    def commit(self, ref: str) -> str:
        """The commit's id, or the empty string if there is none."""
        return "" if ref.startswith("-") else self.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def remote(self) -> str:
        """The URL of `origin`, else of the first remote, without credentials."""
        lines = self.ask("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
        urls = dict(line.partition(" ")[::2] for line in lines)
        return without_credentials(urls.get("remote.origin.url") or next(iter(urls.values()), ""))

    def size(self, blob: str) -> int | None:
        """None if the repository lacks the object, as a partial clone may."""
        try:
            return self._git.get_object_header(blob)[2]
        except (ValueError, OSError):
            self.close()
            return None

    def content(self, blob: str) -> bytes:
        return self._git.get_object_data(blob)[3]

    def close(self) -> None:
        """Ends the processes that serve objects. They start again when needed."""
        self._git.clear_cache()


def is_checkout(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def is_bare(folder: Path) -> bool:
    return all(os.path.exists(folder / name) for name in ("HEAD", "objects", "refs"))


def enclosing_checkout(folder: Path) -> Path | None:
    """The checkout that a folder is, or lies in."""
    return next(filter(is_checkout, (folder, *folder.parents)), None)


def _git_folder(root: Path) -> Path:
    marker = root / ".git"
    if marker.is_file():
        return root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    return marker if marker.exists() else root


def is_url(text: str) -> bool:
    return bool(_URL.fullmatch(text))


def without_credentials(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator:
        return re.sub(r"^(?!git@)[^/]*@", "", url)
    if scheme.lower() != "file":
        rest = re.sub(r"^[^/@]*:(?!\d+/).*@|^[^/]*@", "", rest)
    return f"{scheme}://{re.split('[?#]', rest)[0]}"


def clone(url: str, folder: Path, *, history: bool) -> None:
    """A bare clone: with nothing checked out, no filter or hook runs."""
    try:
        git.Git().clone("--bare", "--quiet", *([] if history else ["--depth=1"]), "--", url, str(folder))
    except git.CommandError as error:
        complaint = re.sub(r"\w+://[^\s']+", lambda found: without_credentials(found[0]), _complaint(error))
        raise GitError(f"cannot clone {without_credentials(url)}: {complaint}") from None


def _complaint(error: git.CommandError) -> str:
    if isinstance(error, git.GitCommandNotFound):
        return "git is not installed"
    said = re.search(r"(?:fatal|error): (.*)", error.stderr)
    return said[1].removesuffix("'") if said else f"git exited with {error.status}"
