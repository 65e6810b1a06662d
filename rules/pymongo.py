import beanie
import gridfs
import mongoengine
from bson import DBRef
from flask_pymongo import PyMongo
from motor.motor_asyncio import AsyncIOMotorDatabase
from pymongo import InsertOne, MongoClient
from pymongo.collection import Collection

database = MongoClient()["shop"]
mongo = PyMongo()


def documents(text):
    # flow: FIND mongo:orders
    database.orders.find({"paid": True})
    # flow: INSERT mongo:orders
    database["orders"].with_options().insert_one({})
    # flow: UPDATE mongo:carts
    mongo.db.carts.update_many({}, {})
    # flow: DELETE mongo:carts
    mongo.cx.shop.get_collection("carts").delete_one({})
    # flow: AGGREGATE reads mongo:orders
    # flow: AGGREGATE reads mongo:users
    # flow: AGGREGATE writes mongo:totals
    database.orders.aggregate([{"$lookup": {"from": "users"}}, {"$out": "totals"}])
    # flow: FIND mongo:orders
    database.orders.count_documents({})
    # flow: REMOVE mongo:orders
    database.orders.remove({})
    # no flow: moves no documents
    database.orders.create_index("day")
    # no flow: the method's name alone proves nothing
    text.find("orders")


async def next_number(db: AsyncIOMotorDatabase):
    # flow: MODIFY reads mongo:counters
    # flow: MODIFY writes mongo:counters
    await db.counters.find_one_and_update({}, {"$inc": {"n": 1}})


def replace_scan(database, old):
    scans = gridfs.GridFS(database, "scans")
    # flow: GET mongo:scans
    content = scans.get(old).read()
    # flow: PUT mongo:scans
    scans.put(content)
    # flow: DELETE mongo:scans
    scans.delete(old)


def less_usual():
    shop = MongoClient().shop.with_options(read_preference=None)
    # flow: FIND mongo:orders.archive
    shop.orders.archive.find({})
    buyers = [{"$lookup": {"from": "users", "pipeline": [{"$unionWith": "guests"}]}}]
    # flow: AGGREGATE reads mongo:orders
    # flow: AGGREGATE reads mongo:users
    # flow: AGGREGATE reads mongo:guests
    shop.orders.aggregate([{"$facet": {"buyers": buyers}}])
    # flow: FIND mongo:stock
    shop.command("count", shop.stock.name)
    # flow: UPDATE mongo:stock
    shop.command("delete", "stock", deletes=[])
    # flow: FIND reads mongo:stock
    # flow: UPDATE writes mongo:stock
    shop.command({"findAndModify": "stock", "remove": True})
    # flow: RENAME reads mongo:drafts
    # flow: RENAME writes mongo:posts
    Collection(shop, "drafts").rename("posts")
    # flow: DELETE mongo:drafts
    shop.posts.database.drafts.drop()
    # flow: DELETE mongo:carts
    mongoengine.get_db().drop_collection("carts")
    # flow: FIND mongo:?
    mongoengine.connect().watch()
    # no flow: upkeep moves no documents
    shop.client.admin.command("ping"), shop.orders.create_index("day"), shop.list_collection_names()


class Cart(mongoengine.Document):
    def raw(self):
        # flow: FIND mongo:cart
        return self._get_collection().find()


class Visit(beanie.Document):
    def raw(self):
        # flow: FIND mongo:Visit
        return self.get_pymongo_collection().find()


def across_collections():
    client = MongoClient()
    with client.start_session() as session:
        # flow: UPDATE mongo:ledger
        session.client.shop.ledger.update_one({}, {}, session=session)
    # flow: UPDATE mongo:ledger.old
    client.bulk_write([InsertOne({}, namespace="shop.ledger.old")])
    # flow: FIND mongo:owners
    database.dereference(DBRef("owners", 1))
    # flow: FIND mongo:ledger
    # flow: AGGREGATE reads mongo:owners
    database.command("aggregate", "ledger", pipeline=[{"$lookup": {"from": "owners"}}])


def through_a_view():
    database.create_collection("open_tickets", viewOn="tickets", pipeline=[])
    # flow: FIND mongo:open_tickets
    # flow: FIND mongo:tickets
    database.open_tickets.find()
