"""`python -m analyzer` is `dfg`."""

from analyzer.cli.main import dfg

if __name__ == "__main__":
    dfg(prog_name="dfg")
