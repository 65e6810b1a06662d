"""Traces small programs. A comment `# traced: OP kind:name, ...` gives the rows expected on its line."""

import json
import re
import sys

from analyzer.flows.tsv import read_flows
from tests.helpers import dfg, dfg_process, scan, write_files


def trace(folder, files, *command, options=(), env=None, stdin=None):
    """Runs in the repository `shop`. Returns the result and the rows."""
    root = write_files(folder / "shop", files)
    output = folder / "runtime.tsv"
    command = command or (sys.executable, "main.py")
    result = dfg_process("trace", "-o", output, *options, "--", *command, cwd=root, env=env, stdin=stdin)
    return result, read_flows(output).flows if output.exists() else None


def accesses(flows):
    return {f"{flow.operation} {flow.resource}" for flow in flows}


def commented(folder, word):
    """Each `path:line OP kind:name` that the comments give."""
    return {
        f"{file.relative_to(folder / 'shop')}:{number} {access}"
        for file in (folder / "shop").rglob("*.py")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        for listed in re.findall(rf"# {word}: ([^#]*)", line)
        for access in listed.strip().split(", ")
    }


def check(folder, program, env=None):
    """The rows are those in the comments, each made once. `hunter2` stands for the values that must not show."""
    result, flows = trace(folder, {"main.py": program}, env=env)
    assert (result.exit_code, result.stderr) == (0, ""), result.stderr
    found = sorted(f"{flow.path}:{flow.line} {flow.operation} {flow.resource} {flow.figures.count}" for flow in flows)
    assert found == sorted(f"{row} 1" for row in commented(folder, "traced")), found
    assert "hunter2" not in (folder / "runtime.tsv").read_text()
    return flows


def verdicts(folder):
    """Scans `shop` and diffs it with the trace, as if that had begun long ago: `path:line OP kind:name` by verdict."""
    runtime = folder / "runtime.tsv"
    runtime.write_text(re.sub(r"(?m)^(# dfg-log .*first: )\d{4}", r"\g<1>2020", runtime.read_text()))
    (folder / "static.tsv").write_text(scan(folder / "shop", "--no-cache").stdout)
    result = dfg("diff", folder / "static.tsv", folder / "runtime.tsv", "--format", "json")
    found = {verdict: set() for verdict in ("confirmed", "dead", "undocumented", "no-evidence")}
    for flow in json.loads(result.stdout)["flows"]:
        resource = flow["target"] if flow["source"].startswith(("shop:", "app:")) else flow["source"]
        found[flow["verdict"]].add(f"{re.sub('[()]', '', flow['edge'])} {resource}")
    return found
