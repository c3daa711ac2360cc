"""Arrays in, arrays out: the nine measures, scoring rules, the Dirichlet and regression."""
