from google.cloud import pubsub_v1

publisher = pubsub_v1.PublisherClient()
subscriber = pubsub_v1.SubscriberClient()


def relay(project, blog):
    topic = publisher.topic_path(project, "orders")
    # flow: PUBLISH pubsub:orders
    publisher.publish(topic, b"")
    subscription = subscriber.subscription_path(project, "billing")
    subscriber.create_subscription(request={"name": subscription, "topic": topic})
    # flow: SUBSCRIBE pubsub:billing
    # flow: SUBSCRIBE pubsub:orders
    subscriber.subscribe(subscription, callback=print)
    # flow: PULL pubsub:audit
    subscriber.pull(pubsub_v1.types.PullRequest(subscription=f"projects/{project}/subscriptions/audit"))
    # no flow: the method's name alone proves nothing
    blog.publish(topic, b"")


def announce(project):
    topic = publisher.create_topic(request={"name": publisher.topic_path(project, "news")})
    # flow: PUBLISH pubsub:news
    publisher.publish(topic.name, b"")
