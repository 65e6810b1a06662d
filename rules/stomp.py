import stomp


def jobs(mailer):
    connection = stomp.Connection([("broker", 61613)])
    # flow: SEND stomp:jobs
    connection.send("/queue/jobs", "resize")
    # flow: SUBSCRIBE stomp:alerts
    connection.subscribe(destination="/topic/alerts", id=1)
    # no flow: the method's name alone proves nothing
    mailer.send("/queue/jobs", "resize")
