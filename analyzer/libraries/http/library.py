"""The libraries that call and serve HTTP, or start code from outside in other ways."""

from analyzer.evaluate.library import Library, World
from analyzer.libraries.http.clients import Clients
from analyzer.libraries.http.entries import Commands, Handlers
from analyzer.libraries.http.generated import GeneratedClients
from analyzer.libraries.http.grpc import Grpc
from analyzer.libraries.http.object_routes import ObjectRoutes
from analyzer.libraries.http.openapi import OpenApiRoutes
from analyzer.libraries.http.operations import Operations
from analyzer.libraries.http.pyramid_routes import PyramidRoutes
from analyzer.libraries.http.resource_paths import ResourcePaths
from analyzer.libraries.http.servers import Servers
from analyzer.libraries.http.unknown_clients import UnknownClients
from analyzer.libraries.http.url_objects import UrlObjects


def libraries(world: World) -> list[Library]:
    return [
        Clients(world),
        UrlObjects(world),
        ResourcePaths(world),
        GeneratedClients(world),
        Operations(world),
        Servers(world),
        UnknownClients(world),
        OpenApiRoutes(world),
        PyramidRoutes(world),
        ObjectRoutes(world),
        Grpc(world),
        Commands(world),
        Handlers(world),
    ]
