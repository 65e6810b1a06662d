"""Runs the analysis in a new Python process, for a caller whose own process is not ours to change.

The worker pool forks, starts threads and sets signal handlers and limits. That is unsafe in a notebook or a server, and
`multiprocessing`'s other ways to start a worker run the caller's script again. So a plain subprocess holds the pool. It
reads one pickled request, and writes pickled updates until it is done or nobody is listening.
"""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile

from analyzer.errors import InputError
from analyzer.scan.members import Files, Member
from analyzer.scan.results import Update
from analyzer.sources.cache import Cache

# The first argument is the folder that holds this package. It is searched for nothing else.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; import analyzer; del sys.path[0]; "
    "from analyzer.scan.isolated import serve; serve()"
)


def analyse_isolated(
    members: Sequence[Member], stale: Sequence[str], cache: Cache, jobs: int
) -> Generator[Update, None, None]:
    """Yields what `schedule.analyse_all` does. Closing the generator ends the subprocess and its workers."""
    command = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2]), *_import_path(members)]
    with TemporaryFile() as request, TemporaryFile() as errors:
        pickle.dump((members, stale, cache, jobs), request)
        request.seek(0)
        # In a session of its own, Ctrl-C reaches the caller alone, which may choose to go on.
        process = subprocess.Popen(
            command, stdin=request, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
        )
        assert process.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while (message := pickle.load(process.stdout)) is not None:
                    if isinstance(message, Exception):
                        raise message
                    yield message
                return
        finally:
            # The closed pipe tells the subprocess to stop. `with Popen` would not wait for that after Ctrl-C.
            process.stdout.close()
            process.wait()
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the process that runs the scan ended early: {said or f'exit code {process.returncode}'}")


def _import_path(members: Sequence[Member]) -> list[str]:
    """The caller's `sys.path` without the scanned code. A virtual environment inside a repository stays."""
    roots = [member.source.root.resolve() for member in members]
    installed = [Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()]

    def is_scanned(folder: Path) -> bool:
        holders = filter(folder.is_relative_to, [*installed, *roots])
        return max(holders, key=lambda holder: len(holder.parts), default=None) in roots

    return [entry for entry in sys.path if os.path.isabs(entry) and not is_scanned(Path(entry).resolve())]


def serve() -> None:
    """The subprocess. An update is written several times a second, so it soon notices that the caller has gone."""
    from analyzer.scan.schedule import analyse_all

    members, stale, cache, jobs = pickle.load(sys.stdin.buffer)
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as channel:
        os.dup2(2, 1)  # Anything printed would corrupt the updates.

        def send(message: Update | Exception | None) -> None:
            pickle.dump(message, channel)
            channel.flush()

        try:
            files = [Files(member, member.source.open()) for member in members if member.name in stale]
            with closing(analyse_all(members, files, cache, jobs)) as updates:
                for update in updates:
                    send(update)
        except Exception as error:
            if not isinstance(error, InputError):
                error.add_note(traceback.format_exc())
            send(error)
        else:
            send(None)
