"""The model: flows, resources, locations, entries, the schema, the call graph and diagnostics. Knows no parser."""
