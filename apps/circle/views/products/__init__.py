"""The Products dialog: the list, the editor, and each product's own pages."""
