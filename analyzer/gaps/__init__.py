"""What a scan could not name, link, follow or read. Judges no resource."""
