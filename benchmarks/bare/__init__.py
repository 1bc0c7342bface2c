"""The least that a Django service could do to look something up, sign it and keep it."""
