"""The benchmark: scoii beside its peers and baselines, with every answer checked."""
