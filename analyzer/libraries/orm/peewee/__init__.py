"""peewee, its `playhouse` extensions, peewee-async and its migration tools."""
