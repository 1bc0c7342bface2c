"""The tools themselves. Importing a module here adds its tools to the table."""
