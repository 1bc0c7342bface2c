"""Each folder here is one peer: its model of the sample company, and a script that runs in its own environment."""
