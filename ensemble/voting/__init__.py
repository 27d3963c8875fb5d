"""From votes to a posterior, and from the posterior to a DAG."""
