from dependency_injector import containers, providers
from kafka import KafkaProducer
from pymongo import MongoClient
from werkzeug.local import LocalProxy


class Announcer:
    def __init__(self, sink, topic):
        self.sink = sink
        self.topic = topic

    def announce(self):
        # flow: SEND kafka:news
        self.sink.send(self.topic, b"")


class Container(containers.DeclarativeContainer):
    sink = providers.Singleton(KafkaProducer)
    announcer = providers.Factory(Announcer, sink, topic="news")


library = LocalProxy(lambda: MongoClient().library)


def shelve(book):
    # flow: INSERT mongo:books
    library.books.insert_one(book)


def unwired(shelf, book):
    # no flow: nothing says what this is
    shelf.books.insert(book)
