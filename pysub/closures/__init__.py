"""Constitutive relations: void, friction, wall heat transfer and solids."""
