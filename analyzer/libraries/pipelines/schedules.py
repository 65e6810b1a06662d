"""A pipeline's schedule, as an entry holds it: a cron line, an interval such as `every 3600s`, or `unknown`."""

from analyzer.evaluate.domain.values import NONE, Arguments, Const, External, Handle, Value, handle
from analyzer.evaluate.library import Frame, Library
from analyzer.flows.entries import UNKNOWN_SCHEDULE
from analyzer.libraries.pipelines.values import imports, printed

_SCHEDULE = "pipeline.schedule"
_SECONDS = {"days": 86_400, "seconds": 1, "microseconds": 0, "milliseconds": 0, "minutes": 60, "hours": 3600}
_SECONDS |= {"weeks": 604_800}
_PRESETS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_PRESETS |= {"@quarterly": "0 0 1 */3 *", "@yearly": "0 0 1 1 *", "@once": ""}
_ORCHESTRATORS = ("airflow", "prefect", "dagster")
_WRAPPERS = frozenset(
    "CronTriggerTimetable CronDataIntervalTimetable DeltaDataIntervalTimetable DeltaTriggerTimetable "
    "Cron CronSchedule Interval IntervalSchedule on_cron".split()
)


def schedule_of(value: Value | None) -> str:
    """Empty for a pipeline that only runs when it is asked to."""
    if value is None or value == NONE:
        return ""
    if type(value) is Handle and value.kind == _SCHEDULE:
        return schedule_of(value.get("when"))
    if type(value) is Const and type(value.value) is int:
        return f"every {value.value}s"
    text = " ".join(printed(value).split())
    return _PRESETS.get(text, text if len(text.split()) == 5 and "${" not in text else UNKNOWN_SCHEDULE)


class Intervals(Library):
    """Keeps what the objects that stand for a schedule were made from."""

    subjects = (*_ORCHESTRATORS, "datetime", "pendulum")

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not External:
            return None
        if callee.name.startswith(_ORCHESTRATORS) and callee.name.rpartition(".")[2] in _WRAPPERS:
            when = arguments.get(0, "cron", "cron_schedule", "interval", "delta")
            return when and handle(_SCHEDULE, {"when": when})
        if callee.name not in ("datetime.timedelta", "pendulum.duration") or not imports(frame.module, *_ORCHESTRATORS):
            return None
        given = [(arguments.get(at, unit), size) for at, (unit, size) in enumerate(_SECONDS.items())]
        seconds = [each.value * size for each, size in given if type(each) is Const and type(each.value) is int]
        is_known = seconds and len(seconds) == len(arguments.values())
        return handle(_SCHEDULE, {"when": Const(sum(seconds))}) if is_known else None
