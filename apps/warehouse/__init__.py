"""Connections to a company's databases: their catalogues, their SQL, and running it."""
