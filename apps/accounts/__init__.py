"""People, teams, roles and API keys."""
