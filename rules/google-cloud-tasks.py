from google.cloud import tasks_v2

client = tasks_v2.CloudTasksClient()


def later(parent, loop):
    # flow: POST http:billing.example.com/invoices
    client.create_task(parent=parent, task={"http_request": {"url": "https://billing.example.com/invoices"}})
    task = tasks_v2.Task(app_engine_http_request=tasks_v2.AppEngineHttpRequest(relative_uri="/jobs/tidy"))
    # flow: POST http:*/jobs/tidy
    client.create_task(tasks_v2.CreateTaskRequest(parent=parent, task=task))
    # no flow: the method's name alone proves nothing
    loop.create_task(task)
