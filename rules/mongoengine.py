from typing import ClassVar

import flask_mongoengine
import mongoengine


class Reader(mongoengine.Document):
    meta: ClassVar = {"collection": "people"}


class BookLoan(mongoengine.Document):
    title = mongoengine.StringField()


def lend(name, title):
    # flow: FIND mongo:people
    reader = Reader.objects(name=name).first()
    # flow: FIND mongo:people
    reader.reload()
    # flow: INSERT mongo:book_loan
    loan = BookLoan.objects.create(title=title)
    # flow: UPDATE mongo:book_loan
    BookLoan(title=title).save()
    # flow: DELETE mongo:book_loan
    loan.delete()


def keep(draft):
    # no flow: the method's name alone proves nothing
    draft.save()


class Stamped(flask_mongoengine.MongoEngine().Document):
    meta: ClassVar = {"abstract": True}

    @classmethod
    def newest(cls):
        # flow: FIND mongo:shelf_item
        return cls.objects.first()


class ShelfItem(Stamped):
    meta: ClassVar = {"allow_inheritance": True}
    # flow: FIND mongo:people, may: lazy load
    holder = mongoengine.ReferenceField(Reader)


class Film(ShelfItem):
    meta: ClassVar = {"indexes": ["holder"]}


def shelve():
    # flow: UPDATE mongo:shelf_item
    Film().save()
    return Film.newest()
