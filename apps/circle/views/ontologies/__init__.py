"""An ontology's pages."""
