"""Whom to trust: priors and competence matrices."""
