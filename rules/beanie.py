from beanie import DeleteRules, Document, Link, View, WriteRules


class Parcel(Document):
    class Settings:
        name = "parcels"


class Depot(Document):
    city: str


async def deliver(number):
    # flow: INSERT mongo:Depot
    await Depot(city="Leeds").insert()
    # flow: FIND mongo:parcels
    parcel = await Parcel.get(number)
    # flow: UPDATE mongo:parcels
    await parcel.set({"delivered": True})
    # flow: FIND mongo:parcels
    lost = Parcel.find({"lost": True}).limit(10)
    for each in await lost.to_list():
        # flow: DELETE mongo:parcels
        await each.delete()
    first = await lost.first_or_none()
    # flow: UPDATE mongo:parcels
    await first.save()


async def keep(draft):
    # no flow: the method's name alone proves nothing
    await draft.save()


class Vehicle(Document):
    class Settings:
        is_root = True


class Bus(Vehicle):
    class Settings:
        use_revision = True


class Fleet(View):
    class Settings:
        source = Bus


async def buy():
    # flow: INSERT mongo:Vehicle
    await Bus().insert()
    # flow: FIND mongo:Fleet
    # flow: FIND mongo:Vehicle
    return await Fleet.find_all().to_list()


class Route(Document):
    stops: list[Link[Depot]]


async def linked(number):
    # flow: FIND mongo:Route
    # flow: FIND mongo:Depot
    route = await Route.get(number, fetch_links=True)
    # flow: FIND mongo:Depot
    await route.fetch_all_links()
    # flow: FIND mongo:Depot, may: depends on the field
    await route.fetch_link(Route.stops)
    # flow: UPDATE mongo:Route
    # flow: UPDATE mongo:Depot
    await route.save(link_rule=WriteRules.WRITE)
    # flow: UPDATE mongo:Route
    await route.save(link_rule=WriteRules.DO_NOTHING)
    # flow: DELETE mongo:Route
    # flow: DELETE mongo:Depot
    await route.delete(link_rule=DeleteRules.DELETE_LINKS)
