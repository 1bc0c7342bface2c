"""Keys, envelopes, the ledger and its checkpoints, bundles, and the verifier."""
