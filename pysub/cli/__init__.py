"""The commands: the only code that prints or picks an exit code."""
