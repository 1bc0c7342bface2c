"""A write that an agent asks for, from its diff to its receipt."""
