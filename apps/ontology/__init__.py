"""Facts about a warehouse, and how far each can be trusted."""
