from firebase_admin import firestore_async
from google.cloud import firestore

client = firestore.Client()


def members(key):
    # flow: SET firestore:members
    client.collection("members").document(key).set({})
    # flow: SET firestore:boats
    client.collection("members").document(key).collection("boats").add({})
    # flow: GET firestore:boats
    snapshot = client.document(f"members/{key}/boats/first").get()
    # no flow: the snapshot is in memory
    snapshot.get("name")
    # flow: LISTEN firestore:boats
    snapshot.reference.parent.on_snapshot(print)
    # flow: GET firestore:boats
    for boat in client.collection_group("boats").where("sunk", "==", True).stream():
        # flow: DELETE firestore:boats
        boat.reference.delete()


@firestore.transactional
def count(transaction, reference):
    transaction.update(reference, {"seen": 1})


def batches():
    batch = client.batch()
    # flow: GET firestore:drafts
    for draft in client.collection("drafts").list_documents():
        # flow: SET firestore:drafts
        batch.set(draft, {})
    batch.commit()
    # flow: UPDATE firestore:counters
    count(client.transaction(), client.document("counters", "visits"))
    # flow: GET firestore:counters
    client.get_all([client.document("counters/visits")])
    # flow: DELETE firestore:drafts
    client.recursive_delete(client.collection("drafts"))


async def latest():
    # flow: GET firestore:regattas
    return await firestore_async.client().collection("regattas").order_by("day").limit(5).get()


def untyped(database):
    # flow: DELETE firestore:sessions
    database.collection("sessions").document("old").delete()


def added():
    # flow: SET firestore:moorings
    _, mooring = client.collection("moorings").add({})
    # flow: UPDATE firestore:moorings
    mooring.update({"free": False})
