"""Each view parses its request, calls a selector or a service, and names a template."""
