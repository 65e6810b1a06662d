"""Which tables a piece of SQL reads, writes and defines. Knows neither Python sources nor logs."""
