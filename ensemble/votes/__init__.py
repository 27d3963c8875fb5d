"""The types that pass between fitting, estimating competence and voting, and their files."""
