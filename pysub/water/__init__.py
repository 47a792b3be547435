"""IF97 water and steam tables."""
