"""Prefect around the flows: its server, deployments, workers, artifacts and automations."""
