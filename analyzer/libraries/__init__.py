"""What libraries do with data, told to the interpreter: by rule rows, or in Python where rows cannot say it."""
