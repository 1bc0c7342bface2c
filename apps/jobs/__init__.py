"""Long work, which a worker does while a page shows its progress."""
