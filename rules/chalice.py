from chalice import Chalice

app = Chalice(app_name="photos")


# flow: TRIGGER reads sqs:uploads
@app.on_sqs_message(queue="uploads", batch_size=1)
def on_upload(event): ...


# flow: TRIGGER reads sns:alerts
@app.on_sns_message("alerts")
def on_alert(event): ...


# flow: TRIGGER reads s3:originals
@app.on_s3_event(bucket="originals")
def on_photo(event): ...


# flow: TRIGGER reads kinesis:views
@app.on_kinesis_record(stream="views")
def on_view(event): ...


# flow: TRIGGER reads dynamodb:albums
@app.on_dynamodb_record(stream_arn="arn:aws:dynamodb:eu-west-1:123456789012:table/albums/stream/2024")
def on_album(event): ...


# no flow: a timer brings no data
@app.schedule("rate(1 hour)")
def on_the_hour(event): ...
