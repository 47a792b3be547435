"""Results, their files and their plots."""
