"""Finds the checkout, and the commit from which the change starts."""

import os
from dataclasses import dataclass
from pathlib import Path

from analyzer.errors import InputError
from analyzer.sources.git import Git, enclosing_checkout

_DEEPEN = "run `git fetch --unshallow` (in GitHub Actions set `fetch-depth: 0`, in GitLab `GIT_DEPTH: 0`)"


@dataclass(frozen=True)
class Span:
    """What a check compares."""

    base: str
    """A commit's id; empty where all is new."""
    tip: str = ""
    """A commit's id; empty for the working tree."""


def locate(typed: str | None) -> tuple[Path, Path]:
    """The folder to check, and the top of its checkout. If no folder was typed, the whole checkout is checked."""
    folder = Path(os.path.abspath(typed or "."))
    if not folder.is_dir():
        raise InputError(f"{typed}: not a folder; give the repository to check")
    checkout = enclosing_checkout(folder.resolve())
    if checkout is None:
        raise InputError(f"{folder}: not in a git checkout, so it has no base to compare with")
    return folder.resolve() if typed else checkout, checkout


def hook_span(checkout: Path, ref: str) -> Span:
    """What the pre-commit framework is about to let through: a push if its variables tell of one, else a commit.

    A push sends a commit, which need not be checked out. `HEAD` as its base stands for what the remote already has.
    """
    pushed = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
    if not pushed:
        return Span(merge_base(checkout, ref))
    tip = Git(checkout).commit(pushed)
    if not tip:
        raise InputError(f"{checkout}: `{pushed}` is to be pushed, but is no commit of this repository")
    # pre-commit names no start where the remote has none of the history.
    start = os.environ.get("PRE_COMMIT_FROM_REF") if ref == "HEAD" else ref
    return Span(merge_base(checkout, start, tip) if start else "", tip)


def merge_base(checkout: Path, ref: str, tip: str = "") -> str:
    """The commit's id; empty for `HEAD` before the first commit, when all is new."""
    git = Git(checkout)
    shallow = git.run("rev-parse", "--is-shallow-repository") == "true"
    head, base = tip or git.commit("HEAD"), git.commit(ref)
    if not head:
        if ref == "HEAD":
            return ""
        raise InputError(f"{checkout}: no commit yet, so `{ref}` is no base; commit first, or give `--base HEAD`")
    if not base:
        raise InputError(f"{checkout}: unknown ref `{ref}`; {_how_to_get(git, ref, shallow)}")
    # Halfway through a merge, the working tree already holds the other parent's changes.
    merging = "" if tip else git.commit("MERGE_HEAD")
    if found := git.ask("merge-base", base, head, *filter(None, [merging])):
        return found
    if shallow:
        raise InputError(f"{checkout}: this shallow clone lacks the commit where HEAD left `{ref}`; {_DEEPEN}")
    raise InputError(f"{checkout}: `{ref}` and HEAD share no history; give the branch that this one will merge into")


def _how_to_get(git: Git, ref: str, shallow: bool) -> str:
    if set(ref) == {"0"}:
        return "zeros mean that the branch is new, so give the branch that it will merge into, such as `origin/main`"
    if git.commit(f"origin/{ref}"):
        return f"did you mean `origin/{ref}`?"
    fetch = "check the spelling, or fetch the branch: `git fetch origin BRANCH:refs/remotes/origin/BRANCH`"
    return f"this is a shallow clone, so {_DEEPEN}; then {fetch}" if shallow else fetch
