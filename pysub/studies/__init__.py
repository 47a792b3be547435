"""Many cases at once: tables, sweeps and uncertainty."""
