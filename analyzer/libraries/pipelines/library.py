"""The libraries of this package, in the order in which they are consulted."""

from analyzer.evaluate.library import Library
from analyzer.libraries.pipelines.airflow import Airflow
from analyzer.libraries.pipelines.dagster import Dagster
from analyzer.libraries.pipelines.jobs import JobInputs
from analyzer.libraries.pipelines.luigi import Luigi
from analyzer.libraries.pipelines.prefect import Prefect
from analyzer.libraries.pipelines.schedules import Intervals
from analyzer.libraries.pipelines.shell import Subprocesses
from analyzer.libraries.settings.catalog import SettingCatalog


def libraries(catalog: SettingCatalog, rules: Library) -> list[Library]:
    """`rules` runs the rule files. Airflow's operators go to it once their templates are rendered."""
    inputs = JobInputs(catalog)
    others = (Dagster, Prefect, Luigi, Intervals, Subprocesses)
    return [inputs, Airflow(inputs, rules), *(make(catalog.world) for make in others)]
