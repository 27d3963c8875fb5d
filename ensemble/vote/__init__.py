"""From the experts' graphs to one DAG: the votes, each voter's competence, the ballot and the decision."""
