"""Packages that move no data themselves, but pass along the functions and names that do."""

from analyzer.evaluate.idioms import Idioms, Runner
from analyzer.evaluate.library import Library, World

_LOADERS = """
    werkzeug.utils.import_string werkzeug.import_string oslo_utils.importutils.import_class kombu.utils.symbol_by_name
    kombu.utils.imports.symbol_by_name celery.utils.imports.symbol_by_name zope.dottedname.resolve.resolve
    twisted.python.reflect.namedAny tornado.util.import_object scrapy.utils.misc.load_object
"""
_PROGRESS = "tqdm.tqdm tqdm.auto.tqdm click.progressbar typer.progressbar rich.progress.track"
_CHUNKS = "more_itertools.chunked more_itertools.batched boltons.iterutils.chunked boltons.iterutils.chunked_iter"


class Utilities(Library):
    idioms = Idioms(
        # factory_boy and Pyramid
        bindings={"lazy_attribute": "property", "reify": "property"},
        runners={
            # AnyIO and Trio
            **dict.fromkeys(("run_sync", "start_soon"), Runner()),
            # Starlette
            **dict.fromkeys(("run_in_threadpool", "add_task"), Runner()),
            # gevent and Eventlet
            **dict.fromkeys(("spawn", "spawn_n"), Runner()),
            "spawn_later": Runner(1),
            # Twisted
            **dict.fromkeys(("deferToThread", "maybeDeferred", "callInThread", "callFromThread"), Runner()),
            "LoopingCall": Runner(),
            "callLater": Runner(1),
            **dict.fromkeys(("runWithConnection", "runInteraction"), Runner(adds_argument=True)),
            # retry
            "retry_call": Runner(),
        },
        # APScheduler
        starters=frozenset({"add_job"}),
        # Pydantic
        copiers=frozenset({"model_copy"}),
        equivalents={
            **dict.fromkeys(("attr.ib", "attr.attrib", "attr.field", "attrs.field"), "dataclasses.field"),
            "pydantic.PrivateAttr": "dataclasses.field",
            **dict.fromkeys(("attr.evolve", "attrs.evolve"), "dataclasses.replace"),
            **dict.fromkeys(_LOADERS.split(), "pkgutil.resolve_name"),
            **dict.fromkeys(_PROGRESS.split(), "contextlib.nullcontext"),
            **dict.fromkeys(_CHUNKS.split(), "itertools.batched"),
            "importlib_resources.files": "importlib.resources.files",
            "pkg_resources.resource_filename": "importlib.resources.files",
            "pkg_resources.resource_string": "pkgutil.get_data",
        },
    )


def libraries(world: World) -> list[Library]:
    return [Utilities(world)]
