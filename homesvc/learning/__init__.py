"""From the journal to a better model: labels, the gate, versions, and the link to a hub."""
