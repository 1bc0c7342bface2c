"""The governed turn: the tool table, the gates, the step chain and the seal."""
