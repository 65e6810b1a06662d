"""Records where a model, relation, client or SQL text goes into code that was not followed. Knows no such code."""
