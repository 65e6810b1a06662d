"""The libraries that call and serve HTTP, or start code from outside in other ways."""

from analyzer.evaluate.library import Library, World
from analyzer.libraries.http.clients import Clients
from analyzer.libraries.http.entries import Commands, Handlers
from analyzer.libraries.http.grpc import Grpc
from analyzer.libraries.http.servers import Servers


def libraries(world: World) -> list[Library]:
    return [
        Clients(world),
        Servers(world),
        Grpc(world),
        Commands(world),
        Handlers(world),
    ]
