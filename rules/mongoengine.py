from typing import ClassVar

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
