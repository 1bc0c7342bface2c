"""The Action Designer."""
