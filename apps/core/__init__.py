"""What every app shares: refusals, principals, replies, inputs and secrets at rest."""
