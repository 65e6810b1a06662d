"""HTTP calls and routes. No name holds credentials or a query; which route serves a call is decided by the linker."""
