import oslo_messaging as messaging


def conductor(transport, context, manager, log):
    target = messaging.Target(topic="conductor", version="1.0")
    # flow: SEND amqp:conductor, key: build
    messaging.get_rpc_client(transport, target).prepare(version="1.1").cast(context, "build")
    # flow: CONSUME amqp:conductor
    messaging.get_rpc_server(transport, target, [manager])
    # flow: PUBLISH amqp:notifications, key: image.upload
    messaging.Notifier(transport).prepare(publisher_id="images").info(context, "image.upload", {})
    # flow: CONSUME amqp:notifications
    messaging.get_notification_listener(transport, [messaging.Target(topic="notifications")], [manager])
    # no flow: the method's name alone proves nothing
    log.info(context, "image.upload")
