import faust

app = faust.App("tolls")
crossings = app.topic("crossings")


# flow: CONSUME kafka:crossings
# flow: SEND kafka:charges
@app.agent(crossings, sink=[app.topic("charges")])
async def charge(stream): ...


async def replay(crossing):
    # flow: SEND kafka:crossings
    await charge.send(value=crossing)
    # flow: SEND kafka:audit
    await app.send("audit", value=crossing)
    # flow: CONSUME kafka:crossings
    return crossings.stream()


async def greet(socket):
    # no flow: the method's name alone proves nothing
    await socket.send("hello")
