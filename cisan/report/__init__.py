"""From results to a causal map: phrases merge into nodes, and the map is written as a page or as GraphML."""
