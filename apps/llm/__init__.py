"""Model configurations, and the one place that calls a model."""
