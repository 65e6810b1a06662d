"""Reading a git repository without running anything that its configuration names, and without writing to it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from analyzer.errors import InputError

if TYPE_CHECKING:
    import git

_OVERRIDES = ["core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false", "core.quotePath=false"]
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_PAGER": "cat",
    "GIT_LITERAL_PATHSPECS": "1",
    # A partial clone would fetch missing objects, and its configuration can name any command for that.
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

    @cached_property
    def _git(self) -> "git.Git":
        import git

        folder, command = _git_folder(self.root), git.Git(self.root)
        command.set_persistent_git_options(c=_OVERRIDES)
        # All three are set, to override `core.worktree` and the variables that a git hook inherits from its repository.
        places = {"GIT_DIR": folder, "GIT_WORK_TREE": self.root, "GIT_INDEX_FILE": folder / "index"}
        command.update_environment(**_ENVIRONMENT, **{key: str(path) for key, path in places.items()})
        return command

    def run(self, command: str, *arguments: str) -> str:
        """Runs a git command and returns its output.

        Do not run `status`, or a `diff` with the working tree: they run the repository's filters. Pass `--no-textconv`
        to any other command that shows content.
        """
        with _git_errors(str(self.root)):
            return str(getattr(self._git, command)(*arguments))

    def ask(self, command: str, *arguments: str) -> str:
        """Like `run`, but returns the empty string if git fails."""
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
        """A blob's size in bytes, or None if the repository lacks it, as a partial clone may."""
        try:
            return self._git.get_object_header(blob)[2]
        except (ValueError, OSError):
            self.close()
            return None

    def content(self, blob: str) -> bytes:
        return self._git.get_object_data(blob)[3]

    def close(self) -> None:
        """Ends the processes that serve objects. They start again when needed."""
        if "_git" in vars(self):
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
        rest = re.sub(r"^[^/]*:(?!\d+/[^@]*@[^/]*$).*@|^[^/]*@", "", rest)
    return f"{scheme}://{re.split('[?#]', rest)[0]}"


def clone(url: str, folder: Path, *, history: bool) -> None:
    """A bare clone: with nothing checked out, no filter or hook runs."""
    with _git_errors(f"cannot clone {without_credentials(url)}"):
        import git

        git.Git().clone("--bare", "--quiet", *([] if history else ["--depth=1"]), "--", url, str(folder))


@contextmanager
def _git_errors(subject: str) -> Iterator[None]:
    """Turns GitPython's errors into `GitError`. It is imported late, because the import fails if git is missing."""
    try:
        import git
    except ImportError:
        raise GitError(f"{subject}: git is not installed") from None
    try:
        yield
    except git.GitCommandNotFound:
        raise GitError(f"{subject}: git is not installed") from None
    except git.CommandError as error:
        said = re.search(r"(?:fatal|error): (.*)", error.stderr)
        complaint = said[1].removesuffix("'") if said else f"git exited with {error.status}"
        complaint = re.sub(r"\w+://[^\s']+", lambda found: without_credentials(found[0]), complaint)
        raise GitError(f"{subject}: {complaint}") from None
