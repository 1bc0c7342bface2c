"""The signed contract for a change: what it allows, its proof, and running it on a warehouse."""
