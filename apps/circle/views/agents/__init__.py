"""The pages of agents: their gates, and the playground."""
