from jinja2 import Environment, Template


def run(cursor, table):
    # flow: SELECT db:orders
    # flow: SELECT db:users
    cursor.execute(Template("SELECT * FROM {{ t }} {% if join %}JOIN users USING (id){% endif %}").render(t="orders"))
    # flow: DELETE db:events_*
    cursor.execute(Environment().from_string("DELETE FROM events_{{ day }}").render({"day": table}))
    # no flow: nothing runs it
    return Environment().get_template("report.sql").render()
