from typing import ClassVar

import flask_mongoengine
import mongoengine
from mongoengine.context_managers import switch_collection, switch_db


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


class Notice(mongoengine.Document):
    every = mongoengine.QuerySetManager()

    @mongoengine.queryset_manager
    def current(doc_cls, queryset):
        return queryset.filter(expired=False)


def by_managers():
    # flow: FIND mongo:notice
    Notice.every.count()
    # flow: FIND mongo:notice
    for notice in Notice.current[:5]:
        # flow: UPDATE mongo:notice
        notice.update(seen=True)
    # flow: FIND mongo:notice
    return Notice.objects.order_by("day")


def elsewhere():
    with switch_collection(Notice, "old_notices") as old:
        # flow: FIND mongo:old_notices
        old.objects.count()
    with switch_db(Notice, "replica") as copy:
        # flow: FIND mongo:notice
        copy.objects.count()
    # flow: UPDATE mongo:drafts
    Notice().switch_collection("drafts").save()
    # flow: UPDATE mongo:notice
    Notice().switch_db("replica").save()


def through_a_reference():
    # flow: FIND mongo:shelf_item
    item = ShelfItem.objects.first()
    # flow: UPDATE mongo:people
    item.holder.save()
