"""The fault campaign and the soak, which scripts/chaos starts."""
