"""The input: schema, units and readers."""
