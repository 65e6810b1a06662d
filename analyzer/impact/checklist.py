"""A safe order of removal: users before what they use, code before data, and what cannot be undone last."""

from collections.abc import Iterable, Iterator

from analyzer.impact.report import Assessment, ChainLink, ImpactReport, Task, Use


def checklist(report: ImpactReport, views: Iterable[str]) -> list[Task]:
    tasks = [*_preparation(report), *_users(report), *_code(report), *_data(report, set(views))]
    return [task for task in tasks if task]


def _task(action: str, items: Iterable[ChainLink]) -> Task | None:
    listed = list(dict.fromkeys(items))
    return Task(action, listed) if listed else None


def _preparation(report: ImpactReport) -> Iterator[Task | None]:
    if report.contacts:
        yield Task("Tell the owners, and agree on a date")
    unproven = (entry for entry in report.unproven if entry.resource.kind != "http")
    doubts = (ChainLink(entry.resource, each.place) for entry in unproven for each in entry.doubts.to_show(3))
    yield _task("Find out whether what is unproven is still used", doubts)
    if report.blind_spots:
        yield Task(f"Rule out the blind spots ({len(report.blind_spots):,})")
    everything = (*report.breaks, *report.still_used, *report.routes)
    yield _task("Find the code behind the traffic that was not scanned", _uses(e.unscanned for e in everything))
    yield _task("Warn the outside callers of the routes, and watch the access logs", _resources(report.routes))


def _users(report: ImpactReport) -> Iterator[Task | None]:
    direct = report.direct_breaks
    downstream = report.downstream
    yield _task("Decide what becomes of what is downstream", _resources(reversed(downstream)))
    uses = [use for entry in direct for use in entry.others]
    callers = [use for use in uses if use.resource.kind == "http"]
    stores = [use for use in uses if use.resource.kind != "http"]
    readers = [use for use in stores if not use.writes and use.resource.kind != "task"]
    yield _task("Change the callers of the routes, and deploy", _uses([callers]))
    yield _task("Change the readers, or give them another source, and deploy", _uses([readers]))
    yield _task(
        "Stop the writers and senders, deploy, and let the queues drain", _uses([[u for u in stores if u.writes]])
    )
    yield _task(
        "Remove the imports and calls of the feature",
        (ChainLink(each.targets[0].what, each.place) for each in report.broken_code),
    )


def _code(report: ImpactReport) -> Iterator[Task | None]:
    yield _task("Delete the feature, and deploy", (ChainLink(target, "") for target in report.target_code))
    yield _task(
        "Delete the code that only it used, with its imports",
        (ChainLink(each.name, each.place) for each in report.removable_code),
    )
    tasks = [entry.others for entry in report.breaks if entry.resource.kind == "task" and not entry.chain]
    yield _task(
        "Once their queues are empty, delete the tasks that nothing sends, or send them from elsewhere",
        _uses([use for use in uses if not use.writes] for uses in tasks),
    )
    yield _task("Stop the writers whose data nobody reads, then run this report again", _uses([report.unread_writers]))


def _data(report: ImpactReport, views: set[str]) -> Iterator[Task | None]:
    named = {target.resource for target in report.target_resources}
    doomed = [
        *report.removable,
        *report.removable_columns,
        *(entry for entry in report.breaks if entry.resource in named),
    ]
    doomed = [entry for entry in doomed if entry.resource.kind not in ("task", "http")]
    fields = (field for entry in doomed for field in entry.mapped_by)
    yield _task("Take the fields out of the models, but leave their columns, and deploy", fields)
    if doomed:
        yield Task("Wait, and confirm in fresh logs (--runtime) that nothing uses what is to be dropped")
    yield _task("Drop the views", _resources(entry for entry in doomed if entry.resource in views))
    yield _task(
        "Back up, then drop, minding retention rules",
        _resources(entry for entry in doomed if entry.resource not in views),
    )


def _uses(groups: Iterable[list[Use]]) -> Iterator[ChainLink]:
    return (ChainLink(use.resource, use.place) for uses in groups for use in uses)


def _resources(entries: Iterable[Assessment]) -> Iterator[ChainLink]:
    for entry in entries:
        places = (
            *entry.defined,
            *(step.place for step in entry.chain[-1:]),
            *(use.place for use in (*entry.feature[:1], *entry.others[:1])),
        )
        yield ChainLink(entry.resource, next(iter(places), ""))
