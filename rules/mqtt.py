import paho.mqtt.client as mqtt
from paho.mqtt import publish, subscribe


def sensors(blog):
    client = mqtt.Client()
    client.username_pw_set("plant")
    # flow: PUBLISH mqtt:sensors/heat
    client.publish("sensors/heat", "21")
    # flow: SUBSCRIBE mqtt:sensors/*/state
    client.subscribe("sensors/+/state")
    # flow: SUBSCRIBE mqtt:alarms/*
    client.subscribe([("alarms/#", 1)])
    # flow: PUBLISH mqtt:doors
    publish.single("doors", "open")
    # flow: SUBSCRIBE mqtt:doors
    subscribe.simple(["doors"])
    # no flow: the method's name alone proves nothing
    blog.publish("news")
