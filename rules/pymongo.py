import gridfs
from flask_pymongo import PyMongo
from motor.motor_asyncio import AsyncIOMotorDatabase
from pymongo import MongoClient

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
