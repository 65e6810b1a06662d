"""Resources that the scanned code never touches, only writes or only reads. Needs no log."""
