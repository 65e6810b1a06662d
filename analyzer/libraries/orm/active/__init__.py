"""What peewee and Tortoise share: ORMs whose models query and save themselves, and copy their bases' fields.

Like the core below it, it knows no ORM's names.
"""
