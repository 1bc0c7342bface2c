"""What each outside source can say about an ontology."""
