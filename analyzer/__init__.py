"""dfg-scan: who writes and reads each table, queue and bucket."""
